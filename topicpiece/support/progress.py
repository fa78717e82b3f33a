"""Progress on standard error: a bar for a person, and a line now and then for a log."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from tqdm import std

from topicpiece.support.console import silenced

log = logging.getLogger(__name__)

SECONDS_A_LINE = 30
_LINE = "{desc}: {n_fmt} of {total_fmt} [{elapsed}<{remaining}, {rate_fmt}{postfix}]"


def is_shown() -> bool:
    return log.isEnabledFor(logging.INFO)


def hushed() -> AbstractContextManager[None]:
    """No lines and no bars from the work in the block, whose caller shows its own."""
    return silenced("topicpiece", level=logging.WARNING)


def is_watched() -> bool:
    """In a terminal or a notebook, where a bar can redraw itself."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def bar(title: str, unit: str, items: Iterable[Any] | None = None, **options: Any) -> std.tqdm:
    """A bar, or a line now and then where no one is watching. `options` are tqdm's."""
    options |= {"unit": unit, "disable": not is_shown()}
    if is_watched():
        from tqdm.auto import tqdm

        return tqdm(items, title, **options)
    now_and_then = dict.fromkeys(("delay", "mininterval", "maxinterval"), SECONDS_A_LINE)
    return _Lines(items, title, bar_format=_LINE, **options | now_and_then)


class _Lines(std.tqdm):
    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        print(self, file=sys.stderr, flush=True)
        return False

    def close(self) -> None:
        self.leave = False  # or a blank line would follow
        super().close()
