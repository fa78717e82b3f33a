"""What rose and what fell: a straight line through each topic's shares over time."""

from __future__ import annotations

import re
import warnings
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa

from topicpiece.analyses.cells import counted, with_shares
from topicpiece.analyses.effects.drawing import contrast_figure
from topicpiece.analyses.effects.estimates import Estimates, shown_p_value
from topicpiece.analyses.effects.variables import in_years, measured
from topicpiece.analyses.finding import (
    Chosen,
    Confidence,
    Finding,
    Topics,
    check_confidence,
    check_not_given,
    chosen,
    title_of,
    warn_of_weak,
)
from topicpiece.analyses.groups import BLANK, DateFormat, Groups, Period, groups_of
from topicpiece.analyses.refits import Refits, refits_note, refits_of
from topicpiece.analyses.sample import Cluster, Others, Weights, design_note, sample_of
from topicpiece.analyses.year_parts import year_and_part
from topicpiece.output.tables import Column, Table, styled
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_ENOUGH_PERIODS = 12  # to judge a trend by how the periods differ


def trends(
    run: Run,
    by: Annotated[Any, About("of dates, or of numbers that count time", metavar="COLUMN")],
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
    """The topics ranked by the change in their share from the first period to the last.

    The change is along a line through all the documents, so a period counts by how many it has.

    Args:
        by: the name of one of the run's columns, or one value for each fitted text.
        topics: show only those with these numbers or labels. All count in the adjustment.
        period: for dates: `day`, `week`, `month`, `quarter`, `year`, `decade` or `none`.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
        cluster: as `by`. Documents with the same value are not independent. The default is the
            period if there are 12 or more, and otherwise a paragraph's record.
        confidence: of the intervals.
        weights: a column's name, one number a text, or `length`.
        refits: as for `effects`.
        documents: a table with `transform`'s shares and other columns, in place of the run's own.
    """
    from topicpiece.analyses.effects.fitting import Effects  # formulaic is slow to import

    check_confidence(confidence)
    shown, sample = chosen(run, topics), sample_of(run, documents)
    columns, name = sample.one(by, "by")
    check_not_given(run, [name])
    groups = groups_of(columns, name, period, date_format)
    times = np.append(_times(groups), np.nan)
    numbers, weights = sample.weights(weights)
    if undated := int((np.isnan(times)[groups.members] & (groups.members >= 0)).sum()):
        message = f"Left out {undated:,} documents that have no value in the column {name!r}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    weighing = np.isfinite(times)[groups.members] * (1.0 if numbers is None else numbers)
    present = np.flatnonzero(counted(groups.members[with_shares(sample.shares, weighing)]))
    if len(set(times[present])) < 2:
        raise InputError(
            f"A trend needs two periods, and {name!r} has fewer. Choose another column, or "
            f"a shorter {spelled('period')}."
        )
    clusters: np.ndarray | None
    if cluster is None and len(present) >= _ENOUGH_PERIODS:
        clusters, cluster = groups.members, groups.period or name
    else:
        clusters, cluster = sample.cluster_numbers(cluster)
    first, last = present[[times[present].argmin(), times[present].argmax()]]
    progress = np.nan_to_num((times - times[first]) / (times[last] - times[first]))
    others, count = refits_of(run, sample, refits)
    time = {"time": pa.chunked_array([progress[groups.members]])}
    fitted = Effects(sample.shares, time, "time", clusters, weighing, refits=others)
    start, change = fitted.coefficients()[1].estimate[0], fitted.contrasts("time")[1]
    warn_of_weak(shown)

    span = f"{groups.labels[first]} to {groups.labels[last]}"
    title = (
        f"Change in share from {span}, along a line through {len(fitted.design.rows):,} documents"
    )
    title += design_note(weights, cluster, fitted.clusters)
    title += f"{sample.left_out(())}. {100 * confidence:g}% intervals {refits_note(count)}"
    title += f". P-values are adjusted across {sample.shares.shape[1]} topics"
    hollow = f"{title}. A hollow point has one of {1 - confidence:.3g} or more"
    return Finding(
        partial(_table, start, change, shown, confidence, title),
        partial(contrast_figure, [span], change, shown, confidence, hollow),
    )


def _times(groups: Groups) -> np.ndarray:
    """A number for each group, which grows with time. The blank group's is NaN."""
    if groups.starts:
        return np.array([*map(in_years, groups.starts)])
    labels = [label for label in groups.labels if label != BLANK]
    blank = [np.nan] * (len(groups.labels) - len(labels))
    if all(map(year_and_part, labels)):  # such as H2 2019, which come in their order
        return np.append(np.arange(len(labels)), blank)
    variable = measured(pa.chunked_array([labels]), groups.name, None)
    if variable.kind == "category":
        if numbers := _first_numbers(labels):
            return np.append(numbers, blank)
        raise InputError(
            f"The column {groups.name!r} holds neither dates nor numbers, but {labels[0]!r}. "
            f"Choose another, give its {spelled('date_format')}, or compare groups with `effects`."
        )
    return np.append(np.append(variable.values, np.nan)[variable.codes], blank)


def _first_numbers(labels: list[str]) -> list[int]:
    """Of labels such as Wave 2 or 2008/09, if that number alone tells them apart."""
    shapes = {re.sub(r"\d+", "0", label.casefold()) for label in labels}
    numbers = [int(found[0]) for label in labels if (found := re.search(r"\d+", label))]
    is_plain = all(re.fullmatch(r"\D*0\D*", shape) for shape in shapes)
    are_years = all(1500 <= number < 2100 for number in numbers)
    is_counted = len(shapes) == 1 and len(set(numbers)) == len(labels)
    return numbers if is_counted and (is_plain or are_years) else []


def _table(
    start: np.ndarray, change: Estimates, shown: Chosen, confidence: float, title: str
) -> Table:
    moved, p_values = change.estimate[0], change.adjusted[0]
    ends = np.clip([start, start + moved], 0, 1)
    values = np.vstack([ends, moved, *change.bounds(confidence), p_values])
    rows = []
    for place in sorted(shown, key=lambda place: -moved[place]):
        way = "rising" if moved[place] > 0 else "falling"
        way = way if p_values[place] < 1 - confidence else "unclear"
        numbers = np.ma.masked_invalid(values[:, place]).tolist()
        rows.append([shown[place]["topic"], title_of(shown[place]), way, *numbers])
    styles = {"topic": "d", "label": "", "trend": "", "start": ".1%", "end": ".1%"}
    styles |= dict.fromkeys(("change", "low", "high"), "+.1%")
    return Table("trends", title, [*styled(styles), Column("p_value", shown_p_value)], rows)
