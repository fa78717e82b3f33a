"""The EM kernels against the dense formula."""

import numpy as np
import pytest
import torch

from tests.oracles import random_counts
from topicpiece.kernels import threads
from topicpiece.kernels.cpu_mixing import CpuMixer
from topicpiece.kernels.mixing import Mixer
from topicpiece.kernels.sparse import SparseRows

# Documents, tokens, topics and density: some rows are empty, and some longer than any buffer.
SHAPES = [
    (1, 2, 2, 1),
    (50, 30, 5, 0.05),
    (40, 700, 16, 0.6),
    (300, 90, 17, 0.2),
    (9, 40, 130, 0.5),
]


def problem(documents, tokens, topics, density, device="cpu"):
    rng = np.random.default_rng(topics)
    counts = random_counts(documents, tokens, topics, density)
    phi, theta = rng.dirichlet([0.3] * tokens, topics).T, rng.dirichlet([1] * topics, documents)
    arrays = phi, rng.random(tokens) / tokens, theta, rng.random((documents, topics))
    tensors = [torch.tensor(array, dtype=torch.float32, device=device) for array in arrays]
    return counts, arrays, SparseRows.from_scipy(counts, device), tensors


def matches_the_dense_formula(kind, shape, steps=3, shared_prior=False, device="cpu"):
    counts, (phi, background, theta, prior), rows, tensors = problem(*shape, device)
    x, prior = counts.toarray(), prior[0] if shared_prior else prior
    for _ in range(steps):
        theta = theta * ((x / (theta @ phi.T + background)) @ phi) + prior
        theta /= theta.sum(1, keepdims=True)
    ratios = x / (theta @ phi.T + background)

    mixer, start = kind(*tensors[:2]), tensors[2].clone()
    ours, our_ratios = mixer.fitted(rows, start, tensors[3][0 if shared_prior else ...], steps)
    sums = mixer.zeros()
    for _ in range(2):
        mixer.add(sums, rows, our_ratios, ours)
    assert torch.equal(start, tensors[2])
    np.testing.assert_allclose(ours.cpu(), theta, rtol=1e-4)
    np.testing.assert_allclose(rows.with_values(our_ratios).to_dense().cpu(), ratios, rtol=1e-4)
    np.testing.assert_allclose(sums.cpu(), 2 * ratios.T @ theta, rtol=1e-4)


@pytest.mark.parametrize("kind", [Mixer, CpuMixer])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("steps", "shared_prior"), [(0, False), (1, True), (4, False)])
def test_a_pass_is_the_dense_formula(kind, shape, steps, shared_prior):
    matches_the_dense_formula(kind, shape, steps, shared_prior)


@pytest.mark.parametrize("shared", [True, False])
def test_any_number_of_threads_gives_the_same_bits(shared, monkeypatch):
    monkeypatch.setattr(threads, "SHARED", shared and threads.SHARED)
    _, _, rows, (phi, background, theta, prior) = problem(400, 300, 40, 0.3)
    usual, results = torch.get_num_threads(), []
    try:
        for count in (1, 3, 4):
            torch.set_num_threads(count)
            mixer = CpuMixer(phi, background)
            shares, ratios = mixer.fitted(rows, theta, prior, 2)
            mixer.add(sums := mixer.zeros(), rows, ratios, shares)
            results.append(torch.cat([shares.flatten(), sums.flatten()]))
    finally:
        torch.set_num_threads(usual)
    assert all(torch.equal(results[0], other) for other in results)


@pytest.mark.parametrize("kind", [Mixer, CpuMixer])
def test_a_document_without_shares_spoils_no_other(kind):
    _, _, rows, (phi, background, theta, prior) = problem(50, 30, 5, 0.05)
    expected = kind(phi, background).fitted(rows, theta, prior, 2)[0]
    theta[::7] = expected[::7] = torch.nan
    ours = kind(phi, background).fitted(rows, theta, prior, 2)[0]
    np.testing.assert_array_equal(ours, expected)
