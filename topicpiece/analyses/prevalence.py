"""Each topic's mean share in each group, with a confidence interval."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from topicpiece.analyses.cells import Cells, counted, paired, rows_where, with_shares
from topicpiece.analyses.effects.regression import group_means
from topicpiece.analyses.finding import (
    Chosen,
    Confidence,
    Finding,
    Topics,
    check_confidence,
    chosen,
    panels,
    title_of,
    warn_of_weak,
)
from topicpiece.analyses.groups import (
    DateFormat,
    Groups,
    Period,
    clusters_of,
    crossed,
    groupings_of,
    split_columns,
)
from topicpiece.analyses.sample import Cluster, Others, Weights, sample_of
from topicpiece.inputs.documents import free_name
from topicpiece.inputs.metadata import Columns
from topicpiece.output import plots
from topicpiece.output.tables import Column, Table, styled
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

_MOST_CELLS = 20_000_000  # groups times topics
_FEWEST_RECORDS = 5  # in a typical group
_MOST_POINTS = 40  # in a panel


@dataclass(frozen=True)
class Prevalence:
    """One row for each group that has a document with shares, and one column a topic."""

    by: str
    cluster: str | None
    confidence: float
    labels: list[str]
    starts: list[date] | None  # if the groups are periods
    documents: np.ndarray
    clusters: np.ndarray
    shares: np.ndarray
    margins: np.ndarray  # NaN where there is only one cluster
    groups: np.ndarray  # each row's number among the groups
    weights: str | None = None

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.shares - self.margins).clip(min=0), (self.shares + self.margins).clip(max=1)

    @property
    def caption(self) -> str:
        clustered = f" clustered by {self.cluster}" if self.cluster else ""
        level = f"{100 * self.confidence:g}%"
        weighted = f", weighted by {self.weights}" if self.weights else ""
        return f"Mean share by {self.by}{weighted}, with {level} confidence intervals{clustered}"


def prevalence(
    run: Run,
    by: Annotated[
        Any, About("of groups or of dates; give two to cross them", metavar="COLUMN", repeats=True)
    ],
    *,
    topics: Topics = None,
    period: Period = None,
    date_format: DateFormat = None,
    cluster: Cluster = None,
    confidence: Confidence = CONFIDENCE,
    weights: Weights = None,
    documents: Others = None,
) -> Finding:
    """Each topic's mean share in each group or period, with its confidence interval.

    Args:
        by: the name of one of the run's columns, or one value for each fitted text. A list of
            names, or a DataFrame, crosses several.
        topics: only those with these numbers or labels.
        period: for dates: `day`, `week`, `month`, `quarter`, `year`, `decade` or `none`.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
        cluster: as `by`. Documents with the same value are not independent.
        confidence: of the intervals.
        weights: a column's name, one number a text, or `length`.
        documents: a table with `transform`'s shares and other columns, in place of the run's own.
    """
    shown = chosen(run, topics)
    sample = sample_of(run, documents)
    groupings = groupings_of(*sample.named(by, "group"), period, date_format)
    groups, parts = crossed(groupings)
    columns = sample.columns
    if cluster is not None:
        columns, cluster = sample.one(cluster, "cluster")
    numbers, weights = sample.weights(weights)
    found = mean_shares(sample.shares, columns, groups, cluster, confidence, numbers)
    found = replace(found, by=" and ".join(groups.called for groups in groupings), weights=weights)
    if split_columns(columns) and found.cluster is None:
        warnings.warn(
            "These groups have too few records to cluster by, so the intervals take paragraphs as "
            "independent. They describe these records, and no others.",
            TopicWarning,
            stacklevel=2,
        )
    warn_of_weak(shown)
    given = found, groupings, parts[found.groups], shown
    return Finding(partial(_table, *given), partial(_figure, *given))


def mean_shares(
    document_topic: np.ndarray,
    columns: Columns,
    groups: Groups,
    cluster: str | None = None,
    confidence: float = CONFIDENCE,
    weights: np.ndarray | None = None,
) -> Prevalence:
    """Each group's mean shares, with the clustered errors that `effects` has.

    Without `cluster`, each document is its own, which gives Student's usual interval; but
    paragraphs cluster by their record, where the groups have enough records for that.
    """
    check_confidence(confidence)
    counts_in = (groups.members >= 0) & with_shares(document_topic)
    rows = rows_where(counts_in if weights is None else counts_in & (weights > 0))
    documents = counted(groups.members[rows])
    present = np.flatnonzero(documents)
    if not 0 < len(present) * document_topic.shape[1] <= _MOST_CELLS:
        raise InputError(
            f"The column {groups.name!r} makes {len(present):,} groups. Choose another."
        )
    members = (np.cumsum(documents > 0, dtype=np.int32) - 1)[groups.members.clip(0, present[-1])]
    counts = documents = documents[present]
    cells = None
    if name := cluster or next(iter(split_columns(columns)), None):
        keys = paired(clusters_of(columns, name)[rows], members[rows], len(present))
        clustered = Cells.of(rows, keys, weights)
        del keys
        found = counted(members[clustered.firsts(slice(None))])
        if cluster or np.median(found) >= _FEWEST_RECORDS:
            cells, counts, cluster = clustered, found, name
    if cells is None:
        cells = Cells.single(rows, weights)
    means = group_means(document_topic, cells, members, len(present))
    return Prevalence(
        by=groups.name,
        cluster=cluster,
        confidence=confidence,
        labels=[groups.labels[group] for group in present],
        starts=[groups.starts[group] for group in present] if groups.starts else None,
        documents=documents,
        clusters=counts,
        shares=means.estimate,
        margins=means.margins(confidence),
        groups=present,
    )


def _table(found: Prevalence, by: Sequence[Groups], parts: np.ndarray, shown: Chosen) -> Table:
    low, high = (np.ma.masked_invalid(bound).tolist() for bound in found.bounds)
    styles = {"topic": "d", "label": "", "documents": ",", "clusters": ","}
    styles |= dict.fromkeys(("share", "low", "high"), ".2%")
    taken = [groups.name for groups in by]
    names = [free_name(f"input_{name}", taken) if name in styles else name for name in taken]
    labels = [[groups.labels[n] for groups, n in zip(by, row, strict=True)] for row in parts]
    rows = [
        [
            *labels[group],
            topic["topic"],
            title_of(topic),
            int(found.documents[group]),
            int(found.clusters[group]),
            float(found.shares[group, place]),
            low[group][place],
            high[group][place],
        ]
        for place, topic in shown.items()
        for group in range(len(parts))
    ]
    columns = [*map(Column, names), *styled(styles)]
    return Table("prevalence", found.caption, columns, rows)


def _figure(found: Prevalence, by: Sequence[Groups], parts: np.ndarray, shown: Chosen) -> Figure:
    """A panel a topic: periods are lines with bands, and other groups are points.

    Periods, or else the first column, go along the axis. The other columns make the series.
    """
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
        names = {}
        for place, groups in kept.items():
            labels = plots.fitted([axis.labels[group] for group in groups])
            names[place] = [f"{n} ({counts[g]:,})" for n, g in zip(labels, groups, strict=True)]
        height = max(plots.height_of(some, len(series)) for some in names.values())
        figure, every = panels(shown, 4.8 * size, height, columns=3)
    for axes, place in zip(every, shown, strict=True):
        values = np.array([part[:, place] for part in (found.shares, *found.bounds)])
        if starts := axis.starts:
            days = np.array(starts)[at]
            plots.lines(axes, {n: plots.Series(days[r], *values[:, r]) for n, r in series.items()})
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            line = np.full(len(axis.labels), -1)
            line[kept[place]] = range(len(kept[place]))
            rows = {name: r[line[at[r]] >= 0] for name, r in series.items()}
            drawn = {name: plots.Series(line[at[r]], *values[:, r]) for name, r in rows.items()}
            plots.points(axes, names[place], drawn)
            axes.set_xlim(left=0)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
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
    """Each series' rows, by its name. A note says if some are left out."""
    kinds, kind_of = np.unique(parts, axis=0, return_inverse=True)
    largest = np.argsort(-np.bincount(kind_of, found.documents), kind="stable")[: plots.MOST_SERIES]
    if left := len(kinds) - len(largest):
        named = " and ".join(groups.name for groups in by)
        notes.append(f"The {len(largest)} largest groups by {named}; {left:,} are left out")
    series = {}
    for kind in np.sort(largest):
        name = ", ".join(g.labels[n] for g, n in zip(by, kinds[kind], strict=True))
        series[name] = np.flatnonzero(kind_of == kind)
    return series


def _highest(found: Prevalence, at: np.ndarray, place: int) -> np.ndarray:
    """The groups along the axis in their own order, or the highest if they are too many."""
    groups, group_of = np.unique(at, return_inverse=True)
    if len(groups) <= _MOST_POINTS:
        return groups
    best = np.zeros(len(groups))
    np.maximum.at(best, group_of, found.shares[:, place])
    return groups[np.argsort(-best, kind="stable")[:_MOST_POINTS]]
