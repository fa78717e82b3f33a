"""VRTM (Rezaee and Ferraro 2020): a recurrent language model whose other words than stop words
each have a topic.

    theta ~ Dirichlet(prior)
    state[t] = LSTM(the words before t)
    stop[t] ~ Bernoulli(sigmoid(gate(state[t])))
    word[t] ~ softmax(stop_outputs(state[t]))              if stop[t]
    word[t] ~ softmax(outputs @ state[t] + beta[:, k])     otherwise, with k ~ theta

The bound is that of LDA with the topics softmax(beta), plus what each word's context adds. The
first part needs only the counts. The second is dear, and is estimated without bias on a sample.
"""

from __future__ import annotations

import math
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.likelihood import mixture, softmax_mixture
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.layers import full_precision
from topicpiece.models.vrtm.context import Context
from topicpiece.support import limits
from topicpiece.support.options import About
from topicpiece.text.word_vectors import token_vectors
from topicpiece.training.clusters import Clusters
from topicpiece.training.data import TrainingData
from topicpiece.training.network import Network, Sizes
from topicpiece.training.trainers import Lightning

WordVectors = Annotated[str | None, About("corpus, a word2vec or GloVe file, or a model")]

_DEVIATION = 0.1  # of the first embeddings
_SHARPNESS = 2.0  # of the first shares' logits
_NOISE = 0.02  # in the first topics, which separates clusters that came out the same
_SMOOTHING = 0.1  # the corpus's weight in a first topic
_RIDGE = 1e-3


class VRTM(Network):
    reads_sequences = loss_is_sum = True
    default_tokenizer = "word"
    default_shares = "fitted"
    trained_by = Lightning(starts_from_clusters=True)
    unread_settings = ("kernel",)
    inference_dtype = torch.float64

    def __init__(
        self,
        sizes: Sizes,
        word_vectors: WordVectors = None,
        width: Annotated[int, About("of the embeddings and the recurrent state", least=1)] = 64,
        window: Annotated[int, About("tokens that the state runs through", least=1)] = 32,
        predicted: Annotated[int, About("tokens of a batch, from their context", least=1)] = 256,
        prior: Annotated[float, About("on each of a document's shares", above=0)] = 0.5,
    ) -> None:
        super().__init__()
        every = sizes.tokens + sizes.stop_words
        limits.check_cells(width * (2 * every + 8 * width), "the network", "model.options.width")
        limits.check_cells(predicted * every, "the predictions", "model.options.predicted")
        self.word_vectors, self.prior = word_vectors, prior
        # The last row stands before a text's first word.
        self.embeddings = nn.Parameter(torch.empty(every + 1, width).normal_(std=_DEVIATION))
        self.beta = nn.Parameter(torch.empty(sizes.tokens, sizes.topics).normal_(std=_NOISE))
        self.posterior = nn.Linear(width, sizes.topics, bias=False)
        self.posterior_norm = nn.BatchNorm1d(sizes.topics)
        nn.init.constant_(self.posterior_norm.weight, _SHARPNESS)
        self.context = Context(sizes, width, window, predicted)

    @torch.no_grad()
    def prepare(self, data: TrainingData) -> None:
        job, rows = data.job, data.rows
        if (source := self.word_vectors) is not None:
            assert job.sequences is not None
            stops, width = job.sequences.words[len(self.beta) : -1], self.embeddings.shape[1]
            places, found = token_vectors(source, job.corpus, job.word_token, width, stops)
            vectors = torch.from_numpy(found).float()
            self.embeddings[torch.from_numpy(places), : found.shape[1]] = _DEVIATION * vectors
        if job.settings.trainer.start == "clusters":
            self.to(job.device).start(Clusters.of(job, rows, self.beta.shape[1]))
        else:
            # Or the LSTM would learn the words' frequencies, and leave the topics to rare words.
            counts = job.corpus.frequencies() @ job.word_token + 1
            self.beta.add_(torch.from_numpy(np.log(counts / counts.sum())).unsqueeze(1))

    def start(self, found: Clusters) -> None:
        """Each topic is a cluster's counts, and the encoder a ridge regression on the clusters."""
        counts = found.counts.transposed.times(found.members)
        corpus = normalize(counts.sum(1, keepdim=True) + 1, p=1, dim=0)
        self.beta.add_((normalize(counts, p=1, dim=0) + _SMOOTHING * corpus).log())
        bags = self.bags(found.counts)
        bags -= bags.mean(0)
        products = bags.T @ bags
        products.diagonal().add_(_RIDGE * products.diagonal().mean() + 1e-12)
        fitted = torch.linalg.solve_ex(products, bags.T @ found.members).result
        self.posterior.weight.lerp_(normalize(fitted.T), 0.99)  # an empty cluster keeps its noise

    def bags(self, counts: SparseRows) -> Tensor:
        """Each document's mean embedding."""
        sums = counts.project(self.embeddings[: len(self.beta)])
        return sums / counts.row_sums().clamp(min=1).unsqueeze(1)

    def concentrations(self, counts: SparseRows) -> Tensor:
        """Of the posterior Dirichlet. At the bound's optimum they add the tokens to the prior."""
        # A mean of many embeddings varies so little that batch norm's epsilon would flatten it.
        shares = self.posterior_norm(100 * self.posterior(self.bags(counts))).softmax(1)
        return self.prior + counts.row_sums().unsqueeze(1) * shares

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """The negative evidence lower bound, summed over the batch."""
        assert batch.sequences is not None
        with full_precision(self.beta):
            gamma = self.concentrations(batch.counts)
            total = gamma.sum(1, keepdim=True)
            log_theta = gamma.digamma() - total.digamma()
            topics = gamma.shape[1]
            of_prior = topics * math.lgamma(self.prior) - math.lgamma(topics * self.prior)
            each = (gamma - self.prior) * log_theta - gamma.lgamma()
            inputs = self.embeddings / _DEVIATION  # small ones would be slow to move the state
            return {
                "divergence": each.sum() + (total.lgamma() + of_prior).sum(),
                "reconstruction": -softmax_mixture(batch.counts, log_theta.exp(), self.beta),
                **self.context.losses(batch.sequences, inputs, log_theta, self.beta),
            }

    def document_topic(self, batch: Batch) -> Tensor:
        return normalize(self.concentrations(batch.counts), p=1)

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        return mixture(counts, shares, self.topic_token())

    def topic_token(self) -> Tensor:
        return self.beta.T.softmax(1)
