"""SawETM (Duan et al. 2021): layers of gamma factors, each loading on the layer below.

    theta[top] ~ Gamma(1, 1)
    theta[l] ~ Gamma(phi[l + 1] @ theta[l + 1], 1)
    counts ~ Poisson(phi[0] @ theta[0])

A column of phi[l] is the softmax of its factor's products with the embeddings of the layer below.
Only the lowest layer makes tokens, so its factors are the topics, and the others are branches.
"""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu, softplus

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.likelihood import mixture, softmax_mixture
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models import nesting
from topicpiece.models.layers import CountLayer, HiddenUnits, full_precision
from topicpiece.training.data import TrainingData
from topicpiece.training.network import Network, Sizes
from topicpiece.training.trainers import Lightning

_LEAST_SHAPE, _MOST_SHAPE = 0.1, 100.0  # of a posterior
_TINY = 1e-10
_SPARSITY = 4.0
_PARENT_BONUS = 4.0  # at the start, what a child's logit has over a stranger's


class Weibull(NamedTuple):
    shape: Tensor
    mean: Tensor

    @property
    def log_scale(self) -> Tensor:
        return self.mean.log() - torch.lgamma(1 + 1 / self.shape)

    def sample(self) -> Tensor:
        exponential = -(-torch.rand_like(self.mean)).log1p() + _TINY
        return (self.log_scale + exponential.log() / self.shape).exp()

    def divergence(self, gamma_shape: Tensor) -> Tensor:
        """From Gamma(gamma_shape, 1)."""
        mean_log = self.log_scale - np.euler_gamma / self.shape
        cross = self.mean + torch.lgamma(gamma_shape) - gamma_shape * mean_log
        return cross + self.shape.log() - np.euler_gamma - 1


class SawETM(Network):
    loss_is_sum = True
    default_tokenizer = "word"
    default_shares = "fitted"
    trained_by = Lightning(starts_from_clusters=True)
    unread_settings = ("kernel",)
    inference_dtype = torch.float64

    def __init__(
        self,
        sizes: Sizes,
        levels: nesting.Levels = 3,
        hidden_units: HiddenUnits = 256,
        dimensions: nesting.Dimensions = 100,
    ) -> None:
        super().__init__()
        self.widths = nesting.widths(sizes.topics, levels)
        self.tokens = nesting.small_weights(sizes.tokens, dimensions)
        self.factors = nesting.small_weights(sum(self.widths), dimensions)  # from the lowest layer
        self.from_counts = CountLayer(sizes.tokens, hidden_units)
        self.upward = nn.ModuleList(_Block(hidden_units, level > 0) for level in range(levels))
        self.downward = nn.ModuleList(nn.Linear(hidden_units + n, 2 * n) for n in self.widths)

    @torch.no_grad()
    def prepare(self, data: TrainingData) -> None:
        job, rows = data.job, data.rows
        if job.settings.trainer.start != "clusters":
            nesting.scatter(job, rows, self.tokens, self.factors)
            for layer in self.downward[1:]:  # small upper weights are a sparse prior on the leaves
                layer.get_parameter("bias").chunk(2)[1].sub_(_SPARSITY)
            return
        self.to(job.device)
        level = nesting.Level.of_clusters(job, rows, self.widths[0])
        tokens, *layers = nesting.factors(level.smoothed(level.counts), self.tokens.shape[1])
        for width in self.widths[1:]:
            grouping = level.grouping(width)
            squares = layers[-1].square().sum(1, keepdim=True)
            layers.append(_PARENT_BONUS * grouping.T @ (layers[-1] / squares.clamp(min=_TINY)))
            level = level.joined(grouping)
        self.tokens.add_(tokens)
        self.factors.add_(torch.cat(layers))

    def loadings(self) -> list[Tensor]:
        """Of each upper layer, (factors below, factors). It does not move the embeddings below."""
        layers = pairwise(self.factors.split(self.widths))
        return [(below.detach() @ layer.T).softmax(0) for below, layer in layers]

    def infer(self, batch: Batch, sampled: bool) -> tuple[Tensor, Tensor]:
        """The lowest layer's theta, and the sum of all layers' divergences."""
        counts, loadings = batch.counts, self.loadings()
        hidden = [self.from_counts(counts.with_values(counts.values.log1p()))]
        for block in self.upward:
            hidden.append(block(hidden[-1]))
        lengths = counts.row_sums().unsqueeze(1) + 1
        prior = lengths.new_ones(len(batch), self.widths[-1])
        divergence = lengths.new_zeros(())
        for level in reversed(range(len(self.widths))):
            even = lengths / self.widths[level]  # the unit in which the encoder reads and writes
            given = torch.cat([hidden[level + 1], prior / even], 1)
            shape, mean = softplus(self.downward[level](given)).chunk(2, 1)
            posterior = Weibull((shape + _LEAST_SHAPE).clamp(max=_MOST_SHAPE), mean * even + _TINY)
            theta = posterior.sample() if sampled else posterior.mean
            divergence = divergence + posterior.divergence(prior).sum()
            if level:
                prior = theta @ loadings[level - 1].T + _TINY
        return theta, divergence

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """The negative evidence lower bound, summed over the batch, from one sample a document."""
        with full_precision(self.tokens):
            theta, divergence = self.infer(batch, sampled=True)
            logits = self.tokens @ self.factors[: self.widths[0]].T
            # Each topic sums to 1, so a document's rates over all tokens sum to its theta's sum.
            everywhere = theta.sum() + torch.lgamma(batch.counts.values + 1).sum()
            reconstruction = everywhere - softmax_mixture(batch.counts, theta, logits)
        return {"divergence": divergence, "reconstruction": reconstruction}

    def document_topic(self, batch: Batch) -> Tensor:
        return normalize(self.infer(batch, sampled=False)[0], p=1)

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        return mixture(counts, shares, self.topic_token())

    def topic_token(self) -> Tensor:
        return (self.factors[: self.widths[0]] @ self.tokens.T).softmax(1)

    def topic_parents(self) -> list[int | None]:
        """A factor goes under the one that loads most on it."""
        layers = zip(accumulate(self.widths), self.loadings(), strict=False)
        parents = torch.cat([first + loadings.argmax(1) for first, loadings in layers])
        return [*parents.tolist(), *[None] * self.widths[-1]]


class _Block(nn.Module):
    """A residual step up. The lowest takes its first product from the counts."""

    def __init__(self, units: int, has_first: bool) -> None:
        super().__init__()
        self.first = nn.Linear(units, units) if has_first else nn.Identity()
        self.second, self.norm = nn.Linear(units, units), nn.BatchNorm1d(units)

    def forward(self, hidden: Tensor) -> Tensor:
        return relu(self.norm(hidden + self.second(relu(self.first(hidden)))))
