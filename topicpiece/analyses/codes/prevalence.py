"""Each code's share of a run's texts: the mean prediction, plus the sample's mean error."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse, special

from topicpiece.analyses.codes.coding import Coding, coding_of
from topicpiece.analyses.codes.prediction import trusted_chances
from topicpiece.analyses.finding import Finding, check_confidence, panels
from topicpiece.analyses.groups import Groups, crossed, groupings_of
from topicpiece.analyses.sample import sample_of
from topicpiece.output import plots
from topicpiece.output.tables import Table, beside, styled
from topicpiece.settings import CONFIDENCE
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

_MOST_GROUPS = 10_000


@dataclass(frozen=True)
class Shares:
    """A row for each group, and a column for each code. NaN where no text is coded."""

    documents: np.ndarray  # one number a group, as is `coded`
    coded: np.ndarray
    share: np.ndarray
    low: np.ndarray
    high: np.ndarray
    with_code: np.ndarray  # of the coded texts


def prevalence(
    run: Run,
    codes: Any,
    by: Any = None,
    period: str | None = None,
    date_format: str | None = None,
    confidence: float = CONFIDENCE,
    weights: Any = None,
) -> Finding:
    """The intervals are for the shares that coding every one of these texts would give."""
    check_confidence(confidence)
    coding, sample = coding_of(run, codes), sample_of(run)
    groupings: list[Groups] = []
    groups, parts = Groups("", [""], np.zeros(len(sample.shares), np.int8)), np.zeros((1, 0), int)
    if by is not None:
        groupings = groupings_of(*sample.named(by, "group"), period, date_format)
        groups, parts = crossed(groupings)
    if len(parts) > _MOST_GROUPS:
        raise InputError(f"The column {groups.name!r} makes {len(parts):,} groups. Choose another.")
    numbers, weights = sample.weights(weights)
    found = corrected(coding, *trusted_chances(run, coding), groups, numbers, confidence)
    if unseen := int(((found.coded == 0) & (found.documents > 0)).sum()):
        message = f"No share for {unseen:,} of {len(parts):,} groups, which have no coded text."
        warnings.warn(f"{message} Code more, or group more coarsely.", TopicWarning, stacklevel=2)

    coded, documents = int(found.coded.sum()), int(found.documents.sum())
    title = f"Share of {documents:,} texts with each code"
    if groupings:
        title += f", by {' and '.join(each.called for each in groupings)}"
    if weights:
        title += f", weighted by {weights}"
    if 0 < coded < documents:
        title += f", corrected by {coded:,} coded texts, with {100 * confidence:g}% intervals"
        title += f". {halving(coded, documents)}"
    table = partial(_table, found, coding, groupings, parts, title)
    return Finding(table, partial(_figure, found, coding, groups, title))


def corrected(
    coding: Coding,
    chances: np.ndarray,
    trust: float,
    groups: Groups,
    weights: np.ndarray | None = None,
    confidence: float = CONFIDENCE,
) -> Shares:
    """A group's coded texts are a random sample of it, so each group has its own correction."""
    size, width = len(groups.labels), chances.shape[1]
    documents, coded, total, sampled, squared = np.zeros((5, size))
    with_code, predicted, errors, cross, squares = np.zeros((5, size, width))
    for some in mapped.blocks(len(chances), 48 * width + 64):
        members = groups.members[some]
        own = (members >= 0) * (1.0 if weights is None else weights[some])
        places = members.clip(min=0), np.arange(len(own))
        to_groups = sparse.csr_array((own, places), (size, len(own)))
        of_coded = to_groups * (coding.kind_of[some] >= 0)
        guess = trust * chances[some].astype(np.float64)
        codes = coding.of(some)
        error = codes - guess
        documents += (to_groups > 0).sum(1)
        coded += (of_coded > 0).sum(1)
        total += to_groups.sum(1)
        sampled += of_coded.sum(1)
        squared += of_coded.power(2).sum(1)
        with_code += (of_coded > 0) @ codes
        predicted += to_groups @ guess
        errors += of_coded @ error
        cross += of_coded.power(2) @ error
        squares += of_coded.power(2) @ np.square(error)
    n, total, sampled, squared = (a[:, None] for a in (coded, total, sampled, squared))
    with np.errstate(all="ignore"):
        correction = errors / sampled
        share = (predicted / total + correction).clip(0, 1)
        spread = (squares - 2 * correction * cross) / squared + correction**2
        spread = spread.clip(min=0) * n / (n - 1).clip(min=1)
        unit = squared / sampled**2 * (1 - n / documents[:, None])
        # A sample often has none of a rare code's errors, and so seems exact. As Agresti and Min
        # do for paired proportions, count half an error more in each direction.
        variance = unit * (spread + unit)
    margin = np.sqrt(variance) * special.stdtrit((n - 1).clip(min=1), (1 + confidence) / 2)
    low, high = (share - margin).clip(min=0), (share + margin).clip(max=1)
    return Shares(documents.astype(int), coded.astype(int), share, low, high, with_code.astype(int))


def halving(coded: int, documents: int, part: float = 1) -> str:
    """How much more coding would halve an interval, of whose variance the sample causes `part`."""
    if part < 0.75:
        return "Coding every text would not halve a typical interval"
    # That variance is in proportion to 1 / coded - 1 / documents.
    needed = 1 / (1 / documents + (1 - 0.75 / part) * (1 / coded - 1 / documents))
    more = min(10 * math.ceil((needed - coded) / 10), documents - coded)
    return f"Coding about {more:,} more would halve a typical interval"


def _table(
    found: Shares, coding: Coding, by: Sequence[Groups], parts: np.ndarray, title: str
) -> Table:
    styles = {"label": ""} | dict.fromkeys(("share", "low", "high"), ".2%")
    ours = styled(styles | dict.fromkeys(("coded", "group_coded", "group_total"), ","))
    theirs = beside({groups.name: "" for groups in by}, ours)
    values = np.ma.masked_invalid(np.stack([found.share, found.low, found.high], 2)).tolist()
    rows = [
        [
            *(groups.labels[n] for groups, n in zip(by, parts[group], strict=True)),
            label,
            *values[group][place],
            int(found.with_code[group, place]),
            int(found.coded[group]),
            int(found.documents[group]),
        ]
        for place, label in enumerate(coding.labels)
        for group in np.flatnonzero(found.documents)
    ]
    return Table("prevalence", title, [*theirs, *ours], rows)


def _figure(found: Shares, coding: Coding, groups: Groups, title: str) -> Figure:
    """Periods are a line for each code. Other groups are points beside the codes' names."""
    from matplotlib.ticker import PercentFormatter

    from topicpiece.output.figures import Figure

    values = np.array([found.share, found.low, found.high])
    if groups.starts:
        figure, every = panels(coding.as_topics, 4.2, 2.6, columns=3)
        for place, axes in enumerate(every):
            plots.lines(axes, {"": plots.Series(np.array(groups.starts), *values[..., place])})
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        return plots.finish(figure, title)
    if len(groups.labels) > plots.MOST_SERIES:
        raise InputError(
            f"A figure of codes holds one column of dates, or up to {plots.MOST_SERIES} groups, "
            f"and {groups.name!r} makes {len(groups.labels):,}. Write a table."
        )
    names, at = plots.fitted(coding.labels), np.arange(len(coding.labels))
    figure = Figure((7, plots.height_of(names, len(groups.labels))), layout="constrained")
    axes = figure.add_subplot()
    series = {name: plots.Series(at, *values[:, n]) for n, name in enumerate(groups.labels)}
    plots.points(axes, names, series)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return plots.finish(figure, title, groups.labels)
