"""What the words that stand together in short texts say: of each word, and of the whole corpus."""

from __future__ import annotations

import numpy as np
from scipy import sparse

SHORT = 25  # a corpus is of short texts if its median one has fewer words

_MOST_TOKENS = 60  # of a text that is read. The work grows with their square
_UNSEEN_TEXTS = 10  # of usual likeness, which keep a rare word's weight near 1
_LEAST, _POWER = 0.05, 0.35
_MOST_TEXTS, _MOST_PAIRS = 8000, 1e6
_LEAST_EXCESS = 0.1  # of the chance. A string such as "input/output" gives two words anywhere
_SHUFFLES, _SWAPS, _SURE = 10, 8, 3.5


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
        """Of the first texts. Long ones give some of their distinct words, drawn at random."""
        counts, self._random = counts[:_MOST_TEXTS], random
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        order = np.lexsort((random.random(len(rows)), rows))
        kept = np.arange(len(rows)) - counts.indptr[rows] < (_MOST_PAIRS / counts.shape[0]) ** 0.5
        self._rows, self._ids = rows[kept], counts.indices[order][kept]
        self._shape = counts.shape
        # So that the few commonest words do not decide.
        self._weights = (np.bincount(self._ids, minlength=counts.shape[1]) + 1.0) ** -0.5
        chance = [self._shuffled(np.zeros(counts.shape[0], int)) for _ in range(_SHUFFLES)]
        self._chance, self._noise = np.mean(chance), np.std(chance, ddof=1)
        self._excess = self._shared(self._ids) - self._chance

    @property
    def have_structure(self) -> bool:
        return bool(self._excess > max(_SURE * self._noise, _LEAST_EXCESS * self._chance))

    def explained(self, groups: np.ndarray) -> float:
        """The part of the excess that stays when words are shuffled within the texts' groups."""
        return float((self._shuffled(groups) - self._chance) / max(self._excess, 1e-30))

    def _shuffled(self, groups: np.ndarray) -> float:
        """Texts of a group swap words, unless one would then have a word twice."""
        # Only with those of a like length: the shortest texts have more of the common words.
        lengths = (2 * np.log2(np.bincount(self._rows, minlength=len(groups)) + 1)).astype(int)
        own = (groups * (lengths.max() + 1) + lengths)[self._rows]
        ids, firsts = self._ids.copy(), self._rows * self._shape[1]
        for _ in range(_SWAPS):
            order = np.argsort(own + self._random.random(len(own)))
            pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
            cells = np.concatenate([(firsts[pairs] + ids[pairs[:, ::-1]]).ravel(), firsts + ids])
            _, places, repeats = np.unique(cells, return_inverse=True, return_counts=True)
            are_free = (repeats[places[: pairs.size]] == 1).reshape(-1, 2).all(1)
            pairs = pairs[are_free & (own[pairs[:, 0]] == own[pairs[:, 1]])]
            ids[pairs] = ids[pairs[:, ::-1]]
        return self._shared(ids)

    def _shared(self, ids: np.ndarray) -> float:
        present = sparse.csr_array((np.ones(len(ids)), (self._rows, ids)), self._shape)
        both = sparse.triu(present.T @ present, 1, "coo")
        weights = self._weights[both.row] * self._weights[both.col]
        return float(weights @ (both.data * (both.data - 1)))
