"""The sampler against Wallach's conditional, with every count made afresh for every draw."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import digamma, gammaln

from tests.models.hdp.test_posterior import canonical
from topicpiece.kernels.minimal_path import sweep
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.models.hdp.chain import State, Text
from topicpiece.models.ntm.chain import MinimalPathChain

TOKENS, DOCUMENT = np.array([0, 0, 1, 2, 0], np.int32), np.array([0, 0, 0, 1, 1])
ALPHA, ZETA, ETA = 3.0, 1.5, 0.4


def conditional(topics, i):
    """Of token i's topic. The last is a new one."""
    topics, others = np.array(topics), np.arange(len(topics)) != i
    upper = {k: len(set(DOCUMENT[others & (topics == k)])) for k in set(topics[others])}
    weights = {}
    for k, count in (upper | {9: ZETA}).items():
        of_topic = others & (topics == k)
        use = (DOCUMENT[of_topic] == DOCUMENT[i]).sum()
        use += ALPHA * count / (sum(upper.values()) + ZETA)
        weights[k] = use * ((TOKENS[of_topic] == TOKENS[i]).sum() + ETA) / (sum(of_topic) + 3 * ETA)
    return {k: weight / sum(weights.values()) for k, weight in weights.items()}


def after_a_sweep(start):
    chances = {start: 1.0}
    for i in range(len(start)):
        before, chances = chances, Counter()
        for topics, chance in before.items():
            for k, step in conditional(topics, i).items():
                chances[canonical((*topics[:i], k, *topics[i + 1 :]))] += chance * step
    return chances


def counted(tokens, documents, assigned, shape):
    counts = np.zeros(shape, np.int32)
    np.add.at(counts, (tokens, assigned), 1)
    holders = [len(set(documents[assigned == k])) for k in range(shape[1])]
    return counts, counts.sum(0), np.array(holders, np.int32)


@pytest.mark.parametrize("start", [(0, 0, 0, 0, 0), (0, 1, 0, 1, 2), (0, 1, 2, 3, 4)])
def test_a_sweep_draws_from_the_conditional(start):
    rng, draws, seen = np.random.default_rng(0), 8000, Counter()
    first, offsets = counted(TOKENS, DOCUMENT, np.array(start), (3, 8)), np.array([0, 3, 5])
    for _ in range(draws):
        assigned = np.array(start, np.int32)
        sweep(TOKENS, offsets, assigned, *(part.copy() for part in first), ALPHA, ZETA, ETA, rng)
        seen[canonical(assigned.tolist())] += 1
    expected = after_a_sweep(start)
    assert set(seen) <= set(expected)
    squares = sum((seen[key] - p * draws) ** 2 / (p * draws) for key, p in expected.items())
    assert len(expected) == 52
    assert squares < 95  # chi-squared with 51 degrees passes it twice in 10,000


@pytest.mark.parametrize(("seed", "width"), [*product(range(3), [3, 40])])
def test_the_counts_follow_the_assignments(seed, width):
    """Topics are born and die all the time here, and the narrow table is often full."""
    rng = np.random.default_rng(seed)
    documents = np.sort(rng.integers(12, size=80))
    tokens, assigned = (rng.integers(n, size=80, dtype=np.int32) for n in (9, 3))
    kept, offsets = counted(tokens, documents, assigned, (9, width)), np.arange(13)
    for _ in range(20):
        sweep(tokens, np.searchsorted(documents, offsets), assigned, *kept, 9.0, 8.0, 0.1, rng)
        for ours, fresh in zip(kept, counted(tokens, documents, assigned, (9, width)), strict=True):
            np.testing.assert_array_equal(ours, fresh)


def test_a_topics_weight_is_its_number_of_documents():
    text = Text(TOKENS, np.array([0, 3, 5]), 3, TOKENS, np.ones(3, int))
    chain = MinimalPathChain(text, BaseMeasure.without_articles(3, ETA), ZETA)
    state = State(np.zeros(5, np.int32), np.zeros(1, int), np.zeros(1, int), np.ones(2) / 2, ALPHA)
    rng, numbers = np.random.default_rng(0), set()
    for _ in range(30):
        state = chain.run(state, 2, 0, rng)
        upper = np.append(counted(TOKENS, DOCUMENT, state.assigned, (3, state.topics))[2], ZETA)
        np.testing.assert_allclose(state.tau, upper / upper.sum())
        numbers.add(state.topics)
    assert len(numbers) > 1


def test_alpha_is_learned_from_the_dirichlet_multinomials_sum():
    tokens, assigned = np.arange(12, dtype=np.int32) % 3, np.zeros(12, np.int32)
    kept = counted(tokens, np.zeros(12), assigned, (3, 8))
    rng = np.random.default_rng(0)
    found = sweep(tokens, np.array([0, 12]), assigned, *kept, 20.0, ZETA, ETA, rng)
    uses = np.unique(assigned, return_counts=True)[1]
    weight = 20 / (len(uses) + ZETA)
    assert len(uses) > 1
    assert found == pytest.approx(weight * (digamma(uses + weight) - digamma(weight)).sum())


def test_alpha_ends_at_the_mode_of_its_posterior():
    """Each topic has one word of its own, and the priors are so small that no token moves."""
    rng, zeta = np.random.default_rng(0), 1e-9
    uses = np.array([rng.multinomial(30, shares) for shares in rng.dirichlet([0.4] * 4, 50)])
    tokens = np.repeat(np.tile(np.arange(4, dtype=np.int32), 50), uses.ravel())
    text = Text(tokens, np.arange(51) * 30, 4, tokens, np.ones(4, int))
    chain = MinimalPathChain(text, BaseMeasure.without_articles(4, 1e-9), zeta)
    state = State(tokens.copy(), np.zeros(4, int), np.zeros(4, int), np.ones(5) / 5, 20.0)
    upper = (uses > 0).sum(0) / (uses > 0).sum()

    def cost(alpha):
        evidence = (gammaln(uses + alpha * upper) - gammaln(alpha * upper)).sum()
        return alpha - evidence - 50 * (gammaln(alpha) - gammaln(30 + alpha))

    mode = minimize_scalar(cost, bounds=(0.01, 20)).x
    assert chain.run(state, 60, 0, rng).gamma == pytest.approx(mode, rel=1e-3)
