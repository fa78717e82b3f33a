"""Each topic's mean share in each group, with a confidence interval."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from scipy import sparse, special

from topicpiece.analyses.finding import Chosen, Finding, Topics, chosen, panels, title_of
from topicpiece.analyses.groups import BLANK, Groups, groups_of
from topicpiece.analyses.tables import Column, Table
from topicpiece.console import is_weak
from topicpiece.errors import InputError, TopicWarning
from topicpiece.inputs.metadata import Columns, from_python
from topicpiece.options import About
from topicpiece.settings import CONFIDENCE

if TYPE_CHECKING:
    from topicpiece.analyses.figures import Figure
    from topicpiece.run.run import Run

Period = Annotated[
    Literal["day", "week", "month", "quarter", "year", "decade", "none"] | None,
    About("for dates (default: gives up to 120 periods)"),
]
DateFormat = Annotated[
    str | None, About("such as %d/%m/%Y, where dates are ambiguous", metavar="FORMAT")
]
Cluster = Annotated[
    Any, About("documents with the same value are not independent", metavar="COLUMN")
]

_MOST_BARS = 40
_MOST_CELLS = 20_000_000  # groups times topics
_FEWEST_RECORDS = 5  # in a typical group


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

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.shares - self.margins).clip(min=0), (self.shares + self.margins).clip(max=1)


def prevalence(
    run: Run,
    by: Annotated[Any, About("of groups or of dates", metavar="COLUMN")],
    *,
    topics: Topics = None,
    period: Period = None,
    date_format: DateFormat = None,
    cluster: Cluster = None,
    confidence: Annotated[float, About("of the intervals", metavar="P")] = CONFIDENCE,
) -> Finding:
    """Each topic's mean share in each group or period, with its confidence interval.

    Args:
        by: the name of one of the run's columns, or one value for each fitted text.
        topics: only those with these numbers.
        period: for dates: `day`, `week`, `month`, `quarter`, `year`, `decade` or `none`.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
        cluster: as `by`. Documents with the same value are not independent.
        confidence: of the intervals.
    """
    theta, columns, shown = run.recoverer.document_topic, run.columns, chosen(run, topics)

    def column(given: Any, name: str) -> tuple[Columns, str]:
        if isinstance(given, str):
            return run.columns, given
        name = str(getattr(given, "name", None) or name)
        return from_python({name: list(given)}, len(theta)), name

    groups = groups_of(*column(by, "group"), period, date_format)
    if cluster is not None:
        columns, cluster = column(cluster, "cluster")
    found = mean_shares(theta, columns, groups, cluster, confidence)
    if weak := [str(topic["topic"]) for topic in shown.values() if is_weak(topic)]:
        message = f"Weak topics: {', '.join(weak)}. Refits divide these texts otherwise"
        warnings.warn(f"{message}, so quote their shares with care.", TopicWarning, stacklevel=2)
    return Finding(partial(_table, found, shown), partial(_figure, found, shown))


def mean_shares(
    document_topic: np.ndarray,
    columns: Columns,
    groups: Groups,
    cluster: str | None = None,
    confidence: float = CONFIDENCE,
) -> Prevalence:
    """With G clusters in a group of n documents, and each cluster's sum of deviations e:

        variance = G / (G - 1) * sum(e^2) / n^2

    and the interval is Student's with G - 1 degrees of freedom. Without `cluster`, each document
    is its own, which gives the usual interval; but paragraphs cluster by their record, where the
    groups have enough records for that.
    """
    if cluster is None and {"record", "paragraph"} <= set(columns):
        by_record = mean_shares(document_topic, columns, groups, "record", confidence)
        if np.median(by_record.clusters) >= _FEWEST_RECORDS:
            return by_record
    if not 0 < confidence < 1:
        raise InputError(f"The confidence must be between 0 and 1, such as 0.95, not {confidence}.")
    rows = np.flatnonzero((groups.members >= 0) & ~np.isnan(document_topic[:, 0]))
    present, members = np.unique(groups.members[rows], return_inverse=True)
    if not 0 < len(present) * document_topic.shape[1] <= _MOST_CELLS:
        raise InputError(
            f"The column {groups.name!r} makes {len(present):,} groups. Choose another."
        )
    units = rows
    if cluster is not None:
        clusters = groups_of(columns, cluster, "none")
        units = clusters.members[rows]
        if clusters.labels[-1] == BLANK:  # nothing says that these belong together
            units = np.where(units == len(clusters.labels) - 1, len(clusters.labels) + rows, units)
    cells, cell_of = np.unique(members * np.int64(units.max() + 1) + units, return_inverse=True)
    group_of = cells // (units.max() + 1)
    documents, counts, sizes = np.bincount(members), np.bincount(group_of), np.bincount(cell_of)

    shares, squares = np.empty((2, len(present), document_topic.shape[1]))
    to_cells = sparse.csr_array(
        (np.ones(len(rows)), (cell_of, rows)), (len(cells), len(document_topic))
    )
    to_groups = sparse.csr_array((np.ones(len(cells)), (group_of, np.arange(len(cells)))))
    for start in range(0, shares.shape[1], 8):  # a few topics at a time, in double precision
        some = slice(start, start + 8)
        sums = to_cells @ document_topic[:, some].astype(np.float64)
        shares[:, some] = to_groups @ sums / documents[:, None]
        squares[:, some] = to_groups @ (sums - sizes[:, None] * shares[group_of, some]) ** 2
    freedom = np.where(counts > 1, counts - 1, np.nan)
    scale = special.stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(counts / freedom) / documents
    return Prevalence(
        *(groups.name, cluster, confidence, [groups.labels[group] for group in present]),
        groups.starts and [groups.starts[group] for group in present],
        *(documents, counts, shares, np.sqrt(squares) * scale[:, None]),
    )


def _table(found: Prevalence, shown: Chosen) -> Table:
    low, high = (np.ma.masked_invalid(bound).tolist() for bound in found.bounds)
    styles = {"topic": "d", "label": "", "documents": ",", "clusters": ","}
    styles |= dict.fromkeys(("share", "low", "high"), ".2%")
    by = f"input_{found.by}" if found.by in styles else found.by
    rows = [
        [
            *(label, topic["topic"], title_of(topic)),
            *(int(found.documents[group]), int(found.clusters[group])),
            *(float(found.shares[group, place]), low[group][place], high[group][place]),
        ]
        for place, topic in shown.items()
        for group, label in enumerate(found.labels)
    ]
    columns = [Column(by), *(Column(*item) for item in styles.items())]
    return Table("prevalence", f"Mean share by {found.by}, {_intervals(found)}", columns, rows)


def _figure(found: Prevalence, shown: Chosen) -> Figure:
    """Periods as a line with a band; other groups as points, the largest 40 of them."""
    from matplotlib.dates import ConciseDateFormatter
    from matplotlib.ticker import PercentFormatter

    largest = np.sort(np.argsort(-found.documents, kind="stable")[:_MOST_BARS])
    size = 1.5 if len(shown) == 1 else 1
    height = 2.6 * size if found.starts else 1.2 + 0.2 * len(largest)
    figure, every = panels(shown, 4.2 * size, height, columns=3)
    for axes, place in zip(every, shown, strict=True):
        shares, low, high = (values[:, place] for values in (found.shares, *found.bounds))
        if found.starts:
            axes.fill_between(found.starts, low, high, alpha=0.25, linewidth=0)
            axes.plot(found.starts, shares, marker="." if len(shares) < 30 else None)
            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
            axes.set_ylim(bottom=0)
        else:
            lines = range(len(largest))
            axes.hlines(lines, low[largest], high[largest])
            axes.plot(shares[largest], lines, "o")
            labels = [f"{found.labels[g][:30]} ({found.documents[g]:,})" for g in largest]
            axes.set_yticks(lines, labels, parse_math=False)
            axes.set(xlim=(0, None), ylim=(len(lines) - 0.5, -0.5))
        (axes.yaxis if found.starts else axes.xaxis).set_major_formatter(PercentFormatter(1))
    cut = "" if found.starts or len(largest) == len(found.labels) else f" (largest {_MOST_BARS})"
    caption = f"Mean share by {found.by}{cut},\n{_intervals(found)}"
    figure.supxlabel(caption, fontsize="small", parse_math=False)
    return figure


def _intervals(found: Prevalence) -> str:
    clustered = f" clustered by {found.cluster}" if found.cluster else ""
    return f"with {100 * found.confidence:g}% confidence intervals{clustered}"
