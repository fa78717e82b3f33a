"""A run folder that stays open, and is edited one step at a time."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch

from topicpiece.pipeline.edit import Editing
from topicpiece.pipeline.publish import page_or_warning, revising
from topicpiece.run import layout, revision
from topicpiece.run.edits import Edit, check_edit
from topicpiece.run.history import History
from topicpiece.run.run import Run
from topicpiece.run.steady import steadily
from topicpiece.run.writer import BusyError, RunWriter
from topicpiece.support.errors import InputError
from topicpiece.support.files import status_of

log = logging.getLogger(__name__)

CPU = torch.device("cpu")
IDLE_SECONDS = 10.0  # after the latest edit, when the run's tables and its report follow it


class StaleError(InputError):
    """The run has changed since the state that an edit was made for."""


class LiveRun:
    """Any thread may call it. It holds the folder's lock only while it writes."""

    def __init__(self, folder: Path, device: torch.device = CPU) -> None:
        self._folder, self._device = folder, device
        self._lock, self._catching_up = threading.RLock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self._held = self._read()
        with suppress(InputError):  # which the first addition then reports
            self._held[0].model.cleaner.splitter()("themes")  # so that it finds the lemmas loaded
        if History.load(folder).behind:  # after a kill
            self._catch_up_later()

    def current(self) -> tuple[Run, str]:
        """One consistent state, and its name. It does not wait for an edit that is being made."""
        if (held := self._held)[1] == self._state():
            return held
        with self._lock:
            if self._held[1] != self._state():
                self._held = self._read()
            return self._held

    def edit(self, edit: Edit, state: str) -> tuple[Run, str]:
        """It is on the disk when this returns. A failure changes nothing."""
        check_edit(edit, "This")

        def made(writer: RunWriter, before: Run) -> Run:
            run = Editing(before).make(edit).run
            revision.commit(writer, before, run)
            return run

        return self._change(made, state)

    def undo(self, state: str) -> tuple[Run, str]:
        """Take back the latest edit."""
        return self._change(revision.undo, state)

    def history(self) -> list[str]:
        """The edits that can be undone, the latest last."""
        return steadily(lambda: History.load(self._folder).edits, self._folder)

    def close(self) -> None:
        """Bring the derived files up to date."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
        with suppress(BusyError):  # the command that is writing does it
            self._catch_up()

    def _change(self, change: Callable[[RunWriter, Run], Run], state: str) -> tuple[Run, str]:
        with self._lock, revising(self._folder) as writer:
            before, now = self.current()
            if state != now:
                raise StaleError("The run has changed meanwhile. Look again, and repeat the edit.")
            self._held = change(writer, before), self._state()
            self._catch_up_later()
            return self._held

    def _catch_up_later(self) -> None:
        def catch_up() -> None:
            try:
                self._catch_up()
            except BusyError:
                return
            except (InputError, OSError) as error:
                log.warning(f"The edits are saved, but not yet in the run's tables. {error}")

        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(IDLE_SECONDS, catch_up)
        self._timer.daemon = True
        self._timer.start()

    def _catch_up(self) -> None:
        """The slow part holds no lock, and is thrown away if the run changes meanwhile."""
        folder = self._folder
        with self._catching_up:
            if not History.load(folder).behind:
                return
            run, state = self.current()
            begun = status_of(folder / layout.HISTORY)

            def is_wanted() -> bool:
                """An edit and its undoing lead to the same state, but delete the draft."""
                now = status_of(folder / layout.HISTORY)
                same = now and begun and now.st_mtime_ns == begun.st_mtime_ns
                return bool(same) and self._state() == state

            try:
                with revision.drafted(folder, run, is_wanted) as draft:
                    page = page_or_warning(run, folder) if is_wanted() else None
                    if is_wanted():
                        with self._lock, revising(folder):
                            if is_wanted():
                                revision.put_in_place(folder, draft, page)
            except (InputError, OSError):
                if is_wanted():
                    raise

    def _read(self) -> tuple[Run, str]:
        return steadily(lambda: (Run.load(self._folder, self._device), self._state()), self._folder)

    def _state(self) -> str:
        """Empty while the run is being replaced."""
        if not (record := status_of(self._folder / layout.RECORD)):
            return ""
        return f"{record.st_ino:x}-{record.st_mtime_ns:x}-{History.load(self._folder).states[-1]}"
