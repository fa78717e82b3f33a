"""The sheet that people code: writing it, reading it back, and checking that it is this run's."""

from __future__ import annotations

import re
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from topicpiece.analyses import strings
from topicpiece.analyses.codes import draw
from topicpiece.inputs import columns
from topicpiece.inputs.formats import TABLES
from topicpiece.inputs.metadata import Columns, categories, from_python
from topicpiece.inputs.opening import explained, suffix
from topicpiece.run.sources import EXCERPT_CHARACTERS
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import expanded
from topicpiece.support.options import About, Option
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run

VERSION = 1
EMPTY = "(empty)"  # the code that a text with nothing in it comes with

# The version, the place in the draw, the seed, the text's number of words, and its digest.
_STAMP = re.compile(r"v(\d+)-\d+-(\d+)-(\d+)-([0-9a-f]{8}|x)")
_MOST_CHARACTERS = 30_000  # Excel moves what a cell cannot hold to the next row
_COUNT = Option("random", kind=int, about=About(least=1))
_SEED = Option("seed", kind=int, about=About(least=0, most=draw.SEEDS - 1))


@dataclass(frozen=True)
class Sheet:
    name: str  # for messages
    seed: int
    rows: np.ndarray
    columns: Columns  # all of its own, `code` among them

    def cells(self, name: str) -> list[str | None]:
        return _cells(self.columns, name)


def new_sheet(run: Run, count: int, seed: int | None = None, earlier: Any = None) -> pa.Table:
    """The first `count` texts of the draw, with the codes and notes of an `earlier` sheet."""
    old = None if earlier is None else read_sheet(run, earlier)
    if seed is None:
        seed = old.seed if old else 0
    elif old and seed != old.seed:
        raise InputError(f"{old.name} has the seed {old.seed}. Leave out {spelled('seed')}.")
    count, seed = _COUNT.checked(count, spelled("random")), _SEED.checked(seed, spelled("seed"))
    rows = draw.drawn(len(run.data.corpus), count, seed)
    table = {"row": pa.array(rows), **shown_texts(run, rows)}
    marks = enumerate(_marks(run, rows), 1)
    stamps = [f"v{VERSION}-{place:06}-{seed}-{words}-{digest}" for place, (words, digest) in marks]
    own: dict[str, list[str | None]] = {"code": [None] * len(rows)}
    if old:
        ours = {"draw", "code", *map(columns.key, table)}
        for name in ("code", *(name for name in old.columns if columns.key(name) not in ours)):
            by_row = dict(zip(old.rows.tolist(), old.cells(name), strict=True))
            own[name] = [by_row.get(row) for row in rows.tolist()]
        if lost := sum(map(bool, old.cells("code"))) - sum(map(bool, own["code"])):
            message = f"{lost:,} coded texts of {old.name} are not among these {len(rows):,}."
            cure = f"Keep that sheet, or raise {spelled('random')}."
            warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
    if "text" in table:
        pairs = zip(own["code"], table["text"].to_pylist(), strict=True)
        own["code"] = [code or (None if text.strip() else EMPTY) for code, text in pairs]
    table |= {name: columns.strings(cells) for name, cells in own.items()}
    return pa.table(table | {"draw": pa.array(stamps)})


def shown_texts(run: Run, rows: np.ndarray) -> dict[str, Any]:
    """The texts, or for a run that keeps none, where the user has them."""
    if run.excerpts is not None:
        texts, most = run.sources.texts(rows), _MOST_CHARACTERS
        return {"text": columns.strings(t if len(t) <= most else f"{t[:most]}…" for t in texts)}
    found = {}
    if (origins := run.sources.origins) is not None:
        known = [name for name in ("file", "row") if origins[name].null_count < len(origins)]
        found = {f"source_{name}": mapped.rows_of(origins[name], rows) for name in known}
    for wanted in (run.model.record.settings.data.id_column or "id", "paragraph"):
        if name := columns.find(wanted, run.columns):
            found[f"source_{name}"] = mapped.rows_of(run.columns[name], rows)
    return found


def read_sheet(run: Run, given: Any) -> Sheet:
    """From a path or a DataFrame. Its rows may be in any order, and need not be all the draw's."""
    table: Columns
    if isinstance(given, pd.DataFrame):
        name, table = "The sheet", from_python(given, len(given))
    else:
        name, table = str(given), _read(expanded(given))
    if lacking := [needed for needed in ("row", "code") if not columns.named(needed, table)]:
        raise InputError(
            f"{name} has no column {lacking[0]!r}, or no lines. Put the codes into the sheet that "
            f"documents writes with {spelled('random')}, and keep its header."
        )
    numbers, places = strings.numbers_of(table, "row")
    rows, documents = numbers[places], len(run.data.corpus)
    if not len(rows) or (rows % 1 != 0).any():
        raise InputError(
            f"{name} has a line with no whole number under 'row', or no line at all. Delete any "
            "line that you added, and restore any number that was changed."
        )
    if outside := [row for row in rows if not 0 <= row < documents]:
        raise InputError(
            f"{name} is another run's: it has the row {outside[0]:.0f}, and this run has "
            f"{documents:,} texts. Name the run that it was drawn from."
        )
    rows = rows.astype(np.int64)
    distinct, counts = np.unique(rows, return_counts=True)
    if counts.max() > 1:
        raise InputError(
            f"{name} has the row {distinct[counts.argmax()]} more than once. Put a text's codes "
            "into one cell with ; between them, and give each coder a copy of the sheet."
        )
    return Sheet(name, _checked_seed(run, name, rows, table), rows, table)


def check_replaceable(path: Path) -> None:
    """Codes are hours of work. In our other tables of texts, a `code` is the input's."""
    table = _read(path)
    if not (columns.named("row", table) and columns.named("code", table)):
        return
    is_sheet = columns.named("draw", table) or not {"rank", "predicted", "main_topic"} & set(table)
    if is_sheet and set(_cells(table, "code")) - {None, EMPTY}:
        raise InputError(
            f"{path} holds codes, which would be lost. Write to another file. To extend this "
            f"sheet, give it to documents with {spelled('codes', path)}."
        )


def _read(path: Path) -> Columns:
    with explained(path):
        path.stat()
        read = TABLES[".tsv"] if suffix(path) == ".txt" else TABLES.get(suffix(path))
        if read is None:
            raise InputError(f"{path} is not a table. Save the sheet as .xlsx or .csv.")
        try:  # a workbook's codebook has a `code` too, so the table is found by `row`
            table = read(path, DataSettings(), ["row"]).table
        except UnicodeError:  # Excel's plain CSV. Only the codes' spelling depends on its encoding
            table = read(path, DataSettings(encoding="latin-1"), ["row"]).table
    return {name: table[name] for name in table.column_names}


def _cells(table: Columns, name: str) -> list[str | None]:
    return list(categories(table, name).to_pylist())


def _marks(run: Run, rows: np.ndarray) -> list[tuple[str, str]]:
    """Each text's number of words, and its digest if the run keeps texts. No edit changes them."""
    offsets = run.data.corpus.offsets
    words = mapped.take(offsets, rows + 1) - mapped.take(offsets, rows)
    digests = ["x"] * len(rows)
    if run.excerpts is not None:
        texts = run.sources.texts(rows)
        digests = [f"{zlib.crc32(text[:EXCERPT_CHARACTERS].encode()):08x}" for text in texts]
    return list(zip(map(str, words), digests, strict=True))


def _checked_seed(run: Run, name: str, rows: np.ndarray, table: Columns) -> int:
    """The sheet's seed, once its stamps have shown that its rows are this run's texts."""
    if not columns.named("draw", table):
        message = f"{name} has lost its column 'draw', so nothing shows that it is this run's."
        warnings.warn(f"{message} Keep that column.", TopicWarning, stacklevel=2)
        return draw.likeliest_seed(rows)
    seeds = set()
    for row, cell, mark in zip(rows, _cells(table, "draw"), _marks(run, rows), strict=True):
        stamp = (cell or "").lower()
        if (version := re.match(r"v(\d+)-", stamp)) and int(version[1]) > VERSION:
            raise InputError(f"{name} was drawn by a later release. Upgrade topicpiece.")
        if not (found := _STAMP.fullmatch(stamp)):
            raise InputError(
                f"{name} is not the drawn sample: the row {row} has no stamp under 'draw'. Delete "
                "any line that you added, and restore any stamp that was changed."
            )
        _, seed, words, digest = found.groups()
        if not (words == mark[0] if "x" in (digest, mark[1]) else digest == mark[1]):
            raise InputError(
                f"{name} is another run's: its row {row} was drawn with another text. Name the run "
                "that it was drawn from. If this is that run, some columns were sorted without "
                "the others."
            )
        seeds.add(int(seed))
    if len(seeds) > 1:
        raise InputError(
            f"{name} joins draws with different seeds. Keep one, and extend it by giving documents "
            f"both {spelled('random')} and {spelled('codes')}."
        )
    return seeds.pop()
