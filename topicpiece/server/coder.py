"""The run's coding sheet, which is on the disk after every code.

It is the sheet of `documents --random`, and the user's own file: no edit, update or new fit touches
it, and what a spreadsheet or another server has written to it is read before the next code. So it
holds no texts, which would outlast a fit without them.
"""

from __future__ import annotations

import os
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from filelock import FileLock

from topicpiece.analyses.codes import draw
from topicpiece.analyses.codes.prevalence import prevalence
from topicpiece.analyses.codes.sheet import EMPTY, new_sheet, read_sheet
from topicpiece.inputs.columns import strings
from topicpiece.inputs.values import SPREADSHEET_ERROR
from topicpiece.report.notes import noted
from topicpiece.run import layout
from topicpiece.support.characters import harmless_line
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_table
from topicpiece.support.files import give_access, status_of

if TYPE_CHECKING:
    from topicpiece.run.run import Run

SHEET, _DRAFT, _LOCK = "codes.csv", ".codes.next.csv", ".codes.lock"
_STEP, _AHEAD = 400, 10  # texts that are drawn at a time, and that the page gets at a time
_LONGEST_CELL = 500


class Coder:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path, self._turn = folder, folder / SHEET, threading.Lock()
        self._table = pa.table({})
        self._read_from: tuple[Any, ...] = ()

    def sheet(self, run: Run, place: int | None) -> dict[str, Any]:
        """All the codes so far, and the texts around a place of the draw, or the first uncoded."""
        with self._turn:
            codes = self._codes(run, 0)
            if place is None:
                place = codes.index(None) if None in codes else len(codes)
            place = min(place, len(run.data.corpus) - 1)
            codes = self._codes(run, place + _AHEAD + 1)  # so that the page sees more to come
            first = max(place - 1, 0)
            lines = self._table[first : place + _AHEAD].to_pylist()
        # A run without texts has where they are instead. Nothing else may sway the coder.
        shown = [name for name in lines[0] if name == "text" or name.startswith("source_")]
        texts = [
            {"place": at, "row": line["row"], "draw": line["draw"]} | {n: line[n] for n in shown}
            for at, line in enumerate(lines, first)
        ]
        return {"file": str(self._path), "place": place, "codes": codes, "texts": texts}

    def give(self, run: Run, place: int, stamp: str, code: str, was: str | None) -> dict[str, Any]:
        """Save the code of the text with this stamp, unless its code is no longer what it `was`."""
        cell = _checked(code)
        with self._turn, FileLock(self._folder / _LOCK):
            codes = self._codes(run, place + 1)
            if place >= len(codes) or self._table["draw"][place].as_py() != stamp:
                raise InputError("The run's texts have changed, so this code was not saved.")
            if codes[place] not in (was, cell):
                raise InputError(
                    f"Text {place + 1} was coded {codes[place] or 'blank'!r} elsewhere meanwhile, "
                    f"and keeps that. Give it {code!r} again to change it."
                )
            codes[place] = cell
            column = self._table.column_names.index("code")
            self._save(table := self._table.set_column(column, "code", strings(codes)))
            self._table, self._read_from = table, self._origin(run)
        return {"code": cell}

    def shares(self, run: Run) -> dict[str, Any]:
        """What `prevalence --codes` gives for the sheet."""
        with noted() as notes:
            table = prevalence(run, self._path).table()
        return {"title": table.title, "codes": table.as_arrow().to_pylist(), "notes": notes}

    def _codes(self, run: Run, least: int) -> list[str | None]:
        """Those of the sheet as it is now, after drawing up to `least` texts."""
        documents, origin = len(run.data.corpus), self._origin(run)
        if origin != self._read_from or len(self._table) < min(least, documents):
            self._table, self._read_from = self._drawn(run, least), origin
        cells = self._table["code"].to_pylist()
        return [cell and re.sub(r"^'(?=[=+@-])", "", cell) for cell in cells]

    def _drawn(self, run: Run, least: int) -> pa.Table:
        count = (least // _STEP + 1) * _STEP
        if not self._path.exists():
            return new_sheet(run, count)
        try:
            old = read_sheet(run, self._path)
        except InputError as error:
            raise InputError(f"{error} To begin a new sheet, move that one away.") from error
        # An update puts its texts among the earlier ones, and none of those may fall off the end.
        last = int(old.rows[draw.lots(old.rows, old.seed).argmax()])
        count = max(count, draw.place_of(last, len(run.data.corpus), old.seed))
        return new_sheet(run, count, earlier=self._path)

    def _origin(self, run: Run) -> tuple[Any, ...]:
        status = status_of(self._path)
        file = status and (status.st_ino, status.st_mtime_ns, status.st_size)
        return run.model.record.key, len(run.data.corpus), file

    def _save(self, table: pa.Table) -> None:
        """Whole or not at all, and not only in the system's cache."""
        draft = self._folder / _DRAFT
        write_table(table.select([name for name in table.column_names if name != "text"]), draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if like := status_of(self._path, self._folder / layout.RECORD):
            give_access(draft, like)
        draft.replace(self._path)


def _checked(code: str) -> str | None:
    """As one cell. What the sheet's reader would refuse is refused now, while it is one code."""
    parts = [part for part in map(str.strip, harmless_line(code).split(";")) if part]
    if len(cell := "; ".join(dict.fromkeys(parts))) > _LONGEST_CELL:
        raise InputError(f"A text's codes may have up to {_LONGEST_CELL} characters.")
    if wrong := [part for part in parts if part == EMPTY or re.match(SPREADSHEET_ERROR, part)]:
        raise InputError(f"A sheet cannot have {wrong[0]} as a code. Choose another word.")
    return cell or None
