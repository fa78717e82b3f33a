"""A formula's terms, from formulaic's parser, and the columns that its factors name."""

from __future__ import annotations

import ast
import keyword
import re
from dataclasses import dataclass

import formulaic
from formulaic.errors import FormulaicError

from topicpiece.analyses.effects.transforms import NAMES, called
from topicpiece.inputs.metadata import Columns, stored_name
from topicpiece.support.errors import InputError

_QUOTED = r"""`(?P<ticks>[^`]+)`|\bQ\(\s*['"](?P<q>.+?)['"]\s*\)|(?P<text>'[^']*'|"[^"]*")"""
_EXAMPLE = (
    "Write it like region + bs(year, df=5), with + between terms and * for an interaction. A "
    "column's number is written Q('3')."
)
_HIGH_POWER = re.compile(r"(\*\*|\^)\s*(?![1-4](?!\d)|0?\.\d)")  # the parser multiplies it out
TOPICS = "topics"  # stands for the shares
_LONGEST, _MOST_STARS = 2000, 10


@dataclass(frozen=True)
class Factor:
    """One column, as it is or under a transform."""

    text: str  # as a table shows it
    column: str
    node: ast.expr
    as_category: bool = False
    reference: str | None = None
    period: str | None = None


@dataclass(frozen=True)
class Formula:
    intercept: bool
    factors: list[Factor]
    terms: list[list[int]]  # each is a product of factors

    def crossed(self, column: str, by: str) -> Formula:
        """With an effect of `column` for each value of `by`, unless it has one already."""
        factors = list(self.factors)
        if all(factor.column != by for factor in factors):
            factors.append(Factor(by, by, ast.Name(by), as_category=True))
        own, groups = ([n for n, f in enumerate(factors) if f.column == c] for c in (column, by))
        if any({*term} & {*own} and {*term} & {*groups} for term in self.terms):
            return self
        alone = [[group] for group in groups if [group] not in self.terms]
        pairs = [[factor, group] for factor in own for group in groups]
        return Formula(self.intercept, factors, [*self.terms, *alone, *pairs])


def sides(text: str) -> tuple[str, str]:
    """The outcome, which is empty if the shares are the outcome, and the right side."""
    found = isinstance(text, str) and re.fullmatch(
        rf"((?:{_QUOTED}|[^~'\"`])*+)~(?P<right>.*)", text, re.S
    )
    if not found:
        return "", text
    left = found[1].strip()
    return "" if left == TOPICS else left, found["right"].strip()


def parse(text: str, columns: Columns) -> Formula:
    if not isinstance(text, str) or not text.strip(" ~"):
        raise InputError(f"The formula is empty, or is not a string. {_EXAMPLE}")
    safe, aliases = _aliased(text, columns)
    if len(safe) > _LONGEST or safe.count("*") > _MOST_STARS or _HIGH_POWER.search(safe):
        raise InputError(
            f"A formula takes {_LONGEST:,} characters, {_MOST_STARS} stars and powers of 4 at most."
        )
    try:
        parsed = formulaic.Formula(safe)
        if not isinstance(parsed, formulaic.SimpleFormula):
            raise InputError(f"A formula's right side has no ~ or | in it. {_EXAMPLE}")
        terms = [[factor.expr for factor in term.factors] for term in parsed]
        nodes = {f: ast.parse(f, mode="eval").body for term in terms if term != ["1"] for f in term}
    except InputError:
        raise
    except (FormulaicError, SyntaxError, ValueError, AttributeError, RecursionError) as error:
        cause = _restored(str(error).splitlines()[0], aliases).rstrip(".")
        raise InputError(f"Cannot read the formula {text!r}: {cause}. {_EXAMPLE}") from None
    if not nodes:
        raise InputError(f"The formula {text!r} names no column. {_EXAMPLE}")
    factors = [_factor(node, aliases, columns) for node in nodes.values()]
    products = [[list(nodes).index(f) for f in term] for term in terms if term != ["1"]]
    return Formula(["1"] in terms, factors, products)


def _aliased(text: str, columns: Columns) -> tuple[str, list[str]]:
    """The formula with aliases like _0_ for names such as `Party name`, and those names."""
    odd = [c for c in columns if c[:1].isalpha() and (not c.isidentifier() or keyword.iskeyword(c))]
    odd = [name for name in odd if not re.search(r"[+*:]", name)]  # which may be meant as a sum
    bare = "|".join(map(re.escape, sorted(odd, key=len, reverse=True))) or "(?!)"
    aliases: list[str] = []

    def alias(match: re.Match[str]) -> str:
        if match["text"]:
            return match[0]
        name = stored_name(columns, match["ticks"] or match["q"] or match[0])
        if name not in aliases:
            aliases.append(name)
        return f"_{aliases.index(name)}_"

    return re.sub(rf"{_QUOTED}|(?<!\w)(?i:{bare})(?!\w)", alias, text), aliases


def _restored(text: str, aliases: list[str]) -> str:
    names = {f"_{number}_": name for number, name in enumerate(aliases)}
    return re.sub(r"\b_\d+_\b", lambda match: names.get(match[0], match[0]), text)


def _factor(node: ast.expr, aliases: list[str], columns: Columns) -> Factor:
    text = _restored(ast.unparse(node), aliases)
    options = dict[str, str]()
    if as_category := called(node) == "C":
        node, options = _category(node, text)
    functions = {id(n) for c in ast.walk(node) if isinstance(c, ast.Call) for n in ast.walk(c.func)}
    names = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and id(n) not in functions)
    found = {stored_name(columns, _restored(name, aliases)) for name in names}
    if len(found) != 1:
        raise InputError(
            f"{text} is not one column under the transforms {NAMES}. Combine columns with + or *."
        )
    column = found.pop()
    shown = column if isinstance(node, ast.Name) else text
    return Factor(shown, column, node, as_category, **options)


def _category(call: ast.expr, text: str) -> tuple[ast.expr, dict[str, str]]:
    """C(region, ref='Europe'), or patsy's and formulaic's spellings of it."""
    assert isinstance(call, ast.Call)
    given = [("ref", node) for node in call.args[1:]] + [(k.arg, k.value) for k in call.keywords]
    options = {}
    known = {"ref": "reference", "reference": "reference", "period": "period"}
    for name, node in given:
        if isinstance(node, ast.Call) and called(node) in ("Treatment", "contr.treatment"):
            node = next(iter([*node.args, *(k.value for k in node.keywords)]), node)
        if name in known and isinstance(node, ast.Constant):
            options[known[name]] = str(node.value)
    if len(options) != len(given) or not (call.args and isinstance(call.args[0], ast.Name)):
        raise InputError(
            f"Cannot read {text}. Write it like C(region), C(region, ref='Europe') or "
            "C(date, period='month')."
        )
    return call.args[0], options
