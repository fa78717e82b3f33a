"""The transforms that a formula may use. Its syntax tree is walked here, and never evaluated."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np

from topicpiece.analyses.effects import bases
from topicpiece.analyses.effects.variables import Variable, in_years

NAMES = "C, bs, cr, s, poly, log, log1p, sqrt, center, scale and I"
CURVES = ("bs", "cr", "s", "poly")

_MOST_BASES = 50
_PLAIN: dict[Any, Callable[..., Any]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "I": np.asarray,
}
# Each with its options in order.
_LEARNING: dict[str, tuple[Callable[..., bases.Function], tuple[str, ...]]] = {
    "bs": (bases.bs, ("df", "knots", "degree")),
    "s": (bases.bs, ("df",)),
    "cr": (bases.cr, ("df", "knots")),
    "poly": (bases.poly, ("degree",)),
    "center": (bases.center, ()),
    "scale": (bases.scale, ()),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
}  # fmt: skip


def called(node: ast.expr) -> str | None:
    return ast.unparse(node.func).removeprefix("np.") if isinstance(node, ast.Call) else None


class Transform:
    """A function of one variable. Its knots and means are those of the variable's documents."""

    def __init__(self, node: ast.expr, variable: Variable) -> None:
        self._node, self._variable = node, variable
        self._learned: dict[ast.expr, bases.Function] = {}

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Shape (values, bases). A mistake is a ValueError or a TypeError."""
        with np.errstate(all="ignore"):
            found = np.asarray(self._value(self._node, values), np.float64).reshape(len(values), -1)
        if not (finite := np.isfinite(found).all(1)).all():
            raise ValueError(f"it has no value at {values[~finite][0]:g}")
        return found

    def _value(self, node: ast.expr, values: np.ndarray) -> Any:
        match node:
            case ast.Name() if self._variable.kind == "category":
                raise ValueError(f"{self._variable.name!r} holds text, such as {values[0]!r}")
            case ast.Name():
                return values
            case ast.Constant(int() | float() as number):
                return np.float64(number)
            case ast.Constant(str(day)) if self._variable.kind == "date":
                return in_years(date.fromisoformat(day))
            case ast.UnaryOp(ast.USub(), inner):
                return -self._value(inner, values)
            case ast.Compare(
                ast.Name(), [ast.Eq() | ast.NotEq() as op], [ast.Constant(str(label))]
            ) if self._variable.kind == "category":
                if label not in self._variable.values:
                    raise ValueError(f"no document has the value {label!r}")
                return 1.0 * _OPERATORS[type(op)](values, label)
            case ast.BinOp(left, how, right) | ast.Compare(left, [how], [right]) if (
                type(how) in _OPERATORS
            ):
                sides = self._value(left, values), self._value(right, values)
                return 1.0 * _OPERATORS[type(how)](*sides)
            case ast.Call(_, [inner], []) if (name := called(node)) in _PLAIN:
                return _PLAIN[name](self._value(inner, values))
            case ast.Call(_, [inner, *_]) if called(node) in _LEARNING:
                if node not in self._learned:
                    self._learned[node] = self._learn(node)
                return self._learned[node](self._value(inner, values))
        raise ValueError(f"a formula takes columns, arithmetic in I(), and the transforms {NAMES}")

    def _learn(self, call: ast.Call) -> bases.Function:
        name = called(call) or ""
        function, known = _LEARNING[name]
        given = dict(zip(known, call.args[1:], strict=False))
        given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
        if len(call.args) > len(known) + 1 or not given.keys() <= set(known):
            raise ValueError(f"{name} takes a column and {', '.join(known) or 'nothing else'}")
        options = {option: self._option(option, node) for option, node in given.items()}
        if name in ("s", "cr") and not options:  # as in stm
            options["df"] = max(min(10, len(self._variable.values) - 1), 3)
        values = self._value(call.args[0], self._variable.values)
        if not (finite := np.isfinite(values).reshape(len(values), -1).all(1)).all():
            raise ValueError(f"it has no value at {self._variable.values[~finite][0]:g}")
        return function(values, self._variable.counts, **options)

    def _option(self, name: str, node: ast.expr) -> Any:
        match node:
            case ast.List(knots) | ast.Tuple(knots) if name == "knots" and len(knots) < _MOST_BASES:
                return sorted(float(self._value(knot, np.zeros(0))) for knot in knots)
            case ast.Constant(int(count)) if name != "knots" and 1 <= count <= _MOST_BASES:
                return count
        wanted = "a list of values" if name == "knots" else f"a whole number up to {_MOST_BASES}"
        raise ValueError(f"{name} must be {wanted}")
