"""Excel's workbooks."""

from __future__ import annotations

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from topicpiece.inputs.grids import from_rows
from topicpiece.inputs.headers import HEAD, Row, is_filled, named_row
from topicpiece.inputs.tables import Records
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')  # with content
_AREA = 1_000_000  # cells that are cheap to hold, however few are filled


def read_xlsx(path: Path, settings: DataSettings, names: Sequence[str]) -> Records:
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    strays = {title: cell for title, cell in _stray_cells(path) if title in visible}
    sheets: dict[str, list[Row]] = {}
    for title in (title for title in visible if title not in strays):
        # With the empty margin, so that row and column numbers are the sheet's own.
        grid = book.get_sheet_by_name(title, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        rows = [(number, number, [*map(_cell, row)]) for number, row in enumerate(grid, 1)]
        if any(map(is_filled, rows)):
            sheets[title] = rows
    heads = {title: list(islice(filter(is_filled, rows), HEAD)) for title, rows in sheets.items()}
    named = [title for title, head in heads.items() if named_row(head, names) is not None]
    for title, cell in strays.items():
        if not named or visible.index(title) < visible.index(named[0]):
            raise InputError(
                f"The sheet {title!r} of {path} has something in cell {cell}, far from its table. "
                "Delete that cell's row and column (Ctrl+End goes near it), and save the file."
            )
    if not sheets:
        return Records.none()
    title = named[0] if named else max(sheets, key=lambda t: sum(map(is_filled, sheets[t])))
    if others := [other for other in (*sheets, *strays) if other != title]:
        message = f"Read the sheet {title!r} of {path} and skipped {', '.join(map(repr, others))}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    return from_rows(sheets[title], path, settings, names)


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return None if value == "" else value


def _stray_cells(path: Path) -> Iterator[tuple[str, str]]:
    """Sheets, each with its far cell. calamine would fill the gap with gigabytes of empty ones."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        try:
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            parts = {link.get("Id"): link.attrib["Target"] for link in links}
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            for sheet in book.iterfind("*/{*}sheet"):
                part = next(parts[link] for key, link in sheet.items() if key.endswith("}id"))
                with archive.open(part[1:] if part.startswith("/") else f"xl/{part}") as xml:
                    if cell := _far_cell(xml):
                        yield sheet.attrib["name"], cell
        except (KeyError, StopIteration, ElementTree.ParseError, RuntimeError):
            return  # laid out in another way, which is for calamine to judge


def _far_cell(xml: IO[bytes]) -> str | None:
    """The name of a cell far from the rest, if any. A sheet's note of its size is often wrong."""
    last_rows: dict[bytes, bytes] = {}
    rows = 0
    while cells := _CELL.findall(xml.read(2**24)):
        last_rows.update(cells)
        rows += len({row for _, row in cells})
    if not last_rows:
        return None
    right = max(last_rows, key=lambda letters: (len(letters), letters))
    lowest = max(last_rows, key=lambda letters: int(last_rows[letters]))
    height = int(last_rows[lowest])
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(right)))
    if height * width <= max(_AREA, 10 * rows * len(last_rows)):
        return None
    column = lowest if height / rows > width / len(last_rows) else right
    return (column + last_rows[column]).decode()
