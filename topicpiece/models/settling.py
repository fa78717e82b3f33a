"""The settings as one model reads them."""

from __future__ import annotations

import warnings
from dataclasses import replace

from topicpiece.models.registry import option_key
from topicpiece.models.spec import ModelSpec
from topicpiece.settings import AUTO, ModelSettings, Settings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import REQUIRED
from topicpiece.support.spelling import spelled


def settled(spec: ModelSpec, settings: Settings) -> Settings:
    """The settings with the model's usual values where open, and with just its own options."""
    _warn_of_unread(spec, settings.model)
    keys = settings.to_keys()
    keys = {key: value for key, value in keys.items() if not key.startswith("model.options.")}
    keys |= {key: usual for key, usual in spec.usual.items() if keys[key] in (AUTO, None)}
    keys["model.name"] = spec.name
    if spec.network.finds_topics and settings.model.topics == AUTO:
        keys["model.topics"] = ModelSettings.topics
    if spec.network.has_fitted_shares:
        keys["model.shares"] = "fitted"
    if spec.network.reads_embeddings or settings.model.embed:  # so that the run names its encoder
        keys["model.embedding_model"] = settings.model.encoder
    if settings.tokenizer.name == AUTO:
        pieces, recovery = settings.tokenizer.pieces, settings.recovery.method
        keys["tokenizer.name"] = spec.usual_tokenizer(pieces, recovery)
    options = {}
    for name, option in spec.options.items():
        label = spelled(option_key(name))
        if (value := settings.model.options.get(name, option.default)) is REQUIRED:
            raise InputError(f"{spec.name} needs a value for {label}.")
        options[name] = option.checked(value, label)
    found = Settings.from_keys(keys)
    return replace(found, model=replace(found.model, options=options))


def _warn_of_unread(spec: ModelSpec, model: ModelSettings) -> None:
    name, network = spec.name, spec.network
    if unread := [spelled(option_key(n)) for n in model.options if n not in spec.options]:
        known = ", ".join(spec.options) or "none"
        _warn(f"{name} does not read {', '.join(unread)}. Its options are: {known}.")
    if network.finds_topics and model.topics != ModelSettings.topics:
        _warn(f"{name} finds its own number of topics, so {spelled('model.topics')} is not used.")
    if model.metadata and not network.reads_metadata:
        _warn(f"{name} reads no metadata, so the columns given are not used. dmr does.")
    if model.embed and not (network.reads_embeddings or network.takes_embeddings):
        _warn(f"{name} reads no embeddings, so {spelled('model.embed')} is not used.")
    if network.has_fitted_shares and model.shares == "encoder":
        _warn(f"{name} has no encoder, so {spelled('model.shares')} is not used.")


def _warn(message: str) -> None:
    warnings.warn(message, TopicWarning, stacklevel=4)
