"""Whether an added topic takes the texts on its theme, and leaves the others where they were."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import torch

from benchmarks.corpora import Corpora
from benchmarks.table import Table
from topicpiece import TopicModel, TopicWarning
from topicpiece.text.keywords import finder

_CHOSEN = 5
_ALLOWED = 0.03
# Model-labelled: the words for each class. Banking's and Wiki-25's are those of its name.
_BBC = {
    "business": "shares profit economy",
    "entertainment": "film music actor",
    "politics": "election minister party",
    "sport": "match player coach",
    "tech": "software computer digital",
}
_UN = {  # words, and a pattern that finds their mentions in the raw text
    "climate change, global warming": r"(?i)climate\s+change|global\s+warming",
    "piracy, pirates": "(?i)pira(cy|te)",
    "malaria, tuberculosis": "(?i)malaria|tuberculosis",
}


@dataclass(frozen=True)
class _Case:
    name: str
    table: pd.DataFrame  # with `text` and `label`
    topics: int  # too few
    words: dict[str, list[str]]


def added_topics(corpora: Corpora, device: torch.device) -> None:
    """Each class is added to the same fit, once from words and once from random texts of it."""
    header = "corpus", "from", "themes", "found", "right", "others moved", "most", "over 3%"
    table = Table("Added topics: medians over the classes", *header)
    for case in _cases(corpora):
        model = TopicModel(case.topics, refits=0, device=device.type).fit(case.table["text"])
        run, random = model._run, np.random.default_rng(0)
        find = finder(run.model.vocabulary.words, run.model.cleaner)
        found: dict[str, list[tuple[float, float, float]]] = {"words": [], f"{_CHOSEN} texts": []}
        for label, words in case.words.items():
            on_it = (case.table["label"] == label).to_numpy()
            usable = np.flatnonzero(on_it & (run.data.corpus.lengths > 0))
            kept = list(filter(run.model.cleaner.splitter(), words))  # without stop words
            seeds = (kept, []), ([], random.choice(usable, _CHOSEN, False))
            for scores, (some, rows) in zip(found.values(), seeds, strict=True):
                if not all(map(find, some)):  # which the command would refuse
                    continue
                with warnings.catch_warnings(action="ignore", category=TopicWarning):
                    after = copy.copy(model).add_topic(label, some, rows)._run.main_topics
                taken, moved = after == case.topics, after != run.main_topics
                scores.append((taken[on_it].mean(), on_it[taken].mean(), moved[~on_it].mean()))
        for kind, scores in found.items():
            recall, precision, others = np.median(scores, 0)
            moves = [score[2] for score in scores]
            over = sum(part >= _ALLOWED for part in moves)
            cells = f"{recall:.0%}", f"{precision:.0%}", f"{others:.1%}", f"{max(moves):.1%}", over
            table.row(case.name, kind, len(scores), *cells)


def added_to_un(corpora: Corpora, device: torch.device) -> None:
    """The paragraphs have no classes, so those that mention a theme stand in for one."""
    texts = corpora.read("un_paragraphs").texts
    model = TopicModel(100, refits=0, device=device.type).fit(texts)
    header = "words", "texts", "found, of one mention", "of several", "others moved"
    table = Table("Topics added to 100 of the UN paragraphs", *header)
    for words, pattern in _UN.items():
        mentions = pc.count_substring_regex(texts, pattern).to_numpy()
        after = copy.copy(model).add_topic(words, words)._run.main_topics
        taken, moved = after == 100, after != model._run.main_topics
        found = (f"{taken[some].mean():.0%}" for some in (mentions == 1, mentions > 1))
        table.row(words, f"{taken.sum():,}", *found, f"{moved[mentions == 0].mean():.2%}")


def _cases(corpora: Corpora) -> Iterator[_Case]:
    def read(name: str) -> pd.DataFrame:
        return pd.read_parquet(corpora.folder / f"{name}.parquet")

    def named(table: pd.DataFrame) -> dict[str, list[str]]:
        return {label: label.strip("?").replace("_", " ").split() for label in table["label"]}

    banking = read("banking77").query("split == 'test'")
    yield _Case("Banking", banking, 20, named(banking))
    listed = pd.read_csv(corpora.folder / "bills_keywords.csv")
    words = {label: some.split(", ")[:3] for label, some in listed.to_numpy()}
    yield _Case("Bills", read("bills"), 8, words)
    wiki = read("wikipedia_bodies").rename(columns={"title": "label"})
    yield _Case("Wiki-25", wiki, 8, named(wiki))
    yield _Case("BBC", read("bbc_news"), 3, {label: some.split() for label, some in _BBC.items()})
