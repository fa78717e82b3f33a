"""Spherical k-means over sparse tf-idf."""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.kernels.sparse import SparseRows

_ROUNDS = 15


def tf_idf(counts: SparseRows) -> tuple[SparseRows, Tensor]:
    """Rows of unit length, from the root of the counts; and each column's idf."""
    idf = ((len(counts) + 2) / (counts.ids.bincount(minlength=counts.columns) + 1)).log()
    values = counts.values.sqrt() * idf[counts.ids]
    norms = counts.with_values(values.square()).row_sums().sqrt()
    return counts.with_values(values / norms[counts.rows]).keeping_transpose(), idf


def k_means(documents: SparseRows, clusters: int) -> Tensor:
    """One-hot members, shape (documents, clusters), for rows of unit length."""
    labels = (torch.arange(len(documents)) % clusters).unsqueeze(1)
    members = torch.zeros(len(documents), clusters).scatter_(1, labels, 1.0)
    for _ in range(_ROUNDS):
        sums = documents.transposed.times(members)
        squares, products = sums.square().sum(0), documents.times(sums)
        # A document is left out of its own centre, which would otherwise hold it where it began.
        own = products.gather(1, labels)
        own = (own - 1) / (squares[labels] - 2 * own + 1).clamp(min=1e-3).sqrt()
        cosines = (products / squares.clamp(min=1e-9).sqrt()).scatter_(1, labels, own)
        fit, labels = cosines.max(1, keepdim=True)
        empty = (torch.bincount(labels.squeeze(1), minlength=clusters) == 0).nonzero()
        empty = empty[: len(documents)]
        labels[fit.squeeze(1).topk(len(empty), largest=False).indices] = empty
        members.zero_().scatter_(1, labels, 1.0)
    return members
