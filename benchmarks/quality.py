"""How good the topics are, with default settings."""

from __future__ import annotations

import time
import warnings

import torch
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.corpora import Corpora, as_documents
from benchmarks.table import Table, spread
from topicpiece import TopicModel, TopicWarning
from topicpiece.analyses.checks import Checks
from topicpiece.pipeline.evaluate import evaluate_model
from topicpiece.pipeline.fit import fit
from topicpiece.pipeline.request import Request
from topicpiece.settings import RecoverySettings, Settings

SEEDS = (0, 1, 2)


def bbc(corpora: Corpora, device: torch.device) -> None:
    """A small corpus, on which the paper's neural models collapsed."""
    documents = corpora.read("bbc_news")
    labels = documents.columns["label"].to_pylist()
    table = Table("BBC news, K = 20, 3 seeds", "model", "NPMI", "TU", "NMI with the class")
    for name in ("prodlda", "combined_tm", "zeroshot_tm", "lda"):
        scores = []
        for seed in SEEDS:
            model = TopicModel(model=name, seed=seed, device=device.type)
            main_topics = model.fit_transform(documents.texts).argmax(1)
            agreement = normalized_mutual_info_score(labels, main_topics)
            scores.append((model.metrics_["npmi"], model.metrics_["topic_uniqueness"], agreement))
        table.row(name, *map(spread, zip(*scores, strict=True)))


def un(corpora: Corpora, device: torch.device) -> None:
    """ProdLDA on UN-100K, scored on the whole corpus and on a third that it never saw."""
    warnings.simplefilter("ignore", TopicWarning)
    references = [as_documents(corpora.un), as_documents(corpora.un_sample(3, first=1))]
    table = Table(
        "ProdLDA on UN-100K, LLaMA's pieces, K = 100, best 50 topics",
        *("start", "seeds", "seconds", "recovery", "NPMI", "TU", "NPMI on unseen documents"),
    )
    for start, seeds in (("clusters", SEEDS), ("random", SEEDS[:1])):
        keys = {
            **{"cleaning.pretokenized": True, "tokenizer.name": corpora.llama},
            **{"model.topics": 100, "trainer.start": start, "trainer.device": device.type},
        }
        documents, began = as_documents(corpora.un_sample(3)), time.perf_counter()
        runs = [
            fit(documents, Request.of(Settings.from_keys(keys | {"seed": seed}))) for seed in seeds
        ]
        seconds = (time.perf_counter() - began) / len(seeds)
        for label, method in (("hmean + RST", "hmean"), ("attribution", "attribution")):
            scores = []
            for run in runs:
                whole, unseen = (
                    evaluate_model(
                        run.model, run.data, RecoverySettings(method), device, Checks(r)
                    ).metrics
                    for r in references
                )
                scores.append(
                    (whole["npmi_top50"], whole["topic_uniqueness_top50"], unseen["npmi_top50"])
                )
            cells = map(spread, zip(*scores, strict=True))
            table.row(start, len(seeds), f"{seconds:.0f}", label, *cells)
