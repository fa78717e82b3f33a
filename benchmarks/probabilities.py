"""How often a name is right, by its probability, on topics that the calibration never saw."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Set

import numpy as np
import torch

from benchmarks.corpora import Corpora
from benchmarks.judged import HELD_OUT, LEADS, Judged, Subset, judged, own_articles, wiki25
from benchmarks.names import fitted
from benchmarks.table import Table
from topicpiece.knowledge.naming import Name, name_topics
from topicpiece.knowledge.source import write_source
from topicpiece.settings import KnowledgeSettings
from topicpiece.text import cache

_LEAST = (0.9, 0.7, 0.5)
_SEEDS, _HALVINGS = range(5), 2

Outcome = tuple[float, str | None, bool]  # a name's probability, its title, and whether it is right


def missing_articles(corpora: Corpora, device: torch.device) -> None:
    """Wiki-25 without half of its articles. Each halving removes first one half, then the other."""
    documents = corpora.read("wikipedia_bodies")
    own = documents.columns["title"].to_pylist()
    outcomes: dict[str, list[tuple[list[Outcome], int]]] = defaultdict(list)
    for seed in _SEEDS:
        found, rng = wiki25(corpora, seed), np.random.default_rng(seed)
        halves = [
            set(half)
            for _ in range(_HALVINGS)
            for half in np.array_split(rng.permutation(sorted(set(own))), 2)
        ]
        for removed in halves:
            names = _names(found, found.titles - removed)
            outcomes["`name`"].append((list(_outcomes(names, found.right)), 25 - len(removed)))
        removed = halves[seed % 2]
        with cache.entry("benchmarks", "withheld", ".source") as path:
            source = Subset(found.leads, found.titles - removed, found.run.model.cleaner)
            write_source(source.parts(), source.cleaner, path)
            run = fitted(documents, path, "inttm", seed, tokenizer__name="bpe")
        right, topics = own_articles(run, own), run.results.topics
        # IntTM also finds parts of an article, for which another title can be the right one.
        largest = {min(right[k]): k for k in sorted(right, key=lambda k: topics[k]["share"])}
        for way, places in (("IntTM", right), ("IntTM, an article's largest", largest.values())):
            theirs = _outcomes(topics, {k: right[k] for k in places})
            outcomes[way].append((list(theirs), 25 - len(removed)))
    table = Table(
        f"Wiki-25 with half of the true articles removed from {LEADS}",
        *("named by", "trials", "probability", "names", "right", "remaining articles found"),
    )
    for way, trials in outcomes.items():
        for least in _LEAST:
            given = [[o for o in trial if o[0] >= least] for trial, _ in trials]
            marks = [is_right for trial in given for *_, is_right in trial]
            titles = sum(len({title for _, title, good in trial if good}) for trial in given)
            share = titles / sum(remaining for _, remaining in trials)
            cells = len(marks), f"{np.mean(marks):.0%}", f"{share:.0%}"
            table.row(way, len(trials), f"{least} or more", *cells)


def quotable(corpora: Corpora, device: torch.device) -> None:
    table = Table(
        "Names from the whole source, against the model-labelled judgements",
        *("corpus", "topics", "with a right article", "named", "right", "at 0.9", "right"),
    )
    every = {name: judged(corpora, name) for name in HELD_OUT}
    for name, found in (every | {"Wiki-25": wiki25(corpora, 0)}).items():
        titles = found.titles
        given = list(_outcomes(_names(found, titles), found.right))
        counts = [len(found.right), sum(bool(right & titles) for right in found.right.values())]
        for least in (0, 0.9):
            right = [is_right for probability, _, is_right in given if probability >= least]
            counts += [len(right), sum(right)]
        table.row(name, *counts)


def _names(found: Judged, titles: Set[str]) -> list[Name]:
    usual, topic_word = KnowledgeSettings(), found.run.recoverer.topic_word
    return name_topics(topic_word, found.matcher(titles), usual.candidates, usual.min_confidence)


def _outcomes(names: list[Name], right: dict[int, set[str]]) -> Iterator[Outcome]:
    for k, titles in right.items():
        if title := names[k]["source"]:
            yield names[k]["probability"], title, title in titles
