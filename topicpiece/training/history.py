"""The log of a run's training."""

from __future__ import annotations

import csv
from pathlib import Path

from topicpiece.support.files import atomic

LOG = "logs/metrics.csv"  # within a run folder


def write_history(history: list[dict[str, float]], folder: Path) -> None:
    path = folder / LOG
    path.parent.mkdir(exist_ok=True)
    with atomic(path) as draft, draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in history for name in row}))
        writer.writeheader()
        writer.writerows(history)
