"""Each text's chance of each code, learned from the coded texts.

It is a ridge regression on the texts' shares, words and vectors, solved over the coded texts, which
are few. That gives each one's prediction without its own code in closed form.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize, sparse, special

from topicpiece.analyses.codes import draw
from topicpiece.analyses.codes.coding import Coding
from topicpiece.support import mapped
from topicpiece.text import meaning

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_MOST_LEARNED = 2_000  # coded texts. The cost grows with their cube
_OF_SHARES = 0.2  # their squared length among the features, where words and vectors have 1 each
_CONSTANT = 100.0  # a constant feature's square: large enough to be all but free of the penalty


class Features:
    """A row for each text: its shares, its words and its vector, each part of a fixed length."""

    def __init__(self, run: Run) -> None:
        self._shares, self._corpus = run.recoverer.document_topic, run.data.corpus
        rarity = np.log1p(len(self._corpus) / self._corpus.frequencies().clip(min=1))
        self._rarity = sparse.diags_array(rarity, format="csr")
        is_english = run.model.cleaner.language == "en"
        self._vectors = meaning.vectors_over(self._corpus.words) if is_english else None

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """The dense part, and the words."""
        shares, corpus = mapped.take(self._shares, rows), self._corpus.take(rows)
        parts = [np.sqrt(_OF_SHARES * np.nan_to_num(shares)), np.isnan(shares[:, :1])]
        if self._vectors:
            parts.append(self._vectors(corpus))
        words = corpus.counts().log1p() @ self._rarity
        lengths = np.sqrt(words.power(2).sum(1)).clip(min=1e-9)
        return np.hstack(parts, dtype=np.float64), sparse.diags_array(1 / lengths) @ words

    def blocks(self, codes: int) -> Iterator[np.ndarray]:
        """All the rows, some at a time."""
        documents = len(self._corpus)
        width = self._shares.shape[1] + codes + meaning.WIDTH + len(self._corpus.ids) / documents
        return (np.arange(some.start, some.stop) for some in mapped.blocks(documents, 8 * width))


def chances_of(run: Run, coding: Coding, features: Features | None = None) -> np.ndarray:
    """Shape (documents, codes), mapped. No text's has seen its own code."""
    features = features or Features(run)
    learned = np.sort(coding.rows[draw.drawn(len(coding.rows), _MOST_LEARNED, 0)])
    dense, words = features.of(learned)
    codes = coding.of(learned)
    kernel = dense @ dense.T + (words @ words.T).toarray() + _CONSTANT
    loads, left_out = ridge(kernel, codes)
    link = _Link.fitted(left_out, codes, coding.is_single)
    seen = np.unique(words.indices)
    of_dense, of_words = dense.T @ loads, words[:, seen].T @ loads

    def chances(rows: np.ndarray) -> np.ndarray:
        dense, words = features.of(rows)
        scores = dense @ of_dense + words[:, seen] @ of_words + _CONSTANT * loads.sum(0)
        own = (learned >= rows[0]) & (learned <= rows[-1])
        scores[learned[own] - rows[0]] = left_out[own]
        return link(scores)

    count = len(coding.labels)
    return mapped.joined(map(chances, features.blocks(count)), np.float32, (count,))


def ridge(kernel: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text's load under a penalty of 1, and its scores from a fit without it."""
    inverse = np.linalg.inv(kernel + np.eye(len(kernel)))
    loads = inverse @ codes
    return loads, codes - loads / inverse.diagonal()[:, None]


@dataclass(frozen=True)
class _Link:
    """From scores to chances, with two numbers for all the codes."""

    slope: float
    shift: float
    is_single: bool

    @classmethod
    def fitted(cls, scores: np.ndarray, codes: np.ndarray, is_single: bool) -> _Link:
        def error(numbers: np.ndarray) -> float:
            return float(np.square(codes - cls(numbers[0], numbers[1], is_single)(scores)).sum())

        best = optimize.minimize(error, [6.0, -3.0], bounds=[(1, 30), (-15, 15)]).x
        return cls(best[0], best[1], is_single)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        found = special.expit(self.slope * scores + self.shift)
        return found / found.sum(1, keepdims=True) if self.is_single else found


def predicted(chances: np.ndarray, is_single: bool) -> np.ndarray:
    """A mask: each text's likeliest code, and any other that is likelier than not."""
    found = np.zeros(chances.shape, bool) if is_single else chances > 0.5
    found[np.arange(len(chances)), chances.argmax(1)] = True
    return found


def trusted_chances(run: Run, coding: Coding) -> tuple[np.ndarray, float]:
    """The chances and the trust in them. If every text is coded, nothing needs predicting."""
    if len(coding.rows) == len(coding.kind_of):
        return np.broadcast_to(np.float32(0), (len(coding.rows), len(coding.labels))), 0.0
    chances = chances_of(run, coding)
    return chances, trust_in(chances, coding)


def trust_in(chances: np.ndarray, coding: Coding) -> float:
    """The weight from 0 to 1 on the chances that leaves the least error to be corrected.

    It is one for all the codes. A rare code's own would follow its few texts.
    """
    rows = coding.rows[draw.drawn(len(coding.rows), _MOST_LEARNED, 0)]
    own = mapped.take(chances, rows).astype(np.float64)
    own -= own.mean(0)
    return float(np.clip((own * coding.of(rows)).sum() / (np.square(own).sum() + 1e-12), 0, 1))
