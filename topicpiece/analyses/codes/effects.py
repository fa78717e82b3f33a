"""The codes regressed on the documents' columns, from the predictions and the sample's errors."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.analyses.codes.coding import Coding, coding_of
from topicpiece.analyses.codes.prediction import trusted_chances
from topicpiece.analyses.codes.prevalence import halving
from topicpiece.analyses.effects.estimates import Estimates
from topicpiece.analyses.effects.fitting import Effects
from topicpiece.analyses.effects.formula import Formula, sides
from topicpiece.analyses.effects.question import Question
from topicpiece.analyses.effects.regression import Regression
from topicpiece.analyses.finding import Finding, check_confidence
from topicpiece.analyses.sample import design_note, sample_of
from topicpiece.inputs.metadata import Columns
from topicpiece.output.tables import Table
from topicpiece.settings import CONFIDENCE
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_FEW_DEGREES, _FEW_TEXTS = 4, 10


class CodedEffects(Effects):
    """An estimate is that of the predictions in all texts, plus that of the sample's errors.

    Its standard error is that of `prediction + coded * error / chance of being coded`, which holds
    the sample's variation, the texts' and the clusters'. But that outcome has a value for every
    text, so the coded ones alone must say what can be estimated, and with how much freedom.
    """

    def __init__(
        self,
        coding: Coding,
        chances: np.ndarray,
        trust: float,
        columns: Columns,
        formula: str | Formula,
        clusters: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        date_format: str | None = None,
    ) -> None:
        width, chance = len(coding.labels), len(coding.rows) / len(chances)

        def errors(rows: np.ndarray) -> np.ndarray:
            return coding.of(rows) - trust * mapped.take(chances, rows)

        parts = mapped.blocks(len(coding.rows), 32 * width)
        mean = sum(errors(coding.rows[some]).sum(0) for some in parts) / len(coding.rows)

        def outcomes(some: slice) -> np.ndarray:
            guess = trust * chances[some] + mean
            is_coded = coding.kind_of[some, None] >= 0
            return np.hstack([guess, guess + is_coded * (coding.of(some) - guess) / chance])

        both = map(outcomes, mapped.blocks(len(chances), 64 * width))
        shares = mapped.joined(both, np.float64, (2 * width,))
        super().__init__(shares, columns, formula, clusters, weights, date_format)
        self.coded = coded = self.design.rows[coding.kind_of[self.design.rows] >= 0]
        if len(coded) <= len(self.design.names):
            raise InputError(
                f"{len(coded):,} coded texts are too few for {len(self.design.names):,} "
                "coefficients. Use fewer terms, or code more."
            )
        own = np.ones(len(coded)) if weights is None else weights[coded] / weights[coded].mean()
        self._of_sample = Regression(
            lambda some: self.design.matrix(coded[some]), lambda some: own[some], {1: len(coded)}
        )
        self._errors = lambda some: errors(coded[some]) - mean
        self._width = width

    def _estimates(self, contrasts: np.ndarray, places: list[int] | None = None) -> Estimates:
        whole, sample, width = super()._estimates(contrasts), self._of_sample, self._width
        solved = sample.solved(self._errors, width)
        correction = sample.estimates(contrasts, self._errors, solved, width)
        estimate = whole.estimate[:, :width] + correction.estimate
        freedom = np.minimum(whole.freedom[:, width:], correction.freedom)

        uncoded = 1 - len(self.coded) / len(self.design.rows)
        of_sample = uncoded * np.square(correction.std_error)
        # What one more error would add, as in `prevalence`. For a mean of n texts it is 1 / n^2.
        unit = np.square(sample.point(contrasts, np.eye(sample.rank))).sum(1, keepdims=True)
        unseen = uncoded**2 * unit / correction.freedom
        variance = np.maximum(np.square(whole.std_error[:, width:]), of_sample) + unseen
        self.from_sample = (of_sample + unseen) / variance  # for the latest estimates
        error = np.sqrt(variance)
        some = slice(None) if places is None else places
        return Estimates(estimate[:, some], error[:, some], freedom[:, some])


def effects(
    run: Run,
    codes: Any,
    formula: str | None = None,
    cluster: Any = None,
    weights: Any = None,
    contrast: str | None = None,
    trend: str | None = None,
    by: str | None = None,
    confidence: float = CONFIDENCE,
    date_format: str | None = None,
) -> Finding:
    outcome, right = sides(formula or "")
    if outcome or not right:
        raise InputError(
            f"Codes need a {spelled('formula')} with no outcome on its left, such as 'party'."
        )
    check_confidence(confidence)
    coding, sample = coding_of(run, codes), sample_of(run)
    question = Question.of(right, sample.columns, contrast, trend, by)
    clusters, cluster = sample.cluster_numbers(cluster)
    numbers, weights = sample.weights(weights)
    given = sample.columns, question.formula, clusters, numbers, date_format
    chances, trust = trusted_chances(run, coding)
    fitted = CodedEffects(coding, chances, trust, *given)
    terms = question.terms(fitted)
    _warn_of_few(*terms, coding)

    coded, documents = len(fitted.coded), len(fitted.design.rows)
    basis = f"Codes on {question.text}; {documents:,} texts, of which {coded:,} are coded"
    basis += design_note(weights, cluster, fitted.clusters)
    basis += f"; {100 * confidence:g}% intervals"
    of_tests = f". P-values are adjusted across {len(coding.labels)} codes"
    if coded < documents and not np.isnan(fitted.from_sample).all():
        of_tests += f". {halving(coded, documents, np.nanmedian(fitted.from_sample))}"
    found = question.finding(fitted, terms, coding.as_topics, confidence, basis, of_tests)
    drawn = found.drawn or found.table
    return Finding(lambda: _unnumbered(found.table()), found.figure, lambda: _unnumbered(drawn()))


def _unnumbered(table: Table) -> Table:
    """A code has no number, as a topic has."""
    return replace(table, columns=table.columns[1:], rows=[r[1:] for r in table.rows], headed=1)


def _warn_of_few(names: list[str], found: Estimates, coding: Coding) -> None:
    freedom = np.fmax.reduce(found.freedom, 1)
    if terms := [n for n, some in zip(names, freedom, strict=True) if not some >= _FEW_DEGREES]:
        warnings.warn(
            f"Too few coded texts or clusters decide {_listed(terms)}, or other terms say the "
            "same, so an interval is rough or missing. Use fewer terms, or code more.",
            TopicWarning,
            stacklevel=3,
        )
    if rare := [c for c, n in zip(coding.labels, coding.counts, strict=True) if n < _FEW_TEXTS]:
        warnings.warn(
            f"Under {_FEW_TEXTS} coded texts have {_listed(rare)}, so those intervals are rough. "
            "Join rare codes, or code more.",
            TopicWarning,
            stacklevel=3,
        )


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
