"""DMR (Mimno and McCallum 2008): LDA whose prior depends on each document's metadata."""

from __future__ import annotations

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.lda import LDA
from topicpiece.settings import ModelSettings
from topicpiece.training.network import Sizes


class DMR(LDA):
    """Each column's value adds its own effect to log alpha."""

    reads_metadata = True

    effects: Tensor  # (values, topics); row 0 stays 0, for a value that training never saw

    def __init__(self, model: ModelSettings, sizes: Sizes) -> None:
        super().__init__(model, sizes)
        self.register_buffer("effects", torch.zeros(sizes.metadata_values + 1, model.topics))

    def prior(self, batch: Batch) -> Tensor:
        assert batch.metadata is not None
        log_alpha = self.log_alpha + self.effects.double()[batch.metadata].sum(1)
        return log_alpha.exp().to(self.effects.dtype)
