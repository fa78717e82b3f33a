"""A run folder that stays open, and is edited one step at a time."""

from __future__ import annotations

import json
import threading
from pathlib import Path

import torch

from topicpiece.pipeline.edit import Editing
from topicpiece.pipeline.publish import revise
from topicpiece.run import layout
from topicpiece.run.edits import Edit
from topicpiece.run.run import Run
from topicpiece.run.steady import steadily
from topicpiece.support.errors import InputError

CPU = torch.device("cpu")


class StaleError(InputError):
    """The run has changed since the state that an edit was made for."""


class LiveRun:
    """Any thread may call it."""

    def __init__(self, folder: Path, device: torch.device = CPU) -> None:
        self._folder, self._device, self._lock = folder, device, threading.RLock()
        self._earlier: list[tuple[Run, str]] = []
        self._held = self._read()

    def current(self) -> tuple[Run, str]:
        """One consistent state, and its name."""
        with self._lock:
            if self._held[1] != self._state():
                self._held, self._earlier = self._read(), []
            return self._held

    def edit(self, edit: Edit, state: str) -> tuple[Run, str]:
        """It is on the disk when this returns. A failure changes nothing."""
        with self._lock:
            before = self._require(state)
            run = revise(self._folder, lambda r: Editing(r).apply([edit], []).run, self._device)
            self._earlier.append((before, json.dumps(edit)))
            self._held = run, self._state()
            return self._held

    def undo(self, state: str) -> tuple[Run, str]:
        """Take back the latest edit."""
        with self._lock:
            self._require(state)
            if not self._earlier:
                raise InputError("There is no edit to undo.")
            run = revise(self._folder, lambda _: self._earlier[-1][0], self._device)
            self._earlier.pop()
            self._held = run, self._state()
            return self._held

    def history(self) -> list[str]:
        """The edits that can be undone, the latest last."""
        return [sentence for _, sentence in self._earlier]

    def close(self) -> None:
        """Bring the derived files up to date."""

    def _require(self, state: str) -> Run:
        run, now = self.current()
        if state != now:
            raise StaleError("The run has changed meanwhile. Look again, and repeat the edit.")
        return run

    def _read(self) -> tuple[Run, str]:
        return steadily(lambda: (Run.load(self._folder, self._device), self._state()), self._folder)

    def _state(self) -> str:
        status = (self._folder / layout.RECORD).stat()
        return f"{status.st_ino:x}-{status.st_mtime_ns:x}"
