"""A table as LaTeX that needs no package, fits the line and breaks across pages.

Widths are counted in digits of the text's font, for the article class, whose line is narrow.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # which would be arguments of the row's end
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)
_LINE, _INDENT, _PAGE = 345, 16, 500  # in points, with room for a header on the page


class _Size(NamedTuple):
    name: str
    digit: float  # the points that a digit is wide
    gap: int  # on each side of a column
    line: float  # from one line to the next

    def room(self, columns: int) -> float:
        return (_LINE - _INDENT - 2 * self.gap * columns) / self.digit


_USUAL = _Size("", 5, 6, 12), _Size("small", 4.63, 4, 11)
_SMALL = _Size("footnotesize", 4.25, 3, 9.5), _Size("scriptsize", 4, 2, 8), _Size("tiny", 3.4, 1, 6)
_ROOMY = 22  # a column of long texts should have this much, before the type gets smaller
_LONGEST_WORD = 14  # characters. A longer one may break anywhere
_BREAKS = re.compile(r"(?<=[^\s_/:\[][_/:\[])(?=\S)|(?<=[a-z]-)(?=[a-z])")


def tabular(title: str, cells: Sequence[Sequence[str]], right: Sequence[bool], headed: int) -> str:
    """LaTeX for `cells`, header first. The first `headed` columns become lines above rows."""
    headings = [" ".join(row[:headed]) for row in cells[1:]]
    header, *rows = cells = [row[headed:] for row in cells]
    right = right[headed:]
    columns = list(zip(*cells, strict=True))
    wanted = [max(map(_width, column)) for column in columns]
    size, widths = _fitted(columns, wanted, right)
    across = sum(widths) + 2 * size.gap * (len(columns) - 1) / size.digit

    def fixed(width: float) -> str:
        return f"p{{{width * size.digit / _LINE:.3f}\\linewidth}}"

    pages: list[list[str]] = [[]]
    filled, last = 0, ""
    for row, heading in zip(rows, headings, strict=True):
        lines = max(map(_lines, row, widths))
        if pages[-1] and (filled + lines + (heading != last)) * size.line > _PAGE:
            pages.append([])
            filled, last = 0, ""
        if heading != last:
            text = f"\\raggedright\\textbf{{{_breakable(heading)}}}"
            pages[-1].append(f"\\multicolumn{{{len(columns)}}}{{{fixed(across)}}}{{{text}}} \\\\")
            filled, last = filled + _lines(heading, across / 1.2), heading
        pages[-1].append(_row(row, widths))
        filled += lines
    layout = "".join(
        "r" if number else fixed(width) if width < whole or pages[1:] else "l"
        for number, width, whole in zip(right, widths, wanted, strict=True)
    )
    top = [f"\\begin{{tabular}}{{{layout}}}", r"\hline", _row(header, widths), r"\hline"]
    parts = ("\n".join([*top, *page, r"\hline", r"\end{tabular}"]) for page in pages)
    body = "\n\\par\\medskip\n".join(parts)
    if size.name:
        body = f"{{\\{size.name}\\setlength{{\\tabcolsep}}{{{size.gap}pt}}%\n{body}}}"
    if not body.isascii():
        note = "% Accents may need \\usepackage[T1]{fontenc}, and other scripts XeLaTeX."
        body = f"{note}\n{body}"
    return f"% {title}\n{body}\n"


def _fitted(
    columns: Sequence[Sequence[str]], wanted: Sequence[float], right: Sequence[bool]
) -> tuple[_Size, list[float]]:
    """The largest type that leaves texts some room, or else holds their words; and the widths."""
    least = [
        whole if number else max(_width(word) for cell in column for word in _words(cell))
        for column, whole, number in zip(columns, wanted, right, strict=True)
    ]
    roomy = [max(some, min(whole, _ROOMY)) for some, whole in zip(least, wanted, strict=True)]
    fitting = [size for size in _USUAL if size.room(len(columns)) >= sum(roomy)]
    fitting += [size for size in _SMALL if size.room(len(columns)) >= 1.1 * sum(least)]
    size = fitting[0] if fitting else _SMALL[-1]
    room = size.room(len(columns))
    return size, _shared(room, roomy if sum(roomy) <= room else least, wanted)


def _lines(text: str, width: float) -> int:
    """The number of lines that the text takes in a column of this width."""
    if _width(text) <= width:
        return 1
    lines, used = 1, 0.0
    for word in map(_width, _words(text)):
        if used and used + word > width:
            lines, used = lines + 1, 0.0
        used += word
    return lines


def _shared(room: float, least: Sequence[float], wanted: Sequence[float]) -> list[float]:
    """The columns' widths. What is left of the room goes to them by what they lack."""
    part = min(max(room - sum(least), 0) / max(sum(wanted) - sum(least), 1e-9), 1)
    pairs = zip(least, wanted, strict=True)
    return [whole if part == 1 else some + part * (whole - some) for some, whole in pairs]


def _row(cells: Sequence[str], widths: Sequence[float]) -> str:
    wraps = [_width(cell) > width for cell, width in zip(cells, widths, strict=True)]
    pairs = zip(cells, wraps, strict=True)
    text = " & ".join(f"\\raggedright {_breakable(c)}" if w else _escaped(c) for c, w in pairs)
    return text + (r" \tabularnewline" if wraps[-1] else r" \\")  # \raggedright changes \\


def _words(text: str) -> list[str]:
    return [piece for word in text.split() for piece in _pieces(word)] or [""]


def _pieces(word: str) -> list[str]:
    parts = _BREAKS.split(word)
    return [p[n : n + _LONGEST_WORD] for p in parts for n in range(0, len(p), _LONGEST_WORD)]


def _breakable(text: str) -> str:
    words = (r"\allowbreak{}".join(map(_escaped, _pieces(word))) for word in text.split())
    return " ".join(words).replace(r"-\allowbreak{}", "-")  # where TeX breaks unasked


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
    return re.sub(r"^-(?=\d)", "$-$", text.translate(_ESCAPES))
