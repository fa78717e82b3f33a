"""What is asked of a regression, and the table and the figure that answer it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from topicpiece.analyses.effects import drawing
from topicpiece.analyses.effects.design import Design
from topicpiece.analyses.effects.estimates import Estimates, effects_table
from topicpiece.analyses.effects.fitting import Effects
from topicpiece.analyses.effects.formula import Formula, parse
from topicpiece.analyses.finding import Chosen, Finding
from topicpiece.inputs.metadata import Columns, name_for, stored_name
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

MOST_LINES = 10

Terms = tuple[list[str], Estimates]


@dataclass(frozen=True)
class Question:
    formula: Formula
    text: str  # the formula, for a caption
    contrast: str | None
    trend: str | None
    by: str | None

    @classmethod
    def of(
        cls, text: str, columns: Columns, contrast: str | None, trend: str | None, by: str | None
    ) -> Question:
        """A contrast for each value of `by` needs their interaction, so a formula gets it."""
        formula, text = parse(text, columns), text.strip()
        contrast, by = (name and stored_name(columns, name) for name in (contrast, by))
        trend = trend and name_for(columns, trend)
        if contrast and by == contrast:
            raise InputError(f"{spelled('by')} and {spelled('contrast')} name the same column.")
        if contrast and by and (crossed := formula.crossed(contrast, by)) is not formula:
            formula, text = crossed, f"{text}, with {contrast} crossed with {by}"
        return cls(formula, text, contrast, trend, by)

    def terms(self, fitted: Effects) -> Terms:
        """The contrasts, or else the coefficients."""
        return fitted.contrasts(self.contrast, self.by) if self.contrast else fitted.coefficients()

    def finding(
        self,
        fitted: Effects,
        terms: Terms,
        shown: Chosen,
        confidence: float,
        caption: str,
        of_tests: str,
    ) -> Finding:
        """A table of tests has `of_tests` after its caption."""
        title = caption + of_tests
        averaged = f". Differences in {self.contrast} are averaged over the other columns"
        notes = averaged if self.contrast else _notes(fitted.design)
        table = partial(effects_table, *terms, shown, confidence, title + notes)

        if along := self.trend or self._usual_trend(fitted.design):
            along = fitted.variable(along).name
            by = fitted.variable(self.by).name if self.by else _lines_by(fitted.design, along)
            curves = fitted, along, by, shown, confidence, caption
            points = partial(drawing.trend_table, *curves)
            table = points if self.trend and not self.contrast else table
            return Finding(table, partial(drawing.trend_figure, *curves), points)

        def compared() -> Terms:
            return terms if self.contrast else fitted.contrasts(fitted.design.variables[0].name)

        hollow = (
            f"{caption}. A hollow point has an adjusted p-value of {1 - confidence:.3g} or more"
        )
        is_plain = self.formula.intercept and max(map(len, self.formula.terms)) == 1
        is_in_table = self.contrast or is_plain
        return Finding(
            table,
            lambda: drawing.contrast_figure(*compared(), shown, confidence, hollow),
            None if is_in_table else lambda: effects_table(*compared(), shown, confidence, title),
        )

    def _usual_trend(self, design: Design) -> str | None:
        """What a figure follows unasked: a curve, or with `by` a number of over two values."""
        if self.contrast:
            return None
        found = [basis.variable for basis in design.bases if basis.is_curve]
        if not self.by:
            return found[0].name if found else None
        found += [v for v in design.variables if v.kind != "category" and len(v.values) > 2]
        if not (names := [variable.name for variable in found if variable.name != self.by]):
            raise InputError(
                f"{spelled('by')} needs another column to give for each value of {self.by!r}. Name "
                f"one with {spelled('contrast')}."
            )
        return names[0]


def _lines_by(design: Design, trend: str) -> str | None:
    """A column of few values: first one that interacts with the trend, else a category."""
    joined = [b for t in design.terms if any(b.variable.name == trend for b in t) for b in t]
    found = [basis.variable for basis in (*joined, *(b for b in design.bases if b.levels))]
    return next((v.name for v in found if v.name != trend and len(v.values) <= MOST_LINES), None)


def _notes(design: Design) -> str:
    notes = [
        f"{b.variable.name} is compared with {b.levels[0]}"
        for b in design.bases
        if b.levels and any(f"{b.factor.text}[T." in name for name in design.names)
    ]
    notes += [f"{v.name} is in years" for v in design.variables if v.kind == "date"]
    return f". {'; '.join(notes)}" if notes else ""
