"""The variational autoencoder that the neural models share (Srivastava and Sutton 2017).

A plain torch module: loading a run and `transform` need no Lightning.
"""

from __future__ import annotations

import math
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels import decoder
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.layers import CountLayer, EmbeddingLayer
from topicpiece.settings import ModelSettings
from topicpiece.training.network import Network, Sizes

_MOMENTUM = 0.1  # torch's own for batch norm


class TopicAutoencoder(Network):
    """A softplus encoder, a learned Gaussian prior, and a batch-normalised linear decoder.

    A model is a subclass that supplies the encoder's first layer.
    """

    from_counts: CountLayer
    from_embeddings: EmbeddingLayer
    logit_mean: Tensor
    logit_variance: Tensor

    def __init__(
        self,
        tokens: int,
        topics: int,
        hidden_units: int,
        layers: int,
        dropout: float,
        embedding_size: int = 0,
    ) -> None:
        super().__init__()
        self.embedding_size = embedding_size
        self.dropout = dropout
        self.build_first_layer(tokens, hidden_units)
        self.hidden = nn.ModuleList(
            nn.Linear(hidden_units, hidden_units) for _ in range(layers - 1)
        )
        # The posterior's mean and log variance, side by side. Batch norm would cancel a bias.
        self.posterior = nn.Linear(hidden_units, 2 * topics, bias=False)
        self.posterior_norm = nn.BatchNorm1d(2 * topics, affine=False)
        self.prior_mean = nn.Parameter(torch.zeros(topics))
        self.prior_log_variance = nn.Parameter(torch.full((topics,), math.log(1 - 1 / topics)))
        self.beta = nn.Parameter(nn.init.xavier_uniform_(torch.empty(tokens, topics)))
        self.register_buffer("logit_mean", torch.zeros(tokens))
        self.register_buffer("logit_variance", torch.ones(tokens))

    @classmethod
    def build(cls, model: ModelSettings, sizes: Sizes) -> Self:
        shape = model.topics, model.hidden_units, model.layers, model.dropout
        return cls(sizes.tokens, *shape, sizes.embedding)

    def build_first_layer(self, tokens: int, units: int) -> None:
        raise NotImplementedError

    def first_layer(self, batch: Batch) -> Tensor:
        """Shape (documents, units), before the activation."""
        raise NotImplementedError

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The posterior's mean and log variance, each (documents, topics)."""
        hidden = softplus(self.first_layer(batch))
        for layer in self.hidden:
            hidden = softplus(layer(hidden))
        mean, log_variance = self.posterior_norm(self.posterior(self._drop(hidden))).chunk(2, 1)
        return mean, log_variance

    def forward(self, batch: Batch, kernel: decoder.Kernel = decoder.PLAIN) -> Tensor:
        """The negative evidence lower bound, summed over the batch, from one sample a document."""
        if self.training:  # both the encoder's and the decoder's gradients need it
            batch = Batch(batch.counts.keeping_transpose(), batch.embeddings)
        mean, log_variance = self.encode(batch)
        deviation = (0.5 * log_variance).exp()
        theta = self._drop(torch.addcmul(mean, deviation, torch.randn_like(mean)).softmax(1))
        divergence = 0.5 * (
            (deviation.square() + (mean - self.prior_mean).square())
            * (-self.prior_log_variance).exp()
            + (self.prior_log_variance - 1)
            - log_variance
        )
        return divergence.sum() + self.reconstruction_loss(theta, batch.counts, kernel)

    def reconstruction_loss(
        self, theta: Tensor, counts: SparseRows, kernel: decoder.Kernel
    ) -> Tensor:
        if not self.training:
            return decoder.evaluation_loss(
                theta, self.beta, counts, self.logit_mean, self.logit_variance
            )
        loss, mean, variance = decoder.training_loss(theta, self.beta, counts, kernel)
        self.logit_mean.lerp_(mean, _MOMENTUM)
        self.logit_variance.lerp_(variance * (len(theta) / (len(theta) - 1)), _MOMENTUM)
        return loss

    def document_topic(self, batch: Batch) -> Tensor:
        """Theta at the posterior's mean, so nothing is sampled."""
        return self.encode(batch)[0].softmax(1)

    def topic_token(self) -> Tensor:
        return self.beta.detach().T.softmax(1)

    def log_likelihood(self, document_topic: Tensor, counts: SparseRows) -> Tensor:
        return -self.reconstruction_loss(document_topic, counts, decoder.PLAIN)

    def _drop(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropout):
            return values
        # Several times faster on a CPU than torch's dropout, which draws in double precision.
        return values * torch.rand_like(values).ge_(self.dropout).div_(1 - self.dropout)
