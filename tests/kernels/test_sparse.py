"""Long rows added up in runs, as a GPU does, against SciPy's product."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse

from topicpiece.kernels.sparse import SparseRows


def skewed_counts(documents=5000, tokens=40):
    """Token 1 is in every document, and the later ones in ever fewer. Both ends are in none."""
    rng = np.random.default_rng(0)
    chances = np.r_[0, np.arange(1.0, tokens - 1) ** -2, 0]
    held = rng.random((documents, tokens)) < chances
    return sparse.csr_array((held * rng.integers(1, 5, held.shape)).astype(np.float32))


def sums_by_token_are_scipys_and_repeat(device):
    counts, shares = skewed_counts(), np.random.default_rng(1).random((5000, 7), np.float32)
    by_token = SparseRows.from_scipy(counts, device).keeping_transpose().transposed
    doubled = by_token.with_values(2 * by_token.values)
    first, again = (doubled.times(torch.tensor(shares, device=device)).cpu() for _ in range(2))
    np.testing.assert_allclose(first, 2 * counts.T @ shares.astype(np.float64), rtol=1e-5)
    assert torch.equal(first, again)


@pytest.mark.parametrize(
    "lengths", [[0], [0, 0, 3], [256, 256, 0, 512], [255, 1, 257, 0], [0, 3000, 1, 0, 700, 0]]
)
def test_runs_add_up_to_the_rows(lengths):
    rng = np.random.default_rng(0)
    whole = rng.integers(1, 9, (len(lengths), 3000)) * (np.arange(3000) < np.c_[lengths])
    dense = rng.integers(9, size=(3000, 5))
    rows = replace(SparseRows.from_scipy(sparse.csr_array(whole)), in_runs=True)
    np.testing.assert_array_equal(rows.times(torch.tensor(dense).float()), whole @ dense)


def test_a_compiled_product_adds_up_in_runs_too():
    counts = sparse.csr_array(skewed_counts().T)
    rows, ones = replace(SparseRows.from_scipy(counts), in_runs=True), torch.ones(5000, 1)
    compiled = torch.compile(lambda dense: rows.times(dense), backend="eager", fullgraph=True)
    np.testing.assert_array_equal(compiled(ones)[:, 0], counts.sum(1))
