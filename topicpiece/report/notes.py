"""Warnings, as notes for the page.

Python has one way of showing warnings for all its threads. So the first block to begin replaces it
with one that knows whose a warning is, and the last block to end puts it back.
"""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from topicpiece.support.errors import TopicWarning

_blocks: list[tuple[int, list[str]]] = []  # each one's thread and notes, the innermost last
_turn, _restoring = threading.Lock(), ExitStack()


@contextmanager
def noted() -> Iterator[list[str]]:
    """A list that gets the package's warnings from this block, which are then not shown."""
    notes: list[str] = []
    with _turn:
        if not _blocks:
            _restoring.enter_context(
                warnings.catch_warnings(action="always", category=TopicWarning)
            )
            warnings.showwarning = partial(_note_or_show, warnings.showwarning)
        _blocks.append((threading.get_ident(), notes))
    try:
        yield notes
    finally:
        with _turn:
            _blocks[:] = [block for block in _blocks if block[1] is not notes]
            if not _blocks:
                _restoring.close()


def _note_or_show(show: Callable[..., None], message: Any, category: type, *place: Any) -> None:
    own = [notes for thread, notes in list(_blocks) if thread == threading.get_ident()]
    if own and category is TopicWarning:
        own[-1].append(str(message))
    else:
        show(message, category, *place)
