"""One value that a user can give: a setting, or a model's or an analysis's option.

A model or an analysis declares its options as its keywords:

def __init__(self, sizes, width: Annotated[int, About("units a layer", least=1)] = 64): ...
"""

from __future__ import annotations

import inspect
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from topicpiece.support.errors import InputError

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class About:
    """An option's help and limits, as in `width: Annotated[int, About("of a layer", least=1)]`.

    `text` is its line in `--help-all`. A number must be at `least` or `above` one limit, and at
    `most` or `below` another, and a string must be among any `choices`. `usual`, `metavar`,
    `shortcut` and `repeats` are not public.
    """

    text: str = ""
    least: float = -math.inf
    above: float = -math.inf
    most: float = math.inf
    below: float = math.inf
    choices: tuple[str, ...] = ()
    usual: str | None = None  # what a default of None or auto comes to
    metavar: str | None = None
    shortcut: bool = False  # a built-in model's option that has a flag and a parameter of its own
    repeats: bool = False  # its flag takes one value, and gives a list of all that it was given

    def allows(self, value: float) -> bool:
        return self.least <= value <= self.most and self.above < value < self.below

    @property
    def limits(self) -> str:
        if math.isfinite(self.most - self.least):
            return f"from {self.least:,} to {self.most:,}"
        ends = {"at least": self.least, "above": self.above, "at most": self.most}
        ends["below"] = self.below
        return " and ".join(f"{word} {end:,}" for word, end in ends.items() if math.isfinite(end))


@dataclass(frozen=True)
class Option:
    name: str
    default: Any = REQUIRED
    kind: Any = Any  # bool, int, float and str are checked
    about: About = field(default_factory=About)
    choices: tuple[Any, ...] = ()
    optional: bool = False  # it may be None
    many: bool = False  # it is a list of its kind

    @property
    def help(self) -> str:
        """Its line of help, with any choices."""
        choices = ", ".join(map(str, self.choices))
        return f"{self.about.text} ({choices})" if choices else self.about.text

    def parsed(self, text: str) -> Any:
        """From the command line, where a number, a list, true, false and null are as in JSON."""
        if self.many or self.kind is not str:
            for parse in (json.loads, self.kind) if self.kind in (int, float) else (json.loads,):
                with suppress(ValueError):
                    return parse(text.lower() if text in ("True", "False") else text)
        return None if self.optional and text in ("null", "None") else text

    def checked(self, value: Any, label: str) -> Any:
        """The value in a plain type, which JSON and checkpoints can hold."""
        if value is None and self.optional:
            return None
        if self.many and not isinstance(value, list | tuple):
            raise InputError(f"{label} must be a list, not {value!r}.")
        return [self._one(v, label) for v in value] if self.many else self._one(value, label)

    def _one(self, value: Any, label: str) -> Any:
        value = str(value) if isinstance(value, Path) else value
        if self.choices and value not in self.choices:
            choices = ", ".join(map(str, self.choices))
            raise InputError(f"Unknown {label} {value!r}. Choose from {choices}.")
        if self.kind in (int, float):
            number: Any = value
            is_number = isinstance(value, Integral if self.kind is int else Real)
            if is_number and self.about.allows(number):
                return self.kind(value)
            raise InputError(self._complaint(number, label))
        no_bool = self.kind is bool and value not in (True, False)
        if no_bool or (self.kind is str and not isinstance(value, str)):
            raise InputError(f"{label} must be a {self.kind.__name__}, not {value!r}.")
        try:  # NumPy's values have `tolist`
            return json.loads(json.dumps(value, allow_nan=False, default=lambda v: v.tolist()))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"A run stores {label}, so it must be a finite number, a string, true, false, or a "
                f"list or dict of them, not {value!r}."
            ) from error

    def _complaint(self, value: Any, label: str) -> str:
        about = self.about
        if self.kind is float:
            return f"{label} must be {about.limits or 'a number'}, not {value!r}."
        if isinstance(value, Integral) and int(value) > about.most:
            return f"The limit for {label} is {about.most:,}, so {value:,} is too many."
        limits = replace(about, most=math.inf).limits
        wanted = f"a whole number of {limits}" if limits else "a whole number"
        return f"{label} must be {wanted}, not {value!r}."


def options_of(function: Callable[..., Any], after: int) -> dict[str, Option]:
    """Those of its parameters that follow the first `after`."""
    parameters = list(inspect.signature(function).parameters.values())[after:]
    names = getattr(inspect.unwrap(function), "__globals__", {})
    named = (p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))
    return {parameter.name: _option(parameter, names) for parameter in named}


def _option(parameter: inspect.Parameter, names: dict[str, Any]) -> Option:
    kind, default, about = parameter.annotation, parameter.default, About()
    if isinstance(kind, str):
        try:  # one at a time, since others may name what only a type checker imports
            kind = eval(kind, names)
        except NameError:
            kind = Any
    if kind is REQUIRED:  # a default of 0 does not say that 0.5 is wrong
        kind = type(default) if isinstance(default, bool | float | str) else Any
    if get_origin(kind) is Annotated:
        kind, *notes = get_args(kind)
        about = next((note for note in notes if isinstance(note, About)), about)
    return option_of(parameter.name, kind, default, about)


def option_of(name: str, kind: Any, default: Any, about: About) -> Option:
    """From its type, such as `int | None`, `list[str]` or a `Literal`."""
    kinds = set(get_args(kind)) if get_origin(kind) in (Union, UnionType) else {kind}
    optional = NoneType in kinds or default is None
    kinds.discard(NoneType)
    kind = kinds.pop() if len(kinds) == 1 else Any
    if many := get_origin(kind) is list:
        (kind,) = get_args(kind)
    choices = get_args(kind) if get_origin(kind) is Literal else about.choices
    kind = type(choices[0]) if choices else kind
    return Option(name, default, kind, about, choices, optional, many)
