"""Which texts have which codes, from a sheet or a column, and whether they are a random sample."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from topicpiece.analyses import strings
from topicpiece.analyses.cells import counted, rows_where
from topicpiece.analyses.codes import draw
from topicpiece.analyses.codes.sheet import EMPTY, Sheet, read_sheet
from topicpiece.analyses.groups import groups_of
from topicpiece.analyses.sample import sample_of
from topicpiece.inputs import columns
from topicpiece.inputs.metadata import categories, name_for
from topicpiece.inputs.values import SPREADSHEET_ERROR
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.finding import Chosen
    from topicpiece.run.run import Run

SKIPPED = "(skipped)"
_FEWEST_TEXTS, _MOST_CODES = 20, 300
_MOST_SKIPPED = 0.1  # of a sample


@dataclass(frozen=True)
class Coding:
    labels: list[str]
    kinds: np.ndarray  # a mask of shape (distinct cells, codes), and a last row with no code
    kind_of: np.ndarray  # for each document, or -1 if it is not coded

    @cached_property
    def rows(self) -> np.ndarray:
        """The coded documents."""
        return rows_where(self.kind_of >= 0)

    @property
    def counts(self) -> np.ndarray:
        """The coded documents with each code."""
        found = counted(self.kind_of[self.rows])
        return found @ self.kinds[: len(found)]

    @property
    def is_single(self) -> bool:
        """Whether every text has just one code."""
        return bool(self.kinds.sum(1).max() == 1)

    @property
    def as_topics(self) -> Chosen:
        """For the tables and figures that are made for topics."""
        return {n: {"topic": "", "label": label} for n, label in enumerate(self.labels)}

    def is_judged(self, rows: np.ndarray) -> np.ndarray:
        """A mask of those with a coder's own code, and not one for an empty or a skipped text."""
        own = [label not in (EMPTY, SKIPPED) for label in self.labels]
        return self.kinds[:, own].sum(1)[self.kind_of[rows]] > 0

    def of(self, rows: np.ndarray | slice) -> np.ndarray:
        """Ones and zeros, of shape (documents, codes)."""
        return self.kinds[self.kind_of[rows]].astype(np.float64)


def coding_of(run: Run, given: Any, is_sample: bool = True) -> Coding:
    """From a sheet's path or DataFrame, a column's name, or one value a text.

    Without `is_sample`, any texts may be coded, as a second coder's are.
    """
    if isinstance(given, str | Path | Integral) and not Path(str(given)).is_file():
        given = name_for(run.columns, str(given))
    is_name = isinstance(given, str | Path)
    if is_name and not Path(given).is_file() and columns.named(str(given), run.columns):
        cells = _column(run, str(given), is_sample)
    elif is_name and not Path(given).suffix:
        raise InputError(
            f"{given} is neither a sheet, such as sheet.xlsx, nor a column beside the texts "
            f"(there are: {', '.join(map(repr, run.columns)) or 'none'})."
        )
    elif is_name or isinstance(given, pd.DataFrame):
        sheet = read_sheet(run, given)
        rows, codes = _sample(run, sheet) if is_sample else (sheet.rows, sheet.cells("code"))
        distinct, places = strings.numbered(pa.chunked_array([columns.strings(codes)]))
        kind_of = np.full(len(run.data.corpus), -1, np.int32)
        kind_of[rows] = places
        return _parsed(distinct.to_pylist(), kind_of, is_sample)
    else:
        cells = _column(run, given, is_sample)
    distinct, kind_of = strings.numbered(cells)
    return _parsed(distinct.to_pylist(), kind_of, is_sample)


def _column(run: Run, given: Any, is_sample: bool) -> pa.ChunkedArray:
    if isinstance(given, str) and run.model.record.settings.data.split == "paragraphs":
        raise InputError(
            f"The column {given!r} codes whole records, and this run's texts are paragraphs. Code "
            f"a sheet of paragraphs, or fit without {spelled('data.split')}."
        )
    cells = categories(*sample_of(run).one(given, "codes"))
    if is_sample and 0 < cells.null_count < len(cells):
        warnings.warn(
            f"{len(cells) - cells.null_count:,} of {len(cells):,} texts have a code. The results "
            "hold only if those were chosen at random. If you cannot be sure, code a sheet from "
            f"documents with {spelled('random')}.",
            TopicWarning,
            stacklevel=2,
        )
    return cells


def _sample(run: Run, sheet: Sheet) -> tuple[np.ndarray, list[str]]:
    """The draw as far as it is coded. Which texts a coder passes over is not random."""
    by_row = dict(zip(sheet.rows.tolist(), sheet.cells("code"), strict=True))
    order = sorted(zip(draw.lots(sheet.rows, sheet.seed).tolist(), by_row, strict=True))
    rows = [row for _, row in order]
    while rows and by_row[rows[-1]] in (None, EMPTY):
        rows.pop()
    wanted = draw.drawn(len(run.data.corpus), len(rows), sheet.seed).tolist()
    if lacking := [row for row in wanted if row not in by_row]:
        cause, count = "Lines were deleted, or others added", len(by_row)
        if min(lacking) > max(by_row):
            cause = "The run has gained texts since the draw, and they need their part of it"
            count = draw.place_of(rows[-1], len(run.data.corpus), sheet.seed)
        raise InputError(
            f"{sheet.name} is not the drawn sample: it lacks {len(lacking):,} of the first "
            f"{len(rows):,} texts, such as the row {lacking[0]}. {cause}. To get them, with your "
            f"codes, give documents both {spelled('random', count)} and {spelled('codes')}."
        )
    if skipped := [row for row in rows if by_row[row] is None]:
        message = (
            f"{sheet.name} has no code for {len(skipped):,} of the first {len(rows):,} texts that "
            f"were drawn, such as the row {skipped[0]}. Leaving them out would bias the shares"
        )
        if len(skipped) > _MOST_SKIPPED * len(rows):
            raise InputError(
                f"{message}. Sort the sheet by 'draw', and code it from the top with no gaps. Give "
                "a text that has none of your codes one such as 'other'."
            )
        message += f", so they count as the code {SKIPPED}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    for name in sheet.columns:
        if re.fullmatch(r"coder?( ?\d+| [a-z])|(second|other) coder?", columns.key(name)):
            message = f"Only the column 'code' of {sheet.name} is read, and not {name!r}."
            cure = "Put ; between a text's codes, and give each coder a copy of the sheet."
            warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
    return np.array(rows, np.int64), [by_row[row] or SKIPPED for row in rows]


def _parsed(cells: Sequence[str], kind_of: np.ndarray, is_sample: bool) -> Coding:
    """`cells` are distinct. A code is shown in its commonest spelling."""
    counts = counted(kind_of[kind_of >= 0])
    if is_sample and counts.sum() < _FEWEST_TEXTS:
        raise InputError(
            f"{counts.sum()} texts have a code. Code at least {_FEWEST_TEXTS}, and better a few "
            "hundred. A sheet's codes all go into its one column 'code'."
        )
    spellings: dict[str, str] = {}
    for kind in np.argsort(-counts, kind="stable"):
        for code in _codes_in(cells[kind]):
            spellings.setdefault(code.casefold(), code)
        if len(spellings) > _MOST_CODES:
            raise InputError(
                f"There are over {_MOST_CODES} different codes. Check that this is the right "
                "column, or join them into broader ones."
            )
    if not spellings:
        raise InputError("No text has a code. Check that this is the sheet that was coded.")
    _warn_of_slips(spellings)
    named = {"code": pa.chunked_array([list(spellings.values())])}
    labels = groups_of(named, "code", "none").labels  # in their natural order
    places = {label.casefold(): place for place, label in enumerate(labels)}
    kinds = np.zeros((len(cells) + 1, len(labels)), bool)
    for mask, cell in zip(kinds, cells, strict=False):
        mask[[places[code.casefold()] for code in _codes_in(cell)]] = True
    return Coding(labels, kinds, kind_of)


def _codes_in(cell: str) -> list[str]:
    """Without what a spreadsheet or a typist adds: 3.0 is 3, '+ is +, and Tax. is Tax."""
    codes = (" ".join(code.split()) for code in unicodedata.normalize("NFKC", cell).split(";"))
    codes = (re.sub(r"^'(?=[=+@-])|(?<=\w\w)\.$", "", code) for code in codes)
    found = [re.sub(r"^(-?\d+)\.0+$", r"\1", code) for code in codes]
    if errors := [code for code in found if re.match(SPREADSHEET_ERROR, code)]:
        raise InputError(
            f"A code is {errors[0]}, since the spreadsheet took it for a formula. Type it again, "
            "and begin it with a letter."
        )
    return list(filter(None, found)) or [SKIPPED]


def _warn_of_slips(spellings: dict[str, str]) -> None:
    for key, code in spellings.items():
        parts = [part.strip() for part in re.split("[,|/+]", key)]
        if len(parts) > 1 and all(part in spellings for part in parts):
            message = f"{code!r} counts as one code. If it is several, put ; between them."
        elif re.search(r"\?\?|[\x80-\x9f]", code):
            message = f"The code {code!r} may have lost its letters. Save the sheet as .xlsx."
        else:
            continue
        warnings.warn(message, TopicWarning, stacklevel=2)
        return
