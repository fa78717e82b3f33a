"""A table as LaTeX that needs no package, and fits the line, the page and a float.

Widths are counted in digits of the text's font, for the article class, whose line is narrow.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which would be arguments of the row's end
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)
_LINE, _INDENT, _PAGE = 345, 16, 450  # in points, with room for a header and a caption on the page


class _Size(NamedTuple):
    name: str
    digit: float  # the points that a digit is wide
    gap: int  # on each side of a column
    line: float  # from one line to the next

    def room(self, columns: int) -> float:
        return (_LINE - _INDENT - 2 * self.gap * columns) / self.digit


_USUAL = _Size("", 5, 6, 12), _Size("small", 4.63, 4, 11)
_SMALL = _Size("footnotesize", 4.25, 3, 9.5), _Size("scriptsize", 4, 2, 8)
_TINY = _Size("tiny", 3.4, 1, 6)
_ROOMY = 22  # a column of long texts should have this much, before the type gets smaller
_LONGEST_WORD = 30  # characters. A longer one may break, as may any where nothing else helps
_PIECE = 14
_BREAKS = re.compile(r"(?<=[^\s_/:\[][_/:\[])(?=\S)|(?<=[a-z]-)(?=[a-z])")
# A float cannot go over the end of a page, so directly in a `table` each part gets its own.
_NEXT_PAGE = r"""\par\medskip\def\tablefloat{table}%
\ifnum\currentgrouptype=4 \expandafter\ifx\csname @currenvir\endcsname\tablefloat
\end{table}\begin{table}[p]\centering\fi\fi"""


class _Layout(NamedTuple):
    size: _Size
    widths: list[float]
    longest: int  # word that stays whole


class _Body(NamedTuple):
    size: _Size
    top: list[str]  # the lines with which each page begins
    pages: list[list[str]]


def tabular(
    title: str, cells: Sequence[Sequence[str]], right: Sequence[bool], headed: int, note: str = ""
) -> str:
    """LaTeX for `cells`, header first. The first `headed` columns become lines above rows."""
    headings = [" ".join(row[:headed]) for row in cells[1:]]
    cells, right = [row[headed:] for row in cells], right[headed:]
    ways = [_bodies(cells, right, headings, [""] * len(cells))]
    last = [row[-1] for row in cells]
    if len(right) > 2 and not right[-1] and max(map(_width, last)) > 2 * _ROOMY:
        ways.append(_bodies([row[:-1] for row in cells], right[:-1], headings, last))
    # To save a second page, the type may shrink, and long texts may go beneath their rows.
    single = (body for way in ways for body in way if len(body.pages) == 1)
    size, top, pages = next(single, min((way[0] for way in ways), key=lambda b: len(b.pages)))
    parts = ["\n".join([*top, *page, r"\hline", r"\end{tabular}"]) for page in pages]
    if size.name:
        sized = f"\\{size.name}\\setlength{{\\tabcolsep}}{{{size.gap}pt}}"
        parts = [f"{{{sized}%\n{part}}}" for part in parts]
    body = f"\n{_NEXT_PAGE}\n".join(parts)
    if note:
        text = rf"\scriptsize\raggedright {_breakable(note, _LONGEST_WORD)}"
        body += f"\n\\par\\smallskip\\noindent\\parbox{{\\linewidth}}{{{text}}}"
    if not body.isascii():
        hint = "% Accents may need \\usepackage[T1]{fontenc}, and other scripts XeLaTeX."
        body = f"{hint}\n{body}"
    return f"% {title}\n{body}%\n"


def _bodies(
    cells: Sequence[Sequence[str]],
    right: Sequence[bool],
    headings: Sequence[str],
    beneath: Sequence[str],
) -> list[_Body]:
    """One for each size of type that fits the line."""
    columns, bodies = list(zip(*cells, strict=True)), []
    wanted = [max(map(_width, column)) for column in columns]
    for layout in _fitting(columns, wanted, right):
        size, widths, _ = layout
        if any(beneath):  # which get the whole line, so the widest column grows to fill it
            widths[widths.index(max(widths))] += max(size.room(len(widths)) - sum(widths), 0)
        rows = [_row(row, text, layout) for row, text in zip(cells, beneath, strict=True)]
        pages = _pages(rows[1:], headings, layout)
        kinds = "".join(
            "r" if number else _fixed(width, size) if width != whole or pages[1:] else "l"
            for number, width, whole in zip(right, widths, wanted, strict=True)
        )
        top = [f"\\begin{{tabular}}{{{kinds}}}", r"\hline", rows[0][0], r"\hline"]
        bodies.append(_Body(size, top, pages))
    return bodies


def _fitting(
    columns: Sequence[Sequence[str]], wanted: Sequence[float], right: Sequence[bool]
) -> list[_Layout]:
    """Those that fit the line, from the largest type that leaves texts some room."""
    for longest in (_LONGEST_WORD, _PIECE):
        least = [
            whole if number else max(_width(w) for cell in column for w in _words(cell, longest))
            for column, whole, number in zip(columns, wanted, right, strict=True)
        ]
        roomy = [max(some, min(whole, _ROOMY)) for some, whole in zip(least, wanted, strict=True)]
        sizes = [size for size in _USUAL if size.room(len(columns)) >= sum(roomy)]
        tight = sum(
            some * (1 if number else 1.1) for some, number in zip(least, right, strict=True)
        )
        sizes += [size for size in _SMALL if size.room(len(columns)) >= tight]
        if sizes:
            break
    rooms = {size: size.room(len(columns)) for size in sizes or [_TINY]}
    return [
        _Layout(size, _shared(room, roomy if sum(roomy) <= room else least, wanted), longest)
        for size, room in rooms.items()
    ]


def _pages(
    rows: Sequence[tuple[str, int]], headings: Sequence[str], layout: _Layout
) -> list[list[str]]:
    pages: list[list[str]] = [[]]
    filled, last = 0, ""
    for (row, lines), heading in zip(rows, headings, strict=True):
        if pages[-1] and (filled + lines + (heading != last)) * layout.size.line > _PAGE:
            pages.append([])
            filled, last = 0, ""
        if heading != last:
            line, more = _spanning(heading, 0, layout, bold=True)
            pages[-1].append(line)
            filled, last = filled + more, heading
        pages[-1].append(row)
        filled += lines
    return pages


def _spanning(text: str, first: int, layout: _Layout, bold: bool = False) -> tuple[str, int]:
    """A row with one cell, from the `first` column to the last; and its number of lines."""
    size, widths, longest = layout.size, layout.widths[first:], layout.longest
    across = sum(widths) + 2 * size.gap * (len(widths) - 1) / size.digit
    font = "textbf" if bold else "textit"
    cell = f"\\{font}{{{_breakable(text, longest)}}}"
    span = f"\\multicolumn{{{len(widths)}}}{{{_fixed(across, size)}}}{{\\raggedright{cell}}}"
    return f"{'& ' * first}{span} \\\\", _lines(text, across / (1.2 if bold else 1), longest)


def _fixed(width: float, size: _Size) -> str:
    return f"p{{{width * size.digit / _LINE:.3f}\\linewidth}}"


def _lines(text: str, width: float, longest: int) -> int:
    """The number of lines that the text takes in a column of this width."""
    if _width(text) <= width:
        return 1
    lines, used = 1, 0.0
    for word in map(_width, _words(text, longest)):
        if used and used + word > width:
            lines, used = lines + 1, 0.0
        used += word
    return lines


def _shared(room: float, least: Sequence[float], wanted: Sequence[float]) -> list[float]:
    """The columns' widths. What is left of the room goes to them by what they lack."""
    part = min(max(room - sum(least), 0) / max(sum(wanted) - sum(least), 1e-9), 1)
    pairs = zip(least, wanted, strict=True)
    return [whole if part == 1 else some + part * (whole - some) for some, whole in pairs]


def _row(cells: Sequence[str], beneath: str, layout: _Layout) -> tuple[str, int]:
    """Its LaTeX, and its number of lines."""
    wraps = [_width(cell) > width for cell, width in zip(cells, layout.widths, strict=True)]
    text = " & ".join(
        f"\\raggedright {_breakable(cell, layout.longest)}" if is_wrapped else _escaped(cell)
        for cell, is_wrapped in zip(cells, wraps, strict=True)
    )
    text += r" \tabularnewline" if wraps[-1] else r" \\"  # \raggedright changes \\
    lines = max(_lines(*both, layout.longest) for both in zip(cells, layout.widths, strict=True))
    if not beneath:
        return text, lines
    line, more = _spanning(beneath, 1, layout)
    return f"{text}\n{line}", lines + more


def _words(text: str, longest: int) -> list[str]:
    return [piece for word in text.split() for piece in _pieces(word, longest)] or [""]


def _pieces(word: str, longest: int) -> list[str]:
    pieces = []
    for part in _BREAKS.split(word):
        step = longest if len(part) <= longest else _PIECE
        pieces += [part[n : n + step] for n in range(0, len(part), step)]
    return pieces


def _breakable(text: str, longest: int) -> str:
    words = (r"\allowbreak{}".join(map(_escaped, _pieces(word, longest))) for word in text.split())
    return " ".join(words).replace(r"-\allowbreak{}", "-")  # where TeX breaks unasked


@lru_cache(1 << 14)
def _width(text: str) -> float:
    """The text's width: a little over what Computer Modern needs."""
    return 0.3 + sum(map(_letter, text)) + (0.9 if text.startswith("-") else 0)


def _letter(letter: str) -> float:
    if letter in " .,:;!'iljft()[]|-":
        return 0.7
    if letter in "MW" or letter > "\u2e7f":
        return 2.1
    if letter.isupper() or letter in "mw%&#@+=<>±?":
        return 1.7
    return 1 if letter.isdigit() else 1.1


def _escaped(text: str) -> str:
    text = re.sub(r"^-(?=\d)", "$-$", text.translate(_ESCAPES))
    return re.sub(r"(?<=\d)\{\*\}$", r"\\rlap{*}", text)  # so that a column's digits stay in line
