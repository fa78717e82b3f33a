"""The embedded topic model (Dieng et al. 2020), on the public contract alone.

theta = softmax(delta), with delta ~ Normal(0, I)
word ~ theta @ softmax(topics @ words.T), where the words' vectors are fixed
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar

import torch
from torch import Tensor, nn

from topicpiece import About, Network

if TYPE_CHECKING:
    from topicpiece.datamodules.batches import Batch
    from topicpiece.kernels.sparse import SparseRows
    from topicpiece.training.data import TrainingData
    from topicpiece.training.network import Sizes

WordVectors = Annotated[str, About("corpus, a word2vec or GloVe file, or a model")]
Dimensions = Annotated[int, About("of the embeddings of tokens and topics", least=2, most=4096)]
HiddenUnits = Annotated[int, About("the width of the encoder", least=1, most=8192)]

_LENGTH = 3.0  # of a word's vector, which sets how fast the topics can move


class ETM(Network):
    default_tokenizer = "word"
    default_shares = "fitted"
    default_schedule: ClassVar = {"epochs": 200, "batch_size": 200, "learning_rate": 0.002}
    published: ClassVar = {"model.options.word_vectors": "skip-gram"}
    inference_dtype = torch.float64

    def __init__(
        self,
        sizes: Sizes,
        word_vectors: WordVectors = "corpus",
        dimensions: Dimensions = 300,
        hidden_units: HiddenUnits = 800,
    ) -> None:
        super().__init__()
        self.source, bound = word_vectors, sizes.tokens**-0.5
        self.words = nn.Parameter(torch.zeros(sizes.tokens, dimensions), requires_grad=False)
        self.topics = nn.Parameter(torch.randn(sizes.topics, dimensions))
        self.weight = nn.Parameter(torch.empty(sizes.tokens, hidden_units).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(hidden_units).uniform_(-bound, bound))
        self.encoder = nn.Sequential(
            nn.ReLU(),
            nn.Linear(hidden_units, hidden_units),
            nn.ReLU(),
            nn.Linear(hidden_units, 2 * sizes.topics),
        )

    def prepare(self, data: TrainingData) -> None:
        self.words.copy_(_LENGTH * data.word_vectors(self.source, self.words.shape[1]))

    def posterior(self, counts: SparseRows) -> tuple[Tensor, ...]:
        """Its mean and log variance, from each token's share of the document."""
        lengths = counts.row_sums().clamp(min=1).unsqueeze(1)
        return self.encoder(counts.project(self.weight) / lengths + self.bias).chunk(2, 1)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        mean, log_variance = self.posterior(batch.counts)
        shares = (mean + (log_variance / 2).exp() * torch.randn_like(mean)).softmax(1)
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return {
            "divergence": divergence / len(batch),
            "reconstruction": -self.log_likelihood(shares, batch.counts) / len(batch),
        }

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        return counts.values @ (counts.product_at(shares, self.topic_token()) + 1e-12).log()

    def topic_token(self) -> Tensor:
        return (self.topics @ self.words.T).softmax(1)

    def document_topic(self, batch: Batch) -> Tensor:
        return self.posterior(batch.counts)[0].softmax(1)
