"""Figures, drawn without pyplot so that they need no screen and touch no global state."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import figure as mpl_figure
from matplotlib import rc_context
from matplotlib.text import Text

from topicpiece.output.fonts import advice, fonts_for
from topicpiece.output.tables import Spread
from topicpiece.support.errors import TopicWarning
from topicpiece.support.files import atomic

SUFFIXES = (".png", ".svg", ".pdf")


class Figure(mpl_figure.Figure):
    _warned = False

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Letters that the usual font lacks come from any installed font that has them."""
        texts = self.findobj(Text)
        fonts, lacking = fonts_for({c for text in texts for c in text.get_text()})
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fonts])))
        with warnings.catch_warnings():  # matplotlib has two for each letter
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            super().savefig(*args, **kwargs)
        if lacking and not self._warned:
            self._warned = True
            warnings.warn(advice(lacking), TopicWarning, stacklevel=2)

    def _repr_png_(self) -> bytes:
        """The figure as a PNG, since a notebook shows only pyplot's figures by itself."""
        self.savefig(stream := io.BytesIO(), format="png")
        return stream.getvalue()


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    for suffix in SUFFIXES:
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
