"""How fast the default model's pass is."""

from __future__ import annotations

from functools import partial

import numpy as np
import torch

from benchmarks.corpora import Corpora
from benchmarks.measure import best_seconds, peak_gflops
from benchmarks.table import Table
from topicpiece.datamodules.batches import Blocks, DocumentStore
from topicpiece.models.registry import model_spec
from topicpiece.settings import Settings
from topicpiece.text.corpus import Corpus
from topicpiece.training.data import TrainingData
from topicpiece.training.em import expected_counts
from topicpiece.training.job import Job
from topicpiece.training.network import Sizes

TOPICS = 100
# A count takes part in the prior's product, two in each of three steps, a last ratio and the sums.
_PRODUCTS = 9


def one_pass(corpora: Corpora, device: torch.device) -> None:
    """The floor is a pass's products at the machine's best rate for a large dense one."""
    corpus = corpora.un if device.type == "cuda" else corpora.un_sample(3)
    network = model_spec("admixture").build(Sizes(len(corpus.words), TOPICS), {})
    identity = Corpus.from_words([word] for word in corpus.words).counts()
    job = Job(Settings(), {}, device, corpus, identity, np.arange(len(corpus)))
    network.prepare(TrainingData(job, np.random.default_rng(0).permutation(job.rows)))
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
