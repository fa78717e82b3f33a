"""Which of a grid's first rows is its header: titles may stand above it, or it may be missing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from statistics import mode
from typing import Any

from topicpiece.inputs import columns
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

# The row as a spreadsheet numbers it, the line as an editor does, and the cells.
Row = tuple[int, int, list[Any]]

HEAD = 50  # rows searched for the header
NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*")


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))


def is_filled(row: Row) -> bool:
    return not all(map(is_blank, row[2]))


def extent(cells: Sequence[object]) -> int:
    """The number of cells up to the last that is not blank."""
    return next((n for n in range(len(cells), 0, -1) if not is_blank(cells[n - 1])), 0)


def is_one_column(rows: Sequence[Row]) -> bool:
    return len({n for *_, cells in rows for n, cell in enumerate(cells) if not is_blank(cell)}) == 1


def named_row(head: Sequence[Row], names: Sequence[str]) -> int | None:
    """The first row with one of `names` as a cell, unless the word is a value under a header."""
    keys = {columns.key(name) for name in names}
    for at, (*_, cells) in enumerate(head):
        strings = ((n, cell) for n, cell in enumerate(cells) if cell and isinstance(cell, str))
        if named := [n for n, cell in strings if columns.key(cell[:500]) in keys]:
            width = extent(cells)
            as_wide = sum(extent(above) >= width for *_, above in head[:at])
            if not as_wide:
                return at
            # A title is as wide as a narrow table, or as any table if it holds enough commas.
            titled = is_apart(head, at) or width == 1 or (width == 2 and as_wide == 1)
            titled = titled or (as_wide == 1 and _is_under_groups(head, at, named[0]))
            if titled and not is_record(head[at:]):
                return at
    return None


def _is_under_groups(rows: Sequence[Row], at: int, index: int) -> bool:
    """Whether the row above has the gaps of merged cells, and prose stands below `index`."""
    above, below = rows[at - 1][2], values(rows[at + 1 :], index)
    gaps = any(map(is_blank, dropwhile(is_blank, above[: extent(above)])))
    return gaps and sum(map(columns.count_words, below)) >= columns.PROSE_WORDS * len(below) > 0


def is_apart(rows: Sequence[Row], at: int) -> bool:
    """Whether a blank row comes before this one, in a file that has none between its records."""

    def follows_blank(row: int) -> bool:
        return rows[row][0] > rows[row - 1][0] + 1

    later = range(at + 1, len(rows))
    return follows_blank(at) and not (later and all(map(follows_blank, later)))


def header_row(head: Sequence[Row], names: Sequence[str], path: Path) -> int:
    """The row that names the text column, or else the first that is as wide as the table."""
    if (at := named_row(head, names)) is not None:
        return at
    extents = [extent(cells) for *_, cells in head]
    width = mode(reversed(extents))
    at = next(at for at, extent in enumerate(extents) if extent >= width)
    if at == 0 and _is_title(head):
        return 1
    # A header is narrower than its rows if its last names are empty, or their commas unquoted.
    for candidate in range(at, max(at - 2, -1), -1):
        if not is_record(head[candidate:]):
            return candidate
    _, line, cells = head[at]
    shown = ", ".join(str(cell) for cell in cells if not is_blank(cell))
    raise InputError(
        f"{path} seems to have no header: line {line} reads like a record ({shown[:80]!r}). Pass "
        f"{spelled('data.header', False)} or, if that line is the header, name its text column "
        f"with {spelled('data.text_column')}."
    )


def _is_title(rows: Sequence[Row]) -> bool:
    """Whether the first row, though as wide as the table, stands apart above a terser header."""
    if len(rows) < 3 or not is_apart(rows, 1) or is_record(rows[1:]):
        return False
    top, below = (" ".join(str(cell or "") for cell in cells).strip() for *_, cells in rows[:2])
    return columns.count_words(top) > columns.count_words(below) and "?" not in top


def is_record(rows: Sequence[Row]) -> bool:
    """Whether the first row plainly is one more of the rows below it, and so not their header."""
    alike = False
    for index, cell in enumerate(rows[0][2]):
        if is_blank(cell):
            continue
        below = values(rows[1:], index)
        top = str(cell).strip()
        if len(below) > 1 and all(map(NUMBER_OR_DATE.fullmatch, below)):
            if not NUMBER_OR_DATE.fullmatch(top):
                return False  # a word over numbers is a name
            alike = True
        # A survey's header is a question, and so may be as long as its answers.
        sentence = columns.count_words(top) >= columns.PROSE_WORDS and top[-1] not in "?:？"
        alike = alike or sentence or top in below
    return alike


def values(rows: Sequence[Row], index: int) -> list[str]:
    """A column's cells that are not empty."""
    return [str(c) for *_, cells in rows for c in cells[index : index + 1] if c or c == 0]
