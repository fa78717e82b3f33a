"""What happens around the epochs: early stopping, checkpoints, the log and the progress bar."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.callbacks import Callback, Checkpoint
from torch import Tensor
from tqdm.auto import tqdm

from topicpiece.errors import InputError
from topicpiece.run import layout
from topicpiece.training.checkpoints import read_weights
from topicpiece.training.history import write_history
from topicpiece.training.module import TopicModule
from topicpiece.training.saving import HeldCheckpoints


class Supervisor(Checkpoint):
    """Keeps the losses and the best weights, and stops when validation no longer improves.

    Without validation, the best epoch is the last. Without a folder, nothing is written.
    """

    def __init__(self, patience: int, folder: Path | None, run_key: str) -> None:
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, Tensor] = {}
        self.checkpoints = HeldCheckpoints()
        self._patience, self._folder, self._run_key = patience, folder, run_key

    @property
    def best_epoch(self) -> int:
        """Counted from 1."""
        return int(min(self.history, key=lambda row: row.get("val_loss", -row["epoch"]))["epoch"])

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.history:  # resumed, perhaps from the epoch that ended training
            self._stop_if_stalled(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        assert isinstance(pl_module, TopicModule)
        epoch, losses = len(self.history) + 1, pl_module.take_losses()
        weights = pl_module.network.state_dict()
        finite = all(math.isfinite(loss) for loss in losses.values())
        if not (finite and math.isfinite(sum(values.sum() for values in weights.values()))):
            kept = self._folder and self.history
            raise InputError(
                f"The loss stopped being finite in epoch {epoch}. Lower --learning-rate."
                + (f" The last good checkpoints are in {self._folder}." if kept else "")
            )
        self.history.append({"epoch": epoch, **losses})
        if self.best_epoch == epoch:
            self.best_weights = {name: values.clone() for name, values in weights.items()}
        self._stop_if_stalled(trainer)
        if self._folder:
            # The last checkpoint goes last: resuming from it then always finds the other two.
            if trainer.is_global_zero:
                write_history(self.history, self._folder)
            hold = self.checkpoints.HOLD
            if self.best_epoch == epoch:
                trainer.save_checkpoint(self._folder / layout.BEST_CHECKPOINT, True, hold)
            trainer.save_checkpoint(self._folder / layout.LAST_CHECKPOINT, False, hold)
            self.checkpoints.write_if_due()

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        assert self._folder is not None
        self.history = state_dict["history"]
        self.best_weights = read_weights(self._folder / layout.BEST_CHECKPOINT, self._run_key)

    def _stop_if_stalled(self, trainer: pl.Trainer) -> None:
        trainer.should_stop = len(self.history) - self.best_epoch >= self._patience


class Progress(Callback):
    """One bar on standard error for the whole of training."""

    def __init__(self, supervisor: Supervisor, steps: int) -> None:
        self._supervisor, self._steps = supervisor, steps
        self._bar: tqdm | None = None

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self._bar = tqdm(
            desc="Training",
            total=self._steps,
            initial=trainer.global_step,
            unit="step",
            mininterval=1,
        )

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self._bar is not None and self._supervisor.history:
            self._bar.set_postfix(self._supervisor.history[-1], refresh=False)

    def on_train_batch_end(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.update()

    def on_train_end(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
