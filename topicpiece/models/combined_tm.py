"""CombinedTM (Bianchi, Terragni and Hovy 2021): the encoder reads counts and an embedding."""

from __future__ import annotations

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.layers import CountLayer, EmbeddingLayer


class CombinedTM(TopicAutoencoder):
    """The original widens the embedding to the vocabulary's size and then narrows it, with no
    activation between. One layer spans the same functions at a small part of the cost.
    """

    reads_embeddings = True

    def build_first_layer(self, tokens: int, units: int) -> None:
        self.from_counts = CountLayer(tokens, units)
        self.from_embeddings = EmbeddingLayer(self.embedding_size, units)

    def first_layer(self, batch: Batch) -> Tensor:
        return self.from_counts(batch.counts) + self.from_embeddings(batch.embeddings)
