"""The Lightning module for EM. An epoch is one pass over the documents, and one step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, cast

from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.mixing import Mixer
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.job import Job
from topicpiece.training.module import LoggedModule, Sums


class Expecting(Protocol):
    """What this module needs of a network."""

    topics: FittedTopics

    def expect(self, batch: Batch, topics: Mixer, sums: Tensor) -> Tensor:
        """Add a block's `r' theta` to `sums`, and give its loss."""


class PassModule(LoggedModule):
    """The validation documents are scored by topics that were renewed without them. Their counts
    are added afterwards, so that the result leaves no document out."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.automatic_optimization = False
        self._kernel = job.settings.trainer.kernel
        self._counted: Tensor | float = 0.0  # each token in each topic, in this pass

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, blocks: Iterable[Batch], index: int) -> None:
        self._counted = 0.0
        self._renew(blocks, self._training)
        self.optimizers().step()  # type: ignore[union-attr]  # which counts the step, and no more

    def validation_step(self, blocks: Iterable[Batch], index: int) -> None:
        self._renew(blocks, self._validation)

    def _renew(self, blocks: Iterable[Batch], losses: Sums) -> None:
        network = cast(Expecting, self.network)
        topics = network.topics.mixer(self._kernel)
        sums = topics.zeros()
        for block in blocks:
            losses.add({"loss": network.expect(block, topics, sums)}, len(block), weight=1)
        own = sums * topics.token_topic
        self._counted = self._counted + self.trainer.strategy.reduce(own, reduce_op="sum")
        if not self.trainer.sanity_checking:
            network.topics.renew(self._counted)
