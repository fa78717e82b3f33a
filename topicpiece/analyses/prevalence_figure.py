"""Prevalence as a panel a topic: periods are lines with bands, and other groups are points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from topicpiece.analyses.finding import Chosen, panels
from topicpiece.analyses.groups import Groups
from topicpiece.output import plots

if TYPE_CHECKING:
    from topicpiece.analyses.prevalence import Prevalence
    from topicpiece.output.figures import Figure

_MOST_POINTS = 40


def draw(found: Prevalence, by: Sequence[Groups], parts: np.ndarray, shown: Chosen) -> Figure:
    """Periods, or else the first column, go along the axis. The other columns make the series."""
    from matplotlib.ticker import PercentFormatter

    along = next((n for n, groups in enumerate(by) if groups.starts), 0)
    axis, at, notes = by[along], parts[:, along], [found.caption]
    series = _series(found, [g for g in by if g is not axis], np.delete(parts, along, 1), notes)
    size = 1.5 if len(shown) == 1 else 1
    if axis.starts:
        figure, every = panels(shown, 4.2 * size, 2.6 * size, columns=3)
    else:
        # Each topic has its own highest groups.
        kept = {place: _highest(found, at, place) for place in shown}
        counts = np.bincount(at, found.documents).astype(int)
        names = {
            place: [
                f"{name} ({counts[group]:,})"
                for name, group in zip(
                    plots.fitted([axis.labels[g] for g in groups]), groups, strict=True
                )
            ]
            for place, groups in kept.items()
        }
        height = max(plots.height_of(some, len(series)) for some in names.values())
        figure, every = panels(shown, 4.8 * size, height, columns=3)
    for axes, place in zip(every, shown, strict=True):
        values = np.array([part[:, place] for part in (found.shares, *found.bounds)])
        if starts := axis.starts:
            days = np.array(starts)[at]
            plots.lines(axes, {n: plots.Series(days[r], *values[:, r]) for n, r in series.items()})
            axes.set_ylim(bottom=0)
        else:
            line = np.full(len(axis.labels), -1)
            line[kept[place]] = range(len(kept[place]))
            rows = {name: r[line[at[r]] >= 0] for name, r in series.items()}
            drawn = {name: plots.Series(line[at[r]], *values[:, r]) for name, r in rows.items()}
            plots.points(axes, names[place], drawn)
            axes.set_xlim(left=0)
        (axes.yaxis if starts else axes.xaxis).set_major_formatter(PercentFormatter(1))
    if not axis.starts and (total := len(set(at))) > _MOST_POINTS:
        left = total - _MOST_POINTS
        notes.append(f"The {_MOST_POINTS} highest of {total:,} groups; {left:,} are left out")
    if single := int((found.clusters == 1).sum()):
        unit = "cluster" if found.cluster else "document"
        notes.append(f"No interval where there is one {unit} ({single:,} of {len(at):,})")
    if undated := int((np.min([groups.members for groups in by], 0) < 0).sum()):
        notes.append(f"{undated:,} documents with no date are left out")
    return plots.finish(figure, ". ".join(notes), list(series))


def _series(
    found: Prevalence, by: Sequence[Groups], parts: np.ndarray, notes: list[str]
) -> dict[str, np.ndarray]:
    """The rows of each, by its name."""
    kinds, kind_of = np.unique(parts, axis=0, return_inverse=True)
    largest = np.argsort(-np.bincount(kind_of, found.documents), kind="stable")[: plots.MOST_SERIES]
    if left := len(kinds) - len(largest):
        named = " and ".join(groups.name for groups in by)
        notes.append(f"The {len(largest)} largest groups by {named}; {left:,} are left out")
    return {
        ", ".join(g.labels[n] for g, n in zip(by, kinds[kind], strict=True)): np.flatnonzero(
            kind_of == kind
        )
        for kind in np.sort(largest)
    }


def _highest(found: Prevalence, at: np.ndarray, place: int) -> np.ndarray:
    """The groups along the axis in their own order, or the highest if they are too many."""
    groups, group_of = np.unique(at, return_inverse=True)
    if len(groups) <= _MOST_POINTS:
        return groups
    best = np.zeros(len(groups))
    np.maximum.at(best, group_of, found.shares[:, place])
    return groups[np.argsort(-best, kind="stable")[:_MOST_POINTS]]
