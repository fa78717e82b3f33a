"""What the page says of each topic."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.analyses.cells import counted
from topicpiece.output.topics import is_weak
from topicpiece.report.page import rounded
from topicpiece.report.tree import TopicTree
from topicpiece.settings import RECOVERIES

if TYPE_CHECKING:
    from topicpiece.run.run import Run

MEASURES = ("texts", "colour", "bars", "tokens", "nearest")  # the keys of each of `measures`

_BARS, _NEIGHBOURS = 15, 3
_GOLDEN = (5**0.5 - 1) / 2
# From Oklab, in which equal steps look equal, to linear RGB by way of the cones' responses.
_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_RGB = np.array([[4.0767, -3.3077, 0.231], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]])


def named(run: Run, measured: list[dict[str, Any]]) -> list[dict[str, Any]]:
    labels = run.model.curation.labels
    return [
        topic | more | {"ownLabel": topic["topic"] in labels, "weak": is_weak(topic)}
        for topic, more in zip(run.results.topics, measured, strict=True)
    ]


def measures(run: Run, tree: TopicTree) -> list[dict[str, Any]]:
    """All that does not depend on the topics' names."""
    recoverer, recovery = run.recoverer, run.model.record.settings.recovery
    numbers = {word: number for number, word in enumerate(recoverer.vocabulary.words)}
    methods = RECOVERIES[:2] if recoverer.on_words else RECOVERIES
    others = [method for method in methods if method != recovery.method]
    recovered = {recovery.method: [topic["words"] for topic in run.results.topics]}
    recovered |= {method: recoverer.words(replace(recovery, method=method)) for method in others}
    probabilities = recoverer.topic_token.topk(min(_BARS, recoverer.topic_token.shape[1])).values
    colours, found = _colours(tree.order), []
    texts = dict(enumerate(counted(run.main_topics + 1).tolist(), -1))
    show = run.model.vocabulary.show
    for k, topic in enumerate(run.results.topics):
        counts = recoverer.topic_word[k]
        bars = {
            method: [[show(w), round(float(counts[numbers[w]]), 1)] for w in words[k][:_BARS]]
            for method, words in recovered.items()
        }
        pieces = zip(topic["tokens"], rounded(probabilities[k].numpy(), 6), strict=False)
        nearest = [int(other) for other in np.argsort(-tree.likeness[k]) if other != k]
        extra = {
            "texts": texts.get(k, 0),
            "colour": colours[k],
            "bars": bars,
            "tokens": [] if recoverer.on_words else list(pieces),
            "nearest": nearest[:_NEIGHBOURS],
        }
        found.append(extra)
    return found


def _colours(order: list[int]) -> dict[int, str]:
    """Hues follow the tree, so that a branch is a family. Neighbours differ in lightness."""
    steps = np.arange(len(order))
    zigzag = 0.06 if len(order) > 20 else 0
    hues = 4.4 + 2 * np.pi * (steps / len(order) + zigzag * (steps % 2))
    lightness = 0.52 + 0.26 * ((steps * _GOLDEN + 0.2) % 1)
    lab = np.column_stack([lightness, 0.145 * np.cos(hues), 0.145 * np.sin(hues)])
    rgb = 255 * ((lab @ _CONES.T) ** 3 @ _RGB.T).clip(0, 1) ** (1 / 2.2)
    return {k: f"#{bytes(row).hex()}" for k, row in zip(order, rgb.astype(np.uint8), strict=True)}
