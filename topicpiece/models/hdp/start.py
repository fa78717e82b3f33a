"""Where the chain starts: from clusters of passages, and more of them than it will keep."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from topicpiece.kernels.clusters import k_means, tf_idf
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.hdp.base import BaseMeasure
from topicpiece.models.hdp.chain import Chain, State, Text

_PASSAGE = 200  # tokens
_SAMPLE = 30_000  # passages
MOST_CLUSTERS = 200
_FEW_ARTICLES = 500
_PLAINLY, _FEWEST_PASSAGES = 0.12, 5
_PILOT_GAMMA, _MIXED_GAMMA = 10.0, 4.0
_HELD, _RELEASED = 20, 10  # the pilot's sweeps with gamma at that, and then learned


def first_state(
    chain: Chain, topics: int, alpha: float, sweeps: int, rng: np.random.Generator
) -> State:
    """The clusters, or the same after a pilot run if that finds each document a broad mixture.

    Clusters say that a document has one topic. Where that is far from true, the chain takes a
    thousand sweeps to let go of it. Where it is nearly true, the pilot would blur the topics.
    """
    clusters = _clustered(chain.text, topics if chain.fixed else None, chain.base, rng)
    if chain.learns_gamma:
        pilot = replace(chain, learns_gamma=False).run(clusters, min(_HELD, sweeps), 0.0, rng)
        pilot = chain.run(pilot, min(_RELEASED, sweeps), 0.0, rng)
        if pilot.gamma > _MIXED_GAMMA:
            return pilot
    return replace(clusters, gamma=alpha)


def _clustered(
    text: Text, topics: int | None, base: BaseMeasure, rng: np.random.Generator
) -> State:
    """Each passage's tokens begin in one free topic, that of its cluster."""
    parts = -(-text.lengths // _PASSAGE)
    within = np.arange(parts.sum()) - np.repeat(np.cumsum(parts) - parts, parts)
    starts = np.repeat(text.offsets[:-1], parts) + within * np.repeat(text.lengths // parts, parts)
    offsets = np.append(starts, len(text.tokens))
    ones = np.ones(len(text.tokens), np.float32)
    shape = (len(starts), text.vocabulary)
    passages = sparse.csr_array((ones, text.tokens, offsets), shape, copy=True)
    passages.sum_duplicates()

    clusters = topics or min(math.ceil(len(text.tokens) ** 0.5 / 4), MOST_CLUSTERS, len(starts))
    sample, idf = tf_idf(SparseRows.from_scipy(passages[rng.permutation(len(starts))[:_SAMPLE]]))
    centres = sample.transposed.times(k_means(sample, clusters))
    centres = torch.nn.functional.normalize(centres, dim=0) * idf.unsqueeze(1)
    nearest = SparseRows.from_scipy(passages.sqrt()).times(centres).argmax(1).numpy()
    if topics is None:
        if 0 < base.free <= _FEW_ARTICLES:
            article = _plain_article(passages, base.articles, idf.numpy())
            # Some stay, or two subjects that the source lacks could start as one topic.
            moved = (article >= 0) & (rng.random(len(article)) < 0.75)
            nearest = np.where(moved, clusters + article, nearest)
        _, nearest = np.unique(nearest, return_inverse=True)
        clusters = nearest.max() + 1
    tau = np.append(np.ones(clusters), topics is None)
    assigned = np.repeat(nearest.astype(np.int32), np.diff(offsets))
    sources = np.full(clusters, base.free)
    points = np.zeros(clusters, int)
    return State(assigned, sources, points, tau / tau.sum(), _PILOT_GAMMA)


def _plain_article(
    passages: sparse.csr_array, articles: sparse.csr_array, idf: np.ndarray
) -> np.ndarray:
    """The article that each passage is plainly about, or -1.

    A small source lists the topics that its maker expects, so each gets the chance to be one.
    """
    from sklearn.preprocessing import normalize  # slow to import

    weighted = normalize((passages * idf).tocsr()), normalize((articles * idf).tocsr()).T.toarray()
    found = np.empty(passages.shape[0], int)
    for start in range(0, len(found), _SAMPLE):
        cosines = weighted[0][start : start + _SAMPLE] @ weighted[1]
        found[start : start + _SAMPLE] = np.where(cosines.max(1) > _PLAINLY, cosines.argmax(1), -1)
    return np.where(np.bincount(found + 1)[found + 1] >= _FEWEST_PASSAGES, found, -1)
