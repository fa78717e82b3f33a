"""Plain text: one document a line, unless it is a table that was saved as `.txt`."""

from __future__ import annotations

import csv
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import groupby, islice
from pathlib import Path
from statistics import mean
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs import headers
from topicpiece.inputs.batching import batches, collect
from topicpiece.inputs.columns import PROSE_WORDS, count_words, key
from topicpiece.inputs.delimited import quote_of, rows_of
from topicpiece.inputs.documents import Documents, origins_of, paragraphs_of, repeated
from topicpiece.inputs.headers import Row
from topicpiece.inputs.opening import open_text, suffix
from topicpiece.inputs.tables import Records
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

_SAMPLE = 2**21  # characters
_TITLES = 8  # more rows than these above a table make it part of a text
_EVEN = 0.8  # of the rows; the rest are a table's mistakes, which its reader names


def read_plain(path: Path, settings: DataSettings) -> Documents:
    if settings.split == "paragraphs":
        return _read_paragraphs(path, settings.encoding)
    with open_text(path, settings.encoding) as stream:
        records = Records.join(_lines(stream))
    texts = records.table[0] if len(records.rows) else collect([])
    head = texts[: headers.HEAD].to_pylist()
    tabs = {text.count("\t") for text in head}
    if len(texts) > 2 and len(tabs) == 1 and tabs != {0}:
        warnings.warn(
            f"Read {path} as one document a line. If it is a table with no header, pass "
            f"{spelled('data.header', False)}.",
            TopicWarning,
            stacklevel=2,
        )
    elif settings.header and _is_headed(head):
        warnings.warn(
            f"Read the first line of {path}, {head[0][:60]!r}, as a document. If it is a header, "
            f"name it with {spelled('data.text_column')}.",
            TopicWarning,
            stacklevel=2,
        )
    return Documents(texts, {}, origins=origins_of(len(texts), records.rows))


def _lines(stream: IO[str]) -> Iterator[Records]:
    first = 1
    while text := stream.read(mapped.BLOCK_BYTES // 8) + stream.readline():
        block = pa.array([text.removesuffix("\n")], pa.large_string())
        lines = pc.utf8_trim_whitespace(pc.split_pattern(block, "\n").values)
        filled = np.flatnonzero(pc.binary_length(lines))
        texts = lines if len(filled) == len(lines) else lines.take(filled)
        yield Records(pa.table({"text": texts}), first + filled)
        first += len(lines)


def _read_paragraphs(path: Path, encoding: str) -> Documents:
    """As `Documents.paragraphs` would split the file's one record, which may not fit in memory."""
    with open_text(path, encoding) as stream:
        filled = (blank for blank, _ in groupby(stream, str.isspace) if not blank)
        spaced = len(list(islice(filled, 2))) == 2
    with open_text(path, encoding) as stream:
        if spaced:
            groups = groupby(stream, str.isspace)
            texts = collect("".join(lines).strip() for blank, lines in groups if not blank)
        else:
            some = (pa.chunked_array([b], pa.large_string()) for b in batches(_runs(stream), len))
            texts = mapped.column((paragraphs_of(part)[0] for part in some), pa.large_string())
    numbers = (np.arange(rows.start, rows.stop) for rows in mapped.blocks(len(texts), 8))
    added = {
        "record": repeated(0, pa.int64(), len(texts)),
        "paragraph": mapped.column(map(pa.array, numbers), pa.int64()),
    }
    return Documents(texts, added, record_column="record")


def _runs(lines: Iterable[str]) -> Iterator[str]:
    """A line that ends in a hyphen stays with the next."""
    run = []
    for line in filter(str.strip, lines):
        run.append(line)
        if not line.endswith("-\n"):
            yield "".join(run)
            run = []
    if run:
        yield "".join(run)


def is_column(path: Path, settings: DataSettings, names: Sequence[str]) -> bool:
    """Whether it is a table of one column: its header is known, or its cells are quoted."""
    with open_text(path, settings.encoding, "replace") as stream:
        lines = list(islice(filter(None, map(str.strip, stream)), headers.HEAD))
        if not (settings.header and lines):
            return False
        if key(lines[0].strip('"')[:500]) in map(key, names):
            return True
        if not any(line.startswith('"') for line in lines):
            return False
    with open_text(path, settings.encoding, "replace") as stream, suppress(csv.Error):
        rows = list(islice(filter(headers.is_filled, rows_of(stream, ",", '"')), headers.HEAD))
        whole = all(len(cells) == 1 for *_, cells in rows)
        return whole and _is_headed([cells[0].strip() for *_, cells in rows])
    return False


def _is_headed(lines: Sequence[str]) -> bool:
    """Whether a terse name stands above lines of prose."""
    if len(lines) < 3 or not 0 < count_words(lines[0]) < PROSE_WORDS or not _is_name(lines[0]):
        return False
    prose = mean(count_words(line) >= PROSE_WORDS for line in lines[1:]) >= _EVEN
    return prose and "," not in lines[0]


def table_separator(path: Path, settings: DataSettings, names: Sequence[str]) -> str | None:
    """The separator if the file is a table, and None if its lines are prose."""
    with open_text(path, settings.encoding, "replace") as stream:
        sample = stream.read(_SAMPLE)
    if suffix(path) == ".tab" and "\t" in sample:
        return "\t"
    for separator in filter(sample.__contains__, "\t;,|"):
        # Quotes may be ordinary characters, and a table with a stray one is still a table.
        for quote in (quote_of(sample, separator), None):
            head: list[Row] = []
            with suppress(csv.Error):
                rows = filter(headers.is_filled, rows_of(StringIO(sample), separator, quote))
                head = list(islice(rows, headers.HEAD))
            if head and _is_table(head, sample, separator, path, settings, names):
                return separator
    return None


def _is_table(
    head: Sequence[Row],
    sample: str,
    separator: str,
    path: Path,
    settings: DataSettings,
    names: Sequence[str],
) -> bool:
    try:
        at = headers.header_row(head, names, path) if settings.header else 0
    except InputError:  # it has no header, which its reader will say if the user expects columns
        return separator == "\t" and settings.text_column is not None and _is_even(head)
    (_, line, header), body = head[at], head[at + 1 :]
    if at > _TITLES or headers.extent(header) < 2 or headers.is_one_column(head[at:]):
        return False
    # Prose has a space after its commas, and a program's table has none.
    tight = separator == "\t" or f"{separator} " not in sample.split("\n", line)[line - 1]
    if not settings.header:
        return _is_even(head) and (tight or settings.text_column is not None)
    if headers.named_row(head, names) == at:
        return (tight and at == 0) or (bool(body) and _is_even(head[at:]))
    if not (body and _is_even(head[at:])):
        return False
    if str(settings.text_column).isdecimal() and tight:
        return True
    columns = [(top.strip(), headers.values(body, n)) for n, top in enumerate(header)]
    columns = [(top, below) for top, below in columns if below and count_words(top)]
    numbers = any(all(map(headers.NUMBER_OR_DATE.fullmatch, below)) for _, below in columns)
    named = all(_is_name(top) for top, _ in columns) and (tight or len(body) > 2)
    if numbers and (separator == "\t" or named):
        return True
    return tight and any(
        _is_name(top) and mean(map(count_words, below)) >= PROSE_WORDS for top, below in columns
    )


def _is_even(rows: Sequence[Row]) -> bool:
    width = len(rows[0][2])
    # Some programs end each row but the header with a separator.
    fitting = sum(len(cells) >= width and cells[width:] in ([], [""]) for *_, cells in rows)
    return width > 1 and fitting >= _EVEN * len(rows)


def _is_name(cell: str) -> bool:
    """A column's name is terse, or it is a survey's question."""
    return cell[-1] in "?？" or (count_words(cell) < PROSE_WORDS and cell[-1] not in ".!。")
