"""ECRTM (Wu et al. 2023), on the public contract alone.

Topics and words are points, and `beta[:, v]` is the softmax of word v's nearness to the topics.
The decoder is ProdLDA's. A further term of the loss, the cost of carrying an equal share of the
words to each topic, makes every topic the centre of its own cluster of words.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from topicpiece import About, Network, Transport

if TYPE_CHECKING:
    from topicpiece.datamodules.batches import Batch
    from topicpiece.kernels.sparse import SparseRows
    from topicpiece.training.data import TrainingData
    from topicpiece.training.network import Sizes

WordVectors = Annotated[str, About("corpus, a word2vec or GloVe file, or a model")]
Dimensions = Annotated[int, About("of the embeddings of tokens and topics", least=2, most=4096)]
HiddenUnits = Annotated[int, About("the width of the encoder", least=1, most=8192)]

_SHARPNESS, _TEMPERATURE = 20.0, 0.2  # of the transport, and of beta
_MOMENTUM, _EPSILON = 0.1, 1e-5  # torch's own for batch norm
_TILE = 1024  # documents whose logits are made at once


class ECRTM(Network):
    default_tokenizer = "word"
    default_shares = "fitted"
    default_schedule: ClassVar = {"epochs": 200, "batch_size": 200, "learning_rate": 0.002}
    published: ClassVar = {"model.options.word_vectors": "GloVe"}
    inference_dtype = torch.float64

    logit_mean: Tensor
    logit_variance: Tensor

    def __init__(
        self,
        sizes: Sizes,
        word_vectors: WordVectors = "corpus",
        dimensions: Dimensions = 200,
        hidden_units: HiddenUnits = 200,
        clustering: Annotated[float, About("the weight of the words' transport", least=0)] = 100.0,
    ) -> None:
        super().__init__()
        self.source, self.clustering, bound = word_vectors, clustering, sizes.tokens**-0.5
        self.words = nn.Parameter(torch.zeros(sizes.tokens, dimensions))
        self.topics = nn.Parameter(normalize(torch.randn(sizes.topics, dimensions)))
        self.transport = Transport(sizes.topics, _SHARPNESS)
        self.weight = nn.Parameter(torch.empty(sizes.tokens, hidden_units).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(hidden_units).uniform_(-bound, bound))
        self.encoder = nn.Sequential(
            nn.Softplus(),
            nn.Linear(hidden_units, hidden_units),
            nn.Softplus(),
            nn.Linear(hidden_units, 2 * sizes.topics, bias=False),  # which batch norm would cancel
            nn.BatchNorm1d(2 * sizes.topics, affine=False),
        )
        self.posterior_bias = nn.Parameter(torch.zeros(2 * sizes.topics))
        self.token_bias = nn.Parameter(torch.zeros(sizes.tokens))
        self.register_buffer("logit_mean", torch.zeros(sizes.tokens))
        self.register_buffer("logit_variance", torch.ones(sizes.tokens))

    def prepare(self, data: TrainingData) -> None:
        self.words.copy_(normalize(data.word_vectors(self.source, self.words.shape[1])))

    def posterior(self, counts: SparseRows) -> tuple[Tensor, ...]:
        """Its mean and log variance."""
        both = self.encoder(counts.project(self.weight) + self.bias) + self.posterior_bias
        return both.chunk(2, 1)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        mean, log_variance = self.posterior(batch.counts)
        shares = (mean + (log_variance / 2).exp() * torch.randn_like(mean)).softmax(1)
        prior = 1 - 1 / len(self.topics)  # the variance that stands in for a flat Dirichlet
        each = (log_variance.exp() + mean.square()) / prior + math.log(prior) - log_variance - 1
        plan, cost = self.transport(self.topics, self.words)
        return {
            "divergence": each.sum() / (2 * len(batch)),
            "reconstruction": -self._decoded(shares, batch.counts, _beta(cost)) / len(batch),
            "clustering": self.clustering * (plan * cost).sum(),
        }

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        return self._decoded(shares, counts, self.topic_token())

    def _decoded(self, shares: Tensor, counts: SparseRows, beta: Tensor) -> Tensor:
        """The counts' log likelihood under `softmax(batch_norm(shares @ beta))`.

        The logits' moments follow from the shares', so batch norm is folded into beta.
        """
        with torch.autocast("cuda" if beta.is_cuda else "cpu", enabled=False):  # a variance cancels
            mean, variance = self.logit_mean, self.logit_variance
            if self.training:
                centred, size = shares - shares.mean(0), len(shares)
                mean = shares.mean(0) @ beta
                variance = (centred.T @ centred / size @ beta * beta).sum(0)
                self.logit_mean.lerp_(mean.detach(), _MOMENTUM)
                self.logit_variance.lerp_(variance.detach() * (size / (size - 1)), _MOMENTUM)
            # Shares add up to 1, so what is the same for all topics can go into each one's row.
            folded = (beta - mean) * (variance + _EPSILON).rsqrt() + self.token_bias
            log_sums = torch.cat([(tile @ folded).logsumexp(1) for tile in shares.split(_TILE)])
            observed = (counts.project(folded.T.contiguous()) * shares).sum()
            return observed - counts.row_sums() @ log_sums

    def topic_token(self) -> Tensor:
        return _beta(torch.cdist(self.topics, self.words).square())

    def document_topic(self, batch: Batch) -> Tensor:
        return self.posterior(batch.counts)[0].softmax(1)


def _beta(cost: Tensor) -> Tensor:
    return (cost / -_TEMPERATURE).softmax(0)
