"""A sweep that ends with the comparison of its runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from topicpiece.evaluation.measures import Measure
from topicpiece.run import layout
from topicpiece.support import console
from topicpiece.support.files import expanded


@dataclass
class Tables(Callback):
    """Its fields are the options of `topicpiece compare`."""

    recoveries: bool = False
    against: str | None = None
    labels: str | int | None = None
    measures: Sequence[str] = ()
    others: Sequence[str] = ()

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with console.command("hydra"):  # a mistake should show before the fits, not after
            for measure in _listed(self.measures):
                Measure.of(measure)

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
                labels = None if self.labels is None else str(self.labels)
                checks = Checks(measures=_listed(self.measures), labels=labels)
                others, groups = list(map(expanded, _listed(self.others))), read_groups([sweep])
                comparison = Comparison(
                    groups, checks, self.recoveries, device, others, self.against
                )
                comparison.save(sweep / "tables")
                print("\n\n".join(table.as_text() for table in comparison.shown()))
                print(f"The tables and figures are in {sweep / 'tables'}")


def _listed(values: Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(map(str, values))
