"""ProdLDA (Srivastava and Sutton 2017): the encoder reads the token counts."""

from __future__ import annotations

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.layers import CountLayer
from topicpiece.training.trainers import Autoencoding


class ProdLDA(TopicAutoencoder):
    # Larger batches part many topics sooner, at a cost in NPMI. TopMost's are larger too.
    trained_by = Autoencoding(batch_a_topic=4)

    def build_first_layer(self, tokens: int, units: int) -> None:
        self.from_counts = CountLayer(tokens, units)

    def first_layer(self, batch: Batch) -> Tensor:
        return self.from_counts(batch.counts)
