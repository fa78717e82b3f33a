"""What happens around the epochs: early stopping, checkpoints, the log and the progress bar."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from lightning_utilities.core.apply_func import apply_to_collection
from pytorch_lightning.callbacks import Callback, Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor

from topicpiece.support import progress
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.training import checkpoints
from topicpiece.training.checkpoints import write_history
from topicpiece.training.module import LoggedModule
from topicpiece.training.saving import Held

_SHOWN = ("epoch", "train_loss", "val_loss", "npmi")


class HeldCheckpoints(TorchCheckpointIO):
    """Holds a checkpoint saved with `storage_options=HOLD`, and writes any other at once.

    Lightning's own save copies from the temporary folder, which a kill can cut short.
    """

    HOLD = "hold"

    def __init__(self) -> None:
        super().__init__()
        self.held = Held()

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if storage_options == self.HOLD:
            self.held.hold({Path(path): apply_to_collection(checkpoint, Tensor, Tensor.clone)})
        else:
            checkpoints.write(checkpoint, Path(path))


class Supervisor(Checkpoint):
    """Keeps the losses and the best weights, and stops when validation no longer improves.

    The first `warm_up` epochs are not judged. Until one is, and without validation or `patience`,
    the best epoch is the last. Without a folder, nothing is written.
    """

    def __init__(
        self, patience: int | None, warm_up: int, folder: Path | None, run_key: str
    ) -> None:
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, Tensor] = {}
        self.checkpoints = HeldCheckpoints()
        self._patience, self._warm_up = patience, warm_up
        self._folder, self._run_key = folder, run_key

    @property
    def best_epoch(self) -> int:
        """The judged epoch with the lowest validation loss, or else the last. Counted from 1."""
        judged = self.history[self._warm_up :]
        validated = [row for row in judged if "val_loss" in row]
        if validated and self._patience:
            return int(min(validated, key=lambda row: row["val_loss"])["epoch"])
        return int(self.history[-1]["epoch"])

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if self.history:  # resumed, perhaps from the epoch that ended training
            self._stop_if_stalled(trainer)

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        assert isinstance(pl_module, LoggedModule)
        epoch, losses = len(self.history) + 1, pl_module.scores
        weights = pl_module.network.state_dict()
        finite = all(math.isfinite(loss) for loss in losses.values())
        if not (finite and math.isfinite(sum(values.sum() for values in weights.values()))):
            kept = self._folder and self.history
            raise InputError(
                f"The loss stopped being finite in epoch {epoch}. Lower "
                f"{spelled('trainer.learning_rate')}."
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
                trainer.save_checkpoint(self._folder / checkpoints.BEST, True, hold)
            trainer.save_checkpoint(self._folder / checkpoints.LAST, False, hold)
            self.checkpoints.held.write_if_due()

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        assert self._folder is not None
        self.history = state_dict["history"]
        self.best_weights = checkpoints.read_weights(self._folder / checkpoints.BEST, self._run_key)

    def _stop_if_stalled(self, trainer: pl.Trainer) -> None:
        later = sum("val_loss" in row for row in self.history[self.best_epoch :])
        trainer.should_stop |= later >= (self._patience or math.inf)


class Progress(Callback):
    """One bar on standard error for the whole of training."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._bar: Any = None

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        steps, done = trainer.estimated_stepping_batches, trainer.global_step
        self._bar = progress.bar("Training", "step", total=steps, initial=done, mininterval=1)

    def on_train_epoch_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if history := self._supervisor.history:
            shown = {name: f"{history[-1][name]:.6g}" for name in _SHOWN if name in history[-1]}
            self._bar.set_postfix(shown, refresh=False)

    def on_train_batch_end(self, trainer: pl.Trainer, *_: Any) -> None:
        self._bar.update(trainer.global_step - self._bar.n)

    def on_train_end(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
