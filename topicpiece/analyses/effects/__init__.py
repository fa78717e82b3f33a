"""The topics' shares regressed on the documents' columns, as stm's `estimateEffect` does it.

`fitting.Effects` computes, and `question.Question` chooses what to show.
"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Annotated

import numpy as np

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
from topicpiece.analyses.groups import DateFormat
from topicpiece.analyses.refits import Refits, refits_note, refits_of
from topicpiece.analyses.sample import Cluster, Others, Weights, design_note, sample_of
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.effects.estimates import Estimates
    from topicpiece.run.run import Run

_FEW_DEGREES = 4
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
    from topicpiece.analyses.effects.formula import sides
    from topicpiece.analyses.effects.outcome import Outcome
    from topicpiece.analyses.effects.question import MOST_LINES, Question

    shown = chosen(run, topics)
    sample = sample_of(run, documents)
    if formula is None:
        if refits or any(o is not None for o in (cluster, weights, contrast, trend, by, documents)):
            raise InputError(f"These options need a {spelled('formula')}, such as 'region + year'.")
        return prior_effects(run, shown)
    check_confidence(confidence)
    clusters, cluster = sample.cluster_numbers(cluster)
    numbers, weights = sample.weights(weights)
    others, count = refits_of(run, sample, refits)

    def basis(what: str, fitted: Effects | Outcome) -> str:
        text = f"{what}; {len(fitted.design.rows):,} documents"
        text += design_note(weights, cluster, fitted.clusters)
        variables = fitted.design.variables
        few = (v.name for v in variables if v.kind == "category" or len(v.values) <= MOST_LINES)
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
        warn_of_weak(shown)
        return outcome.finding(shown, confidence, basis(f"{left} on {right}", outcome))

    question = Question.of(right, sample.columns, contrast, trend, by)
    check_not_given(run, [factor.column for factor in question.formula.factors])
    fitted = Effects(sample.shares, sample.columns, question.formula, *given)
    terms = question.terms(fitted)
    _check(*terms, cluster, count)
    caption = basis(f"Shares on {question.text}", fitted)
    of_tests = f". P-values are adjusted across {sample.shares.shape[1]} topics"
    finding = question.finding(fitted, terms, shown, confidence, caption, of_tests)
    warn_of_weak(shown)
    return finding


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
