"""A contrast across topics, and each topic's trend with a line for each group."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from topicpiece.analyses.effects.variables import days_at
from topicpiece.analyses.finding import Chosen, panels, title_of
from topicpiece.output import plots
from topicpiece.output.tables import Table, beside, styled
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.effects.estimates import Estimates
    from topicpiece.analyses.effects.fitting import Effects
    from topicpiece.output.figures import Figure

_MOST_CONTRASTS, _ACROSS, _MOST_TOPICS = 24, 4, 200


def contrast_figure(
    names: list[str],
    found: Estimates,
    shown: Chosen,
    confidence: float,
    caption: str,
    unit: str | None = None,
) -> Figure:
    """A panel a contrast, with the topics in order of the first. `unit` replaces a share's."""
    from topicpiece.output.figures import Figure

    if len(names) > _MOST_CONTRASTS or len(shown) > _MOST_TOPICS:
        raise InputError(
            f"A figure holds up to {_MOST_CONTRASTS} contrasts of {_MOST_TOPICS} topics, and this "
            f"has {len(names):,} of {len(shown):,}. Group the categories, choose some "
            f"{spelled('topics')}, or write a table."
        )
    places = sorted(shown, key=lambda place: -np.nan_to_num(found.estimate[0, place]))
    titles = plots.fitted([f"{shown[p]['topic']}  {title_of(shown[p])}" for p in places], 52)
    rows = math.ceil(len(names) / _ACROSS)
    across = math.ceil(len(names) / rows)
    size = 3.2 + max(2.2 * across, 4.0), 0.4 + rows * plots.height_of(titles)
    figure = Figure(size, layout="constrained")
    every = figure.subplots(rows, across, sharex=True, sharey=True, squeeze=False).ravel()
    low, high = found.bounds(confidence)
    factor, scale = (1, unit) if unit else (100, "difference in percentage points")
    real = found.adjusted < 1 - confidence
    lines = np.arange(len(places))
    for number, (axes, name) in enumerate(zip(every, names, strict=False)):
        values = factor * np.array([part[number, places] for part in (found.estimate, low, high)])
        axes.axvline(0, color="grey", linewidth=0.8)
        plots.points(axes, titles, {name: plots.Series(lines, *values)})
        chance = ~real[number, places] & ~np.isnan(values[1])
        axes.plot(values[0, chance], lines[chance], "o", color="C0", mfc="white", markersize=4.5)
        (title,) = plots.fitted([name], 28 if across > 1 else 50)
        axes.set_title(title, fontsize="medium", parse_math=False)
        axes.set_xlabel(scale, fontsize="small", parse_math=False)
        axes.xaxis.set_tick_params(labelbottom=True)
        axes.grid(axis="y", color="0.92")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in every[len(names) :]:
        axes.set_visible(False)
    return plots.finish(figure, caption)


def trend_table(
    fitted: Effects, column: str, by: str | None, shown: Chosen, confidence: float, caption: str
) -> Table:
    """The points of `trend_figure`."""
    along, curves = fitted.variable(column), fitted.trends(column, by, list(shown))
    rows = []
    for number, topic in enumerate(shown.values()):
        for name, curve in curves.items():
            at = days_at(curve.at).astype(str) if along.kind == "date" else curve.at
            parts = curve.found.estimate, *curve.found.bounds(confidence)
            values = np.ma.masked_invalid(np.column_stack([part[:, number] for part in parts]))
            lead = [topic["topic"], title_of(topic), *([name] if by else [])]
            rows += [[*lead, x, *ys] for x, ys in zip(at.tolist(), values.tolist(), strict=True)]
    ours = styled({"topic": "d", "label": "", "share": ".2%", "low": ".2%", "high": ".2%"})
    own = {fitted.variable(by).name: ""} if by else {}
    own[along.name] = "" if along.kind == "date" else ".6g"
    return Table("effects", caption, [*ours[:2], *beside(own, ours), *ours[2:]], rows, headed=2)


def trend_figure(
    fitted: Effects, column: str, by: str | None, shown: Chosen, confidence: float, caption: str
) -> Figure:
    from matplotlib.ticker import PercentFormatter

    along = fitted.variable(column)
    if by and (count := len(fitted.variable(by).values)) > plots.MOST_SERIES:
        raise InputError(
            f"{by!r} has {count:,} values, and a figure holds up to {plots.MOST_SERIES} lines. "
            f"Choose another column with {spelled('by')}."
        )
    size = 1.5 if len(shown) == 1 else 1
    figure, every = panels(shown, 3.8 * size, 2.9 * size, columns=3)
    curves = fitted.trends(column, by, list(shown))
    overshoots = ""
    for number, axes in enumerate(every):
        series = {
            name: plots.Series(
                days_at(curve.at) if along.kind == "date" else curve.at,
                *(a[:, number] for a in (curve.found.estimate, *curve.found.bounds(confidence))),
            )
            for name, curve in curves.items()
        }
        plots.lines(axes, series)
        lowest = min(
            np.nanmin(curve.found.estimate[:, number], initial=0) for curve in curves.values()
        )
        top = min(axes.get_ylim()[1], 1)
        axes.set_ylim(1.2 * lowest, top)
        if lowest < -0.02 * top:
            axes.axhspan(1.2 * lowest, 0, color="0.92", linewidth=0, zorder=0)
            overshoots = (
                ". A curve that dips below 0 overshoots, and its bends near there are not real"
            )
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(along.name, parse_math=False)
        axes.set_ylabel("expected share" if number % 3 == 0 else "")
    if by and not any(
        {along, fitted.variable(by)} <= {b.variable for b in t} for t in fitted.design.terms
    ):
        caption += f". The lines are parallel because the formula does not cross {by} with {column}"
    if any(np.isnan(curve.found.freedom).any() for curve in curves.values()):
        caption += ". There is no band where a level rests on single clusters or collinear terms"
    return plots.finish(figure, caption + overshoots, list(curves))
