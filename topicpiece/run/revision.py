"""Writing an edit, taking it back, and bringing a run's derived files up to date.

All but `drafted` need the folder's lock. See `history` for why a kill at any line does no harm.
"""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, takewhile
from pathlib import Path

from topicpiece.run import layout
from topicpiece.run.edits import described
from topicpiece.run.history import FIRST, History
from topicpiece.run.record import is_of_earlier_format
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.run.writer import RunWriter
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_tables
from topicpiece.support.files import (
    PRIVATE_FOLDER,
    atomic,
    give_access,
    status_of,
    write_json,
    write_text,
)

MOST_EDITS = 100  # that can be undone


def commit(writer: RunWriter, before: Run, after: Run) -> None:
    """`before` is the run in the folder. Once this returns, every reader finds `after` there."""
    folder = writer.out
    _renew_format(writer, before)
    if (after.model.curation, after.results) == (before.model.curation, before.results):
        return
    history = History.load(folder)
    if history == History():
        with _new_state(folder, FIRST) as first:
            _copy_edited(folder, first)
    _keep_own_shares(folder, after)
    name = uuid.uuid4().hex
    with _new_state(folder, name) as state:
        after.model.save_edits(state)
        after.results.save_json(state)
    edits = [*history.edits, described(before.model.curation, after.model.curation)][-MOST_EDITS:]
    _write(folder, History([*history.states, name][-len(edits) - 1 :], edits, behind=True))


def undo(writer: RunWriter, run: Run) -> Run:
    """Take back the latest edit of `run`, which is the run in the folder."""
    folder, history = writer.out, History.load(writer.out)
    if not history.edits:
        raise InputError("There is no edit to undo.")
    state = folder / layout.EDITS / history.states[-2]
    earlier = run.with_topics(run.model.with_edits(state), Results.load(state))
    _write(folder, History(history.states[:-1], history.edits[:-1], behind=True))
    return earlier


@contextmanager
def drafted(folder: Path, run: Run, is_wanted: Callable[[], bool] = lambda: True) -> Iterator[Path]:
    """A folder with the run's tables.

    Another edit may come meanwhile. Once the draft is not wanted, it is left incomplete.
    """
    draft = folder / layout.EDITS / f"{uuid.uuid4().hex}.draft"
    draft.mkdir(PRIVATE_FOLDER)
    try:
        tables = run.document_tables()
        wanted = chain([next(tables)], takewhile(lambda _: is_wanted(), tables))
        write_tables(wanted, draft / layout.DOCUMENTS)
        run.results.save_table(draft)
        run.save_topic_word(draft)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def put_in_place(folder: Path, draft: Path, report: str | None) -> None:
    """The draft is of the latest state, which the run's own files then show."""
    history = History.load(folder)
    _copy_edited(folder / layout.EDITS / history.states[-1], folder)
    _give_modes(draft, folder)
    for name in (layout.DOCUMENTS, layout.TOPICS_TABLE, layout.TOPIC_WORD):
        (draft / name).replace(folder / name)
    if report is None:
        (folder / layout.REPORT).unlink(missing_ok=True)
    else:
        write_text(report, folder / layout.REPORT, status_of(folder / layout.RECORD))
    _write(folder, replace(history, behind=False))


def _renew_format(writer: RunWriter, run: Run) -> None:
    """So that an earlier release asks for an upgrade, and does not misread the edits."""
    if is_of_earlier_format(writer.out):
        report = writer.out / layout.REPORT
        page = report.read_text(encoding="utf-8") if report.exists() else None
        writer.revise(run)
        if page is not None:
            writer.write_report(page)


def _keep_own_shares(folder: Path, run: Run) -> None:
    """From which a reader gets the edited shares while the table is behind."""
    if run.data.shares is not None and not (folder / layout.SHARES).exists():
        like = status_of(folder / layout.RECORD)
        mapped.save({"shares": run.data.shares}, folder / layout.SHARES, like)


@contextmanager
def _new_state(folder: Path, name: str) -> Iterator[Path]:
    state = folder / layout.EDITS / name
    if not state.parent.exists():
        state.parent.mkdir()
        give_access(state.parent, folder.stat())
    shutil.rmtree(state, ignore_errors=True)  # which a kill has left
    state.mkdir(PRIVATE_FOLDER)
    yield state
    _give_modes(state, folder)
    give_access(state, folder.stat())


def _give_modes(new: Path, folder: Path) -> None:
    """Each file gets the mode of the one that it stands for, or else that of the record."""
    for path in new.iterdir():
        if like := status_of(folder / path.name, folder / layout.RECORD):
            give_access(path, like)


def _copy_edited(source: Path, target: Path) -> None:
    for name in layout.EDITED:
        if (source / name).exists():
            with atomic(target / name, status_of(target / layout.RECORD)) as draft:
                shutil.copyfile(source / name, draft)
        else:
            (target / name).unlink(missing_ok=True)


def _write(folder: Path, history: History) -> None:
    write_json(history.as_json(), folder / layout.HISTORY, status_of(folder / layout.RECORD))
    for path in (folder / layout.EDITS).iterdir():
        if path.is_dir() and path.name not in history.states:
            shutil.rmtree(path, ignore_errors=True)
        elif path.suffix == ".draft":  # of a history, which a kill has left
            path.unlink()
