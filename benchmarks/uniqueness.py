"""What ProdLDA's Topic Uniqueness on UN depends on, with one thing changed at a time.

The rate is level, as in the paper's implementation, so one run shows every length of training.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from types import SimpleNamespace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from benchmarks.corpora import Corpora
from benchmarks.sides import TOPICS
from benchmarks.table import Table
from topicpiece.datamodules.batches import Batch, DocumentStore
from topicpiece.evaluation import coherence, protocol
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.kernels.choice import cpu_kernel
from topicpiece.models.prodlda import ProdLDA
from topicpiece.settings import Settings
from topicpiece.support.devices import CPU
from topicpiece.text.corpus import Corpus
from topicpiece.training.data import TrainingData
from topicpiece.training.network import Sizes

_FIRST_STEPS = 2000

# Trains on some batches, and gives the decoder's weights, shape (topics, words).
Learner = Callable[[Iterable[Batch]], Tensor]


@dataclass(frozen=True)
class Case:
    steps: int = _FIRST_STEPS
    words: int | None = 4000  # the most frequent, or all
    units: int = 100
    batch: int = 64
    rate: float = 0.002
    momentum: float = 0.9
    dropout: float = 0.1
    clustered: bool = False
    peer: bool = False
    seed: int = 0


CASES = {
    "all words, momentum 0.99": Case(steps=64_000, words=None, momentum=0.99),
    "none": Case(steps=16_000),
    "momentum 0.99": Case(steps=8000, momentum=0.99),
    "contextualized-topic-models, momentum 0.99": Case(momentum=0.99, peer=True),
    "1,024 units": Case(units=1024),
    "no dropout": Case(steps=4000, dropout=0),
    "batch 512 at a rate of 0.01": Case(steps=8000, batch=512, rate=0.01),
}


def uniqueness(corpora: Corpora, device: torch.device) -> None:
    table = Table(
        f"ProdLDA on UN, K = {TOPICS}: NPMI, TU of the best 50",
        *("change", "steps", "by weight", "by weight less the word's mean"),
    )
    for name, case in CASES.items():
        for steps, words, weights in trace(corpora.un, case):
            rankings = weights, weights - weights.mean(0)
            table.row(name, f"{steps:,}", *(_scores(r, words, corpora.un) for r in rankings))


def trace(corpus: Corpus, case: Case) -> Iterator[tuple[int, list[str], Tensor]]:
    """The words and their weights, each time that the number of steps has doubled."""
    order = np.argsort(-corpus.frequencies(), kind="stable")[: case.words]
    corpus = corpus.restrict([corpus.words[number] for number in order])
    counts, rng = corpus.counts(), np.random.default_rng(case.seed)
    torch.manual_seed(case.seed)
    learn = _ctm(counts, case) if case.peer else _ours(counts, case, rng)
    batches, done = _batches(counts, case.batch, rng), 0
    while done < case.steps:
        steps = done or _FIRST_STEPS
        weights, done = learn(islice(batches, steps)), done + steps
        yield done, corpus.words, weights


def _scores(weights: Tensor, words: list[str], reference: Corpus) -> str:
    topics = [[words[n] for n in row] for row in weights.topk(SCORED_WORDS).indices.tolist()]
    best = protocol.best_topics(topics, coherence.npmi(topics, reference).npmi)
    return f"{best['npmi']:.3f}, {best['topic_uniqueness']:.2f}"


def _batches(counts: sparse.csr_array, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    store, documents = DocumentStore(counts, None, CPU), counts.shape[0]
    while True:
        order = rng.permutation(documents)[: documents - documents % size]
        yield from store.batches(list(order.reshape(-1, size)))


def _ours(counts: sparse.csr_array, case: Case, rng: np.random.Generator) -> Learner:
    documents, words = counts.shape
    network = ProdLDA(Sizes(words, TOPICS), case.units, 1, case.dropout)
    keys = {"trainer.start": "clusters" if case.clustered else "random", "seed": case.seed}
    job = SimpleNamespace(
        counts=counts, embeddings=None, settings=Settings.from_keys(keys), device=CPU
    )
    network.prepare(TrainingData(job, rng.permutation(documents)))
    network.kernel = cpu_kernel(case.batch, words, torch.float32)
    adam = torch.optim.Adam(network.parameters(), case.rate, (case.momentum, 0.99), fused=True)

    def learn(batches: Iterable[Batch]) -> Tensor:
        for batch in batches:
            adam.zero_grad()
            torch.stack(list(network.loss(batch).values())).sum().backward()
            adam.step()
        return network.beta.detach().T

    return learn


def _ctm(counts: sparse.csr_array, case: Case) -> Learner:
    """contextualized-topic-models' CombinedTM, which is ProdLDA with the embedding held at 0."""
    from contextualized_topic_models.models.ctm import CombinedTM

    model = CombinedTM(
        bow_size=counts.shape[1],
        contextual_size=1,
        n_components=TOPICS,
        hidden_sizes=(case.units,),
        dropout=case.dropout,
        lr=case.rate,
        momentum=case.momentum,
    )
    model.model.inf_net.adapt_bert.requires_grad_(False).bias.zero_()
    nothing = torch.zeros(case.batch, 1)

    def learn(batches: Iterable[Batch]) -> Tensor:
        model._train_epoch({"X_bow": b.counts.to_dense(), "X_contextual": nothing} for b in batches)
        return model.model.beta.detach().cpu()

    return learn
