"""How the start and the recovery change ProdLDA's topics."""

from __future__ import annotations

import time
import warnings

import torch

from benchmarks.corpora import Corpora, as_documents
from benchmarks.table import Table, spread
from topicpiece import TopicWarning
from topicpiece.pipeline.evaluate import evaluate_model
from topicpiece.pipeline.fit import fit
from topicpiece.pipeline.request import Request
from topicpiece.settings import RecoverySettings, Settings
from topicpiece.topics.checks import Checks

SEEDS = (0, 1, 2)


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
            **{"model.name": "prodlda", "model.shares": "encoder"},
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
