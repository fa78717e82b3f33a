"""How fast the HDP sampler is, and what a large knowledge source costs it."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.corpora import Corpora, word_lists
from benchmarks.measure import best_seconds, isolated, timed
from benchmarks.names import LEADS, fitted
from benchmarks.table import Table
from topicpiece.knowledge.opening import open_source
from topicpiece.knowledge.source import Part, write_source
from topicpiece.settings import CleaningSettings
from topicpiece.text.cleaning import Cleaner

_SWEEPS = 20


def sweeps(corpora: Corpora, device: torch.device) -> None:
    """Ours is all of training over its sweeps: the start, merges and sources count too."""
    import tomotopy

    table = Table(
        "A sweep over the same words", "corpus", "side", "topics", "milliseconds", "our ratio"
    )
    for name in ("wikipedia_bodies", "reuters"):
        documents, ours = corpora.read(name), {}
        for model in ("hdp", "inttm") * 2:
            run = fitted(documents, corpora.folder / LEADS, model, tokenizer__name="word")
            seconds = run.results.metrics["timings"]["train"] / run.model.record.plan["sweeps"]
            ours[model] = min((seconds, len(run.results.topics)), ours.get(model, (np.inf, 0)))
        record, corpus = run.model.record, run.recoverer.known
        eta = run.model.network.token_prior
        peer = tomotopy.HDPModel(initial_k=ours["hdp"][1], eta=eta / 5, seed=0)
        for words in word_lists(corpus).to_pylist():
            if len(words) >= record.data.min_document_words:
                peer.add_doc(words)
        train = partial(peer.train, _SWEEPS, workers=record.plan["workers"])
        train()
        theirs = best_seconds([train])[0] / _SWEEPS
        table.row(name, "tomotopy's HDP", peer.live_k, f"{1000 * theirs:.0f}", "")
        for model, (seconds, topics) in ours.items():
            table.row(name, model, topics, f"{1000 * seconds:.0f}", f"{theirs / seconds:.1f}x")


def sources(corpora: Corpora, device: torch.device) -> None:
    """A whole fit from a built source. The leads are repeated, thinned, to make up the number."""
    cleaner = Cleaner.from_settings(CleaningSettings(rules=1))
    (leads,) = open_source(str(corpora.folder / LEADS), cleaner).parts()
    needed = np.isin(leads.titles, corpora.read("wikipedia_bodies").columns["title"].to_numpy())
    order, rng = np.argsort(~needed, kind="stable"), np.random.default_rng(0)

    def copy(start: int, size: int) -> Part:
        rows = order[: size - start]
        counts = leads.counts[rows]
        if start:
            counts.data *= rng.random(counts.nnz) < 0.9
            counts.eliminate_zeros()
        return Part([f"{leads.titles[row]} {start}" for row in rows], leads.words, counts)

    table = Table("IntTM by the size of its source", "articles", "seconds", "ratio", "peak GB")
    with tempfile.TemporaryDirectory() as folder:
        paths = {size: Path(folder) / f"{size}.source" for size in (1000, 100_000)}
        for size, path in paths.items():
            write_source((copy(at, size) for at in range(0, size, len(order))), cleaner, path)
        turns = [[isolated(partial(_fit, corpora, p)) for p in paths.values()] for _ in range(2)]
    best = list(map(min, zip(*turns, strict=True)))
    for size, (seconds, peak) in zip(paths, best, strict=True):
        table.row(f"{size:,}", f"{seconds:.1f}", f"{seconds / best[0][0]:.1f}x", f"{peak:.1f}")


def _fit(corpora: Corpora, source: Path) -> float:
    return timed(
        partial(fitted, corpora.read("wikipedia_bodies"), source, "inttm", tokenizer__name="bpe")
    )[0]
