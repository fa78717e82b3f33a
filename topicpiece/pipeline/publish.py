"""A run goes to its folder whole, and only then is its report drawn."""

from __future__ import annotations

import logging
import shlex
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import Columns
from topicpiece.pipeline.curate import with_report
from topicpiece.report.content import content, with_names
from topicpiece.report.page import page_of
from topicpiece.run import layout, revision
from topicpiece.run.documents import stored_names
from topicpiece.run.held_out import HeldOut
from topicpiece.run.history import History
from topicpiece.run.run import Run, load_model
from topicpiece.run.sources import Sources
from topicpiece.run.writer import RunWriter, claim
from topicpiece.support import mapped
from topicpiece.support.errors import TopicWarning

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)


def save(run: Run, folder: Path, overwrite: bool) -> None:
    with claim(folder, overwrite=overwrite) as writer:
        writer.begin(run.model, run.data)
        writer.finish(run)
        draw_report(run, writer)


def renewed(writer: RunWriter, documents: Documents, held_out: HeldOut | None) -> Run:
    """The finished run of a resumed fit, with the input's rows and columns as they are now."""
    log.info("This run is already finished")
    writer.remove_drafts()
    stored = Run.load_to_replace(writer.folder)
    sources = Sources.of(documents, stored.excerpts is not None, held_out)
    run = replace(stored, columns=documents.columns, sources=sources)
    same = _same_columns(stored_names(run.columns), stored.columns)
    if held_out and (before := stored.sources.held_out):
        same = same and _same_columns(held_out.documents.columns, before.documents.columns)
    if not (same and sources.same_origins(stored.sources)):
        log.info("The input's rows or other columns have changed, and the run now has the new ones")
        writer.revise(run)
    return run


def _same_columns(new: Columns, old: Columns) -> bool:
    return list(new) == list(old) and all(
        new[name][rows].equals(values[rows])
        for name, values in old.items()
        for rows in mapped.blocks(len(values), values.get_total_buffer_size() / len(values))
    )


def revise(folder: Path, change: Callable[[Run], Run], device: torch.device | str) -> Run:
    """Change a finished run's topics, and bring all its files up to date."""
    with revising(folder) as writer:
        before = Run.load(folder, device)
        run = change(before)
        page = _renamed_page(before, run, folder, History.load(folder))
        revision.commit(writer, before, run)
        _catch_up(writer, run, page or page_or_warning(run, folder))
    return run


def undo(folder: Path, device: torch.device | str) -> Run:
    with revising(folder) as writer:
        history, before = History.load(folder), Run.load(folder, device)
        run = revision.undo(writer, before)
        log.info(f"Undone: {history.edits[-1]}")
        page = _renamed_page(before, run, folder, history)
        _catch_up(writer, run, page or page_or_warning(run, folder))
    return run


def redraw(folder: Path, options: dict[str, Any], reset: bool, device: torch.device | str) -> None:
    """Draw a run's report with other options, which the run then keeps."""
    with revising(folder) as writer:
        before = Run.load(folder, device)
        run = with_report(before, options, reset)
        page = report_page(run)  # first, so that a bad option changes no file
        revision.commit(writer, before, run)
        _catch_up(writer, run, page)


def _catch_up(writer: RunWriter, run: Run, page: str | None) -> None:
    if History.load(writer.out).behind:
        with revision.drafted(writer.out, run) as draft:
            revision.put_in_place(writer.out, draft, page)
    elif page is not None:
        run.save_topic_word(writer.out)
        writer.write_report(page)


def _renamed_page(before: Run, run: Run, folder: Path, history: History) -> str | None:
    """The folder's report with new names, if it shows `before` and nothing else has changed."""
    same_options = run.model.curation.report == before.model.curation.report
    if history.behind or run.recoverer is not before.recoverer or not same_options:
        return None
    try:
        return with_names((folder / layout.REPORT).read_text(encoding="utf-8"), run)
    except (OSError, ValueError, LookupError, TypeError):  # it is missing, or is not ours
        return None


def report_page(run: Run) -> str:
    return page_of("explorer", content(run, **run.model.curation.report))


def draw_report(run: Run, writer: RunWriter) -> None:
    with _failing_softly(writer.out):
        run.save_topic_word(writer.out)
        writer.write_report(report_page(run))


def page_or_warning(run: Run, folder: Path) -> str | None:
    with _failing_softly(folder):
        return report_page(run)
    return None


@contextmanager
def _failing_softly(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # whatever it is, the run is safe
        warnings.warn(
            f"The run is complete, but its report failed ({type(error).__name__}: {error}). "
            f"`topicpiece report {shlex.quote(str(folder))}` tries again.",
            TopicWarning,
            stacklevel=4,
        )


@contextmanager
def revising(folder: Path) -> Iterator[RunWriter]:
    """Hold a finished run's lock."""
    if not (folder / layout.RECORD).exists() and not (folder / layout.REPLACEMENT).exists():
        load_model(folder)  # which says why not
    with claim(folder, overwrite=True) as writer:
        writer.require_no_rival()
        yield writer
