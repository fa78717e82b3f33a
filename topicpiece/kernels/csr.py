"""Rows of a SciPy matrix whose arrays may be `mapped`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from topicpiece.support import mapped


def row_bytes(matrix: sparse.csr_array) -> float:
    """On average."""
    arrays = matrix.data, matrix.indices, matrix.indptr
    return sum(array.nbytes for array in arrays) / max(1, matrix.shape[0])


def between(matrix: sparse.csr_array, start: int, stop: int) -> sparse.csr_array:
    """`matrix[start:stop]`, several times as fast."""
    offsets = matrix.indptr[start : stop + 1]
    stored, shape = slice(offsets[0], offsets[-1]), (len(offsets) - 1, matrix.shape[1])
    arrays = matrix.data[stored], matrix.indices[stored], offsets - offsets[0]
    return sparse.csr_array(arrays, shape=shape)


def blocks(matrix: sparse.csr_array) -> Iterator[sparse.csr_array]:
    for rows in mapped.blocks(matrix.shape[0], row_bytes(matrix)):
        yield between(matrix, rows.start, rows.stop)


def take(matrix: sparse.csr_array, rows: np.ndarray) -> sparse.csr_array:
    """`matrix[rows]`. Plain indexing would bring in every page around each of the rows."""
    found = [(places, matrix[rows[places]]) for places in mapped.by_block(rows, row_bytes(matrix))]
    order = np.concatenate([places for places, _ in found])
    taken = sparse.vstack([part for _, part in found], format="csr")
    return taken if (np.diff(order) > 0).all() else taken[np.argsort(order)]
