from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from topicpiece.kernels import company


def texts_on(subjects, seed, count=240):
    """Three of a subject's ten words each, and the last word in every third text."""
    rng, dense = np.random.default_rng(seed), np.zeros((count, 10 * subjects + 1), np.float32)
    groups = rng.integers(subjects, size=count)
    for row, group in enumerate(groups):
        dense[row, 10 * group + rng.choice(10, 3, replace=False)] = 1
    dense[::3, -1] = 1
    return dense, groups


@pytest.mark.parametrize("seed", range(3))
def test_a_words_weight_is_by_its_texts_likeness_without_it(seed):
    dense = texts_on(4, seed)[0]
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    likeness, texts = [], (dense > 0).sum(0)
    for word, column in enumerate(dense.T):
        own = dense[column > 0] * (np.arange(len(dense.T)) != word) - dense.mean(0)
        likeness.append(np.mean([a @ b for a, b in combinations(own, 2)]))
    relative = (likeness / np.average(likeness, weights=texts) * texts + 10) / (texts + 10)
    found = company.telling(sparse.csr_array(dense))
    np.testing.assert_allclose(found, relative.clip(0.05, 1) ** 0.35, atol=1e-4)
    assert found.argmin() == len(found) - 1


@pytest.mark.parametrize("seed", range(4))
def test_the_true_groups_explain_the_pairs_and_one_subject_has_no_structure(seed):
    (dense, groups), rng = texts_on(4, seed), np.random.default_rng(seed)
    pairs = company.Pairs(sparse.csr_array(dense), rng)
    assert pairs.have_structure
    assert pairs.explained(groups) == pytest.approx(1, abs=0.2)  # of one shuffle
    assert 0.2 < pairs.explained(groups // 2) < 0.5
    assert not company.Pairs(sparse.csr_array(texts_on(1, seed)[0]), rng).have_structure
