"""Us and each neural peer, trained on the same counts through each one's own loop."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from scipy import sparse
from torch.utils.data import DataLoader

from benchmarks.measure import now, timed
from topicpiece.pipeline.request import Request
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import DataRecord, Record
from topicpiece.settings import Settings
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.topics.job import job_of
from topicpiece.topics.shares import document_topic
from topicpiece.training.hooks import Hooks

TOPICS = 100


@dataclass(frozen=True)
class Problem:
    corpus: Corpus
    vocabulary: Vocabulary
    embeddings: np.ndarray | None
    device: torch.device
    topics: int = TOPICS
    seed: int = 0

    @property
    def counts(self) -> sparse.csr_array:
        return self.corpus.counts(self.vocabulary.tokenize(self.corpus.words))


@dataclass(frozen=True)
class Trained:
    seconds: float  # a peer is charged for its epochs alone; we are charged for the start too
    epoch_seconds: list[float]
    matrices: Callable[[], tuple[torch.Tensor, np.ndarray]]  # topic-token and document-topic


Side = Callable[[Problem], Trained]


class _Clock(pl.Callback):
    def __init__(self) -> None:
        self.marks: list[float] = []

    def on_train_epoch_start(self, *_: Any) -> None:
        self.marks.append(now())

    def on_train_end(self, *_: Any) -> None:
        self.marks.append(now())


def ours(problem: Problem, keys: dict[str, Any]) -> Trained:
    corpus, embeddings, device = problem.corpus, problem.embeddings, problem.device
    usual = {"model.name": "prodlda", "model.shares": "encoder", "model.topics": problem.topics}
    usual |= {"seed": problem.seed}
    request = Request.of(Settings.from_keys(usual | keys))
    settings, trainer = request.settings, request.spec.trainer
    size = 0 if embeddings is None else embeddings.shape[1]
    data = DataRecord("", len(corpus), None, 1, 0, size, bool(size))
    record = Record(settings, data, trainer.plan(settings, len(corpus), device), "")
    model = Model.untrained(record, Cleaner.from_settings(settings.cleaning), problem.vocabulary)
    clock, inputs = _Clock(), Inputs(corpus, embeddings)
    known = corpus.restrict(problem.vocabulary.words)
    job = job_of(model, inputs, known, device, hooks=Hooks([clock]))
    return Trained(
        timed(lambda: trainer.train(model.network, job))[0],
        np.diff(clock.marks).tolist(),
        lambda: (
            model.network.topic_token(),
            document_topic(model, inputs, device),
        ),
    )


def topmost(problem: Problem, units: int = 200, batch: int = 200, epochs: int = 200) -> Trained:
    """TopMost's ProdLDA. The defaults are its own."""
    # These packages would import BERTopic, FASTopic and torchvision.
    for package in ("topmost", "topmost.data", "topmost.trainers"):
        skip_package_init(package)
    from topmost.models.basic.ProdLDA import ProdLDA
    from topmost.trainers.basic.basic_trainer import BasicTrainer

    marks = []

    class Loader(DataLoader):
        def __iter__(self) -> Any:
            marks.append(now())
            yield from super().__iter__()
            marks.append(now())

    counts = torch.from_numpy(problem.counts.toarray()).to(problem.device)
    loader = Loader(counts, batch_size=batch, shuffle=True)
    data = SimpleNamespace(
        train_dataloader=loader, train_data=counts, vocab=problem.vocabulary.tokens
    )
    torch.manual_seed(problem.seed)
    model = ProdLDA(counts.shape[1], problem.topics, units).to(problem.device)
    with Path(os.devnull).open("w") as quiet, redirect_stderr(quiet):
        _, theta = BasicTrainer(model, data, epochs=epochs, batch_size=batch).train()
    return Trained(
        marks[-1] - marks[0],
        np.diff(marks)[::2].tolist(),
        lambda: (model.get_beta().detach().softmax(1), theta.astype(np.float32)),
    )


def ctm(problem: Problem, units: int = 100, batch: int = 64, epochs: int = 100) -> Trained:
    """contextualized-topic-models' CombinedTM. The defaults are its own."""
    from contextualized_topic_models.datasets.dataset import CTMDataset
    from contextualized_topic_models.models.ctm import CombinedTM

    seconds = []

    class Timed(CombinedTM):
        def _train_epoch(self, loader: DataLoader) -> Any:
            began = now()
            result = super()._train_epoch(loader)
            seconds.append(now() - began)
            return result

    assert problem.embeddings is not None
    torch.multiprocessing.set_start_method("fork", force=True)  # its loaders' usual way
    counts, tokens = sparse.csr_matrix(problem.counts), dict(enumerate(problem.vocabulary.tokens))
    data = CTMDataset(problem.embeddings, counts, tokens)
    torch.manual_seed(problem.seed)
    model = Timed(
        bow_size=len(tokens),
        contextual_size=problem.embeddings.shape[1],
        n_components=problem.topics,
        hidden_sizes=(units, units),
        batch_size=batch,
        num_epochs=epochs,
    )
    with Path(os.devnull).open("w") as quiet, redirect_stderr(quiet):
        model.fit(data, do_train_predictions=False)
    return Trained(
        sum(seconds),
        seconds,
        lambda: (
            model.model.beta.detach().softmax(1),
            model.get_doc_topic_distribution(data).astype(np.float32),
        ),
    )


PEERS = {"prodlda": ("TopMost", topmost), "combined_tm": ("CTM", ctm)}


def skip_package_init(name: str) -> None:
    found, bare = find_spec(name), ModuleSpec(name, None, is_package=True)
    if found is None:
        raise ModuleNotFoundError(f"{name} is not installed: see docs/performance.md")
    bare.submodule_search_locations = found.submodule_search_locations
    sys.modules.setdefault(name, module_from_spec(bare))
