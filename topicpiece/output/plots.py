"""Estimates with their intervals, drawn as lines over a scale or as points beside names."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure

MOST_SERIES = 10  # the colours that can be told apart
_NAME_WIDTH = 32
_DASHES = ("-", "--", "-.", ":")  # for print in grey
_MARKERS = "os^Dv"


@dataclass(frozen=True)
class Series:
    at: Any  # numbers or dates for a line; for points, each one's place among the names
    estimate: np.ndarray
    low: np.ndarray  # NaN where there is no interval
    high: np.ndarray


def lines(axes: Any, every: Mapping[str, Series]) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.ticker import MaxNLocator

    for number, (name, one) in enumerate(every.items()):
        colour = f"C{number}"
        marker = "." if len(one.at) < 30 else None
        axes.fill_between(one.at, one.low, one.high, color=colour, alpha=0.2, linewidth=0)
        # A band needs two neighbours, so an interval without one is a bar.
        around = np.pad(np.isnan(one.low), 1, constant_values=True)
        alone = around[:-2] & around[2:] & ~around[1:-1]
        axes.vlines(np.asarray(one.at)[alone], one.low[alone], one.high[alone], colour, alpha=0.4)
        dashes = _DASHES[number % len(_DASHES)]
        axes.plot(one.at, one.estimate, color=colour, ls=dashes, marker=marker, label=name)
    if isinstance(one.at[0], date | np.datetime64):
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        axes.ticklabel_format(axis="x", useOffset=False)


def points(axes: Any, names: Sequence[str], every: Mapping[str, Series]) -> None:
    for number, (name, one) in enumerate(every.items()):
        at = np.asarray(one.at) + 0.8 * (number + 0.5) / len(every) - 0.4
        colour = f"C{number}"
        marker = _MARKERS[number % len(_MARKERS)]
        axes.hlines(at, one.low, one.high, colour)
        axes.plot(one.estimate, at, marker, color=colour, markersize=4.5, label=name)
    axes.set_yticks(range(len(names)), names, parse_math=False, fontsize="small")
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)


def height_of(names: Sequence[str], series: int = 1) -> float:
    """The height of axes for `points`, in inches."""
    breaks = np.array([0, *(name.count("\n") for name in names)])
    between = 0.2 + 0.07 * (breaks[1:] + breaks[:-1]).max()
    return float(1.1 + len(names) * max(between, 0.11 * series))


def fitted(names: Sequence[str], width: int = _NAME_WIDTH) -> list[str]:
    """The names in up to two lines. A longer one loses its middle, unless that tells it apart."""
    short = [n if len(n) < 2 * width else f"{n[: width - 4]}…{n[4 - width :]}" for n in names]
    return [
        textwrap.fill(cut if short.count(cut) == 1 else name, width)
        for name, cut in zip(names, short, strict=True)
    ]


def finish(figure: Figure, caption: str, names: Sequence[str] = ()) -> Figure:
    """Add the caption, and a legend for the series that have `names`."""
    width, height = figure.get_size_inches()
    caption = textwrap.fill(caption, int(14 * width))
    figure.supxlabel(caption, fontsize="small", parse_math=False)
    height += 0.16 * caption.count("\n")
    if len(names) > 1:
        drawn = {line.get_label(): line for axes in figure.axes for line in axes.lines}
        shown = fitted(names)
        widths = sorted(0.7 + 0.08 * max(map(len, name.split("\n"))) for name in shown)
        across = max(int((np.cumsum(widths[::-1]) < width).sum()), 1)
        handles = [drawn[name] for name in names]
        legend = figure.legend(handles, shown, loc="outside upper left", ncols=across)
        legend.set_frame_on(False)
        for text in legend.get_texts():
            text.set_parse_math(False)
        height += 0.3 * len(names) / across
    figure.set_size_inches(width, height)
    return figure
