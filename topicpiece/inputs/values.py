"""Numbers and missing values, in columns that were read as strings."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.batching import cells_of
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

# Among dates and numbers only: as a group, NA may be Namibia, and "none" an answer.
_MISSING = (
    r"(?i)^(#?n[./]? ?[ad]\.?|<na>|na[nt]|null|nil|none|undefined|missing|unknown|undated|\\N"
    r"|invalid date|#\w+!|[-–—.?]+|0000-00-00.*)$"
)
_UNIT = r"^[$€£¥]\s*|\s*[$€£¥%]$"
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?$"
_THOUSANDS = r"^[-+]?(\d+|[1-9]\d?\d?(,\d{3})+)(\.\d+)?$"
_DECIMAL_COMMA = r"^[-+]?\d+(,\d+)?$"


def without_missing(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Nulls for NA, N/A, NaN, null and the other usual marks."""
    return mapped.column(map(_without_missing, cells_of(values)), values.type)


def share_of_numbers(values: pa.ChunkedArray) -> float:
    """Among the values that are not missing."""
    numbers = given = 0
    for _, plain in _plain(values):
        numbers += pc.sum(pc.match_substring_regex(plain, _PLAIN)).as_py() or 0
        given += len(plain) - plain.null_count
    return numbers / max(1, given)


def numbers_in(values: pa.ChunkedArray, name: str, cure: str = "") -> np.ndarray:
    """NaN where a value is missing."""
    numbers = mapped.Spool(np.float64)
    for some, plain in _plain(values):
        if len(wrong := some.filter(pc.invert(pc.match_substring_regex(plain, _PLAIN)))):
            raise InputError(
                f"{wrong[0].as_py()!r} in the column {name!r} is not a number. Correct it{cure}."
            )
        numbers.append(plain.cast(pa.float64()).to_numpy())
    return numbers.array()


def _without_missing(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.match_substring_regex(values, _MISSING), None, values)


def _plain(values: pa.ChunkedArray) -> Iterator[tuple[pa.ChunkedArray, pa.ChunkedArray]]:
    """Blocks of the values, each also without what a spreadsheet shows: $1,200.50, 12% and 3,5."""
    some = (pc.replace_substring_regex(_without_missing(v), _UNIT, "") for v in cells_of(values))
    bare, end = mapped.column(some, values.type), 0

    def all_are(spelling: str) -> bool:
        matches = (pc.match_substring_regex(part, spelling) for part in cells_of(bare))
        return all(pc.all(part, min_count=0).as_py() for part in matches)

    # A comma has one meaning a column.
    comma = "" if all_are(_THOUSANDS) else "." if all_are(_DECIMAL_COMMA) else ","
    for part in cells_of(bare):
        yield values[end : (end := end + len(part))], pc.replace_substring(part, ",", comma)
