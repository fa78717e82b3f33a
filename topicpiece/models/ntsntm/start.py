"""A first tree, from clusters of documents and groups of those clusters."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from topicpiece.kernels.consensus import one_hot
from topicpiece.models import nesting
from topicpiece.models.ntsntm.pruning import KEPT_MASS
from topicpiece.training.job import Job

_SAME_CLUSTER = 0.8  # the cosine of their centres
_LEAF_WEIGHT = 0.5  # of a cluster's tokens. Its ancestors share the rest
_ROUNDS = 20


class FirstTree(NamedTuple):
    """From the leaves up. Spare nodes are copies of the root, under the last node above them."""

    topics: Tensor  # (tokens, nodes)
    parents: list[Tensor]  # one-hot, for each level
    level_weights: list[float]
    evidence: Tensor  # (tokens, clusters): summed over a document, above 0 if it is in the cluster


def expected_leaves(concentration: float) -> int:
    """The number of leaves that pruning would keep under the prior."""
    return math.ceil(-math.log(1 - KEPT_MASS) / math.log1p(1 / concentration))


def first_tree(job: Job, rows: np.ndarray, widths: list[int], concentration: float) -> FirstTree:
    level = _leaves(job, rows, widths[0], concentration)
    counts, groupings = level.counts, []
    used = [*nesting.widths(counts.shape[1], len(widths) - 1)[1:], 1]
    for groups, width in zip(used, widths[1:], strict=True):
        groupings.append(_families(level, groups, max(width - 1, 1)))
        level = level.joined(groupings[-1])

    weights = [_LEAF_WEIGHT, *[(1 - _LEAF_WEIGHT) / len(groupings)] * len(groupings)]
    topics = [level.smoothed(part) for part in _divided(counts, groupings, weights)]
    parents = []
    for number, grouping in enumerate(groupings):
        spare = widths[number] - len(grouping)
        above = widths[number + 1]
        parents.append(one_hot(pad(grouping.argmax(1), (0, spare), value=above - 1), above))
        topics[number] = torch.cat([topics[number], topics[-1].expand(-1, spare)], 1)
    odds = level.smoothed(counts) / level.smoothed(level.counts)
    length = counts.sum() / level.documents
    return FirstTree(torch.cat(topics, 1), parents, weights, odds.log() / length.sqrt())


def _leaves(job: Job, rows: np.ndarray, most: int, concentration: float) -> nesting.Level:
    """As many as the prior expects to keep, less those that repeat another. The largest first."""
    level = nesting.Level.of_clusters(job, rows, max(min(expected_leaves(concentration), most), 2))
    while level.groups > 2 and (_cosines(level) > _SAME_CLUSTER).triu(1).any():
        level = level.joined(level.grouping(level.groups - 1))
    order = level.counts.sum(0).argsort(descending=True, stable=True)
    return level.joined(one_hot(order, len(order)).T)


def _families(level: nesting.Level, about: int, most: int) -> Tensor:
    """Of the groupings into about so many, the one with the highest modularity."""
    ties = _cosines(level).clamp(min=0).fill_diagonal_(0)
    degrees = ties.sum(0, keepdim=True)
    ties -= degrees.T @ degrees / degrees.sum().clamp(min=1e-9)
    counts = np.unique(np.clip([about - 1, about, about + 1], 2, min(most, level.groups)))
    return max(map(level.grouping, counts.tolist()), key=lambda g: float((g * (ties @ g)).sum()))


def _cosines(level: nesting.Level) -> Tensor:
    centres = normalize(level.centres, dim=0)
    return centres.T @ centres


def _divided(counts: Tensor, groupings: list[Tensor], weights: list[float]) -> list[Tensor]:
    """EM shares each cluster's tokens out along its path, so that a parent gets the common ones."""
    paths = [torch.eye(counts.shape[1], device=counts.device)]
    for grouping in groupings:
        paths.append(paths[-1] @ grouping)
    parts = [counts @ path for path in paths]
    for _ in range(_ROUNDS):
        parts = [w * normalize(part, p=1, dim=0) for w, part in zip(weights, parts, strict=True)]
        rates = torch.cat(parts, 1) @ torch.cat(paths, 1).T
        ratios = counts / rates.clamp(min=1e-20)
        parts = [part * (ratios @ path) for part, path in zip(parts, paths, strict=True)]
    return parts
