"""DMR (Mimno and McCallum 2008): LDA whose prior depends on each document's metadata."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.models.lda import LDA
from topicpiece.training.gibbs import Tomotopy
from topicpiece.training.network import Sizes
from topicpiece.training.plan import SamplingPlan


class DMR(LDA):
    """Each column's value adds its own effect to log alpha."""

    reads_metadata = True
    # An estimate of this prior costs as much as many sweeps.
    trained_by = Tomotopy(SamplingPlan(sweeps=1000, prior_interval=100))
    sampler_class = "DMRModel"

    effects: Tensor  # (values, topics); row 0 stays 0, for a value that training never saw

    def __init__(self, sizes: Sizes, **options: Any) -> None:
        super().__init__(sizes, **options)
        self.register_buffer("effects", torch.zeros(sizes.metadata_values + 1, sizes.topics))

    def prior(self, batch: Batch) -> Tensor:
        assert batch.metadata is not None
        log_alpha = self.log_alpha + self.effects.double()[batch.metadata].sum(1)
        return log_alpha.exp().to(self.effects.dtype)

    def copy_prior(self, sampler: Any) -> None:
        coefficients = torch.tensor(sampler.lambda_[:, 0].T)  # the intercept, then each value's
        self.log_alpha.copy_(coefficients[0])
        self.effects[list(map(int, sampler.multi_metadata_dict))] = coefficients[1:]
