"""ETM, ECRTM and FASTopic beside their reference implementations, on BBC news.

Both sides get the same words, vectors and settings, and are scored by the same code. Each is timed
by the CPU time of its training on one thread, so the ratios hold on a busy machine. Ours is also
charged for learning the word vectors, which the peer is given.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from benchmarks import labelled, sides
from benchmarks.corpora import Corpora
from benchmarks.sides import Problem
from benchmarks.table import Table, spread
from topicpiece.evaluation import coherence
from topicpiece.settings import TokenizerSettings
from topicpiece.support.devices import CPU
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.text.word_vectors import CORPUS, token_vectors

_TOPICS, _WORDS, _SEEDS = 20, 5000, 3


@dataclass(frozen=True)
class Result:
    seconds: float
    topic_token: np.ndarray
    shares: np.ndarray


def embedded(corpora: Corpora, device: torch.device) -> None:
    """NPMI is of 10 words a topic, on the corpus. TD is the distinct share of the first 25."""
    bbc = labelled.bbc(corpora)
    title = f"BBC, {_WORDS:,} words, K = {_TOPICS}, {_SEEDS} seeds: means, with their ranges"
    table = Table(title, "model", "side", "NPMI", "TD", "NMI", "CPU seconds", "ratio")
    _ours(_problem(bbc, "etm", 0), "etm", epochs=1)  # which imports what training needs
    for name, (peer, train) in _PEERS.items():
        problems = [_problem(bbc, name, seed) for seed in range(_SEEDS)]
        theirs = [train(problem) for problem in problems]
        for side, results in ((peer, theirs), ("ours", [_ours(p, name) for p in problems])):
            scores = zip(*(_scores(one, problems[0], bbc.classes) for one in results), strict=True)
            seconds = fmean(one.seconds for one in results)
            ratio = fmean(one.seconds for one in theirs) / seconds
            table.row(name, side, *map(spread, scores), f"{seconds:.0f}", f"{ratio:.1f}x")


def _scores(result: Result, problem: Problem, classes: np.ndarray) -> tuple[float, float, float]:
    firsts = np.argsort(-result.topic_token, axis=1)[:, :25]
    topics = [[problem.corpus.words[number] for number in row[:10]] for row in firsts]
    npmi = fmean(coherence.npmi(topics, problem.corpus).npmi)
    return npmi, len(np.unique(firsts)) / firsts.size, labelled.nmi(result.shares, classes)


def _problem(bbc: labelled.Labelled, name: str, seed: int) -> Problem:
    commonest = np.argsort(-bbc.words.frequencies(), kind="stable")[:_WORDS]
    corpus = bbc.words.restrict([bbc.words.words[number] for number in commonest])
    vocabulary = Vocabulary.build(corpus, 1, TokenizerSettings("word"))
    embeddings = bbc.embeddings if name == "fastopic" else None
    return Problem(corpus, vocabulary, embeddings, CPU, _TOPICS, seed)


def _ours(problem: Problem, name: str, epochs: int | None = None) -> Result:
    """With its defaults, except that no document is held out."""
    keys = {"model.name": name, "trainer.validation_share": 0, "trainer.epochs": epochs}
    seconds, (topic_token, shares) = _timed(lambda: sides.ours(problem, keys).matrices())
    return Result(seconds, topic_token.detach().numpy(), shares)


def _topmost(problem: Problem, name: str) -> Result:
    """With its defaults, and the vectors that ours starts from."""
    for package in ("topmost", "topmost.data", "topmost.trainers"):
        sides.skip_package_init(package)
    from topmost.models.basic.ECRTM.ECRTM import ECRTM
    from topmost.models.basic.ETM import ETM
    from topmost.trainers.basic.basic_trainer import BasicTrainer

    network, width, length = {"etm": (ETM, 300, 3), "ecrtm": (ECRTM, 200, 1)}[name]
    _, vectors = token_vectors(CORPUS, problem.corpus, problem.vocabulary.word_token, width)
    counts = torch.from_numpy(problem.counts.toarray())
    loader = DataLoader(counts, 200, shuffle=True, drop_last=True)  # so that the steps are equal
    data = SimpleNamespace(train_dataloader=loader, train_data=counts, vocab=problem.corpus.words)
    torch.manual_seed(problem.seed)
    model = network(_WORDS, num_topics=_TOPICS, pretrained_WE=vectors * length / width**0.5)
    seconds, (_, shares) = _timed(BasicTrainer(model, data).train)
    return Result(seconds, model.get_beta().detach().numpy(), shares)


def _authors(problem: Problem) -> Result:
    """The fastopic package, with its defaults."""
    from fastopic import FASTopic

    given = {"train_bow": problem.counts, "vocab": problem.corpus.words}
    ready = SimpleNamespace(preprocess=lambda _: given)  # in place of its cleaning and its encoder
    torch.manual_seed(problem.seed)
    np.random.seed(problem.seed)  # noqa: NPY002
    model = FASTopic(_TOPICS, ready, doc_embed_model=ready, device="cpu")
    texts = [""] * len(problem.corpus)
    fit = partial(model.fit_transform, texts, preset_doc_embeddings=problem.embeddings)
    seconds, (_, shares) = _timed(fit)
    return Result(seconds, model.get_beta(), shares)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    from threadpoolctl import threadpool_limits

    with Path(os.devnull).open("w") as quiet, redirect_stderr(quiet), threadpool_limits(1):
        began = time.process_time()
        result = work()
        return time.process_time() - began, result


_PEERS: dict[str, tuple[str, Callable[[Problem], Result]]] = {
    "etm": ("TopMost", partial(_topmost, name="etm")),
    "ecrtm": ("TopMost", partial(_topmost, name="ecrtm")),
    "fastopic": ("fastopic", _authors),
}
