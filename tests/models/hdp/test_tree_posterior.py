"""hLDA's sampler with articles against the exact posterior, on a corpus of three documents."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import dirichlet_multinomial

from tests.models.hdp.test_posterior import ARTICLES, canonical, log_likelihood
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.models.hdp.chain import Text
from topicpiece.models.hlda.chain import TreeChain

TOKENS, DOCUMENT = np.array([0, 0, 1, 2, 0], np.int32), np.array([0, 0, 0, 1, 2])
TEXT = Text(TOKENS, np.array([0, 3, 4, 5]), 3, TOKENS, np.ones(3, int))
ALPHA, ZETA = np.array([0.4, 1.0, 0.7]), 1.5


def seating(tables):
    """A partition's probability in the Chinese restaurant process."""
    sizes = Counter(tables).values()
    ways = math.prod(ZETA * math.factorial(size - 1) for size in sizes)
    return ways * math.gamma(ZETA) / math.gamma(ZETA + len(tables))


def trees():
    """Each is the documents' inner nodes and their leaves, with its prior."""
    partitions = {canonical(tables) for tables in product(range(3), repeat=3)}
    for inner, leaves in product(partitions, repeat=2):
        if len(set(zip(inner, leaves, strict=True))) == len(set(leaves)):
            below = ([leaves[d] for d in range(3) if inner[d] == node] for node in set(inner))
            yield (inner, leaves), seating(inner) * math.prod(map(seating, below))


def exact(base, xi):
    """Of the tree, the source of the first document's leaf, and the first token's level.

    The root is free.
    """
    mixture = np.append(np.full(base.free, xi / max(base.free, 1)), 1 - xi)

    @cache
    def chances(*tokens):
        counts = np.bincount(tokens, minlength=3) if tokens else None
        found = [log_likelihood(counts, s, base) if tokens else 0 for s in range(len(mixture))]
        return np.exp(found)

    posterior = Counter()
    for levels in map(np.array, product(range(3), repeat=5)):
        uses = Counter(zip(DOCUMENT, levels, strict=True))
        weight = math.prod(
            math.gamma(ALPHA[k] + n) / math.gamma(ALPHA[k]) for (_, k), n in uses.items()
        )
        weight *= chances(*TOKENS[levels == 0])[-1]
        for tree, prior in trees():
            nodes = {
                (level, node): mixture
                * chances(*TOKENS[(levels == level) & (np.array(row)[DOCUMENT] == node)])
                for level, row in enumerate(tree, 1)
                for node in set(row)
            }
            first = nodes.pop((2, 0)) * weight * prior * math.prod(map(sum, nodes.values()))
            for source, value in enumerate(first):
                posterior[tree, source, levels[0]] += value
    return {key: value / posterior.total() for key, value in posterior.items()}


def marginal(chances, *places):
    found = Counter()
    for key, chance in chances.items():
        found[tuple(key[place] for place in places)] += chance
    return found


@pytest.mark.parametrize("xi", [0, 0.6, 1])
@pytest.mark.slow
def test_frequencies_match_the_exact_posterior(xi):
    base = BaseMeasure.literal(ARTICLES, 0.4) if xi else BaseMeasure.without_articles(3, 0.4)
    chain, rng = TreeChain(TEXT, base, ZETA, learns_gamma=False), np.random.default_rng(0)
    state = replace(chain.drawn(3, 1, rng), tau=ALPHA / ALPHA.sum(), gamma=ALPHA.sum())
    seen, draws = Counter(), 5000
    for _ in range(draws):
        state = chain.run(state, 5, xi, rng)
        tree = canonical(state.paths[:, 1]), canonical(state.paths[:, 2])
        seen[tree, state.sources[state.paths[0, 2]], state.depths[state.assigned[0]]] += 1 / draws
    expected = exact(base, xi)
    assert set(seen) <= set(expected)
    for places in ((0, 1, 2), (0,), (1, 2)):
        ours, theirs = marginal(seen, *places), marginal(expected, *places)
        errors = [abs(ours[key] - p) / (p / draws + 1e-7) ** 0.5 for key, p in theirs.items()]
        assert max(errors) < 5  # standard errors of independent draws


def test_the_start_is_the_nested_chinese_restaurant_process():
    chain = TreeChain(TEXT, BaseMeasure.without_articles(3, 0.4), ZETA)
    rng, draws = np.random.default_rng(0), 1500
    starts = (chain.drawn(3, 1, rng).paths for _ in range(draws))
    seen = Counter((canonical(paths[:, 1]), canonical(paths[:, 2])) for paths in starts)
    squares = sum((seen[tree] - p * draws) ** 2 / (p * draws) for tree, p in trees())
    assert squares < 37  # chi-squared with 11 degrees passes it once in 10,000


def test_alpha_ends_at_the_maximum_of_the_levels_evidence():
    rng = np.random.default_rng(0)
    uses = np.array([rng.multinomial(20, shares) for shares in rng.dirichlet(ALPHA, 60)])
    levels = np.repeat(np.tile(np.arange(3, dtype=np.int32), 60), uses.ravel())
    text = Text(levels, np.arange(61) * 20, 3, levels, np.ones(3, int))
    chain = TreeChain(text, BaseMeasure.without_articles(3, 0.4), ZETA)
    state = chain.drawn(3, 1, rng)
    state = replace(state, assigned=state.paths[text.documents, levels].astype(np.int32))
    for _ in range(30):
        state = chain.run(state, 0, 0, rng)
    best = minimize(lambda x: -dirichlet_multinomial.logpmf(uses, np.exp(x), 20).sum(), np.zeros(3))
    np.testing.assert_allclose(state.gamma * state.tau, np.exp(best.x), rtol=1e-3)
