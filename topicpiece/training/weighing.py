"""How much a document's words, its static vector and its embedding each count."""

from __future__ import annotations

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels.company import Pairs
from topicpiece.kernels.consensus import nearest, one_hot
from topicpiece.support.errors import TopicWarning

_EMBEDDING, _BESIDE_VECTORS = 1 / 0.36, 1.5  # a good one's weight, if the rest has 1
_USELESS, _GOOD = 0.15, 0.5  # agreements. Misaligned rows have 0, and a good encoder 0.6 to 0.8
_SPREAD = 0.17  # of a good encoder's cosines. Fewer dimensions have more, and would outweigh all
_POOR = 0.15
_MOST_POINTS, _MOST_GROUPS, _ROUNDS = 5000, 150, 5


def weights_of(
    words: Tensor,
    vectors: Tensor,
    embeddings: Tensor,
    meaning: float,
    counts: sparse.csr_array,
    clusters: int,
) -> np.ndarray:
    """Three that add up to 1. The parts' rows have length 1, and the last two may have no columns.

    `meaning` is the static vectors' weight beside the words, if they agree with those.
    """
    weights = np.array([max(1 - meaning, 1e-3), 0, 0])
    if meaning:
        weights[1] = meaning * _trust(vectors, words, counts, clusters)
    if embeddings.shape[1]:
        trust = _trust(embeddings, words, counts, clusters)
        some = embeddings[:_MOST_POINTS]
        spread = float((some.T @ some).norm()) / len(some)
        whole = _BESIDE_VECTORS if weights[1] else _EMBEDDING
        weights[2] = weights.sum() * whole * trust * _SPREAD / max(spread, _SPREAD)
    return weights / weights.sum()


def warn_if_poor(weight: float) -> None:
    if weight < _POOR:
        warnings.warn(
            f"Texts with like embeddings have few words in common, so the embeddings got only "
            f"{weight:.0%} of the weight. Check that their rows are in the texts' order, and "
            "that the encoder knows the language.",
            TopicWarning,
            stacklevel=2,
        )


def _trust(points: Tensor, words: Tensor, counts: sparse.csr_array, clusters: int) -> float:
    """From 0 to 1: how alike the words are in the points' clusters, beside in their own."""
    step = len(points) // _MOST_POINTS + 1
    points, words = points[::step], words[::step]
    groups = max(min(2 * clusters, _MOST_GROUPS, len(points) // 8), 2)
    agreement = _likeness(points, words, groups) / max(_likeness(words, words, groups), 1e-6)
    if agreement < _GOOD and not Pairs(counts, np.random.default_rng(0)).have_structure:
        return 1  # such words are no judge
    return float(np.interp(agreement, (_USELESS, _GOOD), (0, 1)) ** 2)


def _likeness(points: Tensor, words: Tensor, groups: int) -> float:
    """The mean product of two documents' centred words, in a cluster of the points."""
    centres = points[:: max(len(points) // groups, 1)][:groups]
    for _ in range(_ROUNDS):
        members = one_hot(nearest(points, centres), len(centres))
        centres = normalize(members.T @ points)
    words = words - words.mean(0)
    products = (members.T @ words).square().sum(1) - members.T @ words.square().sum(1)
    return float((products / torch.clamp(members.sum(0) - 1, min=1)).sum()) / len(points)
