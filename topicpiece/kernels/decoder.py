"""ProdLDA's reconstruction loss without a documents-by-tokens tensor.

The decoder is `softmax(batch_norm(theta @ beta'))`. With `q = theta - mean(theta)` and
`C = q'q / B`, token `v`'s logit has variance `beta_v' C beta_v` over the batch, so the normalised
logits are `q @ k'` with `k_v = beta_v / sqrt(variance_v + eps)`, and the loss is

    sum_d n_d logsumexp(q_d @ k') - sum_dv x_dv (q_d . k_v).

Shapes: B documents, K topics, V tokens. `beta` is (V, K).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from topicpiece.kernels.sparse import SparseRows

EPS = 1e-5

# (q, k, n) -> the sum of n_d logsumexp(q_d @ k'), and its gradients for q and for k.
# The products are made in k's type, and the results have q's.
Normalizer = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]

# A logit standardised over B documents is at most sqrt(B) in size. Up to this B its exponential
# fits float32 and bfloat16, so no row maximum has to be found and subtracted.
BOUNDED_BATCH = 4096
LOG2_E = math.log2(math.e)


def tile_rows(k: Tensor) -> int:
    """Documents a tile: a CPU wants it in its cache, a GPU wants few launches."""
    return max(64, (1 << (21 if k.device.type == "cpu" else 26)) // len(k) // 64 * 64)


def tiled_normalizer(q: Tensor, k: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A `Normalizer` of three matrix products a tile."""
    step = tile_rows(k)
    queries = (q * LOG2_E).to(k.dtype)
    buffer = k.new_empty(min(step, len(q)), len(k))
    log_sums, q_gradient, k_gradient = torch.zeros_like(lengths), torch.empty_like(q), None
    for start in range(0, len(q), step):
        rows = slice(start, start + step)
        tile = torch.mm(queries[rows], k.T, out=buffer[: len(q) - start])
        if len(q) > BOUNDED_BATCH:
            peak = tile.amax(1, keepdim=True)
            tile.sub_(peak)
            log_sums[rows] = peak.squeeze(1).to(q.dtype) / LOG2_E
        sums = tile.exp2_().sum(1).to(q.dtype)
        log_sums[rows] += sums.log()
        weights = (lengths[rows] / sums).unsqueeze(1)
        torch.mul(tile @ k, weights, out=q_gradient[rows])
        weighted = (q[rows] * weights).to(k.dtype)
        if k_gradient is None:
            k_gradient = tile.T @ weighted
        else:
            k_gradient.addmm_(tile.T, weighted)
    assert k_gradient is not None
    return lengths @ log_sums, q_gradient, k_gradient.to(q.dtype)


class Terms(NamedTuple):
    """A batch's summed loss, its gradients, and the moments of each token's raw logit."""

    loss: Tensor
    q_gradient: Tensor
    beta_gradient: Tensor
    mean: Tensor
    variance: Tensor  # biased


@dataclass(frozen=True)
class Kernel:
    """The loss and both gradients in one pass, from torch's operations and a `Normalizer`."""

    normalizer: Normalizer = tiled_normalizer
    dtype: torch.dtype | None = None  # of the large products; None for the type of the weights

    def terms(self, q: Tensor, centre: Tensor, beta: Tensor, counts: SparseRows) -> Terms:
        """`centre` is the mean of theta."""
        # Row v is C beta_v. It stays in full precision: a variance is a sum that can cancel.
        spread = linear(beta, q.T @ q / len(q))
        variance = torch.linalg.vecdot(spread, beta).clamp_(min=0)
        scale = (variance + EPS).rsqrt().unsqueeze(1)
        k = beta * scale
        keys = k.to(self.dtype or k.dtype, copy=True)

        loss, q_gradient, k_gradient = self.normalizer(q, keys, counts.row_sums())
        observed = counts.times(k)
        loss = loss - (observed * q).sum()
        q_gradient -= observed
        k_gradient -= counts.transposed.times(q)

        # Through the variance: dL/dvariance_v = -pull_v scale_v^2 / 2.
        pull = k.mul_(k_gradient).sum(1, keepdim=True)
        through_c = keys.T @ (keys * pull.to(keys.dtype))
        q_gradient.addmm_(q, through_c.to(q.dtype), alpha=-1 / len(q))
        beta_gradient = k_gradient.addcmul_(spread, pull * scale, value=-1).mul_(scale)
        return Terms(loss, q_gradient, beta_gradient, beta @ centre, variance)


PLAIN = Kernel()


def training_loss(
    theta: Tensor, beta: Tensor, counts: SparseRows, kernel: Kernel = PLAIN
) -> tuple[Tensor, Tensor, Tensor]:
    """The batch's summed loss, and the mean and biased variance of each token's raw logit."""
    centre = theta.mean(0)
    return _FusedLoss.apply(theta - centre, centre.detach(), beta, counts, kernel)


@torch.no_grad()
def evaluation_loss(
    theta: Tensor, beta: Tensor, counts: SparseRows, mean: Tensor, variance: Tensor
) -> Tensor:
    """The summed loss under running statistics."""
    scale = (variance + EPS).rsqrt()
    k, bias = beta * scale.unsqueeze(1), -mean * scale
    log_sums = [torch.addmm(bias, tile, k.T).logsumexp(1) for tile in theta.split(tile_rows(k))]
    observed = (counts.times(k) * theta).sum() + counts.times(bias.unsqueeze(1)).sum()
    return counts.row_sums() @ torch.cat(log_sums) - observed


class _FusedLoss(torch.autograd.Function):
    """Both gradients are made in the forward pass, while each tile is at hand."""

    @staticmethod
    def forward(
        ctx: Any, q: Tensor, centre: Tensor, beta: Tensor, counts: SparseRows, kernel: Kernel
    ) -> tuple[Tensor, Tensor, Tensor]:
        terms = kernel.terms(q, centre, beta, counts)
        ctx.save_for_backward(terms.q_gradient, terms.beta_gradient)
        ctx.mark_non_differentiable(terms.mean, terms.variance)
        return terms.loss, terms.mean, terms.variance

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        q_gradient, beta_gradient = ctx.saved_tensors
        return q_gradient * gradient, None, beta_gradient * gradient, None, None
