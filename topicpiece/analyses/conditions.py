"""The documents that meet a condition on their columns, such as `rating <= 2 and year > 2019`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from topicpiece.analyses import dates, strings
from topicpiece.analyses.groups import days_of, holds_dates
from topicpiece.inputs.columns import named
from topicpiece.inputs.metadata import Columns, categories, column_named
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


def meeting(condition: str, columns: Columns) -> tuple[np.ndarray, list[str]]:
    """A mask of the documents, and the columns that it names. `and` binds closer than `or`."""
    if not isinstance(condition, str) or len(condition) > _LONGEST:
        raise InputError(f"A condition is a string of up to {_LONGEST:,} characters. {_EXAMPLE}")
    either, both, names, at = np.array(False), np.array(True), [], 0
    while True:
        if not (found := _COMPARISON.match(condition, at)):
            raise InputError(f"Cannot read the condition {condition!r}. {_EXAMPLE}")
        name, value = found["column"].strip("`"), found["value"]
        column_named(columns, name)  # which says if there is none
        names.append(named(name, columns) or name)
        value = value[1:-1] if value[0] in "'\"" else value
        both = both & _compared(columns, names[-1], found["sign"], value)
        if not found["join"]:
            return either | both, names
        if found["join"].lower() == "or":
            either, both = either | both, np.array(True)
        at = found.end()


def _compared(columns: Columns, name: str, sign: str, value: str) -> np.ndarray:
    """A document with no value meets no comparison."""
    values, compare = categories(columns, name), _OPERATORS[sign]
    numeric = share_of_numbers(strings.spread(values, _LOOKED_AT))
    if (numeric < 1 or not _is_number(value)) and holds_dates(values, name):
        # The value's own precision counts, so `date <= 2020-03` takes in all of March.
        (wanted,), unit = dates.read_dates([value], name, None)
        days, places, _ = days_of(values, name, None)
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


def _same_labels(distinct: pa.Array, name: str, sign: str, value: str) -> list[bool]:
    labels = distinct.to_pylist()
    if sign not in ("=", "==", "!="):
        raise InputError(f"The column {name!r} holds text, so compare it with == or !=.")
    same = [label == value for label in labels]
    if not any(same):
        same = [label.casefold() == value.strip().casefold() for label in labels]
    if not any(same):
        some = ", ".join(map(repr, labels[:20])) + (" ..." if len(labels) > 20 else "")
        raise InputError(f"No document has {value!r} in the column {name!r}. Choose from {some}.")
    return [is_same == (sign != "!=") for is_same in same]


def _is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", value))
