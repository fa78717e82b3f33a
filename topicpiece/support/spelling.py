"""A message names a setting by its key, and each door spells the key its own way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

Door = Literal["command", "hydra", "python"]


@dataclass(frozen=True)
class Names:
    """What a setting is called, where that is not the last part of its key."""

    name: str | None = None  # of its flag and its parameter
    parameter: str | None = None  # where that differs from the flag's
    # True for a parameter of `TopicModel`. Otherwise how Python gives it, or False if it cannot.
    python: bool | str = True


NAMES = {"resume": Names(python=False)}  # `settings` adds each setting's, as it declares them
_door: ContextVar[Door] = ContextVar("door", default="python")


@contextmanager
def through(door: Door) -> Iterator[None]:
    token = _door.set(door)
    try:
        yield
    finally:
        _door.reset(token)


def current_door() -> Door:
    return _door.get()


def spelled(key: str, value: object = None) -> str:
    """Such as `--device cpu`, `trainer.device=cpu` or `device='cpu'`.

    A key without a dot is an option of one command.
    """
    door = _door.get()
    if door == "hydra":
        shown = str(value).lower() if isinstance(value, bool) else value
        return key if value is None else f"{key}={shown}"
    if door == "command":
        return flag(key, value)
    if not (python := NAMES.get(key, Names()).python):
        return f"the command line's {flag(key, value)}"
    name = python if isinstance(python, str) else parameter(key)
    return name if value is None else f"{name}={value!r}"


def switch(key: str) -> str:
    """The name of a setting that is on unless a flag turns it off."""
    return flag(key, False) if _door.get() == "command" else spelled(key)


def the_texts() -> str:
    """What to check where the wrong column may have been read."""
    return "the texts" if _door.get() == "python" else spelled("data.text_column")


def flag(key: str, value: object = None) -> str:
    """The command line's spelling, with the value if there is one."""
    if key.startswith("model.options."):
        return f"--option {_name(key)}" + ("" if value is None else f"={value}")
    name = _name(key).replace("_", "-")
    if value is False:
        return f"--no-{name.removeprefix('keep-')}"
    return f"--{name}" if value is None or value is True else f"--{name} {value}"


def parameter(key: str) -> str:
    """The name of `TopicModel`'s parameter."""
    if key.startswith("model.options."):
        return f"options[{_name(key)!r}]"
    return NAMES.get(key, Names()).parameter or _name(key)


def _name(key: str) -> str:
    return NAMES.get(key, Names()).name or key.rpartition(".")[2]
