import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from topicpiece.kernels import neighbours


def blobs(seed, count=600):
    generator, groups = torch.Generator().manual_seed(seed), torch.arange(count) % 3
    return normalize(
        torch.eye(3, 16)[groups] + 0.15 * torch.randn(count, 16, generator=generator)
    ), groups


@pytest.mark.parametrize("count", [3, 600])
def test_the_nearest_are_brute_forces(count):
    points = blobs(0, count)[0]
    order = (points @ points.T).argsort(descending=True)
    assert torch.equal(neighbours.nearest(points, 4)[1], order[:, 1:5])


@pytest.mark.parametrize("seed", range(3))
def test_modularity_is_the_dense_formula_and_smoothing_gathers_groups(seed):
    points, groups = blobs(seed)
    links = neighbours.graph(points, 10)
    dense, other = links.toarray(), np.random.default_rng(seed).integers(4, size=len(points))
    excess = dense - 2 * np.outer(dense.sum(0), dense.sum(1)) / dense.sum()
    for some in (groups.numpy(), other):
        expected = excess[some[:, None] == some].sum() / dense.sum()
        assert neighbours.modularity(links, some, 2) == pytest.approx(expected, abs=1e-4)
    own = neighbours.smoothed(points, links)[groups == 0]
    assert (own @ own.T).min() > 0.95 > (points[groups == 0] @ points[groups == 0].T).mean()
