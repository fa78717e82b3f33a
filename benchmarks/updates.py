"""Whether an update finds what is new, and only that. See docs/quality.md."""

from __future__ import annotations

import copy
from statistics import fmean

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from benchmarks import labelled
from benchmarks.corpora import Corpora
from benchmarks.labelled import Labelled
from benchmarks.table import Table, spread
from topicpiece import TopicModel

SEEDS = (0, 1, 2)
LATER = 0.25  # of the other classes' documents, which come with the withheld ones


def new_themes(corpora: Corpora, device: torch.device) -> None:
    header = "novelty's AUC", "new topics", "of the withheld", "of the rest", "words kept"
    table = Table("Withheld and then added, 3 seeds", "withheld", *header, "new topics without it")
    bbc, wiki = labelled.bbc(corpora), labelled.wiki(corpora)
    names = sorted(set(corpora.read("bbc_news").columns["label"].to_pylist()))
    cases = {f"BBC: {name}": (bbc, [number]) for number, name in enumerate(names)}
    cases |= {f"Wiki-25: {n + 1} to {n + 3}": (wiki, [n, n + 1, n + 2]) for n in (10, 15, 20)}
    for name, (corpus, classes) in cases.items():
        aucs, added, taken, rest, kept, needless = zip(
            *(_added(corpus, classes, seed, device) for seed in SEEDS), strict=True
        )
        table.row(
            *(name, spread(aucs, 2), ", ".join(map(str, added))),
            *(f"{fmean(taken):.0%}", f"{fmean(rest):.1%}"),
            f"{np.mean(kept):.1f}, at least {np.min(kept)}",
            ", ".join(map(str, needless)),
        )


def _added(corpus: Labelled, classes: list[int], seed: int, device: torch.device) -> tuple:
    texts, absent = np.array(corpus.texts, object), np.isin(corpus.classes, classes)
    later = absent | (np.random.default_rng(seed).random(len(texts)) < LATER)
    topics = corpus.topics - len(classes)
    model = TopicModel(topics, refits=0, seed=seed, device=device.type).fit(texts[~later])
    novelty = model.document_table(texts[later])["novelty"].fillna(0)
    unchanged = copy.copy(model).partial_fit(texts[later & ~absent]).metrics_["updates"][-1]
    update = model.partial_fit(texts[later]).metrics_["updates"][-1]
    in_new = model.document_table()["main_topic"][update["first_row"] :].isin(update["new_topics"])
    return (
        roc_auc_score(absent[later], novelty),
        len(update["new_topics"]),
        *(in_new[absent[later]].mean(), in_new[~absent[later]].mean()),
        [10 - len(topic["lost"]) for topic in update["topics"][:topics]],
        len(unchanged["new_topics"]),
    )


def by_year(corpora: Corpora, device: torch.device) -> None:
    documents = corpora.read("un_paragraphs")
    texts = np.array(documents.texts.to_pylist(), object)
    years = documents.columns["year"].to_numpy().astype(int)
    first = texts[(years >= 2012) & (years <= 2016)]
    model = TopicModel(30, refits=0, device=device.type).fit(first)
    header = "year", "paragraphs", "words kept", "new topics, with their share of the year"
    table = Table(f"UN, {len(first):,} paragraphs of 2012 to 2016, then a year at a time", *header)
    for year in range(2017, 2023):
        update = model.partial_fit(texts[years == year]).metrics_["updates"][-1]
        new = [topic for topic in update["topics"] if topic["topic"] in update["new_topics"]]
        kept = [10 - len(topic["lost"]) for topic in update["topics"] if topic not in new]
        shown = (f"{', '.join(t['gained'][:5])} ({t['share_of_new']:.0%})" for t in new)
        words = f"{fmean(kept):.1f}, at least {min(kept)}"
        table.row(year, f"{update['documents']:,}", words, "; ".join(shown) or "none")
