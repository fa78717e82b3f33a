"""How much the topics of different runs repeat each other (the BPE paper's section 6)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from topicpiece.evaluation.words import SCORED_WORDS, Topics
from topicpiece.kernels import ragged
from topicpiece.text.corpus import Corpus


class TopicSets:
    """The topics of several runs, each topic as the set of its first 10 words."""

    def __init__(self, runs: Sequence[Topics]) -> None:
        topics = (topic[:SCORED_WORDS] for run in runs for topic in run)
        self._members = Corpus.from_words(topics).counts().sign().astype(np.int8)
        self._by_word = self._members.T.tocsr()
        self._starts = ragged.offsets_of(np.array([len(run) for run in runs]))

    def shared(self, run: int, other: int) -> np.ndarray:
        """The words in common, shape (`run`'s topics, `other`'s topics)."""
        return (self._members[self._rows(run)] @ self._members[self._rows(other)].T).toarray()

    def duplication(self, run: int) -> np.ndarray:
        """MD (Eq. 7) of each of a run's topics in every run, shape (its topics, runs)."""
        shared = (self._members[self._rows(run)] @ self._by_word).toarray()
        return np.maximum.reduceat(shared, self._starts[:-1], axis=1)

    def _rows(self, run: int) -> slice:
        return slice(self._starts[run], self._starts[run + 1])


def mean_duplication(duplication: np.ndarray) -> float:
    """MMD (Eq. 8), averaged over the runs in the columns."""
    return float(duplication.mean())


def optimistic_duplication(duplication: np.ndarray) -> float:
    """OD (Eq. 9): each topic counts with its best match in any of the runs."""
    return float(duplication.max(axis=1).mean())
