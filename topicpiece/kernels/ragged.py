"""Rows of unequal length, held as one flat array and the offsets at which the rows start."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def flatten(rows: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The values and offsets of a list of lists."""
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    return np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1]), offsets


def blocks(offsets: np.ndarray, size: int, beside: int = 0) -> Iterator[tuple[int, int]]:
    """Ranges of whole rows that hold about `size` values each, to bound working memory.

    Each row counts for `beside` more than it has, which bounds a block of short ones.
    """

    def before(row: int) -> int:
        return int(offsets[row]) + beside * row

    start, rows = 0, len(offsets) - 1
    while start < rows:
        stop = bisect_right(range(rows + 1), before(start) + size, start + 2, key=before) - 1
        yield start, stop
        start = stop


def looked_up(table: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """`table[ids]`, which would first make a 64-bit copy of all the ids."""
    return pa.array(table.view(f"u{table.itemsize}")).take(ids).to_numpy().view(table.dtype)
