"""The Lightning module that trains any network with a loss, and what others share with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from topicpiece.datamodules.batches import Batch
from topicpiece.support.errors import InputError
from topicpiece.training.checkpoints import stamp
from topicpiece.training.job import Job
from topicpiece.training.network import Network
from topicpiece.training.plan import Plan


class LoggedModule(pl.LightningModule):
    """Losses are summed on the device and logged once an epoch, so no step waits for a number."""

    def __init__(self, network: Network, job: Job) -> None:
        super().__init__()
        self.network = network
        self.scores: dict[str, float] = {}  # this epoch's
        self._settings, self._key, self._scorer = job.settings, job.key, job.scorer
        self._group, self._hyperparameters = job.group, job.hyperparameters
        self._training, self._validation = Sums(), Sums()

    def on_train_start(self) -> None:
        for logger in self.loggers:
            logger.log_hyperparams(self._hyperparameters)

    def on_train_epoch_start(self) -> None:
        self.scores, self._training = {}, Sums()

    def on_validation_epoch_start(self) -> None:
        self._validation = Sums()

    def on_validation_epoch_end(self) -> None:
        self.scores = self._log_means("val", self._validation)

    def on_train_epoch_end(self) -> None:
        both = self._log_means("train", self._training) | self.scores
        # The log's first columns are the two whole losses.
        self.scores = {name: both[name] for name in ("train_loss", "val_loss") if name in both}
        self.scores |= both
        scorer = self._scorer if self._settings.trainer.score_epochs else None
        if scorer and np.isfinite(list(both.values())).all():
            found = self._group.from_first(lambda: scorer(self.network))
            self.log_dict(found)
            self.scores |= found

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stamp(checkpoint, self._key)

    def _log_means(self, stage: str, sums: Sums) -> dict[str, float]:
        """Log and return each loss's mean for a document, over all the processes."""
        values = torch.stack([*sums.totals.values()]).tolist() if sums.totals else []
        parts = self._group.gathered((dict(zip(sums.totals, values, strict=True)), sums.documents))
        count = np.float32(sum(documents for _, documents in parts))
        means = {
            f"{stage}_{name}": float(np.float32(sum(own.get(name, 0) for own, _ in parts)) / count)
            for totals, _ in parts
            for name in totals
        }
        self.log_dict(means)
        return means


class TopicModule(LoggedModule):
    def __init__(self, network: Network, job: Job) -> None:
        super().__init__(network, job)
        self._plan = Plan(**job.plan)
        self._loss: Callable[[Batch], Any] = network.loss
        if job.settings.trainer.compile:
            # On a GPU this mode replays each pass as one CUDA graph.
            self._loss = torch.compile(network.loss, mode="reduce-overhead", dynamic=False)

    def configure_optimizers(self) -> Any:
        if own := getattr(self.network, "configure_optimizers", None):
            return own()
        plan = self._plan
        steps = max(self.trainer.estimated_stepping_batches, 1)
        # Under mixed precision, Lightning cannot clip the gradients of a fused optimiser.
        fused = not (self.trainer.gradient_clip_val and "mixed" in self.trainer.precision)
        if self.network.default_schedule:
            return torch.optim.Adam(self.network.parameters(), plan.learning_rate, fused=fused)
        optimizer = torch.optim.Adam(
            self.network.parameters(), plan.learning_rate, betas=(0.9, 0.99), fused=fused
        )
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: plan.rate(n / steps))
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        # Checkpoints hold no random state. With a seed for each epoch, resuming needs none.
        self._reseed(self.current_epoch + 1)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        return self._add(self._loss(batch), len(batch), self._training)

    def on_validation_epoch_start(self) -> None:
        super().on_validation_epoch_start()
        # The same noise every time, so that a change in the loss is a change in the model.
        self._reseed(0)

    def validation_step(self, batch: Batch | tuple[()], index: int) -> None:
        if batch:  # a process may have none of the held-out documents
            self._add(self.network.loss(batch), len(batch), self._validation)

    def _add(self, given: Any, documents: int, sums: Sums) -> Tensor:
        terms = dict(given) if isinstance(given, Mapping) else {"loss": given}
        for name, term in terms.items() or [("loss", None)]:
            if not (isinstance(term, Tensor) and term.numel() == 1):
                raise InputError(
                    f"{type(self.network).__name__}.loss must return a tensor of one number, such "
                    f"as a mean over the documents, or a dict of them. Its {name!r} is not one."
                )
        if "loss" not in terms:
            first, *others = terms.values()
            terms["loss"] = sum(others, first)
        sums.add(terms, documents, 1 if self.network.loss_is_sum else documents)
        return terms["loss"]

    def _reseed(self, stream: int) -> None:
        entropy = [self._settings.seed, stream, self.global_rank]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        # torch.manual_seed would reach devices whose state is not ours to restore.
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)


class Sums:
    def __init__(self) -> None:
        self.totals: dict[str, Tensor] = {}
        self.documents = 0

    def add(self, terms: Mapping[str, Tensor], documents: int, weight: int) -> None:
        self.documents += documents
        for name, term in terms.items():
            if name not in self.totals:
                self.totals[name] = term.new_zeros((), dtype=torch.float32)
            self.totals[name].add_(term.detach().reshape(()), alpha=weight)
