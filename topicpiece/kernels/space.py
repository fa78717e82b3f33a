"""A space of few dimensions in which documents on one subject lie close together (LSA)."""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.kernels.sparse import SparseRows

_POWER_STEPS = 3
_BURST_POWER, _MOST_BURST = 0.25, 3.0
_UNSEEN_REPEATS = 5  # so that a few chance repeats, all that short texts have, count for little


def inverse_frequency(counts: SparseRows) -> Tensor:
    """Each column's idf, which is above 0."""
    return ((len(counts) + 2) / (counts.transposed.offsets.diff() + 1)).log()


def salience(counts: SparseRows) -> Tensor:
    """Each token's idf, raised if the documents that use it tend to use it again.

    A text repeats the words of its subject, and says a turn of phrase once.
    """
    by_token = counts.transposed
    documents = by_token.offsets.diff()
    repeats = by_token.with_values((by_token.values > 1).to(by_token.values.dtype)).row_sums()
    expected = documents * (repeats.sum() / max(len(counts.ids), 1))
    burst = (repeats + _UNSEEN_REPEATS) / (expected + _UNSEEN_REPEATS)
    return inverse_frequency(counts) * burst.clamp(max=_MOST_BURST).pow(_BURST_POWER)


def unit_rows(counts: SparseRows, weights: Tensor) -> SparseRows:
    """The root of the counts times their columns' weights, with each row of length 1."""
    values = counts.values.sqrt() * weights.index_select(0, counts.ids)
    lengths = counts.with_values(values.square()).row_sums().sqrt()
    return counts.with_values(values / lengths.index_select(0, counts.rows))


def main_directions(rows: SparseRows, count: int, generator: torch.Generator) -> Tensor:
    """The first right singular vectors, shape (columns, count), by Halko et al.'s power steps."""
    width = min(count + max(10, count // 5), rows.columns)
    basis = torch.randn(rows.columns, width, generator=generator).to(rows.values.device)
    by_column = rows.transposed
    for _ in range(_POWER_STEPS):
        basis = _orthonormal(by_column.times(rows.times(basis)))
    scores = rows.times(basis)
    return basis @ torch.linalg.eigh(scores.T @ scores).eigenvectors[:, -count:]


def _orthonormal(columns: Tensor) -> Tensor:
    """Many times as fast as QR. The added diagonal lets columns that add nothing fade."""
    products = (columns.T @ columns).double()
    products.diagonal().add_(1e-5 * products.diagonal().max() + 1e-30)
    lower = torch.linalg.cholesky_ex(products).L
    identity = torch.eye(len(lower), dtype=lower.dtype, device=lower.device)
    return columns @ torch.linalg.solve_triangular(lower, identity, upper=False).T.float()
