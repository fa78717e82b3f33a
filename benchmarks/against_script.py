"""The default fit beside the fastest thing that a user would try instead, and what each gives."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

from benchmarks import labelled, script
from benchmarks.corpora import Corpora
from benchmarks.measure import timed
from benchmarks.table import Table, spread
from topicpiece import TopicModel, TopicWarning
from topicpiece.evaluation import protocol
from topicpiece.evaluation.coherence import npmi
from topicpiece.run.run import Run
from topicpiece.text.corpus import Corpus

TOPICS, SEEDS, FEW = 100, range(3), 300
_SCORES = "npmi", "topic_uniqueness", "npmi_top50", "topic_uniqueness_top50"


def against_script(corpora: Corpora, device: torch.device) -> None:
    """Each fit is a whole command, from a CSV and an empty cache to the report."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        _times(corpora, folder, device)
        _words(folder)
    _classes(corpora, device)


def _times(corpora: Corpora, folder: Path, device: torch.device) -> None:
    """The sides take turns, once with each seed. A first fit lets numba compile."""

    def table_of(name: str) -> pd.DataFrame:
        return pd.read_parquet(corpora.folder / f"{name}.parquet")

    table_of("un_paragraphs")[::3].to_csv(folder / "un.csv", index=False)
    for name in ("bbc_news", "banking77"):
        table_of(name).sample(FEW, random_state=0).to_csv(folder / f"{name}.csv", index=False)

    def seconds(*arguments: object) -> float:
        shutil.rmtree(cache := folder / "cache", ignore_errors=True)
        line, variables = [sys.executable, *map(str, arguments)], {"TOPICPIECE_CACHE": str(cache)}
        return timed(
            lambda: subprocess.run(
                line, env=os.environ | variables, capture_output=True, check=True
            )
        )[0]

    def ours(name: str, seed: int) -> float:
        options = "--seed", seed, "--device", device.type, "--out", folder / f"{name}-{seed}"
        topics = ("--topics", TOPICS) if name == "un" else ()
        return seconds("-m", "topicpiece", "fit", folder / f"{name}.csv", *options, *topics)

    def theirs(name: str, seed: int) -> float:
        if name != "un":
            return seconds("-c", "import torch")
        return seconds(script.__file__, folder / "un.csv", TOPICS, seed, folder / f"{seed}.json")

    ours("bbc_news", len(SEEDS))
    table = Table("Seconds", "fit", "ours", "beside", "its", "median ratio")
    for name, title, peer in (
        ("un", f"every third UN paragraph, K = {TOPICS}", "the script"),
        ("bbc_news", f"{FEW} news articles", "import torch"),
        ("banking77", f"{FEW} support tickets", "import torch"),
    ):
        turns = [(ours(name, seed), theirs(name, seed)) for seed in SEEDS]
        own, other = (spread(side, 1) for side in zip(*turns, strict=True))
        table.row(title, own, peer, other, f"{median(a / b for a, b in turns):.2f}")


def _words(folder: Path) -> None:
    """Each side's words are scored by the same code, on the texts as that side has cut them."""
    runs = [Run.load(folder / f"un-{seed}") for seed in SEEDS]
    texts = pd.read_csv(folder / "un.csv")["text"].fillna("")
    vectorizer = TfidfVectorizer(**script.WORDS).fit(texts)
    cut = Corpus.from_words(map(vectorizer.build_analyzer(), texts))
    table = Table(f"UN's topics, {len(SEEDS)} seeds", "side", *_SCORES, "stability between seeds")

    def row(side: str, fits: Sequence[list[list[str]]], reference: Corpus) -> None:
        scores = [protocol.summary(words, npmi(words, reference).npmi) for words in fits]
        cells = (spread([found[name] for found in scores]) for name in _SCORES)
        table.row(side, *cells, f"{labelled.stability(fits):.2f}")

    row("ours", [[t["words"] for t in run.results.topics] for run in runs], runs[0].recoverer.known)
    theirs = [json.loads((folder / f"{seed}.json").read_text())[1] for seed in SEEDS]
    row("the script", theirs, cut.restrict(list(vectorizer.vocabulary_)))
    in_refits = fmean(topic["stability"] for run in runs for topic in run.results.topics)
    print(f"\nOur stability in refits is {in_refits:.2f}.")
    print(f"Our last fit's stages took {runs[-1].results.metrics['timings']}.")


def _classes(corpora: Corpora, device: torch.device) -> None:
    def ours(corpus: labelled.Labelled, seed: int) -> float:
        model = TopicModel(corpus.topics, seed=seed, refits=0, device=device.type)
        with warnings.catch_warnings(action="ignore", category=TopicWarning):
            return labelled.nmi(model.fit_transform(corpus.texts), corpus.classes)

    def theirs(corpus: labelled.Labelled, seed: int) -> float:
        found, _ = script.clusters(corpus.texts, corpus.topics, seed)
        return normalized_mutual_info_score(corpus.classes, found)

    table = Table(f"NMI, {len(SEEDS)} seeds", "corpus", "ours", "the script")
    for read in (labelled.bbc, labelled.wiki, labelled.reuters, labelled.banking, labelled.titles):
        corpus = read(corpora)
        table.row(
            corpus.name, *(spread([of(corpus, s) for s in SEEDS], 2) for of in (ours, theirs))
        )
