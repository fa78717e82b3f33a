"""Dates, years and timestamps in their usual spellings, and the periods that hold them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses import strings
from topicpiece.analyses.year_parts import year_and_part
from topicpiece.settings import PERIODS
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

# The day is taken as written, in whatever time zone follows it. Without their times, 300,000
# values are a few thousand to parse. The group is a year that a colon follows, as in server logs.
TIME_OF_DAY = (
    r"(?i)(?:(.\d{4}):|T|,?\s+(?:at\s+)?\pL{0,2}\s?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r"(?:\s*[ap]\.?m\.?)?(?:\s*[a-z]{1,4})?(?:\s*[+-]\d\d?:?\d*)?(?:\s*[(\[].*[)\]])?"
    r"|T\d{4,6}(?:Z|[+-]\d+)?$"
)
_YEAR = re.compile(r"(?<!\d)(1\d|2[01])\d\d(([01]\d)([0-3]\d)?)?(?!\d)")
_RECENT_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_ORDERED = re.compile(r"(?<![\d./-])(\d\d?)([^\w:]+)(\d\d?)[^\w:]+(\d{4}|\d\d)(?![\d:])")
_SEASON = re.compile(r"(\d{4})[/-](\d\d)")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# These are known without a parser, or have a year of two digits, which the user must settle.
_DATE_LIKE = re.compile(
    r"\d\d?([./ -])\d\d?\1(\d\d|\d{4})|(1\d|2[01])\d\d(([./-]\d\d?){0,2}|[01]\d[0-3]\d)"
    rf"|(?i:{_MONTH}[ -]?\d\d|(\d\d?\W?{_MONTH}\w*|{_MONTH}\w*\W+\d\d?\W)\W?\d\d)"
)
_SHORT_WEEK = re.compile(r"\d{4}.?W\d", re.IGNORECASE)  # which dateparser takes for a month
_ROMAN = re.compile(r"[IV\d\W]+")  # II 2019 is a month, where the column goes on beyond IV
_LONGEST, _TRIED = 60, 10
# Numbers that count time: their range, their unit, and where they count from.
_COUNTS = (
    (10_000, 80_000, "D", "1899-12-30"),  # a spreadsheet's days
    (1e8, 5e9, "s", "unix"),
    (3e11, 5e12, "ms", "unix"),
    (1e14, 5e15, "us", "unix"),
    (1e17, 5e18, "ns", "unix"),
)

_EXIF = r"^(\d{4}):(\d\d):(\d\d)\b"
_DAY, _HOUR = r"((?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))", r"(?:[01]\d|2[0-3])"
# Of 12, 14 or 17 digits, which no Unix time of our age has. PDF puts `D:` in front.
_COMPACT = rf"^(?:D:)?{_DAY}[ _-]?{_HOUR}[0-5]\d(?:[0-5]\d(?:\d{{3}}|\.\d+)?)?(?:[Z+-][\d:']*)?$"
_HOURLY = rf"^{_DAY}{_HOUR}$"
_COMPACT_FLOAT = r"^[12](\.\d+)?e\+1[13]$"  # as a column of numbers with gaps holds them
_DOT_NET = r"^\\?/Date\((-?\d{1,15})(?:([+-]\d\d)(\d\d))?\)\\?/$"
_STAMP = re.compile("|".join((_COMPACT, _COMPACT_FLOAT, _DOT_NET)))
_DOT_NET_NEVER = -6.2e13  # its least date, in the year 1, stands for none


def may_be_dates(values: Sequence[str]) -> bool:
    """A first look, which is quick enough for thousands of columns."""
    found = (_YEAR.search(v) or _DATE_LIKE.match(v) or _STAMP.match(v) for v in values)
    return 2 * sum(map(bool, found)) >= len(values)


def look_like_dates(values: Sequence[str], column: str) -> bool:
    seasons = (_SEASON.fullmatch(value) for value in values)
    if all(found and (int(found[1]) + 1) % 100 == int(found[2]) for found in seasons):
        return False  # fiscal years, such as 2008/09
    if sum(bool(year_and_part(value)) for value in values) >= 0.8 * len(values):
        return False
    if all(len(value) == 4 and value.isdecimal() for value in values):
        return all(map((_YEAR if "year" in column.lower() else _RECENT_YEAR).fullmatch, values))
    if sum(bool(_DATE_LIKE.fullmatch(value)) for value in values) >= 0.8 * len(values):
        return True
    dated = [v for v in values if len(v) <= _LONGEST and _YEAR.search(v) and not v.isdecimal()]
    if len(dated) < 0.8 * len(values):
        return False
    tried = dated[:: len(dated) // _TRIED + 1]  # a failure tries every language, and is slow
    return any(sum(map(bool, _parsed(tried, first))) >= 0.7 * len(tried) for first in (True, False))


def are_numbers(values: pd.Series) -> bool:
    return bool(pd.to_numeric(values, errors="coerce").count() == values.count())


def way_of_counting(values: pd.Series) -> tuple[str, str] | None:
    """The unit and the origin of a spreadsheet's serial days or Unix times, if it holds those."""
    if not (values.count() and are_numbers(values)):
        return None
    usual = pd.to_numeric(values).median()
    return next(
        ((unit, origin) for low, high, unit, origin in _COUNTS if low <= usual < high), None
    )


def counted_days(values: pa.ChunkedArray, unit: Any, origin: str) -> pa.ChunkedArray:
    """The days that these counts stand for, in UTC."""
    numbers = pd.to_numeric(values.to_pandas())
    numbers = numbers.where(numbers != 0)  # as programs write "never"
    times = pd.to_datetime(numbers, unit=unit, origin=origin, errors="coerce")
    days = times.dt.strftime("%Y-%m-%d").to_numpy()
    return pa.chunked_array([pa.array(days, pa.large_string(), from_pandas=True)])


def read_dates(values: Sequence[str], column: str, pattern: str | None) -> tuple[list[date], str]:
    """The first day of each value, and the shortest period that all of them are precise to."""
    if pattern:
        found = [_formatted(value, pattern) for value in values]
    else:
        found = _parsed(values, _is_day_first(values, column))
    if None in found:
        form = f"of the form {pattern}" if pattern else "with a four-digit year"
        raise InputError(
            f"{values[found.index(None)]!r} in the column {column!r} is not a date {form}. Correct "
            f"it, say how dates are written with {spelled('date_format')}, such as %d/%m/%y or "
            f"%d-%b-%y, or pass {spelled('period', 'none')}."
        )
    days, units = zip(*filter(None, found), strict=True)
    return list(days), max(units, key=PERIODS.index)


def period_of(day: date, period: str) -> tuple[date, str]:
    """The first day and the name of the period that has this day."""
    if period == "week":
        year, week, _ = day.isocalendar()
        return date.fromisocalendar(year, week, 1), f"{year}-W{week:02}"
    quarter, decade = (day.month - 1) // 3, day.year // 10 * 10
    return {
        "day": (day, day.isoformat()),
        "month": (day.replace(day=1), day.isoformat()[:7]),
        "quarter": (date(day.year, 3 * quarter + 1, 1), f"{day.year}-Q{quarter + 1}"),
        "year": (date(day.year, 1, 1), str(day.year)),
        "decade": (date(decade or 1, 1, 1), f"{decade}s"),
    }[period]


def _is_day_first(values: Sequence[str], column: str) -> bool:
    """Whether the column has days before months. A number over 12 or full stops settle it."""
    dates = [match for value in values if (match := _ORDERED.search(value))]
    first, second = ([m.string for m in dates if int(m[place]) > 12] for place in (1, 3))
    open_ones = [m.string for m in dates if m[2][0] != "." and int(m[1]) != int(m[3])]
    if (first and second) or (open_ones and not first and not second):
        shown = f"{first[0]!r} and {second[0]!r} disagree" if first else f"see {open_ones[0]!r}"
        raise InputError(
            f"It is not clear whether the column {column!r} has the day or the month first "
            f"({shown}). Say which with {spelled('date_format')}, such as %d/%m/%Y or %m/%d/%Y."
        )
    return not second


def _formatted(value: str, pattern: str) -> tuple[date, str] | None:
    codes = {"day": "%[dj]", "month": "%[mbB]", "year": ""}
    unit = next(unit for unit, code in codes.items() if re.search(code, pattern))
    try:
        return datetime.strptime(value, pattern).date(), unit
    except (ValueError, re.error):
        return None


def _parsed(
    values: Sequence[str], day_first: bool, languages: list[str] | None = None
) -> list[tuple[date, str] | None]:
    if all(map(_RECENT_YEAR.fullmatch, values)):  # which need not wait for the parser's import
        return [(date(int(value), 1, 1), "year") for value in values]
    from dateparser.date import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["year"]}
    settings |= {"PREFER_DAY_OF_MONTH": "first", "PREFER_MONTH_OF_YEAR": "first"}
    settings |= {"DATE_ORDER": "DMY" if day_first else "MDY", "STRICT_DATE_ORDER": "all"}
    parser = DateDataParser(languages, use_given_order=bool(languages), settings=settings)
    compact = {6: "%Y%m", 8: "%Y%m%d"}
    usual = ["%Y-%m-%d", "%d/%m/%Y" if day_first else "%m/%d/%Y"]  # these are 20 times as fast
    years = list(map(_year_of_part, values))
    found = [
        parser.get_date_data(value, [compact.get(len(value), "%Y")] if value.isdecimal() else usual)
        if _YEAR.search(value) and not (year or _SHORT_WEEK.match(value))
        else None
        for value, year in zip(values, years, strict=True)
    ]
    # Alone, "4 Mart 2020" is April in an English time zone, and "listopad" October or November.
    spoken = Counter(item.locale for item in found if item and item.locale)
    if len(spoken) > 1 and not languages:
        ranked = sorted(spoken, key=lambda code: (code == "en", -spoken[code]))
        return _parsed(values, day_first, ranked)
    days = [(d.date_obj.date(), d.period) if d and d.date_obj else None for d in found]
    return [year or day for year, day in zip(years, days, strict=True)]


def _year_of_part(value: str) -> tuple[date, str] | None:
    """Of H2 2019 only the year is certain. A week may begin in another year than its own."""
    found = year_and_part(value)
    if found and found[0] >= 1000 and not (_SHORT_WEEK.match(value) or _ROMAN.fullmatch(value)):
        return date(found[0], 1, 1), "year"
    return None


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
