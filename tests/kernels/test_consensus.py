import itertools

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from torch.nn.functional import normalize

from tests.oracles import random_counts
from topicpiece.kernels import space
from topicpiece.kernels.consensus import consensus, nearest, ward
from topicpiece.kernels.sparse import SparseRows


@pytest.mark.parametrize("seed", range(10))
def test_ward_joins_as_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    parts, clusters = rng.normal(size=(25, 4)) * rng.exponential(size=(25, 1)), 1 + 2 * seed
    groups = [[number] for number in range(len(parts))]

    def length(group):
        return np.linalg.norm(parts[group].sum(0))

    while len(groups) > clusters:
        pairs = itertools.combinations(groups, 2)
        a, b = min(pairs, key=lambda p: length(p[0]) + length(p[1]) - length(p[0] + p[1]))
        groups = [group for group in groups if group not in (a, b)] + [a + b]
    labels = ward(torch.tensor(parts @ parts.T), clusters).numpy()
    assert sorted(np.flatnonzero(labels == k).tolist() for k in range(clusters)) == sorted(
        map(sorted, groups)
    )


@pytest.mark.parametrize("seed", range(10))
def test_clusters_of_very_unequal_size_are_found(seed):
    generator = torch.Generator().manual_seed(seed)
    labels = torch.repeat_interleave(torch.tensor([900, 400, 100, 60, 40, 40]))
    points = normalize(torch.eye(30)[labels] + 0.1 * torch.randn(1540, 30, generator=generator))
    assert adjusted_rand_score(labels, nearest(points, consensus(points, 6, generator))) > 0.99


def test_the_main_directions_hold_what_the_exact_ones_do():
    rows = SparseRows.from_scipy(counts := random_counts(200, 150, 0))
    directions = space.main_directions(rows, 20, torch.Generator().manual_seed(0))
    exact = np.linalg.svd(counts.toarray(), compute_uv=False)[:20]
    np.testing.assert_allclose(directions.T @ directions, np.eye(20), atol=0.02)
    assert 0.93 < rows.times(directions).square().sum() / (exact**2).sum() <= 1


def test_a_word_that_its_texts_repeat_counts_for_more():
    dense = np.zeros((400, 3), np.float32)
    dense[:100, 0], dense[:100, 1], dense[:, 2] = 3, 1, 1
    repeated, once, everywhere = space.salience(SparseRows.from_scipy(sparse.csr_array(dense)))
    assert repeated > 1.5 * once > 100 * everywhere > 0
