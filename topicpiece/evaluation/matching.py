"""Which topic of one fit is which of another, and how much of each comes back."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicpiece.evaluation.similarity import TopicSets
from topicpiece.evaluation.words import SCORED_WORDS, Topics
from topicpiece.text.corpus import Corpus


@dataclass(frozen=True)
class Matching:
    partners: dict[int, int]  # from a topic's place to its partner's, for those that have one
    shared: np.ndarray  # (topics, others): the words in common among the first 10
    cosines: np.ndarray  # (topics, others): of the whole lists


def match(topics: Topics, others: Topics) -> Matching:
    """The one-to-one pairs that have the most of their first 10 words in common.

    The cosines break ties. The longer list's remaining topics have no partner.

    >>> match([["sea", "ship"], ["tax", "bank"]], [["bank", "loan"], ["ship", "sea"]]).partners
    {0: 1, 1: 0}
    """
    from scipy.optimize import linear_sum_assignment

    shared, cosines = TopicSets([topics, others]).shared(0, 1), _cosines(topics, others)
    tie_break = cosines / (len(topics) + 1)  # all pairs' together weigh less than one word
    places, partners = linear_sum_assignment(shared + tie_break, maximize=True)
    return Matching(dict(zip(places.tolist(), partners.tolist(), strict=True)), shared, cosines)


def stability(topics: Topics, fits: Iterable[Topics]) -> np.ndarray:
    """The share of each topic's first 10 words that its partner has, as a mean over `fits`.

    The shape is (topics,). A topic scores 0 in a fit that has no partner for it.

    >>> stability([["sea", "ship"], ["tax", "bank"]], [[["sea", "fish"]], [["ship", "sea"]]])
    array([0.75, 0.  ])
    """
    lengths = [max(len(topic[:SCORED_WORDS]), 1) for topic in topics]
    shares = []
    for fit in fits:
        matching, shared = match(topics, fit), np.zeros(len(topics))
        for place, partner in matching.partners.items():
            shared[place] = matching.shared[place, partner]
        shares.append(shared / lengths)
    return np.asarray(np.mean(shares, axis=0))


def _cosines(topics: Topics, others: Topics) -> np.ndarray:
    """The cosine of each pair of lists, in which the word of rank r weighs 1 / sqrt(r + 4)."""
    lists = Corpus.from_words([*topics, *others])
    owners = np.repeat(np.arange(len(lists)), lists.lengths)
    ranks = np.arange(len(owners)) - lists.offsets[owners] + 1
    squares = 1 / (ranks + 4)
    weights = np.sqrt(squares / np.bincount(owners, squares)[owners])
    vectors = sparse.csr_array((weights, (owners, lists.ids)), (len(lists), len(lists.words)))
    return (vectors[: len(topics)] @ vectors[len(topics) :].T).toarray().clip(max=1)
