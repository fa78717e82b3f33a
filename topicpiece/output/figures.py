"""Figures, drawn without pyplot so that they need no screen and touch no global state."""

from __future__ import annotations

import io
import math
import unicodedata
import warnings
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import figure as mpl_figure
from matplotlib import font_manager, rc_context
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from topicpiece.output.tables import FIGURE_SUFFIXES, Spread
from topicpiece.support.characters import harmless
from topicpiece.support.errors import TopicWarning
from topicpiece.support.files import atomic

_CJK = "CJK JP"
# By the first word of a letter's name in Unicode, where that is not the name of Noto's font.
_NOTO = {"CJK": _CJK, "HIRAGANA": _CJK, "KATAKANA": _CJK, "HANGUL": _CJK, "FULLWIDTH": _CJK}


class Figure(mpl_figure.Figure):
    _warned = False

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Letters that the usual font lacks come from any installed font that has them."""
        self._make_harmless()
        texts = self.findobj(Text)
        fonts, lacking = _fonts_for({c for text in texts for c in text.get_text()})
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fonts])))
        with warnings.catch_warnings():  # matplotlib has two for each letter
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            super().savefig(*args, **kwargs)
        if lacking and not self._warned:
            self._warned = True
            warnings.warn(_font_advice(lacking), TopicWarning, stacklevel=2)

    def _make_harmless(self) -> None:
        """Names along an axis are set again at each drawing, so the axis must learn of them."""
        for axis in (axis for axes in self.axes for axis in (axes.xaxis, axes.yaxis)):
            names = [label.get_text() for label in axis.get_ticklabels()]
            if (shown := list(map(_drawable, names))) != names:
                axis.set_ticklabels(shown)
        for text in self.findobj(Text):
            text.set_text(_drawable(text.get_text()))

    def _repr_png_(self) -> bytes:
        """The figure as a PNG, since a notebook shows only pyplot's figures by itself."""
        self.savefig(stream := io.BytesIO(), format="png")
        return stream.getvalue()


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    for suffix in FIGURE_SUFFIXES:
        write_figure(figure, folder / f"{name}{suffix}")


def write_figure(figure: Figure, path: Path) -> None:
    with atomic(path) as draft, rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=150)


def against_topics(
    panels: Mapping[str, Mapping[str, Mapping[int, Spread]]], chosen: Mapping[str, int]
) -> Figure:
    """One panel a measure and one line a series, with a ring at each series' chosen K."""
    figure = Figure((3.2 * len(panels), 3.2 + 0.22 * len(chosen)), layout="constrained")
    lines = []
    for axes, (measure, series) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for number, (label, points) in enumerate(series.items()):
            colour, sizes = f"C{number}", list(points)
            means = [point.mean for point in points.values()]
            errors = [point.deviation or 0 for point in points.values()]
            lines.append(axes.errorbar(sizes, means, errors, fmt="o-", color=colour, capsize=3))
            if best := points.get(chosen[label]):
                axes.plot(chosen[label], best.mean, "o", color=colour, ms=14, fillstyle="none")
        axes.set(xscale="log", xlabel="number of topics", title=measure)
        ticks = sorted({size for points in series.values() for size in points})
        axes.set_xticks(ticks, list(map(str, ticks)))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    labels = [f" {label}: K = {size} (ringed)" for label, size in chosen.items()]
    legend = figure.legend(lines[: len(labels)], labels, loc="outside lower left", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def paired_scores(panels: Mapping[str, Sequence[tuple[float, float]]], measure: str) -> Figure:
    """The BPE paper's Figure 2. Each pair is a word topic's score and a piece topic's."""
    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    figure = Figure((5.5 * columns, 0.4 + 2.8 * rows), layout="constrained")
    for number, (label, pairs) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        words, pieces = np.array(sorted(pairs, key=lambda pair: pair[1] - pair[0])).T
        places = np.arange(len(pairs))
        for side, colour, higher in (
            ("words", "tab:red", words > pieces),
            ("pieces", "tab:blue", words <= pieces),
        ):
            name = f"{side} score higher ({higher.sum()})"
            axes.vlines(places[higher], words[higher], pieces[higher], colour, label=name)
        axes.set(xlabel="pairs of topics with 5 words in common", ylabel=measure, xticks=[])
        axes.set_title(label, parse_math=False)
        axes.margins(y=0.2)
        axes.legend(frameon=False, fontsize="small", ncols=2, loc="upper center")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def differences(panels: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """IntTM's Figure 1. Each row is a difference with the two ends of its interval."""
    heights = [len(rows) + 2.5 for rows in panels.values()]
    figure = Figure((7.5, 0.3 * sum(heights) + 0.4), layout="constrained")
    every = figure.subplots(len(panels), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for axes, (title, rows) in zip(every, panels.items(), strict=True):
        middle, low, high = np.array(list(rows.values())).T
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.hlines(range(len(rows)), low, high)
        axes.plot(middle, range(len(rows)), "o")
        axes.set_yticks(range(len(rows)), list(rows), parse_math=False)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("difference in intruders found (Tukey-Kramer, 95%)", fontsize="medium")
    return figure


def _drawable(text: str) -> str:
    return harmless(text).replace("\t", " ")


def _fonts_for(letters: Set[str]) -> tuple[list[str], set[str]]:
    """The families to fall back on, and the letters that none has."""
    usual = font_manager.findfont(font_manager.FontProperties())
    lacking = {c for c in letters if c.isprintable() and not c.isspace()}
    lacking = lacking - _among(lacking, usual)
    families = []
    upright = (f for f in font_manager.fontManager.ttflist if f.style == "normal")
    for font in sorted(upright, key=lambda f: ("Noto Sans" not in f.name, "Sans" not in f.name)):
        # Last Resort has a box for every letter.
        if lacking and "Last Resort" not in font.name and (found := _among(lacking, font.fname)):
            lacking -= found
            families.append(font.name)
    return families, lacking


def _font_advice(lacking: Set[str]) -> str:
    fonts = (_font_with(letter) for letter in sorted(lacking) if letter.isalpha())
    named = " and ".join(dict.fromkeys(fonts)) or "Noto Emoji or Noto Sans Symbols"
    return (
        f"No installed font has {' '.join(sorted(lacking)[:5])}, so the figure shows boxes. "
        f"Install {named}, and delete the fontlist files in {matplotlib.get_cachedir()}."
    )


def _font_with(letter: str) -> str:
    script = unicodedata.name(letter, "CJK").split()[0].partition("-")[0]
    return f"Noto Sans {_NOTO.get(script, script.title())}"


def _among(letters: Set[str], path: str) -> set[str]:
    with suppress(OSError, RuntimeError):  # removed since matplotlib listed it, or only bitmaps
        font = FT2Font(path)
        return {letter for letter in letters if font.scalable and font.get_char_index(ord(letter))}
    return set()
