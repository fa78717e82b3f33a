"""How much the topics of one model repeat each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from topicpiece.evaluation.words import SCORED_WORDS, Topics, checked_lists
from topicpiece.text.corpus import Corpus

DUPLICATE_WORDS = 7  # of 10
PERSISTENCE = 0.9  # of rank-biased overlap: the weight of each rank against the one before


def topic_uniqueness(
    topics: Iterable[Sequence[str]], *, top_words: int | None = SCORED_WORDS
) -> float:
    """Distinct words over all words, among the first `top_words` of each of `topics`.

    Each topic is a list of words, best first. The result is 1 if no word is in two topics, and
    1 / K if all K topics are the same. It is the BPE paper's Eq. 6.

    >>> topic_uniqueness([["sea", "ship"], ["sea", "fish"]])
    0.75
    """
    words = [word for topic in checked_lists(topics, "topic") for word in topic[:top_words]]
    return len(set(words)) / len(words) if words else 0.0


def inverted_rbo(topics: Topics, top_words: int | None = SCORED_WORDS) -> float:
    """One less the mean over all pairs of their rank-biased overlap (Webber et al. 2010, Eq. 23).

    It is 0 for identical topics and 1 for disjoint ones, and the first words weigh most.
    """
    lists = [list(dict.fromkeys(topic[:top_words])) for topic in topics]
    depths, pairs = max(map(len, lists), default=0), len(lists) * (len(lists) - 1)
    overlap = 0.0
    for depth in range(1, depths + 1):
        table = Corpus.from_words(words[:depth] for words in lists)
        members = table.counts().astype(np.float64)
        shared = sparse.triu(members @ members.T, 1, format="coo")
        agreement = 2 * shared.data / (table.lengths[shared.row] + table.lengths[shared.col])
        # The last depth stands for all that follow it.
        weight = PERSISTENCE ** (depth - 1) * (1 if depth == depths else 1 - PERSISTENCE)
        overlap += 2 * weight * agreement.sum() / max(pairs, 1)
    return 1 - float(overlap)


def duplicate_topics(topics: Topics) -> list[int]:
    """The topics that share at least 7 of their first 10 words with an earlier topic."""
    table = Corpus.from_words(topic[:SCORED_WORDS] for topic in topics)
    members = table.counts()
    shared = np.tril((members @ members.T).toarray(), -1).max(axis=1)
    needed = np.ceil(table.lengths * DUPLICATE_WORDS / SCORED_WORDS)
    return np.flatnonzero((shared >= needed) & (shared > 0)).tolist()
