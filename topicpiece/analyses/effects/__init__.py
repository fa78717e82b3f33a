"""The topics' shares regressed on the documents' columns, as stm's `estimateEffect` does it.

`fitting.Effects` computes; this module chooses what to show, and makes the table.
"""

from __future__ import annotations

import warnings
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
    check_not_given,
    chosen,
    warn_of_weak,
)
from topicpiece.analyses.groups import DateFormat, clusters_of
from topicpiece.analyses.refits import Refits, refits_note, refits_of
from topicpiece.analyses.sample import Cluster, Others, Sample, Weights, sample_of
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.effects.design import Design
    from topicpiece.analyses.effects.estimates import Estimates
    from topicpiece.analyses.effects.fitting import Effects
    from topicpiece.run.run import Run

_FEW_DEGREES, _MOST_LINES = 4, 10
_FORMULAS = 'such as "region + bs(year, df=5)", or "rating ~ topics"'


def effects(
    run: Run,
    formula: Annotated[str | None, About(_FORMULAS)] = None,
    *,
    topics: Topics = None,
    cluster: Cluster = None,
    weights: Weights = None,
    contrast: Annotated[str | None, About("give its mean differences", metavar="COLUMN")] = None,
    trend: Annotated[str | None, About("draw shares along it", metavar="COLUMN")] = None,
    by: Annotated[
        str | None, About("a contrast or a line for each value", metavar="COLUMN")
    ] = None,
    refits: Refits = None,
    confidence: Confidence = CONFIDENCE,
    date_format: DateFormat = None,
    documents: Others = None,
) -> Finding:
    """Each topic's share regressed on a formula, with robust errors and adjusted p-values.

    Args:
        formula: over the run's columns, such as `region + bs(year, df=5)`. With `rating ~
            topics`, that column is regressed on the shares. Without a formula, a DMR run gives the
            effects that it learned.
        topics: show only those with these numbers or labels. All count in the adjustment.
        cluster: a column's name, or one value a text. Documents with the same value are not
            independent. Paragraphs cluster by their record unless this is `none`.
        weights: a column's name, one number a text, or `length`.
        contrast: one of the formula's columns. Its differences, averaged over the other columns,
            take the place of the coefficients.
        trend: one of the formula's columns of numbers or dates, for the figure to follow. The
            default is the first that has a spline, unless you ask for a contrast. If you name one
            and no contrast, the table has the curves' points.
        by: a column with a contrast, or a line in that figure, for each of its values.
        refits: the errors include the variation among the run's refits. A number makes so many new
            fits in their place, and 0 takes the topics as given.
        confidence: of the intervals.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
        documents: a table with `transform`'s shares and other columns, in place of the run's own.
    """
    # These import formulaic, which is slow.
    from topicpiece.analyses.effects.fitting import Effects
    from topicpiece.analyses.effects.formula import column_named, parse, sides
    from topicpiece.analyses.effects.outcome import Outcome

    shown = chosen(run, topics)
    sample = sample_of(run, documents)
    if formula is None:
        if refits or any(o is not None for o in (cluster, weights, contrast, trend, by, documents)):
            raise InputError(f"These options need a {spelled('formula')}, such as 'region + year'.")
        return prior_effects(run, shown)
    check_confidence(confidence)
    clusters, cluster = _clusters(sample, cluster)
    numbers, weights = sample.weights(weights)
    others, count = refits_of(run, sample, refits)
    if not refits:
        warn_of_weak(shown)

    def basis(what: str, fitted: Effects | Outcome) -> str:
        text = f"{what}; {len(fitted.design.rows):,} documents"
        if weights:
            text += f", weighted by {weights}"
        if cluster:
            text += f", in {fitted.clusters:,} clusters by {cluster}"
        variables = fitted.design.variables
        few = (v.name for v in variables if v.kind == "category" or len(v.values) <= _MOST_LINES)
        text += sample.left_out(dict.fromkeys(few))
        return f"{text}. {100 * confidence:g}% intervals {refits_note(count)}"

    left, right = sides(formula)
    given = clusters, numbers, date_format, others
    if left:
        if contrast or trend or by:
            options = ", ".join(map(spelled, ("contrast", "trend", "by")))
            raise InputError(f"A formula with an outcome on its left takes none of {options}.")
        outcome = Outcome(sample.shares, sample.columns, left, right, *given)
        check_not_given(run, [variable.name for variable in outcome.design.variables])
        return outcome.finding(shown, confidence, basis(f"{left} on {right}", outcome))

    parsed = parse(right, sample.columns)
    check_not_given(run, [factor.column for factor in parsed.factors] + [by or ""])
    what, groups = f"Shares on {right.strip()}", None
    if contrast and by:
        contrast, by = (column_named(name, sample.columns) for name in (contrast, by))
        groups = by if by != contrast else None
        if groups and (crossed := parsed.crossed(contrast, groups)) is not parsed:
            parsed, what = crossed, f"{what}, with {contrast} crossed with {by}"
    fitted = Effects(sample.shares, sample.columns, parsed, *given)
    names, found = fitted.contrasts(contrast, groups) if contrast else fitted.coefficients()
    _check(names, found, cluster, count)
    caption = basis(what, fitted)
    title = f"{caption}. P-values are adjusted across {sample.shares.shape[1]} topics"
    averaged = f". Differences in {contrast} are averaged over the other columns"
    notes = averaged if contrast else _notes(fitted.design)
    table = partial(effects_table, names, found, shown, confidence, title + notes)

    along = trend or (None if groups else _trend_of(fitted, contrast, by))
    if along:
        by = by or _lines_by(fitted.design, fitted.variable(along).name)
        curves = fitted, along, by, shown, confidence, caption
        points = partial(drawing.trend_table, *curves)
        table = points if trend and not contrast else table
        return Finding(table, partial(drawing.trend_figure, *curves), points)

    def compared() -> tuple[list[str], Estimates]:
        return (names, found) if contrast else fitted.contrasts(fitted.design.variables[0].name)

    hollow = f"{caption}. A hollow point has an adjusted p-value of {1 - confidence:.3g} or more"
    is_in_table = contrast or (parsed.intercept and max(map(len, parsed.terms)) == 1)
    return Finding(
        table,
        lambda: drawing.contrast_figure(*compared(), shown, confidence, hollow),
        None if is_in_table else lambda: effects_table(*compared(), shown, confidence, title),
    )


def _clusters(sample: Sample, given: Any) -> tuple[np.ndarray | None, str | None]:
    columns, name = sample.clusters(given)
    return (clusters_of(columns, name) if name else None), name


def _trend_of(fitted: Effects, contrast: str | None, by: str | None) -> str | None:
    """What a figure follows unasked: a curve, or with `by` any other number."""
    design = fitted.design
    curves = [basis.variable for basis in design.bases if basis.is_curve]
    if not by:
        return curves[0].name if curves and not contrast else None
    groups = fitted.variable(by)
    curves += [v for v in design.variables if v.kind != "category" and v is not groups]
    if not curves:
        raise InputError(
            f"{spelled('by')} needs another column to give for each value of {groups.name!r}. Name "
            f"one with {spelled('contrast')}."
        )
    return curves[0].name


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


def _check(names: list[str], found: Estimates, cluster: str | None, refits: int) -> None:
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
    # Three refits can bring the degrees of freedom down to three, however many the documents.
    if (few := freedom < min(_FEW_DEGREES, refits or _FEW_DEGREES) - 1e-9).any():
        notes.append(
            f"Under {_FEW_DEGREES} degrees of freedom for {listed(few)}: very few "
            f"{'clusters' if cluster else 'documents'} decide it, so its interval is rough."
        )
    for note in notes:
        warnings.warn(note, TopicWarning, stacklevel=3)
