"""ProdLDA (Srivastava and Sutton 2017): the encoder reads the token counts."""

from __future__ import annotations

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.layers import CountLayer


class ProdLDA(TopicAutoencoder):
    def build_first_layer(self, tokens: int, units: int) -> None:
        self.from_counts = CountLayer(tokens, units)

    def first_layer(self, batch: Batch) -> Tensor:
        return self.from_counts(batch.counts)
