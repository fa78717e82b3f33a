"""The IntTM paper's baselines on BBC news, and SawETM beside TopMost's."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch.utils.data import DataLoader

from benchmarks import contenders, labelled, sides
from benchmarks.corpora import Corpora
from benchmarks.measure import timed
from benchmarks.sides import Problem, Trained
from benchmarks.table import Table
from topicpiece.evaluation import coherence, protocol
from topicpiece.models.nesting import widths
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.settings import ENCODER, RecoverySettings, TokenizerSettings
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary

BASELINES = "ntm", "sawetm", "ntsntm", "vrtm"  # the one that is not neural comes first
_TOPICS, _WORDS, _EPOCHS = 20, 5000, 50
_BATCH, _LEARNING_RATE = 200, 0.002  # TopMost's own


def baselines(corpora: Corpora, device: torch.device) -> None:
    """On default settings, and the neural ones from clusters too. One seed."""
    bbc = labelled.bbc(corpora)
    vectors = {"options": {"word_vectors": ENCODER}}
    cases = [(name, name, {}) for name in BASELINES] + [("vrtm from word vectors", "vrtm", vectors)]
    table = Table("BBC", "model", "start", "topics", "NMI", "contrast", "NPMI", "TU")
    for start in ("auto", "clusters"):
        for label, name, options in cases[start == "clusters" :]:
            answer = contenders.ours(name, corpora, device, start=start, **options)(bbc, 0)
            npmi, uniqueness = _scores(answer.topics, contenders.frequent(bbc))
            truth = answer.nmi(bbc), labelled.contrast(answer.shares, bbc.classes)
            cells = (f"{value:.2f}" for value in truth)
            table.row(label, start, len(answer.topics), *cells, f"{npmi:.3f}", f"{uniqueness:.2f}")


def sawetm(corpora: Corpora, device: torch.device) -> None:
    bbc = labelled.bbc(corpora)
    commonest = np.argsort(-bbc.words.frequencies(), kind="stable")[:_WORDS]
    corpus = bbc.words.restrict([bbc.words.words[number] for number in commonest])
    problem = Problem(corpus, Vocabulary.build(corpus, 1, TokenizerSettings("word")), None, device)
    usual = {"model.name": "sawetm", "model.topics": _TOPICS}
    equal = {"epochs": _EPOCHS, "batch_size": _BATCH, "validation_share": 0}
    equal |= {"learning_rate": _LEARNING_RATE, "precision": "float32"}
    equal = usual | {f"trainer.{name}": value for name, value in equal.items()}
    tried: dict[str, Callable[[Problem], Trained]] = {
        "TopMost": partial(_topmost, epochs=_EPOCHS),
        "ours, equal settings": partial(sides.ours, keys=equal),
        "TopMost, default settings": partial(_topmost, epochs=200),
        "ours, default settings": partial(sides.ours, keys=usual),
    }
    sides.ours(problem, usual | {"trainer.epochs": 1})  # which imports what training needs
    header = "side", "seconds", "ratio", "NMI", "NPMI", "TU"
    table, theirs = Table(f"SawETM on BBC, K = {_TOPICS}", *header), 0.0
    for name, side in tried.items():
        trained = side(problem)
        theirs = trained.seconds if name.startswith("TopMost") else theirs
        topic_token, theta = trained.matrices()
        recoverer = Recoverer(topic_token.detach, problem.vocabulary, corpus, theta, device)
        npmi, uniqueness = _scores(recoverer.words(RecoverySettings("hmean")), corpus)
        table.row(
            *(name, f"{trained.seconds:.0f}", f"{theirs / trained.seconds:.1f}x"),
            *(f"{labelled.nmi(theta, bbc.classes):.2f}", f"{npmi:.3f}", f"{uniqueness:.2f}"),
        )


def _topmost(problem: Problem, epochs: int) -> Trained:
    for package in ("topmost", "topmost.data", "topmost.trainers"):
        sides.skip_package_init(package)
    from topmost.models.hierarchical.SawETM.SawETM import SawETM
    from topmost.trainers.hierarchical.hierarchical_trainer import HierarchicalTrainer

    torch.manual_seed(0)
    counts = torch.from_numpy(problem.counts.toarray()).to(problem.device)
    loader = DataLoader(counts, _BATCH, shuffle=True, drop_last=True)  # so that the steps are equal
    data = SimpleNamespace(
        train_dataloader=loader, train_data=counts, vocab=problem.vocabulary.tokens
    )
    model = SawETM(counts.shape[1], widths(_TOPICS, 3)[::-1], problem.device).to(problem.device)
    trainer = HierarchicalTrainer(model, data, epochs=epochs, learning_rate=_LEARNING_RATE)
    with Path(os.devnull).open("w") as quiet, redirect_stderr(quiet):
        seconds, (_, levels) = timed(trainer.train)
    theta = (levels[-1] / levels[-1].sum(1, keepdims=True)).astype(np.float32)
    return Trained(seconds, [], lambda: (model.get_beta()[-1].detach(), theta))


def _scores(topics: list[list[str]], corpus: Corpus) -> tuple[float, float]:
    scores = protocol.summary(topics, coherence.npmi(topics, corpus).npmi)
    return scores["npmi"], scores["topic_uniqueness"]
