"""A column regressed on the topics' shares, as in `rating ~ topics + product`.

Shares add up to 1, so they take the intercept's place, and a topic's coefficient is the outcome of
a text that is wholly on it. Its effect is that less the outcome of a text with the mean shares.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

import numpy as np

from topicpiece.analyses.cells import with_shares
from topicpiece.analyses.effects.design import design_of
from topicpiece.analyses.effects.drawing import contrast_figure
from topicpiece.analyses.effects.estimates import Estimates, effects_table
from topicpiece.analyses.effects.fitting import MOST_NUMBERS
from topicpiece.analyses.effects.formula import TOPICS, Formula, parse
from topicpiece.analyses.effects.regression import Regression, in_cluster_order
from topicpiece.analyses.finding import Chosen, Finding
from topicpiece.analyses.refits import Mapping, Refit
from topicpiece.inputs.columns import named
from topicpiece.inputs.metadata import Columns
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

_TERM = re.compile(rf"(^|\+)\s*{TOPICS}\s*(?=$|\+)")
_EXAMPLE = f"Write it like rating ~ {TOPICS}, or rating ~ {TOPICS} + product."


class Outcome:
    """`left` and `right` are the formula's sides. The rest is as for `fitting.Effects`."""

    def __init__(
        self,
        shares: np.ndarray,
        columns: Columns,
        left: str,
        right: str,
        clusters: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        date_format: str | None = None,
        refits: Iterable[Refit] = (),
    ) -> None:
        usable = with_shares(shares, weights)
        # Its columns are the intercept, the outcome, and then the other terms.
        self.design = design_of(_formula(left, right, columns), columns, usable, date_format)
        outcome, rows = self.design.bases[0], self.design.rows
        if outcome.width != (2 if outcome.levels else 1):
            raise InputError(
                f"The outcome {left} is neither one number a text nor one of two values. For one "
                "of many categories, write I(column == 'value')."
            )
        if len(rows) * (shares.shape[1] + len(self.design.names)) > MOST_NUMBERS:
            raise InputError(
                f"{len(rows):,} documents are too many for an outcome on {shares.shape[1]:,} "
                "topics. Give `transform` a sample of the texts, and use its table."
            )
        self.name = self._quantity = self.design.names[1]
        if outcome.levels:
            self._quantity = f"probability that {outcome.variable.name} is {outcome.levels[1]}"
        elif (inner := re.fullmatch(r"I\((.*)\)", self.name)) and _is_comparison(inner[1]):
            self._quantity = f"probability that {inner[1]}"
        self._rows, self._sizes = rows, {1: len(rows)}
        if clusters is not None:
            order, self._sizes = in_cluster_order(clusters[rows])
            self._rows = rows[order]
        self.clusters = sum(self._sizes.values())
        self._weights = np.ones(len(rows)) if weights is None else weights[self._rows]
        self._weights /= self._weights.mean()

        self.found = own = self._effects(shares)
        if np.isnan(own.estimate).all():
            raise InputError(
                "The shares cannot be told apart from the formula's other terms. Use fewer terms."
            )
        others = [
            np.nan_to_num(own.estimate) @ refit.backward.T
            if isinstance(refit, Mapping)
            else np.nan_to_num(self._effects(refit).estimate)
            for refit in refits
        ]
        if others:
            self.found = own.widened(np.array(others))

    def _effects(self, shares: np.ndarray) -> Estimates:
        """Of shape (1, topics)."""
        rows, weights, topics = self._rows, self._weights, shares.shape[1]

        def design(some: slice) -> np.ndarray:
            others = self.design.matrix(rows[some])[:, 2:]
            return np.hstack([mapped.take(shares, rows[some]), others])

        def outcome(some: slice) -> np.ndarray:
            return self.design.bases[0].of(rows[some])[:, -1:]

        blocks = mapped.blocks(len(rows), 12 * topics)
        means = sum(weights[some] @ mapped.take(shares, rows[some]) for some in blocks) / len(rows)
        contrasts = np.pad(np.eye(topics) - means, ((0, 0), (0, len(self.design.names) - 2)))
        regression = Regression(design, weights.__getitem__, self._sizes)
        found = regression.estimates(contrasts, outcome, regression.solved(outcome, 1), 1)
        return Estimates(found.estimate.T, found.std_error.T, found.freedom.T)

    def finding(self, shown: Chosen, confidence: float, basis: str) -> Finding:
        caption = (
            f"{basis}. An estimate is the {self._quantity} for a text that is wholly on the topic, "
            "less that for the average text. P-values are adjusted across the topics"
        )
        lowest_first = sorted(shown, key=lambda place: np.nan_to_num(self.found.estimate[0, place]))
        given = [self.name], self.found, {place: shown[place] for place in lowest_first}, confidence
        hollow = f"{caption}. A hollow point has one of {1 - confidence:.3g} or more"
        unit = f"difference in {self._quantity}"
        return Finding(
            partial(effects_table, *given, caption), partial(contrast_figure, *given, hollow, unit)
        )


def _is_comparison(text: str) -> bool:
    return bool(re.search(r"[<>]|[=!]=", re.sub(r"`[^`]*`|\(.*\)", "", text)))


def _formula(left: str, right: str, columns: Columns) -> Formula:
    """One with the outcome as its first term, and without the shares."""
    others, found = _TERM.subn(r"\1 1", right)
    if not found:
        raise InputError(
            f"A formula with an outcome needs the term {TOPICS}, with only + beside it. {_EXAMPLE} "
            "For the shares as the outcome, give only the right side."
        )
    if _is_comparison(left) and not named(left, columns):
        left = f"I({left})"
    formula = parse(f"{left} + {others}", columns)
    outcome = formula.factors[0]
    if parse(left, columns).terms != [[0]] or not formula.intercept:
        raise InputError(f"The outcome is one column, and the intercept stays. {_EXAMPLE}")
    if others.strip(" 1+") and any(
        f.column == outcome.column for f in parse(others, columns).factors
    ):
        raise InputError(
            f"{outcome.column!r} is on both sides of the formula. Keep it on the left."
        )
    return formula
