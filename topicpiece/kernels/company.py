"""What the words that stand together in short texts say: of each word, and of the whole corpus."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from topicpiece.kernels import ragged

SHORT = 25  # a corpus is of short texts if its median one has fewer words

_MOST_TOKENS = 60  # of a text that is read. The work grows with their square
_UNSEEN_TEXTS = 10  # of usual likeness, which keep a rare word's weight near 1
_LEAST, _POWER = 0.05, 0.35
_FIRST_WORDS, _MOST_TEXTS = 30, 5000
_SHUFFLES, _SURE = 5, 5.0


def is_short(lengths: np.ndarray) -> bool:
    return bool(lengths.any() and np.median(lengths[lengths > 0]) < SHORT)


def telling(documents: sparse.csr_array) -> np.ndarray:
    """For rows of length 1, a weight up to 1 for each token: how alike its texts are without it.

    An agency's name, or "US", stands with any subject. At full weight it would gather a topic.
    """
    sizes = np.diff(documents.indptr)
    documents = documents[np.flatnonzero((sizes > 0) & (sizes <= _MOST_TOKENS))].astype(np.float64)
    holders = sparse.csr_array((documents > 0).T, dtype=np.float64)
    texts, mean = holders.sum(1), documents.sum(0) / max(documents.shape[0], 1)
    others = holders @ documents
    others -= sparse.diags_array(others.diagonal())
    alone = texts - documents.power(2).sum(0)  # each text's product with itself
    products = (others.power(2).sum(1) - alone) / (texts * (texts - 1)).clip(min=1)
    likeness = products - 2 * (others @ mean) / texts.clip(min=1) + mean @ mean
    seen = texts * (texts > _UNSEEN_TEXTS / 2)
    if (usual := likeness @ seen / max(seen.sum(), 1)) <= 0:
        return np.ones(len(texts), np.float32)
    relative = (likeness / usual * texts + _UNSEEN_TEXTS) / (texts + _UNSEEN_TEXTS)
    return (relative.clip(_LEAST, 1) ** _POWER).astype(np.float32)


class Pairs:
    """How often two texts share a pair of words, beside how often they would if shuffled."""

    def __init__(self, counts: sparse.csr_array, random: np.random.Generator) -> None:
        """Of the first texts. A long one gives some of its words, drawn at random."""
        counts, self._random = counts[:_MOST_TEXTS], random
        repeats = np.ceil(counts.data).astype(np.int64)
        rows = np.repeat(np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)), repeats)
        order = np.lexsort((random.random(len(rows)), rows))
        starts = ragged.offsets_of(np.bincount(rows, minlength=counts.shape[0]))
        kept = np.arange(len(rows)) - starts[rows] < _FIRST_WORDS
        self._rows, self._ids = rows[kept], np.repeat(counts.indices, repeats)[order][kept]
        self._shape = counts.shape
        # So that the few commonest words do not decide.
        self._weights = (np.bincount(self._ids, minlength=counts.shape[1]) + 1.0) ** -0.5
        chance = [self._shuffled(np.zeros(counts.shape[0], int)) for _ in range(_SHUFFLES)]
        self._chance, self._noise = np.mean(chance), np.std(chance, ddof=1)
        self._excess = self._shared(self._ids) - self._chance

    @property
    def have_structure(self) -> bool:
        return bool(self._excess > _SURE * self._noise)

    def explained(self, groups: np.ndarray) -> float:
        """The part of the excess that stays when words are shuffled within the texts' groups."""
        return float((self._shuffled(groups) - self._chance) / max(self._excess, 1e-12))

    def _shuffled(self, groups: np.ndarray) -> float:
        own, ids = groups[self._rows], np.empty_like(self._ids)
        drawn = np.lexsort((self._random.random(len(own)), own))
        ids[np.argsort(own, kind="stable")] = self._ids[drawn]
        return self._shared(ids)

    def _shared(self, ids: np.ndarray) -> float:
        present = sparse.csr_array((np.ones(len(ids)), (self._rows, ids)), self._shape).sign()
        both = sparse.triu(present.T @ present, 1, "coo")
        weights = self._weights[both.row] * self._weights[both.col]
        return float(weights @ (both.data * (both.data - 1)))
