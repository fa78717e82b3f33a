"""FASTopic (Wu et al. 2024), on the public contract alone.

Documents, topics and words are points in the space of the documents' embeddings. One transport plan
carries the documents to the topics, and another the topics to the words. Their product should
rebuild the counts. A text's shares come from another formula, so the model gives no likelihood.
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
    from topicpiece.training.network import Sizes


class FASTopic(Network):
    reads_embeddings = True
    default_tokenizer = "word"
    default_shares = "fitted"
    # A step takes all the documents, unless there are very many.
    default_schedule: ClassVar = {"epochs": 200, "batch_size": 32_768, "learning_rate": 0.002}
    inference_dtype = torch.float64

    log_nearness: Tensor  # of each topic to the training documents, of which no more is kept

    def __init__(
        self,
        sizes: Sizes,
        document_sharpness: Annotated[float, About("of the documents' transport", above=0)] = 3.0,
        word_sharpness: Annotated[float, About("of the words' transport", above=0)] = 2.0,
    ) -> None:
        super().__init__()
        self.topics = nn.Parameter(normalize(torch.randn(sizes.topics, sizes.embedding)))
        self.words = nn.Parameter(normalize(torch.randn(sizes.tokens, sizes.embedding)))
        self.topic_weights = nn.Parameter(torch.zeros(sizes.topics))
        self.word_weights = nn.Parameter(torch.zeros(sizes.tokens))
        self.of_documents = Transport(sizes.topics, document_sharpness)
        self.of_words = Transport(sizes.topics, word_sharpness)
        self.register_buffer("log_nearness", torch.zeros(sizes.topics))

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        documents, counts = _points(batch), batch.counts
        plan, cost = self.of_documents(self.topics, documents, self.topic_weights.softmax(0))
        word_plan, word_cost = self._to_words()
        if self.training:
            self.log_nearness.copy_((-cost.detach()).logsumexp(1) - math.log(len(batch)))
        rebuilt = counts.product_at(len(batch) * plan.T, len(plan) * word_plan)
        return {
            "reconstruction": -counts.values @ (rebuilt + 1e-12).log() / len(batch),
            "transport": (plan * cost).sum() + (word_plan * word_cost).sum(),
        }

    def _to_words(self) -> tuple[Tensor, Tensor]:
        return self.of_words(self.topics, self.words, point_mass=self.word_weights.softmax(0))

    def topic_token(self) -> Tensor:
        return normalize(self._to_words()[0], p=1)

    def document_topic(self, batch: Batch) -> Tensor:
        """By its nearness to each topic, beside that of the training documents."""
        return (-torch.cdist(_points(batch), self.topics).square() - self.log_nearness).softmax(1)


def _points(batch: Batch) -> Tensor:
    """At length 1, as the paper's encoder gives them."""
    assert batch.embeddings is not None
    return normalize(batch.embeddings)
