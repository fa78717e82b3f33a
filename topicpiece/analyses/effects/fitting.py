"""Shares regressed on a formula: coefficients, contrasts and trends, as plain arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from topicpiece.analyses.cells import Cells, counted, paired, renumbered, with_shares
from topicpiece.analyses.effects.design import Design, design_of
from topicpiece.analyses.effects.estimates import Estimates
from topicpiece.analyses.effects.formula import Formula, parse
from topicpiece.analyses.effects.regression import Regression, Rows
from topicpiece.analyses.effects.variables import Variable
from topicpiece.analyses.refits import Refit, in_refit
from topicpiece.inputs.columns import named
from topicpiece.inputs.metadata import Columns
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

MOST_NUMBERS = 1_000_000_000  # in the design, of which two copies go to the disk
_POINTS, _MOST_GROUPS = 60, 100


@dataclass(frozen=True)
class Curve:
    at: np.ndarray
    found: Estimates


class Effects:
    """`clusters` and `weights` have a number for each document."""

    def __init__(
        self,
        shares: np.ndarray,
        columns: Columns,
        formula: str | Formula,
        clusters: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        date_format: str | None = None,
        refits: Iterable[Refit] = (),
    ) -> None:
        usable = with_shares(shares, weights)
        parsed = formula if isinstance(formula, Formula) else parse(formula, columns)
        self.design: Design = design_of(parsed, columns, usable, date_format)
        self._shares, self._weights = shares, weights
        cells, sizes = _cells(self.design, clusters, weights)
        self.clusters = sum(sizes.values())
        if len(cells) * len(self.design.names) > MOST_NUMBERS:
            raise InputError(
                f"{len(self.design.names):,} coefficients are too many for {len(cells):,} "
                "documents. Use fewer categories, or cluster by the column that has many."
            )
        rows = self.design.rows
        unit = 1 if weights is None else weights[rows].mean()
        self._cells = cells
        self._regression = Regression(
            lambda some: self.design.matrix(cells.firsts(some)),
            lambda some: cells.totals(some) / unit,
            sizes,
        )
        self._solved = self._solve(shares)
        self._refits = [in_refit(refit, self._solved, self._solve) for refit in refits]

    def coefficients(self) -> tuple[list[str], Estimates]:
        return self.design.names, self._estimates(np.eye(len(self.design.names)))

    def contrasts(self, column: str, by: str | None = None) -> tuple[list[str], Estimates]:
        """Each category less the reference; a number's slope; or a curve's end less its start.

        Both sides are averaged over the documents' other columns, so interactions count. With
        `by`, there is such a difference at each of that column's values.
        """
        variable = self.variable(column)
        if by is None:
            names, contrasts = self._differences(variable, {})
            return names, self._estimates(contrasts)
        groups = self.variable(by)
        if len(groups.values) > _MOST_GROUPS:
            raise InputError(
                f"{groups.name!r} has {len(groups.values):,} values, and effects are given for up "
                f"to {_MOST_GROUPS}. Group the values, or choose another {spelled('by')}."
            )
        names, parts = [], []
        for code in range(len(groups.values)):
            some, contrasts = self._differences(variable, {groups: code})
            names += [f"{name} at {groups.name}[{groups.label(code)}]" for name in some]
            parts.append(contrasts)
        return names, self._estimates(np.vstack(parts))

    def _differences(
        self, variable: Variable, fixed: dict[Variable, int]
    ) -> tuple[list[str], np.ndarray]:
        """Names and weights of the coefficients, with other variables `fixed` at these codes."""

        def means(values: np.ndarray) -> np.ndarray:
            held = {other: other.values[[code] * len(values)] for other, code in fixed.items()}
            return self.design.means({variable: values, **held}, self._weights)

        bases = [basis for basis in self.design.bases if basis.variable is variable]
        if len(bases) == 1 and bases[0].width == 1:
            table = bases[0].at(variable.values)
            ends = means(variable.values[[table.argmin(), table.argmax()]])
            return [bases[0].factor.text], np.diff(ends, axis=0) / (np.ptp(table) or 1)
        if variable.kind == "category":
            labels = bases[0].levels or list(variable.values)
            found = means(np.array(labels, object))
        else:
            labels = [variable.label(0), variable.label(-1)]
            found = means(variable.values[[0, -1]])
        names = [f"{variable.name}[{label} - {labels[0]}]" for label in labels[1:]]
        return names, found[1:] - found[0]

    def trends(
        self, column: str, by: str | None = None, places: list[int] | None = None
    ) -> dict[str, Curve]:
        """Expected shares along a number, for each value of `by`, over the range that it has."""
        along = self.variable(column)
        groups = by and self.variable(by)
        if along.kind == "category" or along is groups:
            raise InputError(
                f"A trend follows a column of numbers or dates, with lines by another column. "
                f"{along.name!r} {'is both' if along is groups else 'is read as categories'}."
            )
        grids, points = {}, []
        if groups:
            for code in range(len(groups.values)):
                seen = along.codes[groups.codes == code]
                at = np.linspace(along.values[seen.min()], along.values[seen.max()], _POINTS)
                grids[groups.label(code)] = at
                points.append(at)
            held = {along: np.concatenate(points), groups: groups.values.repeat(_POINTS)}
        else:
            grids[""] = np.linspace(along.values[0], along.values[-1], _POINTS)
            held = {along: grids[""]}
        found = self._estimates(self.design.means(held, self._weights), places)
        parts = zip(*(np.split(array, len(grids)) for array in vars(found).values()), strict=True)
        return {
            n: Curve(at, Estimates(*p)) for (n, at), p in zip(grids.items(), parts, strict=True)
        }

    def variable(self, column: str) -> Variable:
        names = [variable.name for variable in self.design.variables]
        if (name := named(column, names)) is None:
            raise InputError(f"{column!r} is not among the formula's columns: {names}.")
        if names.count(name) > 1:
            raise InputError(
                f"The formula reads {name!r} in two ways, so it has no one contrast or trend. "
                "Keep one of them."
            )
        return self.design.variables[names.index(name)]

    def _estimates(self, contrasts: np.ndarray, places: list[int] | None = None) -> Estimates:
        some = slice(None) if places is None else places
        means = self._means(self._shares)
        found = self._regression.estimates(
            contrasts,
            lambda cells: means(cells)[:, some],
            self._solved[:, some],
            self._shares.shape[1],
        )
        others = [self._regression.point(contrasts, solved[:, some]) for solved in self._refits]
        return found.widened(np.array(others)) if others else found

    def _solve(self, shares: np.ndarray) -> np.ndarray:
        return self._regression.solved(self._means(shares), shares.shape[1])

    def _means(self, shares: np.ndarray) -> Rows:
        cells = self._cells
        return lambda some: cells.sums(shares, some) / cells.totals(some)[:, None]


def _cells(
    design: Design, clusters: np.ndarray | None, weights: np.ndarray | None
) -> tuple[Cells, dict[int, int]]:
    """The cells in the order that `Regression` wants, and the number of clusters of each size.

    A cell has one cluster's documents with the same values, which count only through their mean.
    """
    rows = design.rows
    if clusters is None:
        return Cells.single(rows, weights), {1: len(rows)}
    cell_of = units = renumbered(clusters[rows])[1]
    for variable in design.variables:
        cell_of = renumbered(paired(cell_of, variable.codes[rows], len(variable.values)))[1]
    cluster_of = np.empty(cell_of.max() + 1, np.int32)
    cluster_of[cell_of] = units
    sizes = counted(cluster_of).astype(np.int32)
    keys = paired(sizes[units], cell_of, len(cluster_of))
    del cell_of, units, cluster_of
    kinds, counts = np.unique(sizes, return_counts=True)
    return Cells.of(rows, keys, weights), dict(zip(kinds.tolist(), counts.tolist(), strict=True))
