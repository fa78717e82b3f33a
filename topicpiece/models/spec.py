"""A model's one record, and the settings as that model reads them."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from topicpiece.settings import AUTO, MEANS, ModelSettings, Settings, option_key
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import REQUIRED, Option, options_of
from topicpiece.support.spelling import spelled
from topicpiece.training.network import Network, Sizes
from topicpiece.training.trainers import Lightning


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
        return device == "cuda" or (device == "auto" and self.network.trained_by.uses_lightning)

    def settled(self, settings: Settings) -> Settings:
        """With this model's usual for what is left open, and all its options and no others."""
        model, tokenizer, network = settings.model, settings.tokenizer, self.network
        if unread := [spelled(option_key(n)) for n in model.options if n not in self.options]:
            known = ", ".join(self.options) or "none"
            _warn(f"{self.name} does not read {', '.join(unread)}. Its options are: {known}.")
        if self.network.finds_topics and model.topics != ModelSettings.topics:
            unused = spelled("model.topics")
            _warn(f"{self.name} finds its own number of topics, so {unused} is not used.")
            model = replace(model, topics=ModelSettings.topics) if model.topics == AUTO else model
        if model.metadata and not self.network.reads_metadata:
            _warn(f"{self.name} reads no metadata, so the columns given are not used. dmr does.")
        if model.embed and not (network.reads_embeddings or network.takes_embeddings):
            _warn(f"{self.name} reads no embeddings, so {spelled('model.embed')} is not used.")
        options = {}
        for name, option in self.options.items():
            label = spelled(option_key(name))
            if (value := model.options.get(name, option.default)) is REQUIRED:
                raise InputError(f"{self.name} needs a value for {label}.")
            options[name] = option.checked(value, label)
        if tokenizer.name == AUTO:
            name = self.usual_tokenizer(tokenizer.pieces, settings.recovery.method)
            tokenizer = replace(tokenizer, name=name)
        refits = network.usual_refits if model.refits is None else model.refits
        model = replace(model, options=options, shares=self._shares(model.shares), refits=refits)
        trainer, recovery = settings.trainer, settings.recovery
        if trainer.start == AUTO:
            trainer = replace(trainer, start=self.usual_start)
        if recovery.method == AUTO:
            recovery = replace(recovery, method=network.usual_recovery)
        settings = replace(settings, trainer=trainer, recovery=recovery)
        return replace(settings, model=model, tokenizer=tokenizer)

    def usual_tokenizer(self, pieces: int | None, recovery: str) -> str:
        """A number of pieces, or a mean over a word's pieces, asks for pieces."""
        return "bpe" if pieces or recovery in MEANS else self.network.default_tokenizer

    @property
    def usual_start(self) -> str:
        """A model that Adam trains starts as its paper does. The others have no choice."""
        return "random" if isinstance(self.network.trained_by, Lightning) else "clusters"

    @property
    def usual(self) -> dict[str, Any]:
        """What the settings that are left open come to, by their keys."""
        return {
            "model.shares": self.usual_shares,
            "model.refits": self.network.usual_refits,
            "trainer.start": self.usual_start,
            "recovery.method": self.network.usual_recovery,
        }

    @property
    def usual_shares(self) -> str:
        return "fitted" if self.network.has_fitted_shares else self.network.usual_shares

    def _shares(self, asked: str) -> str:
        if self.network.has_fitted_shares and asked == "encoder":
            _warn(f"{self.name} has no encoder, so {spelled('model.shares')} is not used.")
        return self.usual_shares if asked == AUTO or self.network.has_fitted_shares else asked


def _warn(message: str) -> None:
    warnings.warn(message, TopicWarning, stacklevel=3)
