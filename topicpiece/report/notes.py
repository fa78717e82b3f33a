"""Warnings, as notes for the page."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from topicpiece.support.errors import TopicWarning

_turn = threading.RLock()  # Python has one set of filters for all its threads


@contextmanager
def noted() -> Iterator[list[str]]:
    """A list that gets the block's warnings when it ends."""
    notes: list[str] = []
    with _turn, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TopicWarning)
        yield notes
    notes += [str(note.message) for note in caught if note.category is TopicWarning]
