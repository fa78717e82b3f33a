"""A model's one record: its class, its options and its trainer."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from topicpiece.settings import MEANS, SETTINGS, Settings
from topicpiece.support.errors import InputError
from topicpiece.support.options import Option, options_of
from topicpiece.training.network import Network, Sizes, Trainer
from topicpiece.training.trainers import Lightning

_OF_SAMPLERS = ("trainer.workers", "trainer.prior_interval")
_OF_A_SCHEDULE = ("epochs", "batch_size", "learning_rate")
_OF_EVERY_TRAINER = ("trainer.epochs", "trainer.device")


@dataclass(frozen=True)
class ModelSpec:
    name: str
    network: type[Network]  # whose attributes say what it reads, and how it is trained
    options: dict[str, Option]
    package: str | None  # None for a built-in model

    @classmethod
    def of(cls, name: str, network: Any, package: str | None) -> ModelSpec:
        if not (isinstance(network, type) and issubclass(network, Network)):
            raise InputError(f"The model {name!r} must be a subclass of topicpiece.Network.")
        if unknown := set(network.default_schedule) - set(_OF_A_SCHEDULE):
            known = ", ".join(_OF_A_SCHEDULE)
            raise InputError(f"The default_schedule of {name!r} takes {known}, not {min(unknown)}.")
        options: dict[str, Option] = {}
        for owner in network.__mro__[: network.__mro__.index(Network)]:
            if constructor := vars(owner).get("__init__"):
                options |= {n: o for n, o in options_of(constructor, 2).items() if n not in options}
                if not inspect.getfullargspec(constructor).varkw:  # which would hand more on
                    break
        return cls(name, network, options, package)

    def build(self, sizes: Sizes, options: Mapping[str, Any]) -> Network:
        tuples = {name for name, option in self.options.items() if type(option.default) is tuple}
        values = {n: tuple(v) if n in tuples and type(v) is list else v for n, v in options.items()}
        return self.network(sizes, **values)

    def wants_gpu(self, device: str) -> bool:
        """A sampler runs on the CPU, and takes a GPU for the rest only if it is told to."""
        return device == "cuda" or (device == "auto" and self.trainer.uses_lightning)

    def is_shaped_by_knowledge(self, settings: Settings) -> bool:
        """Whether the articles shape the topics, and do not just name them."""
        return bool(
            self.network.reads_knowledge or self.network.labelled_share(settings.model.options)
        )

    def usual_tokenizer(self, pieces: int | None, recovery: str) -> str:
        """A number of pieces, or a mean over a word's pieces, asks for pieces."""
        return "bpe" if pieces or recovery in MEANS else self.network.default_tokenizer

    @property
    def trainer(self) -> Trainer:
        return self.network.trained_by or Lightning(schedule=self.network.default_schedule)

    @property
    def usual(self) -> dict[str, Any]:
        """What the settings that are left open come to, by their keys."""
        network = self.network
        return {
            "model.shares": "fitted" if network.has_fitted_shares else network.default_shares,
            "model.refits": network.usual_refits,
            # A model that Adam trains starts as its paper does. The others have no choice.
            "trainer.start": "random" if isinstance(self.trainer, Lightning) else "clusters",
            "recovery.method": network.usual_recovery,
        }

    @property
    def unread_settings(self) -> set[str]:
        """The keys of the trainer's settings that make no difference to this model."""
        keys = {key for key in SETTINGS if key.startswith("trainer.")} - {*_OF_EVERY_TRAINER}
        unread = {*_OF_SAMPLERS} if self.trainer.uses_lightning else keys - {*_OF_SAMPLERS}
        if not getattr(self.trainer, "starts_from_clusters", False):
            unread.add("trainer.start")
        return unread | {f"trainer.{name}" for name in self.network.unread_settings}
