"""Which of another run's topics each of a run's topics is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from topicpiece.output.tables import Column, Table
from topicpiece.output.topics import title_of
from topicpiece.text.corpus import Corpus

SAME = 0.5  # the similarity from which two topics that are each other's closest count as one

Topic = Mapping[str, Any]  # as in topics.json


@dataclass(frozen=True)
class Match:
    topic: Topic
    other: Topic | None  # its closest, if any has a word in common
    similarity: float
    same: bool


def matches(ours: Sequence[Topic], theirs: Sequence[Topic]) -> list[Match]:
    """By the cosine of the topics' lists, in which the word of rank r weighs 1 / sqrt(r + 4)."""
    lists = Corpus.from_words(topic["words"] for topic in (*ours, *theirs))
    owners = np.repeat(np.arange(len(lists)), lists.lengths)
    squares = 1 / (np.arange(len(owners)) - lists.offsets[owners] + 5)
    weights = np.sqrt(squares / np.bincount(owners, squares)[owners])
    vectors = sparse.csr_array((weights, (owners, lists.ids)), (len(lists), len(lists.words)))
    cosines = (vectors[: len(ours)] @ vectors[len(ours) :].T).toarray().clip(max=1)
    found, back = [], cosines.argmax(0)
    for place, closest in enumerate(cosines.argmax(1)):
        cosine = float(cosines[place, closest])
        same = bool(cosine >= SAME and back[closest] == place)
        found.append(Match(ours[place], theirs[closest] if cosine else None, cosine, same))
    return found


def table(ours: Sequence[Topic], theirs: Sequence[Topic]) -> Table:
    """The other run's topics that are nobody's closest come last."""
    found = matches(ours, theirs)
    rows = [
        [
            *_cells(match.topic),
            *_cells(match.other),
            match.similarity,
            "yes" if match.same else "no",
        ]
        for match in found
    ]
    taken = {match.other["topic"] for match in found if match.other}
    rows += [[*_cells(None), *_cells(t), None, "no"] for t in theirs if t["topic"] not in taken]
    styles = {"topic": "d", "name": "", "other_topic": "d", "other_name": ""}
    columns = [Column(*item) for item in (styles | {"similarity": ".2f", "same": ""}).items()]
    return Table("map", "Each topic of the first run, and its closest in the second", columns, rows)


def _cells(topic: Topic | None) -> list[Any]:
    if topic is None:
        return [None, None]
    return [topic["topic"], title_of(topic)]
