"""Checkpoints that do not keep the device waiting.

An epoch on a GPU can take less time than writing its checkpoint. So each epoch's is only copied,
where its tensors live, and the latest copies go to disk now and then.
"""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from lightning_utilities.core.apply_func import apply_to_collection
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor

from topicpiece.training import checkpoints

SECONDS = 20  # between writes, at least
_SHARE = 0.02  # of the time, at most, that writing may take


class HeldCheckpoints(TorchCheckpointIO):
    """Holds a checkpoint saved with `storage_options=HOLD`, and writes any other at once.

    Lightning's own save copies from the temporary folder, which a kill can cut short.
    """

    HOLD = "hold"

    def __init__(self) -> None:
        super().__init__()
        self._held: dict[Path, dict[str, Any]] = {}
        self._due = time.monotonic() + SECONDS

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        if storage_options != self.HOLD:
            checkpoints.write(checkpoint, Path(path))
            return
        copy = apply_to_collection(checkpoint, Tensor, Tensor.clone)
        self._held.pop(Path(path), None)  # they are written in the order of their latest saves
        self._held[Path(path)] = copy

    def write_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        began, held, self._held = time.monotonic(), self._held, {}
        for path, checkpoint in held.items():
            checkpoints.write(checkpoint, path)
        ended = time.monotonic()
        self._due = ended + max(SECONDS, (ended - began) / _SHARE)
