"""Columns read as categories: DMR's metadata, and the labels that topics are checked against."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.columns import find, named, typed
from topicpiece.inputs.documents import free_name, places_of
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning

MAX_VALUES = 1000  # DMR fits one coefficient for each value and topic
_COUNTED = 100_000  # distinct values. Ids would fill the memory

Columns = Mapping[str, pa.ChunkedArray]


def name_for(columns: Columns, wanted: str | int) -> str:
    """The name that a column's number stands for. A name is given back as it is."""
    wanted, places = str(wanted), places_of(columns)
    if not wanted.isdecimal():
        return wanted
    if (found := find(wanted, columns)) is not None:
        return found
    if not places:
        cause = "The columns' places in the input are not known, so give a name"
    elif 0 < int(wanted) <= len(places):
        cause = "It holds the texts, was left out, or differs between the inputs"
    else:
        cause = f"The input's columns count from 1 to {len(places)}"
    raise InputError(f"{lacking(columns, wanted)} {cause}.")


def stored_name(columns: Columns, wanted: str | int) -> str:
    """That of the column with this name, however it is spelled, or with this number."""
    if (found := named(name_for(columns, wanted), columns)) is None:
        raise InputError(lacking(columns, wanted))
    return found


def lacking(columns: Columns, wanted: str | int) -> str:
    numbers = {name: f"{number} " for number, name in enumerate(places_of(columns), 1)}
    others = ", ".join(f"{numbers.get(name, '')}{name!r}" for name in columns) or "none"
    return f"There is no column {wanted!r} beside the texts (there are: {others})."


def column_named(columns: Columns, name: str) -> pa.ChunkedArray:
    return columns[stored_name(columns, name)]


def categories(columns: Columns, name: str) -> pa.ChunkedArray:
    """A column as strings, so that 1970, 1970.0 and "1970" are one value. Blanks are null."""
    column = column_named(columns, name)
    try:
        return mapped.column(map(_as_categories, cells_of(column)), pa.large_string())
    except pa.ArrowException:
        raise InputError(
            f"The column {name!r} holds {column.type}. Choose one with a single value a row."
        ) from None


def _as_categories(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(column.type):
        return column.cast(pa.large_string())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    strings = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    strings = pc.replace_substring_regex(strings, r"^(-?\d+)\.0$", r"\1")
    return pc.if_else(pc.equal(strings, ""), None, strings)


def distinct(parts: Iterable[pa.ChunkedArray]) -> list[str]:
    """In the order that they come, without null. It stops at one more than `_COUNTED`."""
    found: dict[str, None] = {}
    for part in parts:
        found |= dict.fromkeys(part.unique().drop_null().to_pylist())
        if len(found) > _COUNTED:
            break
    return list(found)[: _COUNTED + 1]


def distinct_values(columns: Columns, name: str) -> list[str]:
    """A column's values, sorted."""
    values = sorted(distinct(cells_of(_complete(columns, name))))
    if len(values) > MAX_VALUES:
        count = f"{len(values):,}" if len(values) <= _COUNTED else f"over {_COUNTED:,}"
        raise InputError(
            f"The column {name!r} has {count} distinct values, and a model takes up to "
            f"{MAX_VALUES:,} a column. Group them, such as dates into years."
        )
    return values


def encode(columns: Columns, name: str, known: list[str]) -> np.ndarray:
    """A column's values as their numbers in `known`, from 1. Any other value gets 0."""
    column, among = _complete(columns, name), pa.array(known, pa.large_string())
    places = (pc.add(pc.index_in(part, among), 1).fill_null(0) for part in cells_of(column))
    numbers = mapped.joined((part.to_numpy() for part in places), np.int32)
    if not all(some.all() for some in mapped.blocks_of(numbers)):
        unseen = distinct(p.filter(pc.invert(pc.is_in(p, among))) for p in cells_of(column))
        warnings.warn(
            f"The column {name!r} has values that training never saw ({_some(unseen)}). "
            "They have no effect on their documents' priors.",
            TopicWarning,
            stacklevel=2,
        )
    return numbers


def from_python(metadata: Any, documents: int) -> dict[str, pa.ChunkedArray]:
    """Columns from a DataFrame, a dict of lists, a Series or a list.

    A repeated name gets a suffix, as it does in a file: `tag`, `tag_2`.
    """
    if metadata is None:
        return {}
    try:
        frame = pd.DataFrame(metadata).convert_dtypes()
    except (ValueError, TypeError) as error:
        raise InputError(f"The metadata must be a table, or one column ({error}).") from error
    if len(frame) != documents:
        raise InputError(f"The metadata has {len(frame)} rows, but there are {documents} texts.")
    names = [str(name) for name in frame.columns]
    columns: dict[str, pa.ChunkedArray] = {}
    for name, (_, values) in zip(names, frame.items(), strict=True):
        free = free_name(name, [*names, *columns]) if name in columns else name
        cells = values.astype(object).where(values.notna(), None).tolist()
        columns[free] = pa.chunked_array([typed(cells)])
    return columns


def _complete(columns: Columns, name: str) -> pa.ChunkedArray:
    column = categories(columns, name)
    if column.null_count:
        rows = pc.indices_nonzero(column.is_null())[:11].to_pylist()
        raise InputError(
            f"The column {name!r} has no value in {column.null_count:,} of {len(column):,} rows "
            f"({_some(rows)}, counting documents from 0). Fill them in, such as with 'unknown'."
        )
    return column


def _some(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:10])) + (", ..." if len(items) > 10 else "")
