"""Entropic optimal transport between topics and points, in a fixed number of operations."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

_RIDGE = 1e-4  # bounds the gradient of a plan in which no point is shared between topics
_TINY = 1e-20


class Transport(nn.Module):
    """A layer that shares out points among topics, so that each topic gets a given mass.

    It is optimal transport with squared distances as the cost, solved by Sinkhorn's iteration. A
    test of convergence would make a GPU wait. So each call takes `steps` steps, from where the last
    call in training ended. The gradient is that of the converged plan.

    Args:
        topics: their number.
        sharpness: 1 over the weight of the plan's entropy.
        steps: of the iteration, in each call.
    """

    potentials: Tensor

    def __init__(self, topics: int, sharpness: float, steps: int = 20) -> None:
        super().__init__()
        self.sharpness, self.steps = sharpness, steps
        self.register_buffer("potentials", torch.zeros(topics))

    def forward(
        self,
        topics: Tensor,
        points: Tensor,
        topic_mass: Tensor | None = None,
        point_mass: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The plan and the squared distances, each of shape (topics, points).

        Args:
            topics: their vectors, shape (topics, width).
            points: shape (points, width).
            topic_mass: the sums of the plan's rows, which add up to 1. By default they are equal.
            point_mass: the same for its columns.
        """
        if topic_mass is None:
            topic_mass = topics.new_full((len(topics),), 1 / len(topics))
        if point_mass is None:
            point_mass = points.new_full((len(points),), 1 / len(points))
        with torch.autocast("cuda" if topics.is_cuda else "cpu", enabled=False):
            cost = _SquaredDistances.apply(topics, points)
            logits = self.potentials.unsqueeze(1) - self.sharpness * cost
            change = self._balancing(logits, topic_mass, point_mass)
            if self.training:
                self.potentials.add_(change - change.mean())
            logits = logits + change.unsqueeze(1)
            if logits.requires_grad:
                logits = logits + _response(logits, topic_mass, point_mass).unsqueeze(1)
            return logits.softmax(0) * point_mass, cost

    @torch.no_grad()
    def _balancing(self, logits: Tensor, topic_mass: Tensor, point_mass: Tensor) -> Tensor:
        """What to add to each topic's logits."""
        kernel = logits.softmax(0).add_(_TINY)
        scales = torch.ones_like(topic_mass)
        for _ in range(self.steps):
            scales = topic_mass / (kernel @ (point_mass / (scales @ kernel)))
        return scales.log()


def _response(logits: Tensor, topic_mass: Tensor, point_mass: Tensor) -> Tensor:
    """Zeros, with the gradient of the potentials that keep each topic at its mass.

    By the implicit function theorem, that is the gradient of one step of Newton's method.
    """
    shares = logits.softmax(0)
    lack = topic_mass - shares @ point_mass
    with torch.no_grad():
        overlap = (shares * point_mass) @ shares.T
        jacobian = torch.diag(overlap.sum(1) + _RIDGE * topic_mass) - overlap
        inverse = torch.linalg.inv_ex(jacobian).inverse
    return inverse @ (lack - lack.detach())


class _SquaredDistances(torch.autograd.Function):
    """Autograd would pass over the points' vectors several times, and they are what is large."""

    @staticmethod
    def forward(ctx: Any, topics: Tensor, points: Tensor) -> Tensor:
        ctx.save_for_backward(topics, points)
        lengths = topics.norm(dim=1, keepdim=True).square() + points.norm(dim=1).square()
        return lengths.addmm_(topics, points.T, alpha=-2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None]:
        topics, points = ctx.saved_tensors

        def pull(own: Tensor, others: Tensor, weights: Tensor) -> Tensor:
            return (own * (2 * weights.sum(1, keepdim=True))).addmm_(weights, others, alpha=-2)

        of_points = pull(points, topics, gradient.T) if ctx.needs_input_grad[1] else None
        return pull(topics, points, gradient), of_points
