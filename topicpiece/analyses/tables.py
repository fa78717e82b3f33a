"""One small table as terminal text, CSV, Markdown and LaTeX. Its strings stay text in each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import pyarrow as pa

from topicpiece.export import write_table
from topicpiece.files import write_text
from topicpiece.inputs.columns import typed

SUFFIXES = (".csv", ".md", ".tex")
_WRAPPED = 16  # in LaTeX, columns of longer texts share what the others leave of the line
_LINE, _GAP = 69, 2.4  # the article class's, in digits
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which would be arguments of the row's end
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


@dataclass(frozen=True)
class Spread:
    """A mean, with the sample's standard deviation if it has several values."""

    mean: float
    deviation: float | None

    @classmethod
    def of(cls, values: Iterable[float]) -> Spread:
        sample = list(values)
        return cls(fmean(sample), stdev(sample) if len(sample) > 1 else None)


@dataclass(frozen=True)
class Column:
    name: str
    style: str = ""  # a format for numbers, such as ".3f"; text has none


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]  # text, numbers, spreads, or None for no value

    def as_text(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        layout = [
            f"{'>' if c.style else '<'}{w}" for c, w in zip(self.columns, widths, strict=True)
        ]
        lines = ("  ".join(map(format, row, layout)).rstrip() for row in cells)
        return "\n".join([self.title, "", *lines])

    def as_markdown(self) -> str:
        header, *rows = ([*map(_markdown, row)] for row in self._cells())
        rule = ["---:" if column.style else "---" for column in self.columns]
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "\n".join([_markdown(self.title), "", *lines, ""])

    def as_latex(self) -> str:
        """A bare `tabular`, which needs no package."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in self._cells())
        longest = [max(map(len, cells)) for cells in zip(*self._cells(), strict=True)]
        long = [
            n * (not c.style and n > _WRAPPED) for c, n in zip(self.columns, longest, strict=True)
        ]
        room = max(0.3, 1 - (sum(longest) - sum(long) + _GAP * len(long)) / _LINE)
        layout = "".join(
            f"p{{{room * n / sum(long):.2f}\\linewidth}}" if n else "r" if c.style else "l"
            for c, n in zip(self.columns, long, strict=True)
        )
        if not "".join(rows).isascii():
            rows.insert(
                0, "% Accents may need \\usepackage[T1]{fontenc}, and other scripts XeLaTeX."
            )
        lines = [f"% {_one_line(self.title)}", f"\\begin{{tabular}}{{{layout}}}", r"\hline", header]
        return "\n".join([*lines, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])

    def as_arrow(self) -> pa.Table:
        """Unrounded, with a column of its own for each deviation."""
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
        """In the format of its suffix."""
        if path.suffix.lower() == ".csv":
            write_table(self.as_arrow(), path)
        else:
            write_text(
                self.as_markdown() if path.suffix.lower() == ".md" else self.as_latex(), path
            )

    def _cells(self) -> list[list[str]]:
        styles = [column.style for column in self.columns]
        header = [_one_line(column.name) for column in self.columns]
        return [header, *([*map(_shown, row, styles)] for row in self.rows)]


def _shown(cell: Any, style: str) -> str:
    if cell is None:
        return "-"
    if not isinstance(cell, Spread):
        return _one_line(format(cell, style))
    deviation = "" if cell.deviation is None else f" ± {cell.deviation:{style}}"
    return f"{cell.mean:{style}}{deviation}"


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)


def _markdown(text: str) -> str:
    # An underscore between letters is no emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return re.sub(r"^-(?=\d)", "$-$", text.translate(_LATEX))
