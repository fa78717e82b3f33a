"""A message names a setting by its key, and each door spells the key its own way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Door = Literal["command", "hydra", "python"]

_door: ContextVar[Door] = ContextVar("door", default="python")
# Otherwise a flag or a parameter is named for the last part of its key.
_NAMES = {
    "cleaning.rules": "cleaning_rules",
    "model.name": "model",
    "tokenizer.name": "tokenizer",
    "recovery.method": "recovery",
    "knowledge.source": "knowledge",
}
_NOT_IN_PYTHON = {
    *(
        "data.text_column",
        "data.id_column",
        "data.header",
        "data.encoding",
        "data.split",
        "data.dataset",
    ),
    *("trainer.kernel", "trainer.compile", "resume"),
}
_IN_PYTHON = {
    "trainer.devices": "trainer['devices']",
    "trainer.nodes": "trainer['num_nodes']",
}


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
    if key in _NOT_IN_PYTHON:
        return f"the command line's {flag(key, value)}"
    name = _IN_PYTHON.get(key, parameter(key))
    return name if value is None else f"{name}={value!r}"


def switch(key: str) -> str:
    """The name of a setting that is on unless a flag turns it off."""
    return flag(key, False) if _door.get() == "command" else spelled(key)


def the_texts() -> str:
    """What to check where the wrong column may have been read."""
    return "the texts" if _door.get() == "python" else spelled("data.text_column")


def flag(key: str, value: object = None) -> str:
    if key.startswith("model.options."):
        return f"--option {_name(key)}" + ("" if value is None else f"={value}")
    name = _name(key).replace("_", "-")
    if value is False:
        return f"--no-{name.removeprefix('keep-')}"
    return f"--{name}" if value is None or value is True else f"--{name} {value}"


def parameter(key: str) -> str:
    """Of `TopicModel`."""
    if key.startswith("model.options."):
        return f"options[{_name(key)!r}]"
    return "n_topics" if key == "model.topics" else _name(key)


def _name(key: str) -> str:
    return _NAMES.get(key, key.rpartition(".")[2])
