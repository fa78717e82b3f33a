"""ZeroShotTM (Bianchi et al. 2021): the encoder reads the embedding alone."""

from __future__ import annotations

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.layers import EmbeddingLayer


class ZeroShotTM(TopicAutoencoder):
    """With a multilingual embedding model it gives topics to texts in other languages."""

    reads_counts = False
    reads_embeddings = True

    def build_first_layer(self, tokens: int, units: int) -> None:
        self.from_embeddings = EmbeddingLayer(self.embedding_size, units)

    def first_layer(self, batch: Batch) -> Tensor:
        return self.from_embeddings(batch.embeddings)
