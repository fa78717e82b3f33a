"""How fast the default model is: the whole command, and its pass alone."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
import torch

from benchmarks import labelled
from benchmarks.corpora import Corpora, word_lists
from benchmarks.measure import best_seconds, peak_gflops, timed
from benchmarks.table import Table, spread
from topicpiece.datamodules.batches import Blocks, DocumentStore
from topicpiece.models.registry import model_spec
from topicpiece.run.run import Run
from topicpiece.settings import Settings
from topicpiece.text.corpus import Corpus
from topicpiece.training.em import expected_counts
from topicpiece.training.job import Job
from topicpiece.training.network import Sizes

TOPICS = 100
# A count takes part in the prior's product, two in each of three steps, a last ratio and the sums.
_PRODUCTS = 9


def against_gibbs(corpora: Corpora, device: torch.device) -> None:
    """Every third UN paragraph, from the raw file and an empty cache to the report."""
    paragraphs = pq.read_table(corpora.folder / "un_paragraphs.parquet")
    with TemporaryDirectory() as name:
        folder = Path(name)
        pq.write_table(paragraphs.take(np.arange(0, len(paragraphs), 3)), folder / "un.parquet")
        fit = partial(_fit, folder, device)
        seconds = [fit(0), fit(1)]
        theirs = _gibbs_seconds(Run.load(folder / "0"))
        seconds.append(fit(2))
        bare = fit(3, "--refits", "0")
        topics, metrics = (
            [json.loads((folder / f"{seed}/{file}.json").read_text()) for seed in range(3)]
            for file in ("topics", "metrics")
        )
    table = Table(f"UN-100K, K = {TOPICS}, 3 seeds", "measure", "value")
    table.row("tomotopy's 1,000 sweeps, seconds", f"{theirs:.0f}")
    table.row("topicpiece fit, seconds", f"{spread(seconds, 1)}: {theirs / median(seconds):.0f}x")
    table.row("with --refits 0", f"{bare:.1f}: {theirs / bare:.0f}x")
    for key in ("npmi_top50", "topic_uniqueness_top50"):
        table.row(key, spread([run[key] for run in metrics]))
    words = [[topic["words"] for topic in run] for run in topics]
    table.row("stability between seeds", f"{labelled.stability(words):.2f}")
    table.row("in refits", f"{fmean(topic['stability'] for run in topics for topic in run):.2f}")
    table.row("stages", metrics[-1]["timings"])


def one_pass(corpora: Corpora, device: torch.device) -> None:
    """The floor is a pass's products at the machine's best rate for a large dense one."""
    corpus = corpora.un if device.type == "cuda" else corpora.un_sample(3)
    network = model_spec("admixture").build(Sizes(len(corpus.words), TOPICS), {})
    identity = Corpus.from_words([word] for word in corpus.words).counts()
    job = Job(Settings(), {}, device, corpus, identity, np.arange(len(corpus)))
    network.initialize_from(job, np.random.default_rng(0).permutation(job.rows))
    blocks = Blocks(DocumentStore(job.counts, None, device), job.rows)
    kernels = ["torch", "triton"] if device.type == "cuda" else ["torch"]
    passes = [partial(expected_counts, network, blocks, kernel) for kernel in kernels]
    floor = 2 * _PRODUCTS * TOPICS * job.counts.nnz / peak_gflops(device, torch.float32) / 1e9
    table = Table(
        f"A pass over {len(corpus.ids):,} words, K = {TOPICS}",
        *("kernel", "million tokens a second", "the floor's", "times from the floor"),
    )
    for kernel, seconds in zip(kernels, best_seconds(passes, rounds=10), strict=True):
        rates = (f"{len(corpus.ids) / took / 1e6:.0f}" for took in (seconds, floor))
        table.row(kernel if device.type == "cuda" else "fused", *rates, f"{seconds / floor:.1f}")


def _fit(folder: Path, device: torch.device, seed: int, *options: str) -> float:
    line = [sys.executable, "-m", "topicpiece", "fit", folder / "un.parquet", *options]
    line += [
        "--topics",
        TOPICS,
        "--seed",
        seed,
        "--device",
        device.type,
        "--out",
        folder / f"{seed}",
    ]
    empty_cache = os.environ | {"TOPICPIECE_CACHE": str(folder / f"cache{seed}")}
    run = partial(subprocess.run, list(map(str, line)), env=empty_cache, capture_output=True)
    return timed(partial(run, check=True))[0]


def _gibbs_seconds(run: Run) -> float:
    """On the words and documents that the run trained on."""
    import tomotopy

    model = tomotopy.LDAModel(k=TOPICS, seed=0)
    for words in word_lists(run.recoverer.known).to_pylist():
        if len(words) >= run.model.record.data.min_document_words:
            model.add_doc(words)
    with warnings.catch_warnings(action="ignore"):
        return timed(partial(model.train, 1000, workers=torch.get_num_threads()))[0]
