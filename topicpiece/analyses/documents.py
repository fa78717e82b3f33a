"""Each topic's typical documents as a table, with where the user will find them."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from topicpiece.analyses.cells import with_shares
from topicpiece.analyses.conditions import columns_in, meeting
from topicpiece.analyses.groups import DateFormat
from topicpiece.analyses.typical import typical_rows
from topicpiece.inputs import columns
from topicpiece.inputs.documents import free_name
from topicpiece.output.tables import Table, styled
from topicpiece.run.sources import EXCERPT_CHARACTERS
from topicpiece.support import mapped
from topicpiece.support.errors import TopicWarning
from topicpiece.support.options import About, Option
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run

NO_TOPIC = "none"
_TOP = Option("top", kind=int, about=About(least=1))
_OURS = ("topic", "rank", "share", "row", "source_row", "source_file", "text")


def documents(
    run: Run,
    topic: int | str | None = None,
    top: int = 20,
    where: str | None = None,
    date_format: DateFormat = None,
) -> pa.Table:
    """`topic`, `rank`, `share`, `row`, where it came from, the input's columns, and its `text`."""
    among = None if where is None else meeting(where, run.columns, date_format)
    top = _TOP.checked(top, spelled("top"))
    if topic == NO_TOPIC:
        table = _fitting_none(run, top, among)
    else:
        table = _typical(run, run.results.numbers if topic is None else [topic], top, among)
    rows = table["row"].to_numpy()
    if among is not None and not len(rows):
        message = f"No text has {where}."
        if count := int(among.sum()):
            message = f"Of the {count:,} texts with {where}, none is typical of a chosen topic."
        warnings.warn(message, TopicWarning, stacklevel=2)
    if (origins := run.sources.origins) is not None:
        for name in ("file", "row"):
            if origins[name].null_count < len(origins):
                kind = pa.int64() if name == "row" else pa.large_string()
                table[f"source_{name}"] = mapped.rows_of(origins[name], rows).cast(kind)
    for name, values in run.columns.items():
        free = free_name(f"input_{name}", run.columns) if name in _OURS else name
        table[free] = mapped.rows_of(values, rows)
    texts = run.sources.texts_and_cuts(rows)
    if run.excerpts is not None:
        table["text"] = pa.array(
            [f"{t}…" if is_cut else t for t, is_cut in texts], pa.large_string()
        )
    _warn_of_gaps(run, rows, sum(is_cut for _, is_cut in texts))
    return pa.table(table)


def _typical(
    run: Run, numbers: list[Any], top: int, among: np.ndarray | None
) -> dict[str, pa.Array]:
    places = run.results.places(numbers)
    found = typical_rows(run, top, places, among)
    sizes = [len(rows) for rows in found]
    rows = np.array([row for some in found for row in some], np.int64)
    shares = mapped.take(run.recoverer.document_topic, rows)
    return {
        "topic": pa.array(np.repeat(numbers, sizes)),
        "rank": pa.array([rank + 1 for size in sizes for rank in range(size)], pa.int64()),
        "share": pa.array(shares[np.arange(len(rows)), np.repeat(places, sizes)]),
        "row": pa.array(rows),
    }


def _fitting_none(run: Run, top: int, among: np.ndarray | None) -> dict[str, pa.Array]:
    """The most novel come first."""
    is_wanted = (run.main_topics < 0) & with_shares(run.recoverer.document_topic)
    rows = np.flatnonzero(is_wanted if among is None else is_wanted & among)
    rows = rows[np.argsort(-mapped.take(run.novelty, rows), kind="stable")[:top]]
    return {
        "topic": pa.nulls(len(rows), pa.int64()),
        "rank": pa.array(np.arange(len(rows)) + 1),
        "share": pa.nulls(len(rows), pa.float32()),
        "row": pa.array(rows),
    }


def for_reading(
    run: Run, table: pa.Table, characters: int | None = None, where: str | None = None
) -> Table:
    """Of the input's columns it has the id and those in `where`. Texts end after `characters`."""
    wanted = str(run.model.record.settings.data.id_column or "id")
    styles = {"topic": "d", "share": ".0%", "row": "d", "source_file": "", "source_row": "d"}
    if not any(name.startswith("source_") and name in _OURS for name in table.column_names):
        styles["file"] = ""
    names = [] if where is None else columns_in(where, run.columns)
    names = [columns.find(wanted, run.columns) or "", *(n for n in names if n not in _OURS)]
    styles |= dict.fromkeys([*names, "text"], "")
    styles = {name: style for name, style in styles.items() if name in table.column_names}
    rows = table.select(list(styles)).to_pylist()
    for row in rows:
        if characters and len(row.get("text", "")) > characters:
            row["text"] = f"{row['text'][:characters]}…"
    shown = styled(styles)
    title = f"Typical documents where {where}" if where else "Typical documents"
    return Table("documents", title, shown, [list(row.values()) for row in rows])


def _warn_of_gaps(run: Run, rows: np.ndarray, cut: int) -> None:
    sources, gaps = run.sources, []
    unplaced = sources.origins is None or any(
        not any(origin.values()) for origin in mapped.rows_of(sources.origins, rows).to_pylist()
    )
    if unplaced and run.model.record.settings.data.paths:
        gaps.append("the documents' rows in your files (`row` counts the documents from 0)")
    if cut:
        gaps.append(
            f"more than the first {EXCERPT_CHARACTERS:,} characters of {cut} of these texts"
        )
    if gaps:
        message = f"This run did not store {', or '.join(gaps)}."
        warnings.warn(f"{message} A new fit does.", TopicWarning, stacklevel=3)
