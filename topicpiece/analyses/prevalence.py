"""Each topic's mean share in each group, with a confidence interval."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from topicpiece.analyses.cells import Cells, counted, paired, rows_where, with_shares
from topicpiece.analyses.effects.estimates import Estimates
from topicpiece.analyses.effects.regression import group_means
from topicpiece.analyses.finding import (
    Chosen,
    Confidence,
    Finding,
    Topics,
    check_confidence,
    chosen,
    given_to_model,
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
    record_column,
)
from topicpiece.analyses.refits import Refit, Refits, in_refit, refits_note, refits_of
from topicpiece.analyses.sample import Cluster, Others, Sample, Weights, sample_of
from topicpiece.inputs.metadata import Columns
from topicpiece.output import plots
from topicpiece.output.tables import Table, beside, styled
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError
from topicpiece.support.options import About

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

_MOST_CELLS = 20_000_000  # groups times topics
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
    refits: int = 0  # whose variation is in the margins
    given: str | None = None  # a column of the groups that the model read; there are no margins

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.shares - self.margins).clip(min=0), (self.shares + self.margins).clip(max=1)

    @property
    def caption(self) -> str:
        clustered = f" clustered by {self.cluster}" if self.cluster else ""
        level = f"{100 * self.confidence:g}%"
        weighted = f", weighted by {self.weights}" if self.weights else ""
        means = f"Mean share by {self.by}{weighted}"
        if self.given:
            return f"{means}. {without_intervals(self.given)}"
        intervals = f"{level} confidence intervals{clustered}"
        return f"{means}, with {intervals}, which {refits_note(self.refits)}"

    def as_given(self, names: Sequence[str]) -> Prevalence:
        """Without intervals, if `names` has any column that the model read."""
        return replace(self, given=names[0], margins=self.margins * np.nan) if names else self


def without_intervals(column: str) -> str:
    return f"No intervals: the model was given {column}, and so overstates its groups' differences"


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
    refits: Refits = None,
    documents: Others = None,
) -> Finding:
    """Each topic's mean share in each group or period, with its confidence interval.

    Args:
        by: the name of one of the run's columns, or one value for each fitted text. A list of
            names, or a DataFrame, crosses several.
        topics: only those with these numbers or labels.
        period: for dates: `day`, `week`, `month`, `quarter`, `year`, `decade` or `none`.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
        cluster: as `by`. Documents with the same value are not independent. Paragraphs cluster by
            their record unless this is `none`.
        confidence: of the intervals.
        weights: a column's name, one number a text, or `length`.
        refits: as for `effects`.
        documents: a table with `transform`'s shares and other columns, in place of the run's own.
    """
    shown = chosen(run, topics)
    sample = sample_of(run, documents)
    groupings = groupings_of(*sample.named(by, "group"), period, date_format)
    groups, parts = crossed(groupings)
    columns, cluster = sample.clusters(cluster)
    numbers, weights = sample.weights(weights)
    others, _ = refits_of(run, sample, refits)
    found = mean_shares(sample.shares, columns, groups, cluster, confidence, numbers, others)
    found = replace(found, by=" and ".join(groups.called for groups in groupings), weights=weights)
    found = found.as_given(given_to_model(run, [groups.name for groups in groupings]))
    warn_of_weak(shown)
    return Finding(
        partial(_table, found, groupings, parts, shown, sample, groups),
        partial(_figure, found, groupings, parts[found.groups], shown),
    )


def mean_shares(
    document_topic: np.ndarray,
    columns: Columns,
    groups: Groups,
    cluster: str | None = None,
    confidence: float = CONFIDENCE,
    weights: np.ndarray | None = None,
    refits: Iterable[Refit] = (),
) -> Prevalence:
    """Each group's mean shares, with the clustered errors that `effects` has.

    Without `cluster`, paragraphs cluster by their record. Any other document is its own cluster,
    which gives Student's usual interval.
    """
    check_confidence(confidence)
    rows = rows_where((groups.members >= 0) & with_shares(document_topic, weights))
    documents = counted(groups.members[rows])
    present = np.flatnonzero(documents)
    if not 0 < len(present) * document_topic.shape[1] <= _MOST_CELLS:
        raise InputError(
            f"The column {groups.name!r} makes {len(present):,} groups. Choose another."
        )
    members = (np.cumsum(documents > 0, dtype=np.int32) - 1)[groups.members.clip(0, present[-1])]
    counts = documents = documents[present]
    if cluster := cluster or record_column(columns):
        keys = paired(clusters_of(columns, cluster)[rows], members[rows], len(present))
        cells = Cells.of(rows, keys, weights)
        del keys
        counts = counted(members[cells.firsts(slice(None))])
    else:
        cells = Cells.single(rows, weights)

    def estimated(shares: np.ndarray) -> Estimates:
        return group_means(shares, cells, members, len(present))

    means = estimated(document_topic)
    others = [in_refit(refit, means.estimate, lambda s: estimated(s).estimate) for refit in refits]
    means = means.widened(np.array(others)) if others else means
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
        refits=len(others),
    )


def _table(
    found: Prevalence,
    by: Sequence[Groups],
    parts: np.ndarray,
    shown: Chosen,
    sample: Sample,
    groups: Groups,
) -> Table:
    """A group whose documents were all left out has rows too, with no share."""
    size = len(groups.labels)
    texts, no_topic, left_out = sample.counts(groups.members, size)
    totals, clusters = texts.sum(1) + no_topic, np.zeros(size, int)
    clusters[found.groups] = found.clusters
    values = np.full((size, found.shares.shape[1], 3), np.nan)
    values[found.groups] = np.stack([found.shares, *found.bounds], 2)
    labels = [[g.labels[n] for g, n in zip(by, row, strict=True)] for row in parts]
    counts = np.column_stack([totals, no_topic, left_out, clusters]).tolist()
    listed = np.union1d(found.groups, np.flatnonzero(left_out)).tolist()
    rows = []
    for place, topic in shown.items():
        shares = np.ma.masked_invalid(values[:, place]).tolist()
        own, name = texts[:, place].tolist(), [topic["topic"], title_of(topic)]
        rows += [[*labels[g], *name, *shares[g], own[g], *counts[g]] for g in listed]
    ours = styled(
        {"topic": "d", "label": ""}
        | dict.fromkeys(("share", "low", "high"), ".2%")
        | dict.fromkeys(("texts", "group_total", "no_topic", "left_out", "clusters"), ",")
    )
    idle = {"no_topic": not no_topic.any(), "left_out": not left_out.any()}
    idle["clusters"] = not found.cluster
    ours = [replace(column, detail=idle.get(column.name, False)) for column in ours]
    columns = [*beside({grouping.name: "" for grouping in by}, ours), *ours]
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
    if not found.given and (single := int((found.clusters == 1).sum())):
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
