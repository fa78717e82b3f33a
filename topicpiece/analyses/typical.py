"""Which documents show best what a topic is about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_FEW_WORDS = 10  # a text of this many counts half: so few words are all on one topic by chance
_LEAST_SHARE = 1 / 3  # of the largest that the topic has in any document
_POOL = 1000  # documents whose words are read at a time
_COPIED = 0.6  # of the shorter text's pairs of neighbouring words
_CANDIDATES, _SPARE = 20_000, 20  # a topic's that are kept, or so many for each that is wanted


def typical_rows(
    run: Run, top: int, places: Sequence[int] | None = None, among: np.ndarray | None = None
) -> list[list[int]]:
    """Up to `top` documents for each topic, the most typical first. Near copies count once.

    `places` are among the run's topics. A typical document is mostly about the topic, is long
    enough for that to mean something, and uses the topic's usual words. No text is read, so a run
    without texts has them too. `run.sources.texts(rows)` gives them. `among` is a mask of the
    documents to choose from.
    """
    known, theta = run.recoverer.known, run.recoverer.document_topic
    places = list(range(theta.shape[1]) if places is None else places)
    shortest, found = run.model.record.data.min_document_words, []
    most = max(_CANDIDATES, _SPARE * top)
    candidates = _candidates(theta, known, places, shortest, most, among)
    for place, (rows, evidence) in zip(places, candidates, strict=True):
        ranked = _ranked(known, rows, evidence, run.recoverer.topic_word[place])
        found.append(list(islice(_distinct(ranked), top)))
    return found


def _candidates(
    theta: np.ndarray,
    corpus: Corpus,
    places: list[int],
    shortest: int,
    most: int,
    among: np.ndarray | None,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each topic, up to `most` rows and their evidence, the strongest first."""
    is_every = places == list(range(theta.shape[1]))

    def blocks() -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for rows in mapped.blocks(len(theta), theta[:1].nbytes):
            lengths = np.diff(corpus.offsets[rows.start : rows.stop + 1])
            shares = theta[rows].copy() if is_every else theta[rows].take(places, axis=1)
            shares[(lengths < shortest) | np.isnan(shares[:, 0])] = 0
            yield rows.start, lengths, shares

    least = _LEAST_SHARE * np.max([shares.max(0) for *_, shares in blocks()], axis=0)
    found = [(np.zeros(0, np.int64), np.zeros(0))] * len(places)
    for first, lengths, shares in blocks():
        if among is not None:
            shares[~among[first : first + len(shares)]] = 0
        rows, topics = np.divmod(np.flatnonzero(shares > least), len(places))
        evidence = shares[rows, topics] ** 2 * lengths[rows] / (lengths[rows] + _FEW_WORDS)
        order = np.argsort(topics, kind="stable")
        starts = np.searchsorted(topics[order], range(1, len(places)))
        for at, new in enumerate(np.split(order, starts)):
            held = np.append(found[at][0], first + rows[new])
            strength = np.append(found[at][1], evidence[new])
            best = np.argsort(-strength, kind="stable")[:most]
            found[at] = held[best], strength[best]
    return found


def _ranked(
    corpus: Corpus, rows: np.ndarray, evidence: np.ndarray, occurrences: np.ndarray
) -> Iterator[tuple[int, list[int]]]:
    """Rows with their words."""
    usual = np.sqrt(occurrences)
    for start in range(0, len(rows), _POOL):
        pool = slice(start, start + _POOL)
        texts = corpus.take(rows[pool])
        # Bhattacharyya's coefficient of the text's words and the topic's, but for a constant.
        ones, shape = np.ones(len(texts.ids), np.float32), (len(texts), len(usual))
        counts = sparse.csr_array((ones, texts.ids.copy(), texts.offsets.copy()), shape)
        likeness = counts.sqrt() @ usual / np.sqrt(texts.lengths)  # `sqrt` first sums repeats
        scores = evidence[pool] * np.sqrt(likeness)  # which in full would favour the longest
        for at in np.argsort(-scores, kind="stable").tolist():
            yield int(rows[start + at]), texts.between(at, at + 1).ids.tolist()


def _distinct(ranked: Iterator[tuple[int, list[int]]]) -> Iterator[int]:
    """The rows without near copies. Case, numbers, links and rare names make no difference."""
    seen: list[set[tuple[int, int]]] = []
    for row, words in ranked:
        pairs = set(pairwise(words if words[1:] else words * 2))
        if all(len(pairs & other) < _COPIED * min(len(pairs), len(other)) for other in seen):
            seen.append(pairs)
            yield row
