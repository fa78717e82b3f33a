"""The option `codes`, which turns an analysis of topics into this package's one of that name."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

from topicpiece.support.errors import InputError
from topicpiece.support.options import REQUIRED, About
from topicpiece.support.spelling import spelled

OF_CODES = ("prevalence", "effects")

_ABOUT = About("give these codes' shares: a coded sheet, or a column", metavar="SHEET")
_HELP = """
    codes: a coded sheet from `documents(random=...)`, as a path or a DataFrame, or a column. The
        result is then of these codes in all the texts, and not of the topics."""


def with_codes(of_topics: Callable[..., Any]) -> Callable[..., Any]:
    """The analysis with one more option. What only topics need is no longer required."""
    run, *own = inspect.signature(of_topics).parameters.values()
    options = [p.replace(default=None) if p.default is REQUIRED else p for p in own]
    codes = inspect.Parameter(
        "codes", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[Any, _ABOUT]
    )
    signature, name = inspect.Signature([run, *options, codes]), of_topics.__name__

    @wraps(of_topics)
    def either(*arguments: Any, codes: Any = None, **named: Any) -> Any:
        given = signature.bind(*arguments, **named).arguments
        if codes is None:
            for needed in (p.name for p in own if p.default is REQUIRED):
                if given.get(needed) is None:
                    raise InputError(f"{name} needs {spelled(needed)}, or else {spelled('codes')}.")
            return of_topics(**given)
        of_codes = getattr(import_module(f"{__package__}.{name}"), name)
        taken = inspect.signature(of_codes).parameters
        for option in (p for p in options if p.name in given and p.name not in taken):
            if given.pop(option.name) is not option.default:
                raise InputError(
                    f"{name} takes no {spelled(option.name)} beside {spelled('codes')}. Leave out "
                    "one of them."
                )
        return of_codes(codes=codes, **given)

    vars(either)["__signature__"] = signature
    either.__doc__ = f"{inspect.getdoc(of_topics)}{_HELP}"
    return either
