"""The log likelihood of counts under a mixture of topics, from the counts that are not zero."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from topicpiece.kernels.mixing import TINY
from topicpiece.kernels.sparse import SparseRows


def mixture(counts: SparseRows, shares: Tensor, topic_token: Tensor) -> Tensor:
    """`(counts * (shares @ topic_token).log()).sum()`, with each topic scaled to sum to 1."""
    token_topic = torch.nn.functional.normalize(topic_token.T, p=1, dim=0)
    return counts.values @ counts.sampled_product(shares, token_topic).log()


def softmax_mixture(counts: SparseRows, weights: Tensor, logits: Tensor) -> Tensor:
    """`(counts * (weights @ logits.softmax(0).T).log()).sum()`, with its gradients.

    `weights` is (documents, topics) and `logits` is (tokens, topics).
    """
    return _Mixture.apply(weights, logits, counts)


class _Mixture(torch.autograd.Function):
    """Both gradients follow from the ratios `r = counts / (weights @ phi.T)`, as in EM.

    The softmax's sums divide the weights, which are far fewer than the logits.
    """

    @staticmethod
    def forward(ctx: Any, weights: Tensor, logits: Tensor, counts: SparseRows) -> Tensor:
        powers = (logits - logits.amax(0)).exp_()
        sums = powers.sum(0)
        scaled = weights / sums
        rates = counts.sampled_product(scaled, powers) + TINY
        ctx.ratios = counts.with_values(counts.values / rates)
        ctx.save_for_backward(scaled, powers, sums)
        return counts.values @ rates.log()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        scaled, powers, sums = ctx.saved_tensors
        pull, scaled = ctx.ratios.times(powers) / sums, scaled * gradient
        by_token = ctx.ratios.transposed.times(scaled)
        return pull * gradient, by_token.sub_((pull * scaled).sum(0)).mul_(powers), None
