"""One small table as terminal text, CSV, Markdown and LaTeX. Its strings stay text in each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from textwrap import wrap
from typing import Any

import pyarrow as pa

from topicpiece.inputs.columns import typed
from topicpiece.inputs.documents import free_name
from topicpiece.output.latex import tabular
from topicpiece.support.characters import harmless, harmless_line
from topicpiece.support.export import write_table
from topicpiece.support.files import write_text

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")  # here, since matplotlib is slow to import
SUFFIXES = (".csv", ".md", ".tex")
_NOTE_WIDTH = 100


@dataclass(frozen=True)
class Spread:
    """A mean, with the sample's standard deviation if it has several values."""

    mean: float
    deviation: float | None
    size: int = 1
    mark: str = ""  # that a table's note explains

    @classmethod
    def of(cls, values: Iterable[float]) -> Spread:
        sample = list(values)
        return cls(fmean(sample), stdev(sample) if len(sample) > 1 else None, len(sample))


@dataclass(frozen=True)
class Column:
    name: str
    style: str | Callable[[Any], str] = ""  # for numbers, such as ".3f"; text has none
    detail: bool = False  # only for programs: in CSV and DataFrames


def styled(styles: Mapping[str, str]) -> list[Column]:
    """A column for each name, with its style."""
    return [Column(name, style) for name, style in styles.items()]


def beside(styles: Mapping[str, str], ours: Sequence[Column]) -> list[Column]:
    """The same for the input's columns. One that is named like one of `ours` gets `input_`."""
    taken = {column.name for column in ours}
    return [
        Column(free_name(f"input_{name}", styles) if name in taken else name, style)
        for name, style in styles.items()
    ]


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    # In LaTeX, this many first columns become headings above their rows.
    headed: int = field(default=0, kw_only=True)
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]  # text, numbers, spreads, or None for no value
    data: Table | None = None  # for CSV and DataFrames, where programs need other columns
    note: str = ""  # beneath it
    stacked: bool = False  # in LaTeX, deviations go beneath their means, which saves width

    def as_text(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        layout = [
            f"{'>' if c.style else '<'}{w}"
            for c, w in zip(self._shown_columns, widths, strict=True)
        ]
        lines = ("  ".join(map(format, row, layout)).rstrip() for row in cells)
        note = ["", *wrap(harmless_line(self.note), _NOTE_WIDTH)] if self.note else []
        return "\n".join([harmless(self.title), "", *lines, *note])

    def as_markdown(self) -> str:
        header, *rows = ([*map(_markdown, row)] for row in self._cells())
        rule = ["---:" if column.style else "---" for column in self._shown_columns]
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        note = [_markdown(harmless_line(self.note)), ""] if self.note else []
        return "\n".join([_markdown(harmless_line(self.title)), "", *lines, "", *note])

    def as_latex(self) -> str:
        right = [bool(column.style) for column in self._shown_columns]
        title, note = harmless_line(self.title), harmless_line(self.note)
        header, *rows = self._cells()
        lines = [line for row in rows for line in (_stacked(row) if self.stacked else [row])]
        return tabular(title, [header, *lines], right, self.headed, note)

    def as_arrow(self) -> pa.Table:
        """The table unrounded, with a column of its own for each deviation."""
        if self.data:
            return self.data.as_arrow()
        names, arrays = [], []
        for index, column in enumerate(self.columns):
            cells = [row[index] for row in self.rows]
            names.append(column.name)
            arrays.append(typed([c.mean if isinstance(c, Spread) else c for c in cells]))
            if any(isinstance(cell, Spread) for cell in cells):
                names.append(f"{column.name} SD")
                arrays.append(pa.array([getattr(c, "deviation", None) for c in cells], "float64"))
        return pa.table(arrays, names)

    def save(self, folder: Path) -> None:
        for suffix in SUFFIXES:
            self.write(folder / f"{self.name}{suffix}")

    def write(self, path: Path) -> None:
        """Write it in the format of the path's suffix."""
        if path.suffix.lower() == ".csv":
            write_table(self.as_arrow(), path)
        elif path.suffix.lower() == ".md":
            write_text(self.as_markdown(), path)
        else:
            write_text(self.as_latex(), path)

    @property
    def _shown_columns(self) -> list[Column]:
        return [column for column in self.columns if not column.detail]

    def _cells(self) -> list[list[str]]:
        pairs = (zip(row, self.columns, strict=True) for row in self.rows)
        rows = ([_shown(cell, c.style) for cell, c in row if not c.detail] for row in pairs)
        return [[harmless_line(column.name) for column in self._shown_columns], *rows]


def _shown(cell: Any, style: str | Callable[[Any], str]) -> str:
    if cell is None:
        return "-"
    if callable(style):
        return harmless_line(style(cell))
    if not isinstance(cell, Spread):
        return harmless_line(format(cell, style))
    deviation = "" if cell.deviation is None else f" ± {cell.deviation:{style}}"
    return f"{cell.mean:{style}}{deviation}{cell.mark}"


def _stacked(row: list[str]) -> list[list[str]]:
    """A row of a name and spreads as two. All but the name's first word goes beneath too."""
    name, _, rest = row[0].partition(" ")
    spreads = [re.fullmatch(r"(.*?)(?: (± [\d.,]+%?))?(\*?)", cell) for cell in row[1:]]
    above = [name, *(found[1] + found[3] for found in spreads if found)]
    beneath = [rest, *(found[2] or "" for found in spreads if found)]
    return [above, beneath] if any(beneath) else [above]


def _markdown(text: str) -> str:
    # An underscore between letters is no emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
