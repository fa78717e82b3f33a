"""The log of a run's training."""

from __future__ import annotations

import csv
from pathlib import Path

from topicpiece.files import atomic
from topicpiece.run import layout


def write_history(history: list[dict[str, float]], folder: Path) -> None:
    path = folder / layout.LOG
    path.parent.mkdir(exist_ok=True)
    with atomic(path) as draft, draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(history[0]))
        writer.writeheader()
        writer.writerows(history)
