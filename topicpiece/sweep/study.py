"""A sweep that ends with the study of its runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from topicpiece.run import layout
from topicpiece.support import console


class Study(Callback):
    def __init__(self, tasks: Sequence[str], questions: int, discovered: str | None = None) -> None:
        self._tasks, self._questions, self._discovered = list(tasks), questions, discovered

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from topicpiece.studies.make import make_key, write_study  # slow to import

        sweep = Path(config.hydra.sweep.dir)
        runs = sorted(path.parent for path in sweep.glob(f"*/{layout.RECORD}"))
        if runs and not any(sweep.glob(f"*/{layout.ERROR}")):  # the sweep is then repeated
            with console.command("hydra"):
                made = make_key(runs, self._tasks, self._questions, 0, None, self._discovered)
                write_study(made, sweep / "study")
