"""The user's own callbacks, loggers and arguments for Lightning's `Trainer`."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from topicpiece.settings import Settings
from topicpiece.support.errors import InputError
from topicpiece.support.options import Option
from topicpiece.support.spelling import spelled

# The schedule and the processes are planned from these, so they become settings.
_SETTINGS = {
    "max_epochs": "epochs",
    "accelerator": "device",
    "devices": "devices",
    "num_nodes": "nodes",
}


@dataclass(frozen=True)
class Hooks:
    """Live objects, which a run does not store."""

    callbacks: list[Any] = field(default_factory=list)
    loggers: list[Any] = field(default_factory=list)
    arguments: dict[str, Any] = field(default_factory=dict)  # such as a strategy or a profiler

    def log(self, hyperparameters: dict[str, Any], history: Iterable[Mapping[str, float]]) -> None:
        """For a trainer that is not Lightning's, once it has ended."""
        for logger in self.loggers:
            logger.log_hyperparams(hyperparameters)
            for row in history:
                logger.log_metrics(dict(row), step=int(row["epoch"]))
            logger.finalize("success")


def hooked(
    settings: Settings, callbacks: Any, logger: Any, arguments: Mapping[str, Any] | None
) -> tuple[Settings, Hooks]:
    """Arguments with plain values join the settings, so that the run records them."""
    if not isinstance(arguments, Mapping | None):
        raise InputError(f"trainer must be a dict of Lightning's arguments, not {arguments!r}.")
    live = dict(arguments or {})
    callbacks = _listed(callbacks) + _listed(live.pop("callbacks", None))
    loggers = _listed(logger) + _listed(live.pop("logger", None))
    if wrong := [item for item in loggers if not hasattr(item, "log_metrics")]:
        raise InputError(
            f"A logger must be one of Lightning's, such as CSVLogger('logs'), not {wrong[0]!r}."
        )
    ours = {_SETTINGS[name]: live.pop(name) for name in _SETTINGS if name in live}
    ours = {name: "cuda" if v == "gpu" else v for name, v in ours.items() if v != "auto"}
    if ours.get("epochs", 0) in (None, -1):  # Lightning's ways to set no number
        del ours["epochs"]
    if settings.trainer.epochs not in (None, ours.get("epochs", settings.trainer.epochs)):
        raise InputError(f"max_epochs disagrees with {spelled('trainer.epochs')}. Give only one.")
    if str(live.get("precision")) in ("64", "64-true", "16-true", "bf16-true"):
        raise InputError("Weights and counts are float32. Use a mixed precision, or none.")
    plain = {}
    for name, value in live.items():
        with suppress(InputError):
            plain[name] = Option(name).checked(value, name)
    trainer = replace(settings.trainer, **ours, arguments=plain)
    return replace(settings, trainer=trainer), Hooks(callbacks, loggers, live)


def check_arguments(names: Iterable[str]) -> None:
    for name in names:
        from pytorch_lightning import Trainer  # slow to import

        if name not in inspect.signature(Trainer.__init__).parameters:
            raise InputError(f"There is no setting trainer.{name}, in topicpiece or in Lightning.")


def _listed(given: Any) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    return [given] if given else []
