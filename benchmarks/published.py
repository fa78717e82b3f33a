"""Our ProdLDA and CombinedTM beside their reference packages, each side on its own defaults."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch

from benchmarks import contenders, labelled, sides
from benchmarks.corpora import Corpora, as_documents
from benchmarks.measure import isolated
from benchmarks.sides import Problem, Side
from benchmarks.table import Table, spread
from topicpiece.evaluation import coherence, protocol
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.settings import ENCODER, RecoverySettings, TokenizerSettings
from topicpiece.text.corpus import Corpus
from topicpiece.text.embeddings import embed
from topicpiece.text.vocabulary import Vocabulary

SEEDS = (0, 1, 2)


def to_quality(corpora: Corpora, device: torch.device) -> None:
    """The corpora are small, so that the peers can finish. Times are of the first seed."""
    table = Table(
        "Default settings, all topics, words ranked by probability; ours with 3 seeds",
        *("corpus", "model", "side", "seconds", "ratio", "NPMI", "TU"),
    )
    for corpus, given, reference in problems(corpora, device):
        for name, (label, peer) in sides.PEERS.items():
            problem = given if name == "combined_tm" else replace(given, embeddings=None)
            both = {label: peer, "topicpiece": partial(sides.ours, keys={"model.name": name})}
            found: dict[str, list[tuple[float, ...]]] = {side: [] for side in both}
            for seed in SEEDS:
                for side, train in both.items():
                    if seed and side == label:
                        continue  # a peer takes minutes
                    work = partial(to_the_end, train, replace(problem, seed=seed), reference)
                    found[side].append(isolated(work)[0])
            theirs = found[label][0][0]
            for side, runs in found.items():
                seconds, npmi, uniqueness = zip(*runs, strict=True)
                times = f"{seconds[0]:.0f}", f"{theirs / seconds[0]:.1f}x"
                table.row(corpus, name, side, *times, spread(npmi), spread(uniqueness, 2))


def problems(corpora: Corpora, device: torch.device) -> Iterator[tuple[str, Problem, Corpus]]:
    """Each with its name, and the corpus on which its NPMI is counted."""
    words, bbc, sample = TokenizerSettings("word"), labelled.bbc(corpora), corpora.un_sample(75)
    news = contenders.frequent(bbc)
    problem = Problem(news, Vocabulary.build(news, 1, words), bbc.embeddings, device, topics=20)
    yield "BBC, K = 20", problem, news

    vectors = embed(as_documents(sample).texts, ENCODER, str(device))
    vocabulary = Vocabulary.build(sample, 3, words)
    problem = Problem(sample.restrict(vocabulary.words), vocabulary, vectors, device)
    yield f"UN-4K, K = {problem.topics}", problem, corpora.un.restrict(vocabulary.words)


def to_the_end(side: Side, problem: Problem, reference: Corpus) -> tuple[float, float, float]:
    """Seconds, NPMI and Topic Uniqueness."""
    trained = side(problem)
    topic_token, theta = trained.matrices()
    recoverer = Recoverer(
        topic_token.detach, problem.vocabulary, problem.corpus, theta, problem.device
    )
    topics = recoverer.words(RecoverySettings("hmean"))
    scores = protocol.summary(topics, coherence.npmi(topics, reference).npmi)
    return trained.seconds, scores["npmi"], scores["topic_uniqueness"]
