"""How often the intervals of `effects` hold a planted effect. See docs/quality.md."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np
import pyarrow as pa
from scipy.optimize import linear_sum_assignment

from benchmarks.table import Table
from topicpiece import TopicModel
from topicpiece.analyses.effects.fitting import Effects

TOPICS, FORMULA = 12, "group + year"
# The first four topics have effects, and the rest none. Each row adds up to 0, as shares must.
TRUTH = np.zeros((2, TOPICS))
TRUTH[:, :4] = [[0.05, -0.04, 0.01, -0.02], [0.001, 0.001, -0.002, 0.0]]
Sizes = Callable[[np.random.Generator], np.ndarray]
# Each cluster's documents, and the part of the clusters that is in the second group.
DESIGNS: dict[str, tuple[Sizes, float]] = {
    "no clusters": (lambda rng: np.ones(300, int), 0.5),
    "100 equal clusters": (lambda rng: np.full(100, 10), 0.5),
    "10 equal clusters": (lambda rng: np.full(10, 40), 0.5),
    "40 unequal clusters": (lambda rng: 1 + rng.lognormal(2.5, 1.2, 40).astype(int), 0.5),
    "12 unequal clusters": (lambda rng: 1 + rng.lognormal(3, 1, 12).astype(int), 0.5),
    "40 clusters, 5 in one group": (lambda rng: rng.integers(5, 30, 40), 0.125),
}


def planted(design: str, seed: int) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
    """Shares, columns and clusters. A cluster has its own mean, around which its texts vary."""
    rng = np.random.default_rng(seed)
    sizes_of, part = DESIGNS[design]
    sizes = sizes_of(rng)
    group, year = np.arange(len(sizes)) < part * len(sizes), rng.integers(-15, 16, len(sizes))
    means = 1 / TOPICS + np.column_stack([group, year]) @ TRUTH
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    own = _dirichlet(rng, 80 * means)
    columns = {"group": np.where(group, "b", "a")[clusters], "year": 2000 + year[clusters]}
    return _dirichlet(rng, 5 * own[clusters]), columns, clusters


def _dirichlet(rng: np.random.Generator, alpha: np.ndarray) -> np.ndarray:
    draws = rng.gamma(alpha)
    return draws / draws.sum(1, keepdims=True)


def from_texts(shares: np.ndarray, seed: int, words: int) -> np.ndarray:
    """The shares that the default model finds in texts that are drawn from `shares`."""
    rng = np.random.default_rng([seed, 1])
    counts = rng.multinomial(words, shares @ rng.dirichlet([0.03] * 1000, TOPICS))
    found = TopicModel(TOPICS, refits=0, seed=seed).fit_transform(counts)
    correlations = np.corrcoef(shares.T, found.T)[:TOPICS, TOPICS:]
    return found[:, linear_sum_assignment(correlations, maximize=True)[1]]  # in the truth's order


def rates(design: str, corpora: int, words: int = 0) -> tuple[float, float, float]:
    """Intervals that hold the truth, null effects called real, and real effects that are found."""
    held, called = [], []
    for seed in range(corpora):
        shares, columns, clusters = planted(design, seed)
        shares = from_texts(shares, seed, words) if words else shares
        arrow = {name: pa.chunked_array([values]) for name, values in columns.items()}
        _, found = Effects(shares, arrow, FORMULA, clusters).coefficients()
        low, high = found.bounds(0.95)
        held.append((low[1:] <= TRUTH) & (high[1:] >= TRUTH))
        called.append(found.adjusted[1:] < 0.05)
    rate = np.mean(called, 0)
    return float(np.mean(held)), rate[TRUTH == 0].mean(), rate[TRUTH != 0].mean()


def usual_coverage(design: str, corpora: int, clustered: bool) -> float:
    import statsmodels.api as sm

    held = []
    for seed in range(corpora):
        shares, columns, clusters = planted(design, seed)
        x = np.column_stack([np.ones(len(shares)), columns["group"] == "b", columns["year"]])
        kind = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}} if clustered else {}
        for topic, truth in enumerate(TRUTH.T):
            low, high = sm.OLS(shares[:, topic], x).fit(use_t=True, **kind).conf_int()[1:].T
            held.append((low <= truth) & (truth <= high))
    return float(np.mean(held))


def coverage(*_: object) -> None:
    header = "intervals that hold the truth", "null effects called real", "real effects found"
    peers = "statsmodels' clustered intervals", "unclustered intervals"
    table = Table("Planted effects, 500 corpora each", "design", *header, *peers)
    for design in DESIGNS:
        usual = (usual_coverage(design, 500, clustered) for clustered in (True, False))
        table.row(design, *(f"{rate:.1%}" for rate in (*rates(design, 500), *usual)))

    table = Table(
        "The same through texts and a fit, 40 corpora each", "design", "words a text", *header
    )
    for design, words in product(("100 equal clusters", "40 unequal clusters"), (20, 100)):
        table.row(design, words, *(f"{rate:.1%}" for rate in rates(design, 40, words)))
