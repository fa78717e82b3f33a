"""Timestamps as programs write them, brought to the days that a parser of dates knows."""

from __future__ import annotations

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses import strings

_EXIF = r"^(\d{4}):(\d\d):(\d\d)\b"
_DAY, _HOUR = r"((?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))", r"(?:[01]\d|2[0-3])"
# Of 12, 14 or 17 digits, which no Unix time of our age has. PDF puts `D:` in front.
_COMPACT = rf"^(?:D:)?{_DAY}[ _-]?{_HOUR}[0-5]\d(?:[0-5]\d(?:\d{{3}}|\.\d+)?)?(?:[Z+-][\d:']*)?$"
_HOURLY = rf"^{_DAY}{_HOUR}$"
_COMPACT_FLOAT = r"^[12](\.\d+)?e\+1[13]$"  # as a column of numbers with gaps holds them
_DOT_NET = r"^\\?/Date\((-?\d{1,15})(?:([+-]\d\d)(\d\d))?\)\\?/$"
_DOT_NET_NEVER = -6.2e13  # its least date, in the year 1, stands for none


def respelled(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values, with timestamps of EXIF, .NET's JSON and bare digits written as usual."""
    floats = pc.if_else(pc.match_substring_regex(values, _COMPACT_FLOAT), values, None)
    digits = floats.cast(pa.float64()).cast(pa.int64(), safe=False).cast(values.type)
    values = pc.replace_substring_regex(pc.coalesce(digits, values), _COMPACT, r"\1")
    values = pc.replace_substring_regex(values, _EXIF, r"\1-\2-\3")
    dot_net = pc.match_substring_regex(values, _DOT_NET)
    return pc.if_else(dot_net, _dot_net_days(values), values) if pc.any(dot_net).as_py() else values


def without_hours(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values less their hours, if all look like 2020011310. One could be a Unix time."""
    if not strings.all_match(values, _HOURLY):
        return values
    return strings.changed(values, lambda some: pc.replace_substring_regex(some, _HOURLY, r"\1"))


def _dot_net_days(values: pa.ChunkedArray) -> pa.Array:
    """Each value's day where it was written: its milliseconds in UTC, plus its offset."""
    parts = values.to_pandas().str.extract(_DOT_NET)
    count, hours, minutes = (parts[part].astype(float) for part in parts)
    offset = (60 * hours + minutes.where(hours >= 0, -minutes)).fillna(0)
    count = count.where(count > _DOT_NET_NEVER) + 60_000 * offset
    days = pd.to_datetime(count, unit="ms", errors="coerce").dt.strftime("%Y-%m-%d")
    return pa.array(days.to_numpy(object), values.type, from_pandas=True)
