"""The topics marked weak in real texts, and in the same words shuffled. See docs/quality.md."""

from __future__ import annotations

import warnings
from statistics import fmean

import numpy as np
import torch

from benchmarks.corpora import Corpora
from benchmarks.table import Table
from topicpiece import TopicModel
from topicpiece.output.topics import is_weak
from topicpiece.topics.summary import NO_STRUCTURE

SEEDS = (0, 1, 2)
# A corpus, how many of its texts, and the topics.
CASES = (
    *(("gadarian", 341, 3), ("gadarian", 341, 10), ("speaker_reviews", 3150, 10)),
    *(("banking77", 400, 10), ("banking77", 3000, 20)),
    *(("stackoverflow", 1000, 20), ("stackoverflow", 10_000, 20)),
    *(("bbc_news", 300, 10), ("bills", 4000, 20)),
)


def shuffled(texts: list[str], seed: int) -> list[str]:
    """Texts of the same lengths, with all the words dealt out again."""
    split = [text.split() for text in texts]
    words = np.array([word for text in split for word in text], object)
    dealt = np.random.default_rng(seed).permutation(words)
    return [" ".join(text) for text in np.split(dealt, np.cumsum([*map(len, split)])[:-1])]


def weak_topics(corpora: Corpora, device: torch.device) -> None:
    header = (
        "no better than chance",
        "weak",
        "shuffled: weak",
        "fits told of no structure",
        "shuffled: told",
    )
    table = Table("Topics that are marked, 3 seeds", "corpus", "texts", "K", *header)
    for name, size, count in CASES:
        every = [text or "" for text in corpora.read(name).texts.to_pylist()]
        real, dealt = [], []
        for seed in SEEDS:
            rows = np.random.default_rng(seed).permutation(len(every))[:size]
            texts = [every[row] for row in rows]
            for found, given in ((real, texts), (dealt, shuffled(texts, seed))):
                with warnings.catch_warnings(action="ignore"):
                    model = TopicModel(count, seed=seed, device=device.type).fit(given)
                found.append(model._run.results)
        by_chance = fmean(not t["above_chance"] for fit in real for t in fit.topics)
        weak = (fmean(is_weak(t) for fit in fits for t in fit.topics) for fits in (real, dealt))
        told = (
            sum(NO_STRUCTURE in fit.metrics["warnings"] for fit in fits) for fits in (real, dealt)
        )
        table.row(name, f"{size:,}", count, *(f"{rate:.0%}" for rate in (by_chance, *weak)), *told)
