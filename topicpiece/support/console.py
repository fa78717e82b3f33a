"""How a command runs: its progress, warnings and errors go to standard error."""

from __future__ import annotations

import atexit
import gc
import io
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from topicpiece.support.characters import harmless
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import Door, through

_OBJECTS_A_COLLECTION = 3_000_000


class _Harmless(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return harmless(super().format(record))


def _tell(line: str) -> None:
    print(harmless(line), file=sys.stderr)


@contextmanager
def progress(shown: bool = True) -> Iterator[None]:
    """Show the package's progress messages and bars while the block runs."""
    if not shown:
        yield
        return
    logger, handler = logging.getLogger("topicpiece"), logging.StreamHandler()
    level, propagate = logger.level, logger.propagate
    handler.setFormatter(_Harmless())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


@contextmanager
def silenced(*names: str, level: int = logging.CRITICAL) -> Iterator[None]:
    """These libraries log nothing below the level while the block runs."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    try:
        for logger in levels:
            logger.setLevel(level)
        yield
    finally:
        for logger, before in levels.items():
            logger.setLevel(before)


@contextmanager
def short_warnings() -> Iterator[None]:
    """Each warning in the block is one line."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", TopicWarning)
        warnings.showwarning = lambda message, *_: _tell(f"warning: {message}")
        yield


def _skip_last_collection() -> None:
    """Save a second at exit, unless triton 3.9 or later would print the uncollected as leaks."""
    triton = getattr(sys.modules.get("triton"), "__version__", "0.0")
    if tuple(map(int, triton.split(".")[:2])) < (3, 9):
        gc.freeze()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collect garbage seldom. Importing torch and Lightning makes a million lasting objects."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(_skip_last_collection)
    try:
        yield
    finally:
        gc.freeze()  # and back, as old objects: the usual threshold would collect them at once
        gc.unfreeze()
        gc.set_threshold(*usual)


@contextmanager
def command(door: Door) -> Iterator[None]:
    """Run a command: warnings are one line each, and a user's mistake is one line and exit 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with through(door), seldom_collecting(), progress(), short_warnings():
            yield
    except (InputError, OSError) as error:
        _tell(f"error: {error}")
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        raise SystemExit(130) from None
