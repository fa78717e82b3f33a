"""The base measure (IntTM, Eq. 13 to 16): a free Dirichlet prior, and one for each article."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from topicpiece.kernels.sampling import Births, Priors
from topicpiece.knowledge.discovery import Library

# The default: an article weighs this many times the free prior, and its title is part of it.
STRENGTHS = (0.25, 1.0, 4.0)
TITLE_SHARE = 0.15
# Source-LDA's.
EPSILON = 1e-7
LAMBDAS = np.linspace(0.1, 0.9, 5)
_LAMBDA_MEAN, _LAMBDA_DEVIATION = 0.7, 0.3
_POWERS = np.linspace(0, 1, 21) ** 2  # the distance falls fastest near 0


@dataclass(frozen=True)
class BaseMeasure:
    priors: Priors
    births: Births
    articles: sparse.csr_array  # by token

    @property
    def free(self) -> int:
        """The free prior's number as a source, which is also the number of articles."""
        return len(self.priors.floors) - 1

    @classmethod
    def without_articles(cls, tokens: int, eta: float) -> BaseMeasure:
        nothing = sparse.csr_array((0, tokens), dtype=np.float32)
        return cls._of(nothing, np.zeros((1, 0)), np.zeros((0, 1)), np.ones(1), eta)

    @classmethod
    def smoothed(cls, library: Library, plain_token: sparse.csr_array, eta: float) -> BaseMeasure:
        """delta = eta + strength * eta * V * p(token | article).

        The words that the corpus lacks keep their part of p, so that an article is not rewarded
        for having little in common with the corpus.
        """
        body = sparse.diags_array((1 - TITLE_SHARE) / library.lengths) @ library.counts
        title = sparse.diags_array(TITLE_SHARE / library.title_lengths.clip(min=1))
        shares = (body + title @ library.title_counts).astype(np.float32) @ plain_token
        strengths = np.array(STRENGTHS, np.float32) * eta * shares.shape[1]
        floors = np.full((shares.shape[0], len(strengths)), eta)
        return cls._of(
            shares, np.outer(strengths, shares.data), floors, np.ones(len(strengths)), eta
        )

    @classmethod
    def literal(cls, counts: sparse.csr_array, eta: float) -> BaseMeasure:
        """Source-LDA's delta = (count + epsilon) ^ g(lambda), at five values of lambda."""
        powers = linear_powers(counts)
        floors, rows = EPSILON**powers, _rows(counts)
        extras = [
            (counts.data + EPSILON) ** power[rows] - floor[rows]
            for power, floor in zip(powers.T, floors.T, strict=True)
        ]
        density = np.exp(-0.5 * ((LAMBDAS - _LAMBDA_MEAN) / _LAMBDA_DEVIATION) ** 2)
        return cls._of(counts, np.array(extras, np.float32), floors, density, eta)

    @classmethod
    def _of(
        cls,
        articles: sparse.csr_array,
        extras: np.ndarray,
        floors: np.ndarray,
        point_weights: np.ndarray,
        eta: float,
    ) -> BaseMeasure:
        """`extras` has a row of values for each point, in the order of the articles' entries."""
        number, tokens = articles.shape
        rows = _rows(articles)
        extras = extras.astype(np.float32)
        point_weights = point_weights / point_weights.sum()
        floors = np.vstack([floors, np.full(len(extras), eta)])
        totals = floors * tokens + np.column_stack(
            [np.bincount(rows, e, number + 1) for e in extras]
        )
        offsets = np.append(articles.indptr, articles.nnz).astype(np.int64)
        priors = Priors(
            offsets, articles.indices.astype(np.int32), extras, floors, totals, point_weights
        )

        entries = np.arange(articles.nnz, dtype=np.int32)
        postings = sparse.csr_array((entries, articles.indices, articles.indptr), articles.shape)
        postings = postings.tocsc()
        scales = point_weights / totals[:-1] / max(number, 1)
        probabilities = sum(
            extra * scale[rows] for extra, scale in zip(extras, scales.T, strict=True)
        )
        births = Births(
            np.cumsum(floors[:-1] * scales) if number else np.zeros(1),
            postings.indptr.astype(np.int64),
            postings.data,
            np.concatenate([[0.0], np.cumsum(np.asarray(probabilities)[postings.data])]),
        )
        return cls(priors, births, articles)

    def delta(self, source: int, point: int) -> np.ndarray:
        priors = self.priors
        entries = slice(priors.offsets[source], priors.offsets[source + 1])
        delta = np.full(len(self.births.offsets) - 1, priors.floors[source, point])
        delta[priors.tokens[entries]] += priors.extras[point, entries]
        return delta


def linear_powers(counts: sparse.csr_array) -> np.ndarray:
    """g(lambda) of each article: where the prior's mean is that far from uniform to the article.

    Distance is the Jensen-Shannon divergence from the article. Shape (articles, lambdas).
    """
    rows = _rows(counts)
    articles, tokens = counts.shape
    absent = tokens - np.diff(counts.indptr)
    values = counts.data.astype(np.float64)
    target = values / np.bincount(rows, values)[rows]
    distances = np.empty((articles, len(_POWERS)))
    for column, power in enumerate(_POWERS):
        raised = (values + EPSILON) ** power
        outside = absent * EPSILON**power
        totals = np.bincount(rows, raised, articles) + outside
        mean = raised / totals[rows]
        middle = (mean + target) / 2
        terms = xlogy(mean, mean / middle) + xlogy(target, target / middle)
        distances[:, column] = (
            np.bincount(rows, terms, articles) + outside / totals * np.log(2)
        ) / 2
    falling = np.minimum.accumulate(distances, axis=1)
    return np.array([np.interp((LAMBDAS - 1) * row[0], -row, _POWERS) for row in falling])


def _rows(matrix: sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
