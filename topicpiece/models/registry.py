"""Models by name: the built-in ones, those of installed packages, and those registered in Python.

Listing them imports none of them.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from topicpiece.models import BUILT_IN
from topicpiece.settings import AUTO, SHORTCUTS
from topicpiece.support.errors import InputError

if TYPE_CHECKING:
    from topicpiece.models.spec import ModelSpec
    from topicpiece.support.options import Option

GROUP = "topicpiece.models"
DEFAULT, NEURAL_DEFAULT = "admixture", "prodlda"  # between which AUTO chooses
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


def model_spec(name: str) -> ModelSpec:
    name = DEFAULT if name == AUTO else name
    if name not in (names := list(BUILT_IN)) and name not in (names := model_names()):
        own = "or name your own with topicpiece.register_model or an entry point"
        raise InputError(f"Unknown model {name!r}. Choose from {', '.join(names)}, {own}.")
    if name in BUILT_IN:
        return _loaded(name, f"{GROUP}.{BUILT_IN[name]}", None)
    if name in _registered:
        return _registered[name]
    entry = _installed()[name]
    return _loaded(name, entry.value, entry.dist.name if entry.dist else entry.module)


def shortcuts() -> dict[str, Option]:
    """Each as the first built-in model that has it declares it.

    The models differ in their usual xi, so the shortcut's default is None, which stands for that.
    """
    declared = [model_spec(name).options for name in BUILT_IN]
    found = {name: next(o[name] for o in declared if name in o) for name in SHORTCUTS}
    return found | {"xi": replace(found["xi"], default=None, optional=True)}


def shortcut_defaults() -> dict[str, Any]:
    return {name: option.default for name, option in shortcuts().items()}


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
