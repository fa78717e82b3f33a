"""The sampler against Wallach's conditional, with every count made afresh for every draw."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import digamma, gammaln

from tests.models.hdp.test_posterior import ARTICLES, canonical
from topicpiece.kernels.minimal_path import sweep
from topicpiece.kernels.sampling import Slots
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.models.hdp.chain import State, Text
from topicpiece.models.ntm.chain import MinimalPathChain

TOKENS, DOCUMENT = np.array([0, 0, 1, 2, 0], np.int32), np.array([0, 0, 0, 1, 1])
ALPHA, ZETA, ETA = 3.0, 1.5, 0.4
TEXT = Text(TOKENS, np.array([0, 3, 5]), 3, TOKENS, np.ones(3, int))


def free_priors(vocabulary, width, eta):
    """The kernel's arguments from xi on."""
    base = BaseMeasure.without_articles(vocabulary, eta)
    slots = Slots(*np.zeros((2, width), int), np.zeros((vocabulary, width), np.float32))
    return 0.0, slots, base.priors, base.births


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
    priors = ALPHA, ZETA, *free_priors(3, 8, ETA)
    for _ in range(draws):
        assigned = np.array(start, np.int32)
        sweep(TOKENS, offsets, assigned, *(part.copy() for part in first), *priors, rng)
        seen[canonical(assigned.tolist())] += 1
    expected = after_a_sweep(start)
    assert set(seen) <= set(expected)
    squares = sum((seen[key] - p * draws) ** 2 / (p * draws) for key, p in expected.items())
    assert len(expected) == 52
    assert squares < 95  # chi-squared with 51 degrees passes it twice in 10,000


@pytest.mark.parametrize("xi", [0.6, 1])
def test_with_articles_a_sweep_draws_from_the_conditional(xi):
    """Here a topic is a number and its prior, and a new one is drawn with each prior in turn."""
    base, documents = BaseMeasure.literal(ARTICLES, ETA), np.array([0, 0, 1])
    weights = dict(np.ndenumerate(np.outer([xi / 2] * 2, base.priors.point_weights)))
    weights[base.free, 0] = 1 - xi
    deltas = {prior: base.delta(*prior) for prior in weights}
    tokens, chances = np.array([0, 2, 1], np.int32), {((0, (0, 3)), (1, (1, 1)), (1, (1, 1))): 1}
    for i, token in enumerate(tokens):
        before, chances = chances, Counter()
        for topics, chance in before.items():
            others = [j for j in range(3) if j != i]
            upper = Counter(topic for topic, _ in {(topics[j], documents[j]) for j in others})
            new = {(9 + i, prior): ZETA * weight for prior, weight in weights.items()}
            odds = {}
            for topic, count in (dict(upper) | new).items():
                own, delta = [j for j in others if topics[j] == topic], deltas[topic[1]]
                use = sum(documents[own] == documents[i]) + ALPHA * count / (upper.total() + ZETA)
                odds[topic] = (
                    use * (sum(tokens[own] == token) + delta[token]) / (len(own) + sum(delta))
                )
            for topic, step in odds.items():
                chances[*topics[:i], topic, *topics[i + 1 :]] += chance * step / sum(odds.values())
    expected = Counter()
    for topics, chance in chances.items():
        expected[canonical(topics), tuple(source for _, (source, _) in topics)] += chance

    text = Text(tokens, np.array([0, 2, 3]), 3, tokens, np.ones(3, int))
    chain, rng = MinimalPathChain(text, base, ZETA, learns_gamma=False), np.random.default_rng(0)
    start = State(np.array([0, 1, 1], np.int32), np.arange(2), np.array([3, 1]), np.ones(3), ALPHA)
    draws = 3000
    ends = (chain.run(start, 1, xi, rng) for _ in range(draws))
    seen = Counter((canonical(end.assigned), tuple(end.sources[end.assigned])) for end in ends)
    assert all(expected[key] for key in seen)
    errors = [abs(seen[key] / draws - p) / (p / draws + 1e-7) ** 0.5 for key, p in expected.items()]
    assert max(errors) < 4.5


@pytest.mark.parametrize(("seed", "width"), [*product(range(3), [3, 40])])
def test_the_counts_follow_the_assignments(seed, width):
    """Topics are born and die all the time here, and the narrow table is often full."""
    rng = np.random.default_rng(seed)
    documents = np.sort(rng.integers(12, size=80))
    tokens, assigned = (rng.integers(n, size=80, dtype=np.int32) for n in (9, 3))
    kept, offsets = counted(tokens, documents, assigned, (9, width)), np.arange(13)
    priors = 9.0, 8.0, *free_priors(9, width, 0.1)
    for _ in range(20):
        sweep(tokens, np.searchsorted(documents, offsets), assigned, *kept, *priors, rng)
        for ours, fresh in zip(kept, counted(tokens, documents, assigned, (9, width)), strict=True):
            np.testing.assert_array_equal(ours, fresh)


def test_a_topics_weight_is_its_number_of_documents():
    chain = MinimalPathChain(TEXT, BaseMeasure.without_articles(3, ETA), ZETA)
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
    found = sweep(
        tokens, np.array([0, 12]), assigned, *kept, 20.0, ZETA, *free_priors(3, 8, ETA), rng
    )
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
