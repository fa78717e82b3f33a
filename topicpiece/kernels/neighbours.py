"""The graph that links each point of length 1 to its nearest ones."""

from __future__ import annotations

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from topicpiece.kernels.sparse import SparseRows

_BLOCK = 512
_CANDIDATES = 3  # times the neighbours
_FALL = 2.0  # of a link's log weight, from the nearest neighbour to the last
_ROUNDS = 6


def nearest(points: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each point's cosines with so many others, the largest first, and their numbers."""
    found = []
    for start in range(0, len(points), _BLOCK):
        cosines = points[start : start + _BLOCK] @ points.T
        cosines.diagonal(start).fill_(-2)
        found.append(cosines.topk(min(count, len(points) - 1)))
    return torch.cat([f.values for f in found]), torch.cat([f.indices for f in found])


def graph(points: Tensor, count: int) -> sparse.csr_array:
    """Symmetric weights. A point that is near to all, as a vague text is, counts as further."""
    cosines, others = nearest(points, _CANDIDATES * count)
    count = min(count, others.shape[1])
    closeness, places = (2 * cosines - cosines[:, :count].mean(1)[others]).topk(count)
    first, last = closeness[:, :1], closeness[:, -1:]
    weights = (_FALL * (closeness - first) / (first - last + 1e-3)).exp()
    arrays = (values.flatten().cpu().numpy() for values in (weights, others.gather(1, places)))
    offsets = np.arange(len(points) + 1) * count
    links = sparse.csr_array((*arrays, offsets), (len(points), len(points)))
    return links + links.T


def smoothed(points: Tensor, links: sparse.csr_array) -> Tensor:
    """Each point moves to the mean of itself and its neighbours, a few times over."""
    own = sparse.eye_array(len(points), dtype=np.float32)
    steps = SparseRows.from_scipy(sparse.csr_array(links + 2 * own), points.device)
    for _ in range(_ROUNDS):
        points = normalize(steps.times(points))
    return points


def modularity(links: sparse.csr_array, groups: np.ndarray, resolution: float) -> float:
    """The part of the links within the groups, less `resolution` times what chance puts there."""
    pairs, total = links.tocoo(), links.sum()
    within = pairs.data @ (groups[pairs.row] == groups[pairs.col]) / total
    return float(within - resolution * np.square(np.bincount(groups, links.sum(1)) / total).sum())
