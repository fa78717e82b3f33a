"""Clusters of unit vectors that hardly depend on the seed.

Plain k-means ends wherever it happened to start, and likes clusters of one size. Here each try cuts
a sample much too finely and joins the closest parts, and the tries' clusters are joined in turn.
"""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels import threads

_FINER, _MOST_MORE = 3, 2000
_MOST_TRIES, _TRY_SHARE = 16, 0.7
_POINTS_A_CLUSTER, _LEAST_POINTS = 60, 6000  # in a try, unless the share is fewer
_FINE_ROUNDS, _TRY_ROUNDS, _LAST_ROUNDS = 3, 2, 6
_TRIES_A_THREAD = 2
_BLOCK_CELLS = {"cpu": 1 << 20, "cuda": 1 << 26}


def consensus(points: Tensor, clusters: int, generator: torch.Generator) -> Tensor:
    """Centres of length 1, shape (clusters, dimensions). There must be at least as many points."""
    most = max(_POINTS_A_CLUSTER * clusters, _LEAST_POINTS)
    size = max(min(int(_TRY_SHARE * len(points)), most), clusters)
    fine = min(_FINER * clusters, clusters + _MOST_MORE, size)
    tries = min(round(100 / math.sqrt(clusters)), _MOST_TRIES)
    chosen = [torch.randperm(len(points), generator=generator)[:size] for _ in range(tries)]
    found = [points[:0]] * tries

    def attempt(number: int) -> None:
        sample = points.index_select(0, chosen[number].to(points.device))
        parts = _refined(sample, sample[:fine], _FINE_ROUNDS)
        found[number] = _refined(sample, _joined(parts, clusters), _TRY_ROUNDS)

    # Much of a try is work for one core, so whole tries keep a few cores busier.
    if points.is_cpu and threads.SHARED and tries >= _TRIES_A_THREAD * torch.get_num_threads():
        threads.in_parallel(attempt, tries)
    else:
        for number in range(tries):
            attempt(number)
    return normalize(_refined(points, _joined(torch.cat(found), clusters), _LAST_ROUNDS))


def nearest(points: Tensor, centres: Tensor) -> Tensor:
    """The number of each point's centre."""
    rows = _BLOCK_CELLS.get(points.device.type, _BLOCK_CELLS["cpu"]) // len(centres) + 1
    cosines = (block @ centres.T for block in points.split(rows))
    if points.is_cpu:  # where NumPy's is several times as fast
        return torch.cat([torch.from_numpy(block.numpy().argmax(1)) for block in cosines])
    return torch.cat([block.argmax(1) for block in cosines])


def one_hot(labels: Tensor, clusters: int) -> Tensor:
    members = torch.zeros(len(labels), clusters, device=labels.device)
    return members.scatter_(1, labels.unsqueeze(1), 1.0)


def _refined(points: Tensor, sums: Tensor, rounds: int) -> Tensor:
    """Lloyd's rounds. A cluster is the sum of its points; an empty one keeps its place."""
    for _ in range(rounds):
        centres = normalize(sums)
        sums = _sums(points, nearest(points, centres), len(sums)).add_(centres, alpha=1e-4)
    return sums


def _sums(points: Tensor, labels: Tensor, clusters: int) -> Tensor:
    if points.is_cpu:
        return points.new_zeros(clusters, points.shape[1]).index_add_(0, labels, points)
    return one_hot(labels, clusters).T @ points  # adding into cells would have no fixed order


def _joined(sums: Tensor, clusters: int) -> Tensor:
    return _sums(sums, ward(sums @ sums.T, clusters).to(sums.device), clusters)


def ward(products: Tensor, clusters: int) -> Tensor:
    """Ward's rule on a sphere, from the parts' dot products. Gives each part's cluster, on the CPU.

    The points' cosines with their centre add up to the length of their sum. So joining parts `a`
    and `b` costs `|a| + |b| - |a + b|`, and the cheapest pair goes first.
    """
    from topicpiece.kernels.joining import join  # numba is slow to import

    dots = products.cpu().numpy().astype(np.float64, "C")
    squares, labels = dots.diagonal(), np.arange(len(dots))
    lengths = np.sqrt(squares)
    costs = lengths[:, None] + lengths - np.sqrt(np.abs(squares[:, None] + squares + 2 * dots))
    np.fill_diagonal(costs, np.inf)
    join(dots, costs, lengths, costs.argmin(1), costs.min(1), labels, len(dots) - clusters)
    return torch.from_numpy(np.unique(labels, return_inverse=True)[1])
