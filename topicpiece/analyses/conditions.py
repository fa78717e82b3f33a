"""The documents that meet a condition on their columns, such as `rating <= 2 and year > 2019`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from topicpiece.analyses import dates, strings
from topicpiece.analyses.groups import days_of, have_format, holds_dates
from topicpiece.inputs.metadata import Columns, categories, stored_name
from topicpiece.inputs.values import share_of_numbers
from topicpiece.support.errors import InputError

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "=": operator.eq, "<": operator.lt, ">": operator.gt,
}  # fmt: skip
_COMPARISON = re.compile(
    rf"\s*(?P<column>`[^`]+`|[^<>=!]+?)\s*(?P<sign>{'|'.join(_OPERATORS)})\s*"
    r"""(?P<value>'[^']*'|"[^"]*"|[^\s<>=!'"][^<>=!]*?)\s*(?:$|\s(?P<join>and|or)\s)""",
    re.IGNORECASE,
)
_LONGEST, _LOOKED_AT = 1000, 100_000
_EXAMPLE = "Write it like rating <= 2, or rating <= 2 and product == 'Echo Dot'."


def meeting(condition: str, columns: Columns, date_format: str | None = None) -> np.ndarray:
    """A mask of the documents. `and` binds closer than `or`."""
    either, both = np.array(False), np.array(True)
    for name, sign, value, join in _comparisons(condition, columns):
        both = both & _compared(columns, name, sign, value, date_format)
        if join != "and":
            either, both = either | both, np.array(True)
    return either


def columns_in(condition: str, columns: Columns) -> list[str]:
    return [name for name, *_ in _comparisons(condition, columns)]


def _comparisons(condition: str, columns: Columns) -> Iterator[tuple[str, str, str, str]]:
    """Each one's column, sign and value, and the word that joins it to the next."""
    if not isinstance(condition, str) or len(condition) > _LONGEST:
        raise InputError(f"A condition is a string of up to {_LONGEST:,} characters. {_EXAMPLE}")
    at, join = 0, "and"
    while join:
        if not (found := _COMPARISON.match(condition, at)):
            raise InputError(f"Cannot read the condition {condition!r}. {_EXAMPLE}")
        name, value = stored_name(columns, found["column"].strip("`")), found["value"]
        at, join = found.end(), (found["join"] or "").lower()
        value = value[1:-1] if value[0] in "'\"" else value
        yield name, found["sign"], value, join


def _compared(
    columns: Columns, name: str, sign: str, value: str, date_format: str | None
) -> np.ndarray:
    """A document with no value meets no comparison."""
    values, compare = categories(columns, name), _OPERATORS[sign]
    some = strings.spread(values, _LOOKED_AT)
    numeric, is_compact = share_of_numbers(some), strings.all_match(some, r"^\d{8}$")  # 20200315
    date_format = date_format if date_format and have_format(values, date_format) else None
    may_be_dates = numeric < 1 or is_compact or not _is_number(value)
    if date_format or (may_be_dates and holds_dates(values, name)):
        # The value's own precision counts, so `date <= 2020-03` takes in all of March.
        (wanted,), unit = _as_date(value, name, date_format)
        days, places, _ = days_of(values, name, date_format)
        met = [compare(dates.period_of(day, unit)[0], wanted) for day in days]
    elif numeric >= 0.8:
        if not _is_number(value):
            raise InputError(
                f"The column {name!r} holds numbers, and {value!r} is none. {_EXAMPLE}"
            )
        numbers, places = strings.numbers_of(columns, name)
        met = (compare(numbers, float(value)) & ~np.isnan(numbers))[:-1]
    else:
        distinct, places = strings.numbered(values)
        met = _same_labels(distinct, name, sign, value)
    return np.append(met, False).astype(bool)[places]


def _as_date(value: str, name: str, date_format: str | None) -> tuple[list[date], str]:
    """Written like the column's, or else in any clear way."""
    with suppress(InputError):
        return dates.read_dates([value], name, date_format)
    return dates.read_dates([value], name, None)


def _same_labels(distinct: pa.Array, name: str, sign: str, value: str) -> list[bool]:
    labels = distinct.to_pylist()
    if sign not in ("=", "==", "!="):
        raise InputError(f"The column {name!r} holds text, so compare it with == or !=.")
    same = [label == value for label in labels]
    if not any(same):  # a table shows two spaces as one
        same = [label.casefold().split() == value.casefold().split() for label in labels]
    if not any(same):
        some = ", ".join(map(repr, labels[:20])) + (" ..." if len(labels) > 20 else "")
        raise InputError(f"No document has {value!r} in the column {name!r}. Choose from {some}.")
    return [is_same == (sign != "!=") for is_same in same]


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", value))
