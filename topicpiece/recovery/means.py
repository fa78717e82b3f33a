"""The BPE paper's word scores (Eq. 1 to 4) and its shortlist (section 4)."""

from __future__ import annotations

import torch
from scipy import sparse
from torch import Tensor

from topicpiece.kernels.sparse import SparseRows


def word_scores(
    topic_token: Tensor, word_token: sparse.csr_array, method: str, shortlist: int = 0
) -> Tensor:
    """s(w | t) for all topics and words, shape (topics, words), on `topic_token`'s device.

    A word's pieces B_w are a set. A word scores 0 if it has no piece or, with a shortlist, if one
    of its pieces is not among the topic's `shortlist` likeliest.
    """
    p = topic_token.T.contiguous()
    pieces = SparseRows.from_scipy(word_token.sign(), p.device, p.dtype)
    sizes = pieces.offsets.diff().unsqueeze(1)
    match method:
        case "sum":
            scores = pieces.times(p)
        case "mean":
            scores = pieces.times(p) / sizes
        case "gmean":
            scores = (pieces.times(p.log()) / sizes).exp()
        case "hmean":
            scores = sizes / pieces.times(p.reciprocal())
        case _:
            raise ValueError(f"No such mean: {method}")
    allowed = sizes > 0
    if shortlist:
        top = p.topk(min(shortlist, len(p)), dim=0).indices
        listed = torch.zeros_like(p).scatter_(0, top, 1.0) * (p > 0)
        allowed = allowed & (pieces.times(listed) == sizes)
    return torch.where(allowed, scores, 0.0).T
