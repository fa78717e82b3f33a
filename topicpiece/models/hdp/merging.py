"""Joining topics that the data does not tell apart.

One token at a time, a sampler all but never splits or joins two large topics. So the chain starts
with too many, and during burn-in two become one wherever that explains the corpus better.
"""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln

from topicpiece.kernels.sampling import log_evidence, log_split
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.models.hdp.chain import State, Text

_NEIGHBOURS = 3
_LIKENESS = 0.5


def merged(state: State, text: Text, base: BaseMeasure) -> State:
    """Join disjoint pairs of like topics, the best first.

    A pair's gain is the log of p(tokens, z) with them joined, over p(tokens, z) as they are, times
    the chance of dividing their tokens just so. Without that last factor, any two topics that
    share words and documents would gain.
    """
    counts = state.counts(text)
    documents = state.document_counts(text)
    weights = state.gamma * state.tau[:-1]

    def score(topics: list[int]) -> tuple[float, int]:
        """Of these topics as one, under the best of their priors; and whose that is."""
        found = log_evidence(counts[topics].sum(0, np.int32), state.sources[topics], base.priors)
        words = found[np.arange(len(topics)), state.points[topics]]
        columns = documents[:, topics]
        sizes = np.bincount(columns.indices, columns.data)
        weight = weights[topics].sum()
        uses = (gammaln(sizes[sizes > 0] + weight) - gammaln(weight)).sum()
        return words.max() + uses, topics[words.argmax()]

    alone = [score([topic])[0] for topic in range(state.topics)]
    gains = []
    for one, other in _like_pairs(counts):
        pair = [one, other]
        together, keeper = score(pair)
        if (gain := together - alone[one] - alone[other]) > 0:
            smoothed = counts[pair] + [base.delta(state.sources[k], state.points[k]) for k in pair]
            uses = documents[:, pair].toarray("F").T + weights[pair, None]
            gain += log_split(text.tokens, text.offsets, state.assigned, one, other, smoothed, uses)
            gains.append((gain, one, other, keeper))
    targets, taken = np.arange(state.topics), set[int]()
    for gain, one, other, keeper in sorted(gains, reverse=True):
        if gain > 0 and not taken & {one, other}:
            targets[[one, other]] = keeper
            taken |= {one, other}
    return state.regrouped(targets)


def _like_pairs(counts: np.ndarray) -> set[tuple[int, int]]:
    """Each topic with its nearest, by the Bhattacharyya coefficient."""
    roots = np.sqrt(counts / counts.sum(1, keepdims=True), dtype=np.float32)
    likeness = roots @ roots.T - np.eye(len(roots))
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_NEIGHBOURS].tolist()
    pairs = ((k, j) for k, row in enumerate(nearest) for j in row if likeness[k, j] > _LIKENESS)
    return {(min(pair), max(pair)) for pair in pairs}
