"""What else must hold on short texts: novelty, new themes, negation and keywords."""

from __future__ import annotations

import copy
from statistics import fmean

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from benchmarks import labelled
from benchmarks.corpora import Corpora
from benchmarks.table import Table, spread
from topicpiece import TopicModel

_WITHHELD, _LATER = 10, 0.25


def short_texts(corpora: Corpora, device: torch.device) -> None:
    _withheld(corpora, device)
    _negation(corpora, device)
    _keywords(corpora, device)


def _withheld(corpora: Corpora, device: torch.device) -> None:
    """Each of five seeds withholds other intents. The new texts have 40 of each."""
    header = "novelty's AUC", "ordinary texts without a topic", "intents found", "needless topics"
    table = Table("Banking without ten intents", "fitted on", *header)
    test, train = labelled.banking(corpora), labelled.banking(corpora, "train")
    texts, classes = np.array(test.texts + train.texts, object), np.r_[test.classes, train.classes]
    is_test = np.arange(len(texts)) < len(test.texts)
    for name in ("the training split", "three quarters of the test split"):
        found = []
        for seed in range(5):
            random = np.random.default_rng(seed)
            withheld = random.permutation(test.topics)[:_WITHHELD]
            absent = np.isin(classes, withheld)
            later = is_test & (absent | (random.random(len(texts)) < _LATER))
            first = ~absent & ~later & (is_test if "test" in name else ~is_test)
            model = TopicModel(test.topics - _WITHHELD, refits=0, seed=seed, device=device.type)
            new = model.fit(texts[first]).document_table(texts[later])
            needless = copy.copy(model).partial_fit(texts[later & ~absent]).metrics_["updates"][-1]
            update = model.partial_fit(texts[later]).metrics_["updates"][-1]
            main = model.document_table()["main_topic"][update["first_row"] :]
            in_new = main.isin(update["new_topics"]).to_numpy()
            auc = roc_auc_score(absent[later], new["novelty"].fillna(1))
            apart = new["main_topic"][~absent[later]].isna().mean()
            themes = sum(in_new[classes[later] == intent].mean() > 0.5 for intent in withheld)
            found.append((auc, apart, themes, len(needless["new_topics"])))
        aucs, apart, *counts = zip(*found, strict=True)
        listed = (", ".join(map(str, some)) for some in counts)
        table.row(name, spread(aucs, 2), f"{fmean(apart):.1%}", *listed)


def _negation(corpora: Corpora, device: torch.device) -> None:
    reviews = corpora.read("speaker_reviews")
    is_low = reviews.columns["rating"].to_numpy().astype(float) <= 2
    title = f"The topic of 'It does not work'; {is_low.mean():.0%} of all have one or two stars"
    table = Table(title, "seed", "texts", "one or two stars", "words")
    for seed in range(3):
        model = TopicModel(20, refits=0, seed=seed, device=device.type).fit(reviews.texts)
        topic = int(model.document_table(["It does not work"])["main_topic"][0])
        own = model.document_table()["main_topic"].isin([topic]).to_numpy()
        table.row(seed, own.sum(), f"{is_low[own].mean():.0%}", ", ".join(model.topics_[topic][:6]))


def _keywords(corpora: Corpora, device: torch.device) -> None:
    path, bills = (
        corpora.folder / "bills_keywords.csv",
        pd.read_parquet(corpora.folder / "bills.parquet"),
    )
    title = "Bills, with keywords for its 20 codes and 5 free topics"
    table = Table(title, "reads", "no share of their code", "their code is the main topic")
    for name, meaning in (("words and vectors", None), ("words alone", 0)):
        model = TopicModel(25, keywords=path, options={"meaning": meaning}, device=device.type)
        shares = np.nan_to_num(model.set_params(refits=0).fit_transform(bills["text"]))
        own = bills["label"].map(model.labels_.index).to_numpy()
        lacking = shares[np.arange(len(own)), own] == 0
        table.row(name, f"{lacking.mean():.0%}", f"{(shares.argmax(1) == own).mean():.0%}")
