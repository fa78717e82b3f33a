"""Which words a group uses more than the others do, within each topic.

z is the difference of the two rates over its error, with documents as the units, so that a word
which one text repeats marks nothing. A rate r = sum x / sum n has the jackknife's variance
sum h (x - r n)^2 / (sum n)^2, where 1 / sqrt(h) is the others' part of a document's group.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicpiece.analyses.cells import Cells, rows_where
from topicpiece.support import mapped

# Of some documents. Word w has x = ratios[d, w] * shares[d, k] * word_topic[w, k] in topic k.
Read = Callable[[np.ndarray], tuple[sparse.csr_array, np.ndarray]]

_LEAST_Z, _FEWEST_OCCURRENCES = 2.0, 3.0
_DOCUMENT_BYTES = 2000


class Marks(NamedTuple):
    topic: int
    group: int
    words: np.ndarray  # the clearest first
    here: np.ndarray  # each one's part of the topic's words in this group
    elsewhere: np.ndarray
    z: np.ndarray


def marked(read: Read, word_topic: np.ndarray, members: np.ndarray, top: int) -> list[Marks]:
    """The marks by topic and group. A document that is left out has the group -1."""
    rows = rows_where(members >= 0)
    if not len(rows):
        return []
    totals = np.zeros((members.max() + 1, word_topic.shape[1]))  # of each group's n
    for some, ratios, shares in _blocks(read, rows):
        np.add.at(totals, members[some], shares * (ratios @ word_topic))

    def sums(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums of x, h x^2 and h x n by word and topic, and of n and h n^2 by topic."""
        by_word, by_topic = np.zeros((3, *word_topic.shape)), np.zeros((2, word_topic.shape[1]))
        for some, ratios, shares in _blocks(read, rows):
            sizes = shares * (ratios @ word_topic)
            h = (1 - sizes / totals[members[some]].clip(min=1e-30)).clip(min=1e-3) ** -2
            by_topic += sizes.sum(0), (h * sizes**2).sum(0)
            words = np.flatnonzero(np.bincount(ratios.indices, minlength=len(word_topic)))
            turned, weights = ratios[:, words].T, word_topic[words]
            by_word[0, words] += weights * (turned @ shares)
            by_word[1, words] += weights**2 * (turned.power(2) @ (h * shares**2))
            by_word[2, words] += weights * (turned @ (h * shares * sizes))
        return by_word, by_topic

    whole = sums(rows)
    groups = Cells.of(rows, members[rows])
    found = []
    for own_rows in np.split(groups.rows, groups.starts[1:-1]):
        by_word, by_topic = sums(own_rows)
        topics, words = np.nonzero((by_word[0] >= _FEWEST_OCCURRENCES).T)
        own = np.vstack([by_word[:, words, topics], by_topic[:, topics]])
        everyone = np.vstack([whole[0][:, words, topics], whole[1][:, topics]])
        here, one = _rate(*own)
        elsewhere, other = _rate(*(everyone - own))
        # A group of very few documents shows too little spread. Chance alone gives this much.
        least = own[0] / own[3] ** 2
        z = (here - elsewhere) / np.sqrt(np.maximum(one, least) + other).clip(min=1e-30)
        clear = np.flatnonzero(z >= _LEAST_Z)
        for topic in np.unique(topics[clear]).tolist():
            its = clear[topics[clear] == topic]
            best = its[np.argsort(-z[its], kind="stable")[:top]]
            numbers = here[best], elsewhere[best].clip(min=0), z[best]
            found.append(Marks(topic, int(members[own_rows[0]]), words[best], *numbers))
    return sorted(found, key=lambda marks: marks.topic)


def _blocks(
    read: Read, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, sparse.csr_array, np.ndarray]]:
    for block in mapped.blocks(len(rows), _DOCUMENT_BYTES):
        ratios, shares = read(rows[block])
        yield rows[block], ratios.astype(np.float64), shares.astype(np.float64)


def _rate(*sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rate and its variance."""
    x, xx, xn, n, nn = sums
    r = x / n.clip(min=1e-30)
    return r, (xx - 2 * r * xn + r**2 * nn).clip(min=0) / n.clip(min=1e-30) ** 2
