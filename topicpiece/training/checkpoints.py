"""The files that training leaves in a run folder: its checkpoints and its log.

A checkpoint has Lightning's layout, and is readable without Lightning and without running code.
"""

from __future__ import annotations

import csv
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicpiece.support.errors import InputError, check_version
from topicpiece.support.files import atomic, reading

if TYPE_CHECKING:  # every reader of a run needs the names here
    from torch import Tensor

FORMAT_VERSION = 1
BEST, LAST = "checkpoints/best.ckpt", "checkpoints/last.ckpt"  # within a run folder

LOG = "logs/metrics.csv"  # within a run folder


def last_in(folder: Path | None) -> Path | None:
    """The checkpoint to resume from, if there is one."""
    return folder / LAST if folder and (folder / LAST).exists() else None


def stamp(checkpoint: dict[str, Any], run_key: str) -> None:
    checkpoint["topicpiece"] = {"format_version": FORMAT_VERSION, "run_key": run_key}


def write(checkpoint: dict[str, Any], path: Path) -> None:
    import torch

    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(checkpoint, content := io.BytesIO())  # to a full disk, it hides the cause
    with atomic(path) as draft:
        draft.write_bytes(content.getbuffer())


def read(path: Path, run_key: str) -> dict[str, Any]:
    """On the CPU, if the checkpoint is of the run with this key."""
    import torch

    with reading(path):
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        check_version(checkpoint["topicpiece"]["format_version"], FORMAT_VERSION, path)
        if checkpoint["topicpiece"]["run_key"] != run_key:
            raise InputError(f"{path} comes from another run. Put it back in that run's folder.")
        return checkpoint


def read_weights(path: Path, run_key: str) -> dict[str, Tensor]:
    return weights_of(read(path, run_key))


def weights_of(checkpoint: dict[str, Any]) -> dict[str, Tensor]:
    weights = checkpoint["state_dict"]
    return {name.removeprefix("network."): values for name, values in weights.items()}


def write_history(history: list[dict[str, float]], folder: Path) -> None:
    path = folder / LOG
    path.parent.mkdir(exist_ok=True)
    with atomic(path) as draft, draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in history for name in row}))
        writer.writeheader()
        writer.writerows(history)
