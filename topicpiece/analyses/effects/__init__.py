"""The topics' shares regressed on the documents' columns, as stm's `estimateEffect` does it.

`fitting.Effects` computes; this module chooses what to show, and makes the table.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from topicpiece.analyses.effects import drawing
from topicpiece.analyses.effects.estimates import effects_table
from topicpiece.analyses.effects.prior import prior_effects
from topicpiece.analyses.finding import (
    Confidence,
    Finding,
    Topics,
    check_confidence,
    chosen,
    warn_of_weak,
)
from topicpiece.analyses.groups import DateFormat, clusters_of, split_columns
from topicpiece.analyses.sample import Cluster, Others, Sample, Weights, sample_of
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.effects.design import Design
    from topicpiece.analyses.effects.estimates import Estimates
    from topicpiece.run.run import Run

_FEW_DEGREES, _MOST_LINES, _MOST_REFITS = 4, 10, 200


def effects(
    run: Run,
    formula: Annotated[str | None, About('such as "region + bs(year, df=5)"')] = None,
    *,
    topics: Topics = None,
    cluster: Cluster = None,
    weights: Weights = None,
    contrast: Annotated[str | None, About("give its mean differences", metavar="COLUMN")] = None,
    trend: Annotated[str | None, About("draw shares along it", metavar="COLUMN")] = None,
    by: Annotated[str | None, About("a trend's line for each value", metavar="COLUMN")] = None,
    refits: Annotated[int, About("add the variation among N new fits", metavar="N")] = 0,
    confidence: Confidence = CONFIDENCE,
    date_format: DateFormat = None,
    documents: Others = None,
) -> Finding:
    """Each topic's share regressed on a formula, with robust errors and adjusted p-values.

    Args:
        formula: over the run's columns, such as `region + bs(year, df=5)`. Without one, a DMR
            run gives the effects that it learned.
        topics: show only those with these numbers or labels. All count in the adjustment.
        cluster: a column's name, or one value a text. Documents with the same value are not
            independent. Paragraphs cluster by their record unless this is `none`.
        weights: a column's name, one number a text, or `length`.
        contrast: one of the formula's columns. Its differences, averaged over the other columns,
            take the place of the coefficients.
        trend: one of the formula's columns of numbers or dates, for the figure to follow. The
            default is the first that has a spline, unless you ask for a contrast.
        by: the column with a line for each value in that figure.
        refits: fit the model this many times more, and add their variation to the errors.
        confidence: of the intervals.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
        documents: a table with `transform`'s shares and other columns, in place of the run's own.
    """
    from topicpiece.analyses.effects.fitting import Effects  # formulaic is slow to import

    shown = chosen(run, topics)
    sample = sample_of(run, documents)
    if formula is None:
        if refits or any(o is not None for o in (cluster, weights, contrast, trend, by, documents)):
            raise InputError(f"These options need a {spelled('formula')}, such as 'region + year'.")
        return prior_effects(run, shown)
    check_confidence(confidence)
    clusters, cluster = _clusters(sample, cluster)
    numbers, weights = sample.weights(weights)
    others = _refits(run, sample, refits)
    fitted = Effects(sample.shares, sample.columns, formula, clusters, numbers, date_format, others)
    names, found = fitted.contrasts(contrast) if contrast else fitted.coefficients()
    _check(names, found, cluster)
    if not refits:
        warn_of_weak(shown)

    basis = f"{len(fitted.design.rows):,} documents"
    if weights:
        basis += f", weighted by {weights}"
    if cluster:
        basis += f", in {fitted.clusters:,} clusters by {cluster}"
    held = f"hold the variation of {refits} refits" if refits else "take the topics as given"
    basis = f"Shares on {formula.strip(' ~')}; {basis}. {100 * confidence:g}% intervals {held}"
    title = f"{basis}. P-values are adjusted across {sample.shares.shape[1]} topics"
    if contrast:
        title += f". Differences in {contrast} are averaged over the other columns"
    else:
        title += _notes(fitted.design)
    table = partial(effects_table, names, found, shown, confidence, title)

    if trend is None and (by or not contrast):
        curves = [b.variable for b in fitted.design.bases if b.is_curve]
        if by:
            curves += [v for v in fitted.design.variables if v.kind != "category" and v.name != by]
        trend = curves[0].name if curves else by
    if trend is not None:
        by = by or _lines_by(fitted.design, fitted.variable(trend).name)
        lines = partial(drawing.trend_figure, fitted, trend, by, shown, confidence, basis)
        return Finding(table, lines)

    def figure() -> Any:
        compared = (names, found) if contrast else fitted.contrasts(fitted.design.variables[0].name)
        caption = f"{basis}. A hollow point has an adjusted p-value of {1 - confidence:.3g} or more"
        return drawing.contrast_figure(*compared, shown, confidence, caption)

    return Finding(table, figure)


def _clusters(sample: Sample, given: Any) -> tuple[np.ndarray | None, str | None]:
    if given is None and (split := split_columns(sample.columns)):
        records = clusters_of(sample.columns, split[0])
        return (records, split[0]) if records.any() else (None, None)
    is_none = isinstance(given, str) and given == "none" and given not in sample.columns
    if given is None or is_none:
        return None, None
    columns, name = sample.one(given, "cluster")
    return clusters_of(columns, name), name


def _refits(run: Run, sample: Sample, count: int) -> Iterable[np.ndarray]:
    if count == 0:
        return ()
    if count not in range(2, _MOST_REFITS + 1):
        raise InputError(f"{spelled('refits')} must be 0, or from 2 to {_MOST_REFITS}: try 10.")
    if sample.corpus is None:
        raise InputError(f"{spelled('refits')} needs the run's own documents, whose words it has.")
    from topicpiece.topics.refitting import matched_shares

    return matched_shares(run, count)


def _lines_by(design: Design, trend: str) -> str | None:
    """A column of few values: first one that interacts with the trend, else a category."""
    joined = [b for t in design.terms if any(b.variable.name == trend for b in t) for b in t]
    found = [basis.variable for basis in (*joined, *(b for b in design.bases if b.levels))]
    return next((v.name for v in found if v.name != trend and len(v.values) <= _MOST_LINES), None)


def _notes(design: Design) -> str:
    notes = [
        f"{b.variable.name} is compared with {b.levels[0]}"
        for b in design.bases
        if b.levels and any(f"{b.factor.text}[T." in name for name in design.names)
    ]
    notes += [f"{v.name} is in years" for v in design.variables if v.kind == "date"]
    return "".join(f"; {note}" for note in notes)


def _check(names: list[str], found: Estimates, cluster: str | None) -> None:
    def listed(mask: np.ndarray) -> str:
        some = np.array(names, object)[mask].tolist()
        more = f" and {len(some) - 5:,} more" if len(some) > 5 else ""
        return ", ".join(some[:5]) + more

    collinear = np.isnan(found.estimate[:, 0])
    freedom = np.fmax.reduce(found.freedom, 1)
    unit = f"cluster of {cluster!r}" if cluster else "document"
    notes = []
    if collinear.any():
        notes.append(
            f"No estimate for {listed(collinear)}: other terms say the same (they are collinear), "
            "or no document has that combination. Leave one of the terms out."
        )
        if collinear[np.array(names) != "Intercept"].all():
            raise InputError(notes[0])
    if (alone := np.isnan(freedom) & ~collinear).any():
        cure = f"choose another {spelled('cluster')}" if cluster else "use fewer terms"
        notes.append(
            f"No interval for {listed(alone)}: it rests on a single {unit}. Group the values more "
            f"coarsely, or {cure}."
        )
    if (few := freedom < _FEW_DEGREES).any():
        notes.append(
            f"Under {_FEW_DEGREES} degrees of freedom for {listed(few)}: very few "
            f"{'clusters' if cluster else 'documents'} decide it, so its interval is rough."
        )
    for note in notes:
        warnings.warn(note, TopicWarning, stacklevel=3)
