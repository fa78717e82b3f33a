"""How well IntTM finds and names topics, with default settings."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import jensenshannon

from benchmarks.corpora import Corpora
from benchmarks.judged import LEADS
from benchmarks.quality import SEEDS
from benchmarks.table import Table, spread
from topicpiece import TopicWarning
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_documents, read_lines
from topicpiece.knowledge.opening import open_source
from topicpiece.pipeline.curate import matcher_for, named
from topicpiece.pipeline.fit import fit
from topicpiece.pipeline.request import Request
from topicpiece.run.run import Run
from topicpiece.settings import DataSettings, Settings


def fitted(documents: Documents, source: Any, model: str, seed: int = 0, **keys: Any) -> Run:
    warnings.simplefilter("ignore", TopicWarning)
    keys = {key.replace("__", "."): value for key, value in keys.items()}
    keys |= {"model.name": model, "knowledge.source": str(source), "seed": seed}
    return fit(documents, Request.of(Settings.from_keys(keys)))


def _shares(run: Run) -> np.ndarray:
    return np.nan_to_num(run.recoverer.document_topic)


def _sources(run: Run) -> list[str | None]:
    return [topic["source"] for topic in run.results.topics]


def _by_cosine(run: Run) -> list[str | None]:
    """The baseline: each topic takes the article of the highest tf-idf cosine."""
    model, topics = run.model, run.recoverer.topic_word
    library = matcher_for(
        model.record.settings.knowledge, run.recoverer.known, model.cleaner
    ).library
    cosines = (
        library.counts @ (topics @ library.word_plain * library.idf**2).T / library.norms[:, None]
    )
    return [library.titles[article] for article in cosines.argmax(0)]


def _recovered(run: Run, names: Sequence[str | None], titles: list[str]) -> tuple[float, ...]:
    own = np.array(names, object)[_shares(run).argmax(1)] == np.array(titles, object)
    return len(names), len(set(names) & set(titles)), own.mean()


def titles(corpora: Corpora, device: torch.device) -> None:
    """Paragraphs of 25 articles against 30,000 leads, and each half of those articles alone."""
    whole, source = corpora.read("wikipedia_bodies"), corpora.folder / LEADS
    every = whole.columns["title"].to_pylist()
    table = Table(
        "Wikipedia paragraphs, 3 seeds",
        *("articles", "model", "topics", "titles found", "documents under their title"),
    )
    distinct = sorted(set(every))
    for chosen in (distinct, distinct[::2], distinct[1::2]):
        rows = np.flatnonzero(np.isin(every, chosen))
        documents, truth = Documents(whole.texts.take(rows), {}), [every[row] for row in rows]
        found: dict[str, list[tuple[float, ...]]] = {}
        for seed in SEEDS:
            run = fitted(documents, source, "inttm", seed)
            found.setdefault("IntTM", []).append(_recovered(run, _sources(run), truth))
            if chosen is not distinct:
                continue
            run = fitted(documents, source, "inttm", seed, model__source_prior="paper")
            found.setdefault("IntTM, the paper's prior", []).append(
                _recovered(run, _sources(run), truth)
            )
            run = fitted(documents, source, "lda", seed, model__topics=25, trainer__epochs=300)
            for name, names in (("cosine", _by_cosine(run)), ("`name`", _sources(run))):
                found.setdefault(f"LDA told K, {name}", []).append(_recovered(run, names, truth))
        for name, scores in found.items():
            table.row(len(chosen), name, *map(spread, zip(*scores, strict=True)))


def xi(corpora: Corpora, device: torch.device) -> None:
    documents, source = corpora.read("wikipedia_bodies"), corpora.folder / LEADS
    table = Table("The labelled share", "xi", "topics", "in the result", "in the chain's last half")
    for value in (0, 0.5, 1):
        results = fitted(documents, source, "inttm", model__xi=value, tokenizer__name="bpe").results
        trace = [row["labelled_share"] for row in results.metrics["training"]["history"]]
        share = np.mean([topic["label"] is not None for topic in results.topics])
        table.row(
            value, len(results.topics), f"{share:.2f}", f"{np.mean(trace[len(trace) // 2 :]):.2f}"
        )


def pixels(corpora: Corpora, device: torch.device) -> None:
    """Source-LDA's test: the true topics differ from the source's by one pixel each."""
    folder = corpora.folder / "source_lda"
    documents = read_documents([folder / "graphical_input.dat"], DataSettings())
    lines = [line.split() for line in read_lines(folder / "graphical_phi.dat")]
    truth = {label: dict(zip(r[::2], map(float, r[1::2]), strict=True)) for label, *r in lines}
    table = Table(
        "The pixel test, 3 seeds", "model", "prior", "topics", "labelled right", "mean JS"
    )
    for model, topics in (("inttm", 20), ("source_lda", 10)):
        for prior in ("smoothed", "paper"):
            scores = []
            for seed in SEEDS:
                run = fitted(
                    *(documents, folder / "graphical_ks.dat", model, seed),
                    **{"cleaning.pretokenized": True, "tokenizer.name": "word"},
                    **{"model.topics": topics, "model.source_prior": prior},
                )
                tokens, found = run.model.vocabulary.tokens, run.model.network.topic_token().numpy()
                true = np.array([[truth[label][token] for token in tokens] for label in truth])
                distances = jensenshannon(found[:, None], true[None], axis=2) ** 2
                own = [list(truth).index(label) for label in _sources(run)]
                right = len({k for k, row in zip(own, distances, strict=True) if k == row.argmin()})
                scores.append((len(found), right, distances[range(len(found)), own].mean()))
            table.row(model, prior, *map(spread, zip(*scores, strict=True)))


def human_labels(corpora: Corpora, device: torch.device) -> None:
    table = Table(
        f"Percent of documents with a human label among their top three, {len(SEEDS)} seeds",
        *("corpus", "source", "documents", "topics"),
        *("IntTM", "LDA, cosine", "IntTM, `name`", "LDA, `name`"),
    )
    cases = [("reuters", "source_lda/reuters_ks.dat")]
    cases += [(name, LEADS) for name in ("reuters", "wiki20", "fao30", "citeulike180")]
    for name, source in cases:
        documents, path = corpora.read(name), corpora.folder / source
        rows = np.arange(0, len(documents), 3 if name == "reuters" else 1)
        labels = documents.columns["labels"].take(rows).to_pylist()
        documents = Documents(documents.texts.take(rows), {})
        counted, *rest = zip(*(_agreement(documents, labels, path, s) for s in SEEDS), strict=True)
        table.row(name, path.name, counted[0], *(spread(values, 0) for values in rest))


def _agreement(
    documents: Documents, labels: list[list[str]], source: Path, seed: int
) -> tuple[float, ...]:
    """The documents with a label that the source has, IntTM's topics, and each way's percent."""
    ours = fitted(documents, source, "inttm", seed, tokenizer__name="bpe")
    topics = min(len(ours.results.topics), len(documents))
    keys = {"tokenizer.name": "bpe", "model.term_weight": "idf", "trainer.epochs": 300}
    lda = fitted(documents, source, "lda", seed, model__topics=topics, **keys)
    renamed = named(ours, ours.model.record.settings.knowledge)
    words_of = ours.model.cleaner.splitter()

    def key(label: str | None) -> str:
        words = (label or "").lower().replace("_", " ").split()
        return " ".join(" ".join(words_of(word)) or word for word in words)

    parts = open_source(str(source), ours.model.cleaner).parts()
    offered = {key(title) for part in parts for title in part.titles}
    human = [set(map(key, row)) & offered for row in labels]

    def percent(run: Run, names: list[str | None]) -> float:
        keys = np.array([key(label) for label in names])
        given = np.array(sorted(set(keys) - {""}), str)
        tops = given[np.argsort(-_shares(run) @ (keys[:, None] == given), axis=1)[:, :3]]
        return 100 * fmean(bool(h & set(top)) for h, top in zip(human, tops, strict=True) if h)

    return (
        *(sum(map(bool, human)), len(ours.results.topics)),
        *(percent(ours, _sources(ours)), percent(lda, _by_cosine(lda))),
        *(percent(renamed, _sources(renamed)), percent(lda, _sources(lda))),
    )
