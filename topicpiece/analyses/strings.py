"""A column as strings, a block at a time, since a large run's may not fit in memory."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.metadata import Columns, categories, column_named
from topicpiece.inputs.values import decimal_mark, numbers_in
from topicpiece.support import mapped

Change = Callable[[pa.ChunkedArray], pa.ChunkedArray]


def changed(values: pa.ChunkedArray, change: Change) -> pa.ChunkedArray:
    """The values after `change`, which treats each by itself and sees a block's repeats once."""

    def one(part: pa.ChunkedArray) -> pa.ChunkedArray:
        coded = part.combine_chunks().dictionary_encode(null_encoding="encode")
        return change(pa.chunked_array([coded.dictionary])).take(coded.indices)

    return mapped.column(map(one, cells_of(values)), pa.large_string())


def all_match(values: pa.ChunkedArray, pattern: str) -> bool:
    """Whether there are values, and each that is not null matches."""
    matches = (pc.match_substring_regex(part.unique(), pattern) for part in cells_of(values))
    whole = (pc.all(found, min_count=0).as_py() for found in matches)
    return values.null_count < len(values) and all(whole)


def numbered(values: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in the order of their coming, and each value's place there, or -1."""
    coded = values.dictionary_encode().chunks  # which share one dictionary
    mapped.release()
    places = [chunk.indices.fill_null(-1).to_numpy() for chunk in coded]
    distinct = coded[-1].dictionary if coded else pa.array([], values.type)
    return distinct, np.concatenate([np.zeros(0, np.int32), *places])


def numbers_of(columns: Columns, name: str, cure: str = "") -> tuple[np.ndarray, np.ndarray]:
    """A number for each distinct value and a last NaN, and each value's place among those."""
    distinct, places = numbered(categories(columns, name))
    mark = decimal_mark(column_named(columns, name), name)
    return np.append(numbers_in(pa.chunked_array([distinct]), name, mark, cure), np.nan), places


def spread(values: pa.ChunkedArray, most: int) -> pa.ChunkedArray:
    """Up to `most` of the values that are not null, at even steps."""
    step = (len(values) - values.null_count) // most + 1
    seen = 0
    found = []
    for part in map(pc.drop_null, cells_of(values)):
        found += part.take(np.arange(-seen % step, len(part), step)).chunks
        seen += len(part)
    return pa.chunked_array(found, values.type)
