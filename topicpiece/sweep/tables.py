"""A sweep that ends with the comparison of its runs, under each recovery."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from topicpiece.run import layout
from topicpiece.support import console


class Tables(Callback):
    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        # These are slow to import.
        from topicpiece.analyses.compare.comparison import Comparison
        from topicpiece.analyses.compare.groups import read_groups
        from topicpiece.support.devices import choose_device
        from topicpiece.topics.checks import Checks

        sweep = Path(config.hydra.sweep.dir)
        if not any(sweep.glob(f"*/{layout.ERROR}")):  # the sweep is then repeated
            with console.command("hydra"):
                device = choose_device(config.trainer.device)
                comparison = Comparison(read_groups([sweep]), Checks(), True, device)
                comparison.save(sweep / "tables")
                print("\n\n".join(table.as_text() for table in comparison.shown()))
                print(f"The tables and figures are in {sweep / 'tables'}")
