"""Reading one state of a run, while another command may be replacing it.

A reader takes no lock, since it may have no right to write in the folder. A writer takes `run.json`
away before it touches another file, and puts the new one there last. So whatever was read while
`run.json` stayed the same file is of one fit. An edit replaces `.edits/history.json` before any
file that a reader takes is changed, so the same holds for that file and the edits.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from topicpiece.run import layout
from topicpiece.support import mapped
from topicpiece.support.files import status_of

T = TypeVar("T")

_PATIENCE, _PAUSE = 10, 0.02  # seconds. A writer that was killed never ends


def steadily(read: Callable[[], T], *folders: Path) -> T:
    """What `read` gives. It is called again if a run in these folders changed meanwhile."""
    while True:
        before = [_settled_state(folder) for folder in folders]
        try:
            with mapped.copying(os.name == "nt"):  # where a mapped file would stop a writer
                found = read()
        except Exception:  # files of two states can fail in any way
            if before == [_state(folder) for folder in folders]:
                raise
        else:
            if before == [_state(folder) for folder in folders]:
                return found


def is_finished(folder: Path) -> bool:
    return _settled_state(folder) is not None


def _state(folder: Path) -> tuple[int, ...] | None:
    if not (record := status_of(folder / layout.RECORD)):
        return None
    found = record, status_of(folder / layout.HISTORY) or record
    return tuple(n for each in found for n in (each.st_ino, each.st_mtime_ns, each.st_size))


def _settled_state(folder: Path) -> tuple[int, ...] | None:
    """After waiting for a writer that is moving the files."""
    deadline = time.monotonic() + _PATIENCE
    while (state := _state(folder)) is None:
        moving = (folder / layout.REPLACEMENT).exists() and (folder / layout.LOCK).exists()
        if not moving or time.monotonic() > deadline:
            return _state(folder)
        time.sleep(_PAUSE)
    return state
