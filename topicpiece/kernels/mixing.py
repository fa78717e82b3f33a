"""The two halves of an EM pass over a mixture of topics, in torch's operations.

With counts `x`, shares `theta` (documents, topics) and topics `phi` (tokens, topics), both halves
rest on the ratios `r = x / (theta phi' + background)`, which exist only where `x` is not zero.
"""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.kernels.sparse import SparseRows

TINY = 1e-20  # for a token that none of a document's topics has


class Mixer:
    """Fixed topics, against which documents are fitted. The faster kernels subclass it."""

    def __init__(self, token_topic: Tensor, background: Tensor | None = None) -> None:
        self.token_topic = token_topic.contiguous()
        self.background = token_topic.new_full((len(token_topic),), TINY)
        if background is not None:
            self.background += background

    def fitted(
        self, counts: SparseRows, theta: Tensor, prior: Tensor, steps: int
    ) -> tuple[Tensor, Tensor]:
        """Repeat `theta = normalised(theta * (r phi) + prior)`. Gives theta, and `r` at it.

        `prior` broadcasts to theta's shape. No document's result depends on another's.
        """
        background = self.background[counts.ids]
        for step in range(steps + 1):
            ratios = counts.values / (counts.sampled_product(theta, self.token_topic) + background)
            if step < steps:
                pull = counts.with_values(ratios).times(self.token_topic)
                theta = torch.addcmul(prior, theta, pull)
                theta /= theta.sum(1, keepdim=True).clamp(min=TINY)
        return theta, ratios

    def ratios(self, counts: SparseRows, theta: Tensor) -> Tensor:
        return self.fitted(counts, theta, theta, steps=0)[1]

    def zeros(self) -> Tensor:
        """For `add`, in the shape of the topics."""
        return torch.zeros_like(self.token_topic)

    def add(self, sums: Tensor, counts: SparseRows, ratios: Tensor, theta: Tensor) -> None:
        """`sums += r' theta`. Times phi, that is each token's count in each topic."""
        sums += counts.with_values(ratios).transposed.times(theta)
