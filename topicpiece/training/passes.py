"""The Lightning module for EM. An epoch is one pass over the documents, and one step."""

from __future__ import annotations

from typing import cast

from torch import Tensor

from topicpiece.datamodules.batches import Blocks
from topicpiece.training.em import Expecting, expected_counts
from topicpiece.training.job import Job
from topicpiece.training.module import LoggedModule, Sums
from topicpiece.training.network import Network


class PassModule(LoggedModule):
    """As `plain_passes.train`, for the user's callbacks and loggers, and for several devices."""

    def __init__(self, network: Network, job: Job) -> None:
        super().__init__(network, job)
        self.automatic_optimization = False
        self._kernel = job.settings.trainer.kernel
        self._counted: Tensor | float = 0.0  # each token in each topic, in this pass

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, blocks: Blocks, index: int) -> None:
        self._counted = 0.0
        self._renew(blocks, self._training)
        self.optimizers().step()  # type: ignore[union-attr]  # which counts the step, and no more

    def validation_step(self, blocks: Blocks, index: int) -> None:
        self._renew(blocks, self._validation)

    def _renew(self, blocks: Blocks, losses: Sums) -> None:
        network = cast(Expecting, self.network)
        own, loss = expected_counts(network, blocks, self._kernel)
        losses.add({"loss": loss}, blocks.documents, weight=1)
        self._counted = self._counted + self.trainer.strategy.reduce(own, reduce_op="sum")
        if not self.trainer.sanity_checking:
            network.topics.renew(self._counted)
