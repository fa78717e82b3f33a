"""Finding the texts on a theme that the user gives by a few words or texts.

The theme is a direction: from the corpus's mean to that of the texts that are known to be on it.
The texts that lie far along it then join those, and the direction is found again (Rocchio's
feedback). The constants are what `benchmarks/added.py` supports.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.kernels import csr
from topicpiece.recovery.attribution import RARITY_WEIGHT
from topicpiece.run.adders import TAKEN, Adder, Points, shares_at
from topicpiece.run.arrangement import Added
from topicpiece.run.run import Run
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.text import keywords, lists, meaning
from topicpiece.topics.likeness import MEANING, points_of
from topicpiece.topics.refitting import SHARE

_ROUNDS = 3
_ANCHOR = 0.3  # the weight that the user's own words or texts keep in later rounds
_COVERAGE = 3  # a power, by which a text with all the words counts for more than one with some
_MOST = 1000  # texts that a direction is taken from
_BACKGROUND = 10_000  # texts that stand for the corpus
_FEW_HOLDERS = 2  # a word that so many of the theme's texts have counts half
# The edge of a theme: `_EDGE` times the squared score of its `_CORE` best texts, so that a tight
# theme ends sooner. It is never within `_APART` deviations of the usual text.
_EDGE, _CORE, _APART = 0.56, 10, 3
# Short texts on neighbouring themes are much alike. So where a theme would take over `_SMALL` of
# them, and there is no gap beyond its edge, the edge rises: by `_RISE`, or up to `_OF_SEEDS` of
# the score that most of the user's own texts reach.
_SMALL, _RISE, _OF_SEEDS, _LOW_SEEDS = 0.03, 1.5, 0.85, 0.3
_NEAR, _GAP = 0.7, 0.2  # in a gap, few lie so near the edge, beside those within it
_FEWEST = 3  # texts that a theme takes, beside the chosen ones
_OF_HOLDERS = 3  # the most texts that a theme from words takes for each that has one of them
_STEPS = 0.9, 1, 2  # times the edge, for `adders.SHARES`
_LEAST_PART = 1e-4  # of a token, that the topic has and that it leaves
_SAMPLES = 3


@dataclass(frozen=True)
class _Weighted:
    """Some texts, with weights that add up to 1."""

    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray) -> _Weighted:
        """Of many, an even sample by their weights."""
        weights = weights / weights.sum(dtype=np.float64)
        if len(rows) > _MOST:
            drawn = weights.cumsum().searchsorted((np.arange(_MOST) + 0.5) / _MOST)
            places, times = np.unique(drawn, return_counts=True)
            rows, weights = rows[places], times / _MOST
        return cls(rows, weights)

    def beside(self, other: _Weighted, weight: float) -> _Weighted:
        """`weight` is that of these texts."""
        rows, places = np.unique(np.r_[self.rows, other.rows], return_inverse=True)
        weights = np.r_[weight * self.weights, (1 - weight) * other.weights]
        return _Weighted(rows, np.bincount(places, weights))


def added_topic(
    run: Run, number: int, words: Iterable[str], rows: list[int]
) -> tuple[Added, Adder]:
    """The record of the new topic, and the adder that gives each text its share of it."""
    entries = lists.split_entries([words] if isinstance(words, str) else map(str, words))
    if not entries and not rows:
        raise InputError("A new topic needs some words, or the rows of some texts on its theme.")
    groups = _vocabulary_words(run, entries)
    points, chosen = points_of(run), np.array(rows, np.int64)
    seeds, holders = _with_words(points, groups) if groups else (None, 0)
    # Or a rare word would take in all that is remotely like its few texts.
    most = len(run.data.corpus) if rows else _OF_HOLDERS * holders
    if rows:
        given = _Weighted.of(chosen, np.ones(len(rows)))
        seeds = given.beside(seeds, 0.5) if seeds else given
    assert seeds is not None
    search, members = _Search(run, points), seeds
    for _ in range(_ROUNDS):
        by_words, by_meaning = search.direction(members)
        scores = points.along(by_words, by_meaning)
        zero = float(search.mean @ by_words)
        edge = _edge(scores - zero, chosen, most)
        inside = np.flatnonzero(scores >= zero + edge)
        if not len(inside):
            raise InputError("No texts stand out on that theme. Give other words, or other texts.")
        members = seeds.beside(_Weighted.of(inside, scores[inside] - zero), _ANCHOR)
    if points.vectors is not None:
        edge = _among_neighbours(edge, scores - zero, seeds)
    steps = zero + edge * np.array(_STEPS)
    having, shares = shares_at(scores, steps)
    counts, totals = csr.take(points.counts, having), run.recoverer.known.frequencies()
    word_token = run.model.vocabulary.word_token
    tokens = (shares @ counts) @ word_token / (totals @ word_token).clip(min=1)
    tokens = tokens.clip(_LEAST_PART, 1 - _LEAST_PART).astype(np.float32)
    added = Added(
        new=number,
        words=entries,
        rows=rows,
        fraction=float(shares.sum(dtype=np.float64) / len(scores)),
        stability=_stability(counts[shares >= TAKEN], totals, run.model.record.settings.seed),
    )
    adder = Adder(points.idf, points.centre, by_words, by_meaning, steps, tokens, having, shares)
    return added, adder


def _vocabulary_words(run: Run, entries: list[str]) -> list[np.ndarray]:
    """For each entry, their numbers. A phrase that cleaning did not join goes by its words."""
    if not entries:
        return []
    words, cleaner = run.model.vocabulary.words, run.model.cleaner
    find, groups, lacking = keywords.finder(words, cleaner), [], []
    for entry in entries:
        found = [find(entry)]
        if not found[0] and " " in entry:
            found = [find(part) for part in entry.split() if cleaner.splitter()(part)]
        if not found or not all(found):
            lacking.append(repr(entry))
        groups += found
    if lacking:
        raise InputError(
            f"The corpus lacks {', '.join(lacking)}. {keywords.WHY_LACKING} "
            "Give other words, or the rows of some texts on the theme."
        )
    numbers = {word: number for number, word in enumerate(words)}
    return [np.unique([numbers[word] for word in group]) for group in groups]


def _with_words(points: Points, groups: list[np.ndarray]) -> tuple[_Weighted, int]:
    """The texts that have the words, and their number.

    One counts by how much of it the words are, and by how many of them it has.
    """
    evidence = []
    for group in groups:
        direction = np.zeros(len(points.idf), np.float32)
        direction[group] = 1
        values = points.along(direction, np.zeros(0))
        evidence.append(sparse.csc_array(values[:, None]))
    held = sparse.hstack(evidence, format="csr")
    rarity = np.log((held.shape[0] + 2) / (held.sign().sum(0) + 1))
    weights = (held.sign() @ rarity) ** _COVERAGE * (held @ rarity)
    if not len(rows := np.flatnonzero(weights)):
        raise InputError("No text has those words. Give others, or the rows of some texts.")
    return _Weighted.of(rows, weights[rows]), len(rows)


class _Search:
    def __init__(self, run: Run, points: Points) -> None:
        self._run, self._points = run, points
        size = points.counts.shape[0]
        rows = np.arange(0, size, size // _BACKGROUND + 1)
        self.mean = points.words(csr.take(points.counts, rows)).mean(0)
        if points.vectors is not None:  # a direction in which all texts vary says little
            meanings = points.meanings(mapped.take(points.vectors, rows))
            width = meanings.shape[1]
            self._spread = np.eye(width) + meanings.T @ meanings * (width / len(rows))

    def direction(self, texts: _Weighted) -> tuple[np.ndarray, np.ndarray]:
        """Its parts for the words and for the static vectors."""
        points = self._points
        words = points.words(csr.take(points.counts, texts.rows))
        apart = texts.weights @ words - self.mean
        holders = np.bincount(words.indices, minlength=len(apart))
        trust = np.where(apart > 0, holders / (holders + _FEW_HOLDERS), 1)
        by_words = _unit(apart * trust * points.idf)
        if points.vectors is None:
            return by_words, np.zeros(0, np.float32)
        mean = texts.weights @ points.meanings(self._vectors(texts.rows, points.vectors))
        return (1 - MEANING) * by_words, MEANING * _unit(np.linalg.solve(self._spread, mean))

    def _vectors(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """With only the vocabulary's words, since a pickle keeps the direction."""
        run, record = self._run, self._run.model.record
        if run.excerpts is None:
            return mapped.take(vectors, rows)
        meaning.require(record.data.vectors, record.versions[meaning.PACKAGE])
        texts = pa.chunked_array([run.sources.texts(rows)], pa.large_string())
        corpus, words = run.data.corpus.take(rows), run.model.vocabulary.words
        return meaning.of_texts(texts, corpus, run.model.cleaner, words)


def _edge(scores: np.ndarray, chosen: np.ndarray, most: int) -> float:
    """The score from which a text is on the theme. Copies of a text count once in the core."""
    others = np.delete(scores, chosen) if len(chosen) < len(scores) else scores
    best = np.unique(others.round(5))[-_CORE:]
    middle = np.median(scores)
    deviation = 1.48 * np.median(np.abs(scores - middle))
    edge = max(_EDGE * best.mean() ** 2, middle + _APART * deviation)
    if most < len(scores):
        edge = max(edge, np.partition(scores, -most)[-most] - 1e-5)
    return float(max(min(edge, best[-_FEWEST:][0] - 1e-5), 1e-3))


def _among_neighbours(edge: float, scores: np.ndarray, seeds: _Weighted) -> float:
    """The edge of a theme of short texts."""
    if (scores >= _NEAR * edge).sum() <= (1 + _GAP) * (scores >= edge).sum():
        return edge
    low = np.quantile(scores[seeds.rows], _LOW_SEEDS, weights=seeds.weights, method="inverted_cdf")
    highest = max(_RISE * edge, _OF_SEEDS * low)
    return float(np.clip(np.quantile(scores, 1 - _SMALL), edge, highest))


def _stability(counts: sparse.csr_array, totals: np.ndarray, seed: int) -> float:
    """The part of the topic's first words that come back in samples of its texts."""

    def first_words(weights: np.ndarray) -> set[int]:
        scores = weights @ counts / totals.clip(min=1) ** RARITY_WEIGHT
        best = np.argsort(-scores, kind="stable")[:SCORED_WORDS]
        return set(best[scores[best] > 0].tolist())

    size, random = counts.shape[0], np.random.default_rng(seed)
    own = first_words(np.ones(size))
    samples = (random.permutation(size) < int(SHARE * size) for _ in range(_SAMPLES))
    kept = [len(own & first_words(sample.astype(float))) for sample in samples]
    return round(float(np.mean(kept)) / SCORED_WORDS, 4)


def _unit(vector: np.ndarray) -> np.ndarray:
    return (vector / max(float(np.linalg.norm(vector)), 1e-9)).astype(np.float32)
