"""Spherical k-means over sparse tf-idf."""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.kernels.consensus import one_hot
from topicpiece.kernels.space import inverse_frequency, unit_rows
from topicpiece.kernels.sparse import SparseRows

_ROUNDS = 15
_TRIES, _CLEARLY = 4, 1.02
_SMALL = 1 << 22  # counts times clusters


def tf_idf(counts: SparseRows) -> tuple[SparseRows, Tensor]:
    """Rows of unit length, from the root of the counts; and each column's idf."""
    idf = inverse_frequency(counts)
    return unit_rows(counts, idf).keeping_transpose(), idf


def k_means(documents: SparseRows, clusters: int) -> Tensor:
    """One-hot members, shape (documents, clusters), for rows of unit length.

    With few clusters, one try in ten ends with two subjects in one cluster and another cut in two.
    So a small problem gets more tries, and one that is clearly better replaces the first.
    """
    places = torch.arange(len(documents), device=documents.values.device).unsqueeze(1)
    labels = _refined(documents, places % clusters, clusters)
    if len(documents.ids) * clusters <= _SMALL:
        best = _CLEARLY * _cohesion(documents, labels, clusters)
        for run in range(2, _TRIES + 1):
            other = _refined(documents, places // run % clusters, clusters)
            cohesion = _cohesion(documents, other, clusters)
            labels, best = torch.where(cohesion > best, other, labels), cohesion.maximum(best)
    return one_hot(labels.squeeze(1), clusters)


def _cohesion(documents: SparseRows, labels: Tensor, clusters: int) -> Tensor:
    """The sum of the documents' cosines with their centres."""
    return _cluster_sums(documents, labels, clusters).norm(dim=0).sum()


def _refined(documents: SparseRows, labels: Tensor, clusters: int) -> Tensor:
    movable = min(clusters, len(documents))
    for _ in range(_ROUNDS):
        sums = _cluster_sums(documents, labels, clusters)
        squares, products = sums.square().sum(0), documents.times(sums)
        # A document is left out of its own centre, which would otherwise hold it where it began.
        own = products.gather(1, labels)
        own = (own - 1) / (squares[labels] - 2 * own + 1).clamp(min=1e-3).sqrt()
        cosines = (products / squares.clamp(min=1e-9).sqrt()).scatter_(1, labels, own)
        fit, labels = cosines.max(1, keepdim=True)
        # Each empty cluster takes one of the documents that fit worst. No count is read.
        empty = labels.new_ones(clusters).scatter_(0, labels.squeeze(1), 0)
        needed, cluster = empty.sort(descending=True, stable=True)
        needed, cluster = needed[:movable, None], cluster[:movable, None]
        worst = fit.squeeze(1).topk(movable, largest=False).indices
        labels[worst] = torch.where(needed > 0, cluster, labels[worst])
    return labels


def _cluster_sums(documents: SparseRows, labels: Tensor, clusters: int) -> Tensor:
    """Shape (tokens, clusters)."""
    by_token = documents.transposed
    if not labels.is_cpu:  # where adding into cells has no fixed order, and would not repeat
        return by_token.times(one_hot(labels.squeeze(1), clusters))
    cells = labels.squeeze(1)[by_token.ids].add_(by_token.rows, alpha=clusters)
    sums = by_token.values.new_zeros(len(by_token) * clusters)
    return sums.index_add_(0, cells, by_token.values).view(-1, clusters)
