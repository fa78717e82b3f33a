"""Models by name: the built-in ones, those of installed packages, and those registered in Python.

Listing them imports none of them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from topicpiece.models import BUILT_IN
from topicpiece.models.papers import PAPERS
from topicpiece.settings import AUTO, Settings
from topicpiece.support.errors import InputError
from topicpiece.support.options import REQUIRED, Option

if TYPE_CHECKING:
    from topicpiece.models.spec import ModelSpec

GROUP = "topicpiece.models"
DEFAULT = "admixture"  # which AUTO stands for
_RESERVED = (*BUILT_IN, AUTO)
_registered: dict[str, ModelSpec] = {}


def register_model(name: str, network: type) -> None:
    """Give a subclass of `Network` a name, by which this process can fit it and open its runs.

    A package does the same for every process with an entry point in the group `topicpiece.models`.

    Args:
        name: letters, digits and underscores. A name that you registered before is replaced.
        network: the class.
    """
    from topicpiece.models.spec import ModelSpec

    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
        raise InputError(f"A model's name is letters, digits and underscores, not {name!r}.")
    if name in _RESERVED:
        raise InputError(f"The name {name!r} belongs to topicpiece. Choose another.")
    package = getattr(network, "__module__", "").partition(".")[0]
    _registered[name] = ModelSpec.of(name, network, package)


def registered(name: str) -> type | None:
    return _registered[name].network if name in _registered else None


def model_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_installed(), *_registered]))


def paper_of(name: str) -> tuple[str, str, str] | None:
    """A phrase for the model with {} for its citation, that citation, and its reference."""
    return PAPERS.get(name)


def model_spec(name: str) -> ModelSpec:
    name = DEFAULT if name == AUTO else name
    if name in BUILT_IN:
        return _loaded(name, f"{GROUP}.{BUILT_IN[name]}", None)
    if name in _registered:
        return _registered[name]
    if (entry := _installed().get(name)) is None:
        own = "or name your own with topicpiece.register_model or an entry point"
        raise InputError(f"Unknown model {name!r}. Choose from {', '.join(model_names())}, {own}.")
    return _loaded(name, entry.value, entry.dist.name if entry.dist else entry.module)


@cache
def shortcuts() -> dict[str, Option]:
    """The built-in models' options that have a flag, a key and a parameter of their own.

    The default of each is None, which stands for the model's.
    """
    declared = (option for name in BUILT_IN for option in model_spec(name).options.values())
    found: dict[str, Option] = {}
    for option in (option for option in declared if option.about.shortcut):
        about = replace(option.about, usual="the model's own")
        found.setdefault(option.name, replace(option, default=None, optional=True, about=about))
    return found


def option_key(name: str) -> str:
    """The shortest key of a model's option."""
    return f"model.{name}" if name in shortcuts() else f"model.options.{name}"


def keys_of(settings: Settings) -> dict[str, Any]:
    """The settings by their shortest keys, as a user writes and reads them."""
    short = {f"model.options.{name}": option_key(name) for name in settings.model.options}
    return {short.get(key, key): value for key, value in settings.to_keys().items()}


def option_uses(names: Iterable[str]) -> dict[str, list[str]]:
    """For each option of these models, lines of help that name its models and their defaults."""
    uses: dict[str, dict[str, dict[str, list[str]]]] = {}
    for name in names:
        with suppress(InputError):  # a broken plug-in says so when it is asked for
            for option in model_spec(name).options.values():
                usual = _usual(option)
                by_text = uses.setdefault(option.name, {}).setdefault(option.help, {})
                by_text.setdefault(usual, []).append(name)

    def line(text: str, models: dict[str, list[str]]) -> str:
        defaults = "; ".join(f"{usual} for {', '.join(names)}" for usual, names in models.items())
        return f"{text} (default: {defaults})".strip()

    return {name: [line(*use) for use in texts.items()] for name, texts in uses.items()}


def _usual(option: Option) -> str:
    if option.default is REQUIRED:
        return "required"
    return option.about.usual or ("none" if option.default is None else str(option.default))


def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


@cache
def _loaded(name: str, target: str, package: str | None) -> ModelSpec:
    from topicpiece.models.spec import ModelSpec

    try:
        network = EntryPoint(name, target, GROUP).load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"The model {name!r} cannot be loaded from {target}: {error}") from error
    return ModelSpec.of(name, network, package)
