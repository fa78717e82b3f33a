"""CSV, TSV, xlsx, JSON Lines and Parquet, each as an Arrow table with tidy column names."""

from __future__ import annotations

import codecs
import csv
import gzip
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from io import TextIOWrapper
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import mode
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from topicpiece.errors import InputError, TopicWarning
from topicpiece.inputs import columns
from topicpiece.inputs.documents import is_string
from topicpiece.settings import DataSettings
from topicpiece.spelling import spelled

T = TypeVar("T")
Row = tuple[int, list[Any]]  # the line or row number as the user sees it, and the cells

_BATCH = 8192  # records that are Python objects at one time
_HEAD = 50  # rows searched for the header
_QUOTED = re.compile(r'(?:"[^"]*"?)+')
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*")


def suffix(path: Path) -> str:
    """The suffix that gives the format: `.csv` for `Notes.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_text(path: Path, encoding: str) -> TextIOWrapper:
    """Open a file, gzipped or not, with no byte-order mark and every line end as a line feed."""
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding)
    return path.open(encoding=encoding)


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, _BATCH)):
        yield batch


def read_parquet(path: Path, settings: DataSettings, names: Sequence[str]) -> pa.Table:
    with path.open("rb") as stream:
        table = pq.ParquetFile(stream).read()
    # One layout for strings: it joins with the other formats' and has no limit at 2 GB.
    cells = [c.cast(pa.large_string()) if is_string(c.type) else c for c in table.columns]
    return _without_null_rows(pa.table(cells, columns.tidy_names(table.column_names)))


def read_json_lines(path: Path, settings: DataSettings, names: Sequence[str]) -> pa.Table:
    # Arrow's own reader turns strings into timestamps, and stops at a key of mixed types.
    tables = []
    with open_text(path, settings.encoding) as lines:
        for batch in batches(_objects(lines, path)):
            keys = dict.fromkeys(chain.from_iterable(batch))
            tables.append(pa.table({k: columns.typed([r.get(k) for r in batch]) for k in keys}))
    table = columns.join(tables)
    return _without_null_rows(table.rename_columns(columns.tidy_names(table.column_names)))


def _objects(lines: Iterable[str], path: Path) -> Iterator[dict[str, Any]]:
    cure = 'JSON Lines has one whole object a line, such as {"text": "..."}.'
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line, parse_constant=lambda _: None)  # NaN is a missing value
        except json.JSONDecodeError as error:
            raise InputError(f"Line {number} of {path} is not JSON ({error.msg}). {cure}") from None
        if not isinstance(record, dict):
            raise InputError(f"Line {number} of {path} is not an object. {cure}")
        if record:
            yield record


def _without_null_rows(table: pa.Table) -> pa.Table:
    """Drop wholly blank rows. A null in a table's only column is a missing text, and stays."""
    if table.num_columns < 2 or not all(column.null_count for column in table.columns):
        return table
    return table.filter(reduce(pc.or_, map(pc.is_valid, table.columns)))


def read_xlsx(path: Path, settings: DataSettings, names: Sequence[str]) -> pa.Table:
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    sheets = {}
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            # With the empty margin, so that row and column numbers are the sheet's own.
            grid = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            if rows := list(_filled(enumerate(([*map(_cell, row)] for row in grid), 1))):
                sheets[sheet.name] = rows
    if not sheets:
        return pa.table({})
    named = [title for title, rows in sheets.items() if _named_row(rows[:_HEAD], names) is not None]
    title = named[0] if named else max(sheets, key=lambda title: len(sheets[title]))
    if others := [other for other in sheets if other != title]:
        message = f"Read the sheet {title!r} of {path} and skipped {', '.join(map(repr, others))}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    return _from_rows(sheets[title], path, settings, names)


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return None if value == "" else value


def _separator(path: Path, encoding: str) -> str:
    with open_text(path, encoding) as stream:
        # Quoted cells are shortened, so that the sample holds many rows even if texts are long.
        sample = _QUOTED.sub('"x"', stream.read(2**22))[:16384].replace("\0", " ")
    usual = "\t" if suffix(path) == ".tsv" else ","
    if usual == "\t" and usual in sample:
        return usual
    # A mark that only some lines have is the punctuation of a one-column table's prose.
    lines = [line for line in sample.split("\n") if line.strip()]
    marks = [
        mark
        for mark in ",;\t|"
        if mark in "".join(lines[:1]) or all(mark in line for line in lines[len(lines) // 2 : -1])
    ]
    # The standard library's sniffer is misled by the commas and quotes of prose.
    import clevercsv  # slow to import

    dialect = clevercsv.Detector().detect(sample, delimiters=marks) if marks else None
    return dialect.delimiter if dialect and dialect.delimiter in marks else usual


def read_delimited(path: Path, settings: DataSettings, names: Sequence[str]) -> pa.Table:
    separator = _separator(path, settings.encoding)
    try:
        return _from_rows(_records(path, settings, separator), path, settings, names)
    except csv.Error as error:
        # Many programs write TSV with no quoting, so that a quote is a character like any other.
        if separator == "\t" and _is_even(path, settings):
            rows = _records(path, settings, separator, quoted=False)
            return _from_rows(rows, path, settings, names)
        raise InputError(
            f"{path} has an unclosed or stray quote in the record at {error}. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None


def _records(
    path: Path, settings: DataSettings, separator: str, quoted: bool = True
) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    with open_text(path, settings.encoding) as stream:
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader = csv.reader(
            stream, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                breaks = reader.line_num - line
                # Two stray quotes can pair up, and hide whole rows inside one cell.
                tabs = "".join(cells).count("\t") if breaks and separator == "\t" else 0
                if tabs and tabs == breaks * (len(cells) - 1):
                    raise csv.Error
                yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            raise csv.Error(f"line {line}") from None


def _is_even(path: Path, settings: DataSettings) -> bool:
    """Whether every line below the title is a whole row, as in a TSV file with no quoting."""
    with open_text(path, settings.encoding) as lines:
        tabs = (line.count("\t") for line in lines if not line.isspace())
        return len(set(dropwhile(lambda count: not count, tabs))) <= 1


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not all(map(_is_blank, row[1])))


def _from_rows(
    rows: Iterable[Row], path: Path, settings: DataSettings, names: Sequence[str]
) -> pa.Table:
    """The table in a grid of cells. `names` are those that its text column may have."""
    rows = _filled(rows)
    if not (head := list(islice(rows, _HEAD))):
        return pa.table({})
    if settings.header:
        at = _header_row(head, names, path)
        if at and _extent(head[at - 1][1]) >= _extent(head[at][1]) > 1 and not _is_apart(head, at):
            message = f"Took what is above line {head[at][0]} of {path} for a title."
            cure = f"If it is the header, name its text column with {spelled('data.text_column')}."
            warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
        header, head = head[at][1], head[at + 1 :]
    else:
        header = [None] * len(head[0][1])
    labels, width = columns.tidy_names(header), len(header)
    tables, short = [], []
    for batch in batches(chain(head, rows)):
        for line, cells in batch:
            if len(cells) < width:
                short.append(line)
                cells += [""] * (width - len(cells))
            elif len(cells) > width and not all(map(_is_blank, cells[width:])):
                raise InputError(
                    f"Line {line} of {path} has {len(cells)} cells, but the table has {width} "
                    f"({columns.listing(labels)}). Put quotes around a text that holds the "
                    "separator, or name the file .txt if each line is one document."
                )
        by_column = islice(zip(*(cells for _, cells in batch), strict=False), width)
        tables.append(pa.table([columns.typed(cells) for cells in by_column], labels))
    if short and any(not _is_blank(cell) for cell in header[-1:]):
        warnings.warn(
            f"{path} has rows with too few cells ({len(short)}, the first at line {short[0]}); "
            "the rest were taken as empty. A text with line breaks needs quotes around it.",
            TopicWarning,
            stacklevel=2,
        )
    return columns.join(tables)


def _extent(cells: Sequence[object]) -> int:
    return max(number for number, cell in enumerate(cells, 1) if not _is_blank(cell))


def _named_row(head: Sequence[Row], names: Sequence[str]) -> int | None:
    """The first row with one of `names` as a cell, unless the word is a value under a header."""
    keys = {columns.key(name) for name in names}
    for at, (_, cells) in enumerate(head):
        if any(isinstance(cell, str) and columns.key(cell[:500]) in keys for cell in cells):
            width = _extent(cells)
            as_wide = sum(_extent(above) >= width for _, above in head[:at])
            # A title is as wide as a narrow table, or as any table if it holds enough commas.
            titled = _is_apart(head, at) or width == 1 or (width == 2 and as_wide == 1)
            if not as_wide or (titled and not _is_record(head[at:])):
                return at
    return None


def _is_apart(rows: Sequence[Row], at: int) -> bool:
    """Whether a blank line comes before this row, in a file that has none between its records."""

    def follows_blank(row: int) -> bool:
        line, cells = rows[row - 1]
        return rows[row][0] > line + 1 + sum(str(cell).count("\n") for cell in cells)

    later = range(at + 1, len(rows))
    return follows_blank(at) and not (later and all(map(follows_blank, later)))


def _header_row(head: Sequence[Row], names: Sequence[str], path: Path) -> int:
    """The row that names the text column, or else the first that is as wide as the table."""
    if (at := _named_row(head, names)) is not None:
        return at
    extents = [_extent(cells) for _, cells in head]
    width = mode(reversed(extents))
    at = next(at for at, extent in enumerate(extents) if extent >= width)
    if at == 0 and _is_title(head):
        return at + 1
    # A header is narrower than its rows if its last names are empty, or their commas unquoted.
    for candidate in range(at, max(at - 2, -1), -1):
        if not _is_record(head[candidate:]):
            return candidate
    line, cells = head[at]
    shown = ", ".join(str(cell) for cell in cells if not _is_blank(cell))
    raise InputError(
        f"{path} seems to have no header: line {line} reads like a record ({shown[:80]!r}). Pass "
        f"{spelled('data.header', False)} or, if that line is the header, name its text column "
        f"with {spelled('data.text_column')}."
    )


def _is_title(rows: Sequence[Row]) -> bool:
    """Whether the first row, though as wide as the table, stands apart above a terser header."""
    if len(rows) < 3 or not _is_apart(rows, 1) or _is_record(rows[1:]):
        return False
    top, below = (" ".join(str(cell or "") for cell in cells).strip() for _, cells in rows[:2])
    return columns.count_words(top) > columns.count_words(below) and "?" not in top


def _is_record(rows: Sequence[Row]) -> bool:
    """Whether the first row plainly is one more of the rows below it, and so not their header."""
    alike = False
    for index, cell in enumerate(rows[0][1]):
        below = [str(c) for _, cells in rows[1:] for c in cells[index : index + 1] if c or c == 0]
        if _is_blank(cell):
            continue
        top = str(cell).strip()
        if len(below) > 1 and all(map(_NUMBER_OR_DATE.fullmatch, below)):
            if not _NUMBER_OR_DATE.fullmatch(top):
                return False  # a word over numbers is a name
            alike = True
        # A survey's header is a question, and so may be as long as its answers.
        sentence = columns.count_words(top) >= columns.PROSE_WORDS and top[-1] not in "?:？"
        alike = alike or sentence or top in below
    return alike
