"""The trainers that can go through Lightning: Adam, and passes of EM."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

import torch

from topicpiece.settings import AUTO, Settings
from topicpiece.support.spelling import spelled
from topicpiece.training import division, plain_passes
from topicpiece.training.hooks import check_arguments
from topicpiece.training.job import Job, Trained
from topicpiece.training.network import Network
from topicpiece.training.plan import Plan

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lightning:
    """Adam on `Network.loss`, with early stopping, checkpoints and DDP."""

    starts_from_clusters: bool = False  # the network can, and then needs a shorter schedule
    schedule: Mapping[str, Any] = field(default_factory=dict)  # see `Network.default_schedule`

    uses_lightning: ClassVar[bool] = True

    def plan(self, settings: Settings, documents: int, device: torch.device) -> dict[str, Any]:
        trainer = settings.trainer
        check_arguments(trainer.arguments)
        if not self.starts_from_clusters:
            trainer = replace(trainer, start="random")
        if self.schedule:
            return asdict(Plan.of_schedule(trainer, documents, self.schedule, device))
        return asdict(Plan.scaled(trainer, documents, device))

    def train(self, network: Network, job: Job) -> Trained:
        # Lightning takes seconds to import.
        from topicpiece.datamodules.datamodule import TopicDataModule
        from topicpiece.training.loop import Recipe, train
        from topicpiece.training.module import TopicModule

        sizes = f"{spelled('trainer.batch_size')}, {spelled('model.topics')} or the model's width"
        patience = job.settings.trainer.patience
        recipe = Recipe(TopicModule, TopicDataModule, division.mixed, patience, sizes)
        trained = train(network, job, recipe)
        if job.group.is_first:
            log.info("Kept epoch %d of %d", trained.best_epoch, len(trained.history))
        return trained


@dataclass(frozen=True)
class Autoencoding(Lightning):
    """The same, on the schedule of ProdLDA and its kin."""

    starts_from_clusters: bool = True
    batch_a_topic: int = 0  # the documents that a batch should have for each topic

    def plan(self, settings: Settings, documents: int, device: torch.device) -> dict[str, Any]:
        trainer, topics = settings.trainer, settings.model.topics
        if trainer.start == "clusters" or topics == AUTO:  # which is planned again, once chosen
            return super().plan(settings, documents, device)
        check_arguments(trainer.arguments)
        return asdict(Plan.of_autoencoder(trainer, documents, self.batch_a_topic * topics, device))


@dataclass(frozen=True)
class Passes:
    """EM on a network that is `em.Expecting`, with checkpoints and DDP."""

    passes: int

    uses_lightning: ClassVar[bool] = True

    def plan(self, settings: Settings, documents: int, device: torch.device) -> dict[str, Any]:
        check_arguments(settings.trainer.arguments)
        return asdict(Plan.of_passes(settings.trainer, documents, self.passes))

    def train(self, network: Network, job: Job) -> Trained:
        if plain_passes.are_enough(job):
            return plain_passes.train(network, job)
        from topicpiece.datamodules.datamodule import PassDataModule
        from topicpiece.training.loop import Recipe, train
        from topicpiece.training.passes import PassModule

        recipe = Recipe(PassModule, PassDataModule, division.kept, None, spelled("model.topics"))
        return train(network, job, recipe)
