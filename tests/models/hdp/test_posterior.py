"""The sampler against the exact posterior, on a corpus small enough to enumerate."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import jensenshannon
from scipy.special import expit, logit, logsumexp
from scipy.stats import dirichlet_multinomial

from topicpiece.knowledge.matching import SUPERSET
from topicpiece.models.hdp import base as priors
from topicpiece.models.hdp import sources
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.models.hdp.chain import Chain, State, Text
from topicpiece.models.hdp.sources import Evidence
from topicpiece.settings import KnowledgeSettings

TOKENS, DOCUMENT = np.array([0, 0, 1, 2], np.int32), np.array([0, 0, 0, 1])
TEXT = Text(TOKENS, np.array([0, 3, 4]), 3, TOKENS, np.ones(3, int))
ARTICLES = sparse.csr_array(np.array([[6, 1, 0], [0, 2, 3]], np.float32))
GAMMA, ZETA = 3.0, 1.5
STIRLING = {0: {0: 1}, 1: {1: 1}, 2: {1: 1, 2: 1}, 3: {1: 2, 2: 3, 3: 1}}


def canonical(assigned):
    first = {}
    return tuple(first.setdefault(topic, len(first)) for topic in assigned)


def partition_prior(topics):
    """The Chinese restaurant franchise, summed over the numbers of tables."""
    cells = Counter(zip(DOCUMENT, topics, strict=True))
    total = 0
    for tables in product(*(STIRLING[n] for n in cells.values())):
        dishes, ways = Counter(), 1
        for ((_, topic), n), m in zip(cells.items(), tables, strict=True):
            dishes[topic] += m
            ways *= STIRLING[n][m] * GAMMA**m
        ways *= math.prod(ZETA * math.factorial(m - 1) for m in dishes.values())
        total += ways / math.gamma(ZETA + sum(tables))
    return total


def log_likelihood(counts, source, base):
    """Of one order of the tokens, from scipy's distribution of their counts."""
    orders = math.lgamma(counts.sum() + 1) - sum(math.lgamma(n + 1) for n in counts)
    weights = base.priors.point_weights
    deltas = [base.delta(source, point) for point in range(len(weights))]
    return logsumexp(dirichlet_multinomial.logpmf(counts, deltas, counts.sum()), b=weights) - orders


def exact(base, xi):
    """Over the partitions of the tokens, with the source of the first token's topic."""
    mixture = np.append(np.full(base.free, xi / max(base.free, 1)), 1 - xi)
    posterior = {}
    for topics in {canonical(z) for z in product(range(4), repeat=4)}:
        counts = [np.bincount(TOKENS[np.array(topics) == k], minlength=3) for k in set(topics)]
        first, *others = (
            mixture * np.exp([log_likelihood(row, s, base) for s in range(len(mixture))])
            for row in counts
        )
        for source, value in enumerate(first):
            posterior[topics, source] = (
                partition_prior(topics) * value * math.prod(map(sum, others))
            )
    return {key: value / sum(posterior.values()) for key, value in posterior.items()}


@pytest.mark.parametrize(("xi", "redraws"), [(0, False), (0.6, False), (0.6, True), (1, False)])
@pytest.mark.slow
def test_frequencies_match_the_exact_posterior(xi, redraws):
    base = BaseMeasure.literal(ARTICLES, 0.4) if xi else BaseMeasure.without_articles(3, 0.4)
    chain, rng = Chain(TEXT, base, ZETA, learns_gamma=False), np.random.default_rng(0)
    state = State(np.zeros(4, np.int32), np.zeros(1, int), np.zeros(1, int), np.full(2, 0.5), GAMMA)
    seen, draws = Counter(), 6000
    for _ in range(draws):
        state = chain.run(state, 2, xi, rng)
        if redraws:
            counts = state.counts(TEXT)
            evidence = [Evidence.by_likelihood(row, np.arange(2), base) for row in counts]
            chances = expit(np.array([item.log_odds for item in evidence]) + logit(xi))
            drawn = sources.draw_components(counts, evidence, chances, base, rng)
            state = State(state.assigned, *drawn, state.tau, GAMMA)
        seen[canonical(state.assigned), state.sources[state.assigned[0]]] += 1
    expected = exact(base, xi)
    errors = [abs(seen[key] / draws - p) / (p / draws + 1e-7) ** 0.5 for key, p in expected.items()]
    assert set(seen) <= set(expected)
    assert max(errors) < 5  # standard errors of independent draws, which a chain's are not quite
    assert sum(abs(seen[key] / draws - p) for key, p in expected.items()) / 2 < 0.04


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("tokens", [25, 300])
def test_the_shortlist_agrees_with_the_full_sum(tokens, seed):
    """At the default length. These articles are so alike that up to 8% of the sum is the tail's."""
    rng, size = np.random.default_rng(seed), 150
    articles = rng.poisson(2, (size, 8)) + np.eye(size, 8)
    base = BaseMeasure.literal(sparse.csr_array(articles.astype(np.float32)), 0.5)
    counts = rng.multinomial(tokens, articles[0] / articles[0].sum()).astype(np.int32)
    *each, free = (log_likelihood(counts, source, base) for source in range(size + 1))
    full, posterior = logsumexp(each) - math.log(size) - free, np.exp(each - logsumexp(each))

    whole = Evidence.by_likelihood(counts, np.arange(size), base)
    assert whole.log_odds == pytest.approx(full, abs=1e-4)
    np.testing.assert_allclose(whole.probabilities[:-1], posterior[whole.candidates], atol=1e-5)
    shortlist = np.argsort(each)[-SUPERSET * KnowledgeSettings.candidates :]
    short = Evidence.by_likelihood(counts, shortlist, base)
    assert short.log_odds == pytest.approx(full, abs=0.03)
    assert abs(short.log_odds - full) <= -math.log(posterior[shortlist].sum()) + 1e-4
    drawn = np.bincount([short.draw(size, rng) for _ in range(4000)], minlength=size) / 4000
    best_first = np.argsort(-posterior)
    assert np.abs((drawn - posterior)[best_first].cumsum()).max() < 0.05


def test_the_papers_prior_is_linear_in_lambda():
    counts = np.array([40, 9, 3, 1, 1, *[0] * 45], np.float32)
    base = BaseMeasure.literal(sparse.csr_array(counts[None]), 0.5)
    powers = priors.linear_powers(sparse.csr_array(counts[None]))[0]
    farthest = jensenshannon(np.ones(50), counts) ** 2
    for point, value in enumerate(priors.LAMBDAS):
        delta = base.delta(0, point)
        np.testing.assert_allclose(delta, (counts.astype(float) + 1e-7) ** powers[point], rtol=1e-5)
        assert jensenshannon(delta, counts) ** 2 / farthest == pytest.approx(1 - value, abs=0.02)
    assert base.priors.point_weights.argmax() == 3  # lambda = 0.7


def test_the_regression_solves_for_xi():
    observed = []
    for _ in range(30):  # a chain that keeps only 70% of the labels aimed at
        aim = sources.next_aim(observed, 0.5)
        observed.append([aim, 0.7 * aim])
    assert observed[0][0] == pytest.approx(0.5)
    assert observed[-1][1] == pytest.approx(0.5, abs=0.02)
