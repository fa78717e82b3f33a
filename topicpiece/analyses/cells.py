"""Documents that count only through their sum, such as those of one cluster in one group."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicpiece.support import mapped


def with_shares(shares: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """A mask of the documents that have shares, and a weight above 0 if there are weights."""
    found = np.empty(len(shares), bool)
    for rows in mapped.blocks(len(shares), shares[:1].nbytes):
        found[rows] = ~np.isnan(shares[rows, 0])
    if weights is not None:
        found &= weights > 0
    return found


def rows_where(mask: np.ndarray) -> np.ndarray:
    """`np.flatnonzero`, in half the memory."""
    return np.arange(len(mask), dtype=np.min_scalar_type(-max(len(mask), 2**31)))[mask]


def renumbered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ones from 0 up, and each one's place among them, or -1 if it is negative."""
    distinct = np.sort(numbers)
    distinct = distinct[_firsts(distinct) & (distinct >= 0)]
    places = np.empty(len(numbers), np.int32)
    for rows in mapped.blocks(len(numbers), 32):
        places[rows] = np.where(numbers[rows] < 0, -1, np.searchsorted(distinct, numbers[rows]))
    return distinct, places


def paired(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """One number for both, which sorts as they do, or -1 if either is. `second` is under `size`."""
    joint = first.astype(np.int64)
    joint *= size
    joint += second
    joint[(first < 0) | (second < 0)] = -1
    return joint


def counted(numbers: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """What `np.bincount` gives, without its copy of all the numbers in a wider type."""
    total = np.zeros(numbers.max(initial=-1) + 1, np.int64 if weights is None else np.float64)
    for rows in mapped.blocks(len(numbers), 16):
        part = np.bincount(numbers[rows], None if weights is None else weights[rows])
        total[: len(part)] += part
    return total


@dataclass(frozen=True)
class Cells:
    """Cell `c` has the documents `rows[starts[c]:starts[c + 1]]`."""

    rows: np.ndarray
    starts: np.ndarray
    weights: np.ndarray | None = None  # by row

    @classmethod
    def of(cls, rows: np.ndarray, keys: np.ndarray, weights: np.ndarray | None = None) -> Cells:
        """A cell for each distinct one of `keys`, in their order. It sorts `keys` in place."""
        rows = rows[np.argsort(keys, kind="stable")]
        keys.sort()
        return cls(rows, rows_where(np.append(_firsts(keys), True)), weights)

    @classmethod
    def single(cls, rows: np.ndarray, weights: np.ndarray | None = None) -> Cells:
        """A cell for each document."""
        return cls(rows, np.arange(len(rows) + 1, dtype=rows.dtype), weights)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def firsts(self, cells: slice) -> np.ndarray:
        """Each cell's first document."""
        return self.rows[self.starts[:-1][cells]]

    def totals(self, cells: slice) -> np.ndarray:
        """The weight of each."""
        found = np.zeros(len(self.starts[:-1][cells]))
        for _, to_cells in self._blocks(cells, 32):
            found += to_cells.sum(1)
        return found

    def sums(self, shares: np.ndarray, cells: slice) -> np.ndarray:
        """Each one's weighted sum of shares, as doubles. A cell may be larger than memory."""
        if len(self) == len(self.rows) and self.weights is None:  # each is one document
            return mapped.take(shares, self.rows[cells]).astype(np.float64)
        found = np.zeros((len(self.starts[:-1][cells]), shares.shape[1]))
        for rows, to_cells in self._blocks(cells, 8 * shares.shape[1]):
            found += to_cells @ mapped.take(shares, rows).astype(np.float64)
        return found

    def _blocks(self, cells: slice, width: int) -> Iterator[tuple[np.ndarray, sparse.csr_array]]:
        """Some documents of these cells, and the matrix that sums them by cell."""
        starts = self.starts[cells.start : cells.stop + 1]
        for block in mapped.blocks(int(starts[-1] - starts[0]), width):
            first, last = starts[0] + block.start, starts[0] + block.stop
            rows = self.rows[first:last]
            weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
            arrays = weights, np.arange(len(rows)), starts.clip(first, last) - first
            yield rows, sparse.csr_array(arrays, (len(starts) - 1, len(rows)))


def _firsts(ascending: np.ndarray) -> np.ndarray:
    """Where a value first comes."""
    found = np.ones(len(ascending), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=found[1:])
    return found
