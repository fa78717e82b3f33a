"""CSV and TSV, with whichever separator and quotes the file uses."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

from topicpiece.inputs.columns import key
from topicpiece.inputs.grids import SplitColumn, from_rows
from topicpiece.inputs.headers import HEAD, NUMBER_OR_DATE, Row
from topicpiece.inputs.opening import open_text, suffix
from topicpiece.inputs.tables import Records
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_SAMPLE = 2**22  # characters
_IN_CELL = rf"[^{SEPARATORS}\n]"
_SINGLE_QUOTED = re.compile(rf"'(?<!{_IN_CELL}')(?:[^']|'')*+'(?!{_IN_CELL})")
_QUOTED = re.compile(r'(?:"[^"]*"?)+')
_OPENING_QUOTE = re.compile(rf'"(?<!{_IN_CELL}")')
_PADDING = re.compile(rf"([{SEPARATORS}])\1{{16,}}")
# Prose has a space after its marks, and a program's table has none.
_PUNCTUATION = re.compile(r"&#?\w+;|[;|](?=\s|$)")
_FENCE = re.compile(r"```\w*")
_HINT = re.compile(rf"sep=([{SEPARATORS}])\n")  # a first line that Excel obeys, and does not show


def read_delimited(
    path: Path, settings: DataSettings, names: Sequence[str], separator: str | None = None
) -> Records:
    def read(quote: str | None) -> Records:
        try:
            return _read(path, settings, names, mark, quote)
        except SplitColumn:
            if not settings.header or _may_be_titled(sample, names):
                raise
        # Excel leaves a text's commas bare where its own separator is the semicolon.
        return _read(path, settings, names, _NO_SEPARATOR, quote)

    with open_text(path, settings.encoding) as stream:
        sample = stream.read(_SAMPLE)
    mark = separator or _separator(sample, "\t" if suffix(path) == ".tsv" else ",")
    if settings.header and mark in ";|" and _is_punctuation(sample, mark, names):
        mark = _NO_SEPARATOR
    try:
        return read(quote_of(sample, mark))
    except csv.Error as error:
        # Many programs write TSV with no quoting, so that a quote is a character like any other.
        if mark == "\t" and _is_even(path, settings):
            return read(None)
        raise InputError(
            f"{path} has an unclosed or stray quote in the record at {error}. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None


def _may_be_titled(sample: str, names: Sequence[str]) -> bool:
    """Whether a header of one cell may be a title, with a separator near the top below it."""
    header, *below = sample.lstrip().split("\n", 3)[:3]
    if key(header.strip('" ')[:500]) in map(key, names):
        return "\t" in "".join(below)
    return bool(re.search(r"[;\t|]", header + _PUNCTUATION.sub("", "\n".join(below))))


def _is_punctuation(sample: str, mark: str, names: Sequence[str]) -> bool:
    """Whether the rows under a word or a question are prose, and none of them is a header."""
    header, *below = (line.strip() for line in sample.lstrip().split("\n", HEAD)[:HEAD])
    if mark in header or not (below and below[0]) or (" " in header and "?" not in header):
        return False
    cells = {cell.strip('" ') for line in below for cell in line.split(mark)}
    named = not {key(cell[:500]) for cell in cells}.isdisjoint(map(key, names))
    numbers = sum(bool(NUMBER_OR_DATE.fullmatch(cell)) for cell in cells) > 1
    return not (named or numbers or mark in _PUNCTUATION.sub("", "\n".join(below)))


def read_column(path: Path, settings: DataSettings, names: Sequence[str]) -> Records:
    """A table of one column. Its quotes are ordinary characters unless they are as in CSV."""
    try:
        return _read(path, settings, names, _NO_SEPARATOR, '"')
    except csv.Error:
        return _read(path, settings, names, _NO_SEPARATOR, None)


def _read(
    path: Path, settings: DataSettings, names: Sequence[str], separator: str, quote: str | None
) -> Records:
    with open_text(path, settings.encoding) as lines:
        first = lines.readline()
        rows = rows_of(chain([first], lines), separator, quote)
        if _FENCE.fullmatch(first.strip()):  # as a chatbot gives a table
            rows = (row for row in rows if not _FENCE.fullmatch("".join(row[2]).strip()))
        return from_rows(rows, path, settings, names)


def rows_of(lines: Iterable[str], separator: str, quote: str | None) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    last = ""
    quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    reader = csv.reader(
        (last := text for text in lines),
        delimiter=separator,
        quotechar=quote,
        quoting=quoting,
        skipinitialspace=True,
        strict=True,
    )
    row, line = 0, 1
    try:
        for cells in reader:
            breaks = reader.line_num - line
            # Two stray quotes can pair up, and hide whole rows inside one cell.
            if breaks and separator == "\t" and _hides_rows(cells, breaks):
                raise csv.Error
            if line > 1 or not _HINT.fullmatch(last):
                row += 1
                yield row, line, [] if len(cells) == 1 and last.isspace() else cells
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(f"line {line}") from None


def _hides_rows(cells: Sequence[str], breaks: int) -> bool:
    tabs = "".join(cells).count("\t")
    even = len({line.count("\t") for line in "\t".join(cells).split("\n")}) == 1
    return tabs > 0 and (even or tabs == breaks * (len(cells) - 1))


def _separator(sample: str, usual: str) -> str:
    if hint := _HINT.match(sample):
        return hint[1]
    # Quoted cells and padding are shortened, so that many rows fit even if they are long.
    single = len(_SINGLE_QUOTED.findall(sample)) > len(_OPENING_QUOTE.findall(sample))
    sample = (_SINGLE_QUOTED if single else _QUOTED).sub('"x"', sample)
    sample = _PADDING.sub(r"\1\1", sample[: 2**20])[:16384].replace("\0", " ")
    if usual == "\t" and usual in sample:
        return usual
    # A mark that only some lines have is the punctuation of a one-column table's prose.
    lines = [line for line in sample.split("\n") if line.strip()]
    marks = [
        mark
        for mark in SEPARATORS
        if mark in "".join(lines[:1]) or all(mark in line for line in lines[len(lines) // 2 : -1])
    ]
    if marks in ([], [usual]):
        return usual
    # The standard library's sniffer is misled by the commas and quotes of prose.
    import clevercsv  # slow to import

    dialect = clevercsv.Detector().detect(sample, delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter in marks else usual


def quote_of(sample: str, separator: str) -> str:
    """An apostrophe is a quote only if it makes the rows more even, or is plainly used as one.

    A sniffer would take it for one in `'Tis the season`, and join rows.
    """
    wrapped = _SINGLE_QUOTED.findall(sample)
    if not wrapped:
        return '"'
    double, rows = _unevenness(sample, separator, '"')
    single, _ = _unevenness(sample, separator, "'")
    usual = 2 * len(wrapped) > rows or any("''" in cell[1:-1] for cell in wrapped)
    usual = usual and not _OPENING_QUOTE.search(sample)
    return "'" if single < double or (single == double and usual) else '"'


def _unevenness(sample: str, separator: str, quote: str) -> tuple[int, int]:
    """The number of rows that do not fit the table, and of those that do."""
    widths: Counter[int] = Counter()
    lines = StringIO(sample)
    try:
        widths.update(len(cells) for *_, cells in rows_of(lines, separator, quote) if cells)
    except csv.Error:
        if len(sample) < _SAMPLE or lines.read(1):  # or else the sample ends inside a cell
            return len(sample), 0
    fitting = max(widths.values(), default=0)
    return widths.total() - fitting, fitting


def _is_even(path: Path, settings: DataSettings) -> bool:
    """Whether every line below the title is a whole row, as in a TSV file with no quoting."""
    with open_text(path, settings.encoding) as lines:
        tabs = (line.count("\t") for line in lines if not line.isspace())
        counts = dropwhile(lambda count: not count, tabs)
        header = next(counts, 0)
        return set(counts) in (set(), {header}, {header + 1})  # each row may end in a tab
