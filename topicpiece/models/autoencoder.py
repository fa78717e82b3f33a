"""The variational autoencoder that the neural models share (Srivastava and Sutton 2017).

A plain torch module: loading a run and `transform` need no Lightning.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels import decoder
from topicpiece.kernels.choice import cpu_kernel
from topicpiece.kernels.space import unit_rows
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.layers import CountLayer, EmbeddingLayer, HiddenUnits, full_precision
from topicpiece.support import limits, mapped
from topicpiece.support.options import About
from topicpiece.training.clusters import Clusters
from topicpiece.training.data import TrainingData
from topicpiece.training.job import Job
from topicpiece.training.network import Network, Sizes
from topicpiece.training.plan import sample_size
from topicpiece.training.trainers import Autoencoding

Layers = Annotated[int, About("the depth of the encoder", least=1, most=100, shortcut=True)]
Dropout = Annotated[float, About("on the encoder and the shares", least=0, below=1, shortcut=True)]

_BETA_SIZE = 0.1  # many steps of the optimiser
_BETA_NOISE = 0.02  # separates clusters that came out the same
_MOMENTUM = 0.1  # torch's own for batch norm
_DOCUMENTS = 4096  # that may be encoded at once


class TopicAutoencoder(Network):
    """A softplus encoder, a learned Gaussian prior, and a batch-normalised linear decoder.

    A model is a subclass that supplies the encoder's first layer.
    """

    loss_is_sum = True
    default_tokenizer = "word"
    default_shares = "fitted"
    trained_by = Autoencoding()
    # Enough precision that a document's float32 shares do not depend on the rows beside it.
    inference_dtype = torch.float64

    from_counts: CountLayer
    from_embeddings: EmbeddingLayer
    logit_mean: Tensor
    logit_variance: Tensor

    def __init__(
        self,
        sizes: Sizes,
        hidden_units: HiddenUnits = 256,
        layers: Layers = 1,
        dropout: Dropout = 0.1,
    ) -> None:
        super().__init__()
        tokens, topics = sizes.tokens, sizes.topics
        ends = tokens + sizes.embedding + 2 * topics
        weights = hidden_units * (ends + hidden_units * (layers - 1))
        limits.check_cells(weights, "the encoder", "model.hidden_units")
        # Over a small vocabulary the weights are few, and a batch's values are what is large.
        limits.check_cells(
            hidden_units * _DOCUMENTS, "a batch in the encoder", "model.hidden_units"
        )
        self.embedding_size, self.dropout, self.kernel = sizes.embedding, dropout, decoder.PLAIN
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

    @torch.no_grad()
    def prepare(self, data: TrainingData) -> None:
        job, rows = data.job, data.rows
        self.to(job.device)
        topics, vectors = self.beta.shape[1], None
        rows = np.resize(rows, np.clip(len(rows), topics, sample_size(topics)))
        if job.embeddings is not None:
            sample = torch.as_tensor(mapped.take(job.embeddings, rows), device=job.device)
            vectors = self.from_embeddings.calibrate(sample)
            del sample  # the clusters need its room
        if job.settings.trainer.start == "clusters":
            self._start_from(Clusters.of(job, rows, topics), vectors)

    def _start_from(self, found: Clusters, vectors: Tensor | None) -> None:
        """From clusters of documents, the topics are distinct from the first step."""
        topics, units = self.beta.shape[1], self.posterior.in_features
        documents = unit_rows(found.counts, found.salience).keeping_transpose()
        members = found.members
        centres = normalize(documents.transposed.times(members), dim=0)
        sizes = centres.square().mean(1, keepdim=True).sqrt().clamp(min=1e-9)
        centres -= centres.mean(1, keepdim=True)

        # The decoder standardises each token, so these sizes only decide how topics rank the
        # tokens: rare ones, and those that all clusters share, start small.
        frequency = documents.transposed.offsets.diff().unsqueeze(1)
        evidence = (frequency / (frequency + topics)).sqrt()
        self.beta.mul_(_BETA_NOISE / self.beta.abs().max())
        self.beta.add_(_BETA_SIZE * evidence * centres / sizes)

        # Each cluster's likeness to a document runs down its own lane to the posterior's mean.
        lanes = torch.eye(topics, units)
        if units < topics:
            torch.nn.init.orthogonal_(lanes, generator=torch.Generator().manual_seed(0))
            # What all topics have in common cancels in the softmax, so it gets no lane.
            lanes = torch.linalg.qr(lanes - lanes.mean(0)).Q
        lanes = lanes.to(self.beta.device)
        if self.reads_counts:
            self.from_counts.weight.addmm_(centres * found.salience.unsqueeze(1), lanes)
        if vectors is not None:
            directions = vectors.T @ members
            directions /= (vectors @ directions).std(0).clamp(min=1e-9)
            self.from_embeddings.weight.addmm_(directions, lanes)
        for layer in self.hidden:
            layer.get_parameter("weight").add_(lanes.T @ lanes)
        self.posterior.weight[:topics] += lanes

    @contextmanager
    def tuned_for(self, job: Job) -> Iterator[None]:
        trainer, dtype = job.settings.trainer, getattr(torch, job.plan["precision"])
        if trainer.kernel == "triton":
            from topicpiece.kernels.triton_decoder import triton_normalizer

            self.kernel = decoder.Kernel(triton_normalizer, dtype)
        elif job.device.type == "cpu" and not trainer.compile:
            documents = job.plan["batch_size"] // trainer.processes
            self.kernel = cpu_kernel(documents, len(self.beta), dtype)
        else:
            self.kernel = decoder.Kernel(dtype=dtype)
        try:
            yield
        finally:
            self.kernel = decoder.PLAIN  # a kernel may hold large buffers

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

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """The negative evidence lower bound, summed over the batch, from one sample a document."""
        if torch.is_autocast_enabled("cuda" if self.beta.is_cuda else "cpu"):
            with full_precision(self.beta):  # the kernels choose their own types
                return self.loss(batch)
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
        return {
            "divergence": divergence.sum(),
            "reconstruction": self.reconstruction_loss(theta, batch.counts),
        }

    def reconstruction_loss(self, theta: Tensor, counts: SparseRows) -> Tensor:
        if not self.training:
            return decoder.evaluation_loss(
                theta, self.beta, counts, self.logit_mean, self.logit_variance
            )
        loss, mean, variance = decoder.training_loss(theta, self.beta, counts, self.kernel)
        self.logit_mean.lerp_(mean, _MOMENTUM)
        self.logit_variance.lerp_(variance * (len(theta) / (len(theta) - 1)), _MOMENTUM)
        return loss

    def document_topic(self, batch: Batch) -> Tensor:
        """Theta at the posterior's mean, so nothing is sampled."""
        return self.encode(batch)[0].softmax(1)

    def topic_token(self) -> Tensor:
        return self.beta.detach().T.softmax(1)

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        return -self.reconstruction_loss(shares, counts)

    def _drop(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropout):
            return values
        # Several times faster on a CPU than torch's dropout, which draws in double precision.
        return values * torch.rand_like(values).ge_(self.dropout).div_(1 - self.dropout)
