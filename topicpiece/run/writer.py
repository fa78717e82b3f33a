"""Creating, resuming and replacing a run folder without ever losing a finished run.

A new run is built in place, and is finished when `unfinished.json` becomes `run.json`. A run that
replaces another is built in a subfolder and moved up once it is complete.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from topicpiece.run import layout
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.run import Run
from topicpiece.settings import DATA
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.files import (
    PRIVATE_FOLDER,
    atomic,
    give_access,
    read_json,
    reading,
    status_of,
    write_text,
)
from topicpiece.support.spelling import spelled

_RETIRED_RECORD = "retired.json"
_OF_TRAINING = (layout.LOG, layout.BEST_CHECKPOINT, layout.LAST_CHECKPOINT)
_READ_ANEW = (
    " The file may be the same: an earlier topicpiece began the run, and exports such as RIS and "
    "WhatsApp are now read differently. If so, start again, or finish it with that release."
)


class Writer:
    """For a fit that has no folder, and so writes nothing."""

    out: Path | None = None
    folder: Path | None = None

    @property
    def finished(self) -> bool:
        return False

    def earlier(self) -> Record | None:
        """The record of the work in the folder, if that is to be resumed."""
        return None

    def resumed(self, record: Record) -> Record:
        return record

    def begin(self, model: Model, data: Inputs) -> None: ...

    def finish(self, run: Run) -> None: ...


class RunWriter(Writer):
    """Use through `claim`. `folder` is where files go until `finish`."""

    out: Path
    folder: Path

    def __init__(self, out: Path, resume: bool, overwrite: bool) -> None:
        self.out = self.folder = out
        self.resumes = resume
        self._old_report = status_of(out / layout.REPORT)  # which goes before the new one is drawn
        self._promote()
        if (out / layout.RECORD).exists():
            if overwrite:
                _require_ours(out)
                self.folder = out / layout.REPLACEMENT
            elif not resume:
                raise InputError(
                    f"{out} already holds a run. Choose another folder, or pass "
                    f"{spelled('overwrite', True)}."
                )
        elif (out / layout.UNFINISHED_RECORD).exists():
            if (out / layout.LAST_CHECKPOINT).exists() and not (resume or overwrite):
                raise InputError(
                    f"{out} holds an unfinished run. Pass {spelled('resume', True)} to go on with "
                    f"it, or {spelled('overwrite', True)} to start again."
                )
        elif any(not entry.name.startswith(".") for entry in out.iterdir()):
            raise InputError(f"{out} holds other files and is not a run. Choose another folder.")

    @property
    def finished(self) -> bool:
        return (self.folder / layout.RECORD).exists()

    def earlier(self) -> Record | None:
        return begun(self.folder) if self.resumes else None

    def resumed(self, record: Record) -> Record:
        """The stored record if there is earlier work to go on with; otherwise `record`."""
        if self.finished and self._is_replacing(record):
            self.folder = self.out / layout.REPLACEMENT
        started = self.finished or (self.folder / layout.LAST_CHECKPOINT).exists()
        if not (self.resumes and started):
            return record
        name = layout.RECORD if self.finished else layout.UNFINISHED_RECORD
        earlier = Record.load(self.folder / name)
        if differences := record.differences(earlier):
            is_older = earlier.data.language is None
            cause = _READ_ANEW if is_older and DATA in differences else ""
            raise InputError(
                f"Cannot resume {self.out}: {', '.join(differences)} changed since it began. "
                f"Repeat the first command, or pass {spelled('overwrite', True)} without "
                f"{spelled('resume', True)}.{cause}"
            )
        return replace(earlier, origin=record.origin)

    def begin(self, model: Model, data: Inputs) -> None:
        """Write all that is known before training, so that checkpoints can be evaluated."""
        self.folder.mkdir(PRIVATE_FOLDER, exist_ok=True)  # until its files have their modes
        if self.resumes and (self.folder / layout.LAST_CHECKPOINT).exists():
            _require_same_inputs(self.folder, model, data)
        else:
            _clear(self.folder)
        self.remove_drafts()
        model.record.save(self.folder / layout.UNFINISHED_RECORD)
        model.save_vocabulary(self.folder)
        data.save(self.folder)

    def remove_drafts(self) -> None:
        """Delete the half-written files that a kill has left."""
        for draft in self.folder.glob("**/.*.draft"):
            draft.unlink(missing_ok=True)

    def finish(self, run: Run) -> None:
        """A run that replaces itself keeps what only its folder holds."""
        earlier = self.out / layout.RECORD
        same = earlier.exists() and Record.load(earlier).key == run.model.record.key
        run.save_outputs(self.folder)
        for name in (name for name in _OF_TRAINING if same and (self.out / name).exists()):
            (self.folder / name).parent.mkdir(exist_ok=True)
            with atomic(self.folder / name) as draft:
                shutil.copyfile(self.out / name, draft)
        self._keep_modes()
        (self.folder / layout.UNFINISHED_RECORD).replace(self.folder / layout.RECORD)
        self._promote()

    def write_report(self, page: str) -> None:
        like = self._old_report or status_of(self.out / layout.RECORD)
        write_text(page, self.out / layout.REPORT, like)

    def _keep_modes(self) -> None:
        """Each file gets the mode of the one that it replaces, or else that of the old record."""
        if self.folder == self.out:
            return
        self._old_report = status_of(self.out / layout.REPORT)
        for name in (*layout.CONTENTS, layout.UNFINISHED_RECORD):
            like = status_of(self.out / name, self.out / layout.RECORD)
            if like and (self.folder / name).exists():
                give_access(self.folder / name, like)

    def require_no_rival(self) -> None:
        """Before a revision, which would be built where that fit has its checkpoints."""
        if (self.out / layout.REPLACEMENT / layout.LAST_CHECKPOINT).exists():
            raise InputError(
                f"A fit that replaces {self.out} is unfinished. Finish it with "
                f"{spelled('resume', True)}, or delete {self.out / layout.REPLACEMENT}."
            )

    def revise(self, run: Run) -> None:
        """Replace the finished run with a changed one."""
        self.require_no_rival()
        self.folder = self.out / layout.REPLACEMENT
        self.begin(run.model, run.data)
        self.finish(run)

    def _is_replacing(self, record: Record) -> bool:
        """Whether this very fit was interrupted while it overwrote the finished run."""
        path = self.out / layout.REPLACEMENT / layout.UNFINISHED_RECORD
        if not path.exists():
            return False
        begun, finished = Record.load(path), Record.load(self.out / layout.RECORD)
        return begun.key != finished.key and not record.differences(begun)  # `revise` keeps the key

    def _promote(self) -> None:
        """Move a complete replacement up. After a kill at any line, a second call finishes it."""
        out, new = self.out, self.out / layout.REPLACEMENT
        if not (new / layout.RECORD).exists():
            return
        if (out / layout.RECORD).exists():
            (out / layout.RECORD).replace(new / _RETIRED_RECORD)
        if (new / _RETIRED_RECORD).exists():
            _clear(out)
            (new / _RETIRED_RECORD).unlink()
        for name in (*layout.CONTENTS, layout.RECORD):
            if (new / name).exists():
                (out / name).parent.mkdir(exist_ok=True)
                (new / name).replace(out / name)
        shutil.rmtree(new)


@contextmanager
def claim(out: Path, resume: bool = False, overwrite: bool = False) -> Iterator[RunWriter]:
    """Check that a run may be written to `out`, and keep other processes out meanwhile."""
    if out.is_file():
        raise InputError(f"{out} is a file. A run needs a folder.")
    created = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(out):
            yield RunWriter(out, resume, overwrite)
    finally:
        if created:
            with suppress(OSError):
                out.rmdir()  # only if the attempt left nothing


def begun(out: Path) -> Record | None:
    """The record of the latest work in a folder."""
    unfinished = layout.UNFINISHED_RECORD
    paths = out / layout.REPLACEMENT / unfinished, out / layout.RECORD, out / unfinished
    with suppress(InputError):  # which the fit reports, if it matters
        return next((Record.load(path) for path in paths if path.exists()), None)
    return None


def write_run(run: Run, folder: Path, overwrite: bool = False) -> None:
    with claim(folder, overwrite=overwrite) as writer:
        writer.begin(run.model, run.data)
        writer.finish(run)


def _clear(folder: Path) -> None:
    (folder / layout.HISTORY).unlink(missing_ok=True)
    shutil.rmtree(folder / layout.EDITS, ignore_errors=True)
    for name in layout.CONTENTS:
        (folder / name).unlink(missing_ok=True)


class BusyError(InputError):
    """Another process is writing to the run folder."""


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    lock = FileLock(out / layout.LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise BusyError(f"Another process is writing to {out}. Wait for it to end.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # first, since afterwards it could be the next holder's
            (out / layout.LOCK).unlink(missing_ok=True)
        lock.release()
        if os.name == "nt":  # where a held file cannot be deleted
            with suppress(OSError):
                (out / layout.LOCK).unlink(missing_ok=True)


def _require_ours(folder: Path) -> None:
    """Another program's `run.json` must not get its folder cleared."""
    try:
        Record.load(folder / layout.RECORD)
    except InputError as error:
        raise InputError(
            f"Will not overwrite {folder}: its {layout.RECORD} is damaged, or is not from this or "
            "an earlier topicpiece. Choose another folder, or delete this one."
        ) from error


def _require_same_inputs(folder: Path, model: Model, data: Inputs) -> None:
    """A tokenizer or an encoder can change under the same name."""
    with reading(folder / layout.VOCABULARY) as path:
        stored, vocabulary = read_json(path), model.vocabulary
        same = (stored["words"], stored["tokens"]) == (vocabulary.words, vocabulary.tokens)
    if same and data.embeddings is not None:
        with reading(folder / layout.EMBEDDINGS) as path:
            before = mapped.load(path)["embeddings"][:100]
        # Another device gives slightly different values.
        now = data.embeddings[:100]
        same = before.shape == now.shape and np.allclose(before, now, atol=1e-3)
    if not same:
        raise InputError(
            "Cannot resume: the tokenizer, the lemmatiser or the embedding model has changed "
            f"since the run began. Restore it, or pass {spelled('overwrite', True)} without "
            f"{spelled('resume', True)}."
        )
