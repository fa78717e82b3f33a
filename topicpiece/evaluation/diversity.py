"""How much the topics of one model repeat each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from topicpiece.corpus.corpus import Corpus
from topicpiece.evaluation.words import SCORED_WORDS, checked_lists

DUPLICATE_WORDS = 7  # of 10


def topic_uniqueness(
    topics: Iterable[Sequence[str]], *, top_words: int | None = SCORED_WORDS
) -> float:
    """Distinct words over all words, among each topic's first `top_words` (the paper's Eq. 6)."""
    words = [word for topic in checked_lists(topics, "topic") for word in topic[:top_words]]
    return len(set(words)) / len(words) if words else 0.0


def duplicate_topics(topics: Sequence[Sequence[str]]) -> list[int]:
    """The topics that share at least 7 of their first 10 words with an earlier topic."""
    table = Corpus.from_words(topic[:SCORED_WORDS] for topic in topics)
    members = table.counts()
    shared = np.tril((members @ members.T).toarray(), -1).max(axis=1)
    needed = np.ceil(table.lengths * DUPLICATE_WORDS / SCORED_WORDS)
    return np.flatnonzero((shared >= needed) & (shared > 0)).tolist()
