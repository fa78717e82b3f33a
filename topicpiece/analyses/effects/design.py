"""A formula's columns for the documents, and their means with some variables held at a value."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import formulaic
import numpy as np
import pandas as pd

from topicpiece.analyses.cells import rows_where
from topicpiece.analyses.effects.formula import Factor, Formula
from topicpiece.analyses.effects.transforms import CURVES, Transform, called
from topicpiece.analyses.effects.variables import Variable, categorical, measured
from topicpiece.inputs.metadata import Columns
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning

MOST_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Basis:
    """A factor as numbers."""

    factor: Factor
    variable: Variable
    at: Callable[[np.ndarray], np.ndarray]  # of the variable's values, shape (values, bases)
    width: int  # the number of bases
    levels: list[str] | None = None  # if it is a category; the reference comes first

    @property
    def is_curve(self) -> bool:
        return called(self.factor.node) in CURVES

    def of(self, rows: np.ndarray) -> np.ndarray:
        """The basis' values, with a row for each of these documents."""
        codes, places = np.unique(self.variable.codes[rows], return_inverse=True)
        return self.at(self.variable.values[codes]).T[:, places].T

    def name(self, place: int, reduced: bool) -> str:
        """A column's name, as formulaic and statsmodels spell it."""
        if self.levels:
            prefix = "T." if reduced else ""
            return f"{self.factor.text}[{prefix}{self.levels[place]}]"
        return f"{self.factor.text}[{place + 1}]" if self.width > 1 else self.factor.text


@dataclass(frozen=True)
class Design:
    rows: np.ndarray  # the documents that it holds
    bases: list[Basis]
    terms: list[list[Basis]]
    names: list[str]
    products: list[list[tuple[Basis, int]]]  # each column is a product of some bases' columns

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(basis.variable for basis in self.bases))

    def matrix(self, rows: np.ndarray, without: Container[Basis] = ()) -> np.ndarray:
        """The design's rows for these documents."""
        tables = {basis: basis.of(rows) for basis in self.bases if basis not in without}
        return self._multiplied(tables, len(rows))

    def means(self, held: Mapping[Variable, np.ndarray], weights: np.ndarray | None) -> np.ndarray:
        """The mean row if all documents had the first of the `held` values, then the second..."""
        fixed = {b: b.at(held[b.variable]) for b in self.bases if b.variable in held}
        sums = np.zeros(len(self.names))
        total = 0.0
        for some in mapped.blocks(len(self.rows), 24 * len(self.names)):
            rows = self.rows[some]
            own = np.ones(len(rows)) if weights is None else weights[rows]
            sums, total = sums + own @ self.matrix(rows, fixed), total + own.sum()
        return self._multiplied(fixed, len(next(iter(held.values())))) * (sums / total)

    def _multiplied(self, tables: Mapping[Basis, np.ndarray], size: int) -> np.ndarray:
        """Each column's product of its bases. A basis without a table counts as 1."""
        found = np.ones((size, len(self.names)), order="F")
        for column, parts in zip(found.T, self.products, strict=True):
            for basis, place in parts:
                if basis in tables:
                    column *= tables[basis][:, place]
        return found


def design_of(
    formula: Formula, columns: Columns, usable: np.ndarray, date_format: str | None
) -> Design:
    """The design of these terms, over the documents in the mask `usable` that have values."""
    read: dict[tuple[str, bool, str | None], Variable] = {}
    keys = [(factor.column, factor.as_category, factor.period) for factor in formula.factors]
    for name, as_category, period in dict.fromkeys(keys):
        read[name, as_category, period] = (
            categorical(columns[name], name, period, period and date_format)
            if as_category
            else measured(columns[name], name, date_format)
        )
    lacking = {v.name: usable & (v.codes < 0) for v in read.values()}
    rows = rows_where(usable & ~np.any(list(lacking.values()), 0))
    if left := int(usable.sum()) - len(rows):
        where = ", ".join(f"{mask.sum():,} in {n!r}" for n, mask in lacking.items() if mask.any())
        message = f"Left out {left:,} documents with a missing value: {where}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    if not len(rows):
        raise InputError("No document has shares, a weight, and a value in each of these columns.")
    read = {key: variable.among(rows) for key, variable in read.items()}
    bases = [_basis(factor, read[key]) for factor, key in zip(formula.factors, keys, strict=True)]
    terms = [[bases[number] for number in term] for term in formula.terms]
    return Design(rows, bases, terms, *_columns(formula, bases))


def _basis(factor: Factor, variable: Variable) -> Basis:
    if variable.kind == "category" and isinstance(factor.node, ast.Name):
        levels = list(variable.values)
        first = factor.reference or variable.values[0]
        if first not in levels:
            raise InputError(
                f"The reference {first!r} is not a value of {variable.name!r}. Choose from "
                f"{', '.join(map(repr, levels[:20]))}{' ...' if len(levels) > 20 else ''}."
            )
        levels.sort(key=lambda level: level != first)
        at = partial(_indicators, levels)
        return Basis(factor, variable, at, len(levels), levels)
    transform = Transform(factor.node, variable)
    try:
        for some in mapped.blocks(len(variable.values), 1000):  # any value may be at fault
            width = transform(variable.values[some]).shape[1]
        return Basis(factor, variable, transform, width)
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"Cannot compute {factor.text}: {str(error).rstrip('.')}.") from None


def _indicators(levels: Sequence[str], labels: np.ndarray) -> np.ndarray:
    places = {level: place for place, level in enumerate(levels)}
    return 1.0 * np.equal.outer([places[label] for label in labels], np.arange(len(levels)))


def _columns(
    formula: Formula, bases: list[Basis]
) -> tuple[list[str], list[list[tuple[Basis, int]]]]:
    """The design's names and columns.

    formulaic says, from stand-ins, where a category must lose its reference.
    """
    stand_ins = {
        f"f{n}": pd.Categorical([0, 1]) if b.levels else [0.0, 1] for n, b in enumerate(bases)
    }
    terms = (":".join(f"f{number}" for number in term) for term in formula.terms)
    text = " + ".join([f"{formula.intercept:d}", *terms])
    matrix = formulaic.model_matrix(text, pd.DataFrame(stand_ins), context={})
    names: list[str] = []
    products: list[list[tuple[Basis, int]]] = []
    for scoped in (scoped for term in matrix.model_spec.structure for scoped in term.scoped_terms):
        parts = [(bases[int(part.factor.expr[1:])], part.reduced) for part in scoped.factors]
        for places in product(*(range(reduced, b.width) for b, reduced in parts)):
            chosen = list(zip(parts, places, strict=True))
            names.append(":".join(b.name(n, reduced) for (b, reduced), n in chosen) or "Intercept")
            products.append([(basis, place) for (basis, _), place in chosen])
            if len(names) > MOST_COLUMNS:
                raise InputError(
                    f"The formula makes over {MOST_COLUMNS:,} coefficients. Use fewer categories "
                    "or interactions."
                )
    return names, products
