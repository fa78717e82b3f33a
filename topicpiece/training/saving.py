"""Checkpoints that do not keep the device waiting.

An epoch on a GPU can take less time than writing its checkpoint. So each epoch's is only copied,
where its tensors live, and the latest copies go to disk now and then.
"""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from topicpiece.training import checkpoints

SECONDS = 20  # between writes, at least
_SHARE = 0.02  # of the time, at most, that writing may take


class Held:
    """Checkpoints that wait to be written, in the order in which they last came."""

    def __init__(self) -> None:
        self._held: dict[Path, dict[str, Any]] = {}
        self._due = time.monotonic() + SECONDS

    def hold(self, copies: dict[Path, dict[str, Any]]) -> None:
        self._held = {path: old for path, old in self._held.items() if path not in copies} | copies

    def write_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        began, held, self._held = time.monotonic(), self._held, {}
        for path, checkpoint in held.items():
            checkpoints.write(checkpoint, path)
        ended = time.monotonic()
        self._due = ended + max(SECONDS, (ended - began) / _SHARE)
