"""The table in a grid of cells, whether they come from a workbook or from separated text."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from topicpiece.inputs import columns
from topicpiece.inputs.batching import batches
from topicpiece.inputs.exports.surveys import survey_header
from topicpiece.inputs.headers import (
    HEAD,
    Row,
    extent,
    header_row,
    is_apart,
    is_filled,
    is_one_column,
)
from topicpiece.inputs.tables import Records
from topicpiece.inputs.totals import without_totals
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

_CELL = 16  # what an empty one costs, counted in characters


class SplitColumn(InputError):
    """The header has one cell, and a row has more."""


def from_rows(
    rows: Iterable[Row], path: Path, settings: DataSettings, names: Sequence[str]
) -> Records:
    """`names` are those that the text column may have. A line with nothing on it has no cells."""
    # A workbook is in memory already, and its cells have types that only a whole column settles.
    whole = isinstance(rows, list)
    rows = iter(rows)
    top, head = [], []  # the first rows, and those of them that are filled
    for row in rows:
        top.append(row)
        if is_filled(row):
            head.append(row)
        if len(head) == HEAD:
            break
    if not head:
        return Records.none()
    header: Sequence[object]
    if settings.header and (survey := survey_header(head, names)):
        at, header = survey
        start = head[at][0]
    elif settings.header:
        at = _header(head, names, path)
        start, _, header = head[at]
    else:
        at = start = 0
        header = [None] * len(head[0][2])
    body = (row for row in chain(top, rows) if row[0] > start)
    records: Iterator[Row]
    if is_one_column(head[at:]):
        records = _answers(body, path)
    elif _has_prose(head[at:]):  # in a list of words and their counts, "total" is a word
        records = without_totals(filter(is_filled, body), path)
    else:
        records = filter(is_filled, body)
    some = filter(None, [list(records)]) if whole else batches(records, _characters)
    return Records.join(_batches(header, some, path), absent="")


def _has_prose(rows: Sequence[Row]) -> bool:
    cells = (cell for *_, cells in rows for cell in cells if isinstance(cell, str))
    return any(columns.count_words(cell) >= columns.PROSE_WORDS for cell in cells)


def _characters(row: Row) -> int:
    return len("".join(row[2])) + _CELL * len(row[2])


def _header(head: Sequence[Row], names: Sequence[str], path: Path) -> int:
    at = header_row(head, names, path)
    if at and extent(head[at - 1][2]) >= extent(head[at][2]) > 1 and not is_apart(head, at):
        message = f"Took what is above line {head[at][1]} of {path} for a title."
        cure = f"If it is the header, name its text column with {spelled('data.text_column')}."
        warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
    return at


def _answers(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    """In a table of one column an empty cell is a missing answer: those below must not move up."""
    waiting: list[Row] = []
    gaps = first_gap = kept = 0
    for row in rows:
        # Empty rows that no answer follows are padding, unless they are written out as "".
        if not is_filled(row) and row[2] != [""]:
            waiting.append(row)
            continue
        if kept and (empty := [line for _, line, cells in waiting if not cells]):
            gaps += 1
            first_gap = first_gap or empty[0]
        yield from (blank for blank in waiting if blank[2])
        yield row
        waiting = []
        kept += 1
    if 0 < gaps < kept - 1:  # a gap after every record is only double spacing
        warnings.warn(
            f"Skipped the empty lines of {path} (the first is line {first_gap}). If they are "
            'missing answers that should keep their rows, write "" on each, or add a column of '
            "ids.",
            TopicWarning,
            stacklevel=2,
        )


def _batches(header: Sequence[object], some: Iterable[list[Row]], path: Path) -> Iterator[Records]:
    labels, named, width = columns.tidy_names(header), extent(header), len(header)
    short = first_short = 0
    for batch in some:
        for _, line, cells in batch:
            if len(cells) < width:
                short += 1
                first_short = first_short or line
                cells += [""] * (width - len(cells))
            elif len(cells) > width and extent(cells) > width:
                kind = SplitColumn if width == 1 else InputError
                raise kind(
                    f"Line {line} of {path} has {len(cells)} cells, but the table has {width} "
                    f"({columns.listing(labels)}). Put quotes around a text that holds the "
                    "separator. For one document a line, use a .txt file with no header."
                )
        # A spreadsheet may pad every row with thousands of empty cells.
        used = width if width < named + 100 else max(named, *(extent(row[2]) for row in batch))
        by_column = islice(zip(*(row[2] for row in batch), strict=False), used)
        table = pa.table([columns.typed(cells) for cells in by_column], labels[:used])
        yield Records(table, np.array([row[0] for row in batch], np.int64))
    if short and named == width:
        warnings.warn(
            f"{path} has rows with too few cells ({short}, the first at line {first_short}); "
            "the rest were taken as empty. A text with line breaks needs quotes around it.",
            TopicWarning,
            stacklevel=2,
        )
