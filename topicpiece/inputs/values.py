"""Numbers and missing values, as spreadsheets write them in any country."""

from __future__ import annotations

import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.batching import cells_of
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.export import is_string

# #DIV/0!, #NAME? and #N/A, also in other languages; a cell that was too narrow; LibreOffice's.
SPREADSHEET_ERROR = (
    r"^(#[¡¿]?[A-ZÀ-ÝΑ-ΩА-Я][A-ZÀ-ÝΑ-ΩА-Я/0_.]+[!?]|#[NНI]/[A-ZД]|#(NV|YOK|GETTING_DATA)|###+"
    r"|Err:\d{3})$"
)
# Among dates and numbers only: as a group, NA may be Namibia, and "none" an answer.
_MISSING = (
    rf"{SPREADSHEET_ERROR}|(?i)^(#?n[./]? ?[ad]\.?|<na>|na[nt]|null|nil|none|undefined|missing"
    r"|unknown|undated|\\N|invalid date|#\w+!|[-–—.?]+|0000-00-00.*)$"
)
_CURRENCY = (
    r"(?:[A-Z]{0,2}\p{Sc}|(?i:euros?|kr|zł|kč|ft|lei|лв|руб|грн|rs|rp|fr)\.?|円|元|원|TL"
    r"|EUR|USD|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RUB|UAH|TRY"
    r"|BRL|MXN|ARS|CLP|COP|ZAR|KRW|HKD|SGD|IDR|ILS|AED)"
)
_GAP = r"[ \x{a0}\x{2009}\x{202f}'’]"  # between thousands, whatever the decimal mark is
# In turn, these leave a sign, digits and the marks between them.
_TO_BARE = (
    (r"^\((.+)\)$|^[−–](.+)", r"-\1\2"),
    (rf"^([-+]?){_CURRENCY}{_GAP}*|{_GAP}*(?:{_CURRENCY}|%)$", r"\1"),
    (r"^\((.+)\)$|^[−–](.+)", r"-\1\2"),
    (r"(\d)[.,][-–]+$", r"\1"),  # 5,- is a price with no cents
)
_BETWEEN_THOUSANDS = {".": ",", ",": "."}  # by the decimal mark
_NUMBER = {
    mark: rf"^[-+]?((\d+|[1-9]\d?\d?(([{other}]\d{{3}})+|({_GAP}\d{{3}})+"
    rf"|([{other}]\d\d)+[{other}]\d{{3}}))"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d\d?)?$"
    for mark, other in _BETWEEN_THOUSANDS.items()
}
_ANY_NUMBER = "|".join(_NUMBER.values())
# What can tell a column's decimal mark, among its bare values.
_SIGNS = {
    "either, with a point": r"^[-+]?[1-9]\d?\d?\.\d{3}$",
    "either, with a comma": r"^[-+]?[1-9]\d?\d?,\d{3}$",
    "last zero": r"[.,]\d\d0$",
    "whole": r"^[-+]?[1-9]\d*$",
    "whole, from ten": r"^[-+]?[1-9]\d+$",
}
_THOUSANDS_OF_MONEY = rf"^-?[$£¥]\d+,\d{{3}}$|\.\d{{3}}{_GAP}?{_CURRENCY}$"


def without_missing(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Nulls for NA, N/A, NaN, null, #DIV/0! and the other usual marks."""
    return mapped.column(map(_without_missing, cells_of(values)), values.type)


def share_of_numbers(values: pa.ChunkedArray) -> float:
    """Among the values that are not missing."""
    numbers = given = 0
    for bare in map(_bare, cells_of(values)):
        numbers += len(_matching(bare, _ANY_NUMBER))
        given += len(bare) - bare.null_count
    return numbers / max(1, given)


def decimal_mark(column: pa.ChunkedArray, name: str, usual: str | None = None) -> str:
    """The point or the comma, for a whole column as it was read.

    16.474 and 16,474 fit either. If the column has no other kind of value, `usual` decides.
    """
    if not is_string(column.type):
        return "."
    seen = _examples(column)
    if seen["."] and seen[","]:
        raise InputError(
            f"The column {name!r} has both decimal points and decimal commas, as in "
            f"{seen['.'][0]!r} and {seen[','][0]!r}. Write all its numbers in one way."
        )
    if seen["."] or seen[","]:
        return "." if seen["."] else ","
    points, commas = seen["either, with a point"], seen["either, with a comma"]
    if usual or not (points or commas):
        return usual or "."
    # Decimals are either padded, and then none is whole, or trimmed, and then some are shorter.
    not_decimals = len(seen["whole, from ten"]) >= (1 if seen["last zero"] else 2)
    if (not_decimals or seen["money"]) and not (points and commas):
        return "," if points else "."
    example = [*points, *commas][0]
    cause = f"The column {name!r} does not show whether {example!r} has thousands or decimals"
    cure = "Save it without marks between thousands, or with more or fewer than three decimals."
    if seen["whole"] or (points and commas):  # the readings put the values in different orders
        raise InputError(f"{cause}. {cure}")
    reading = "decimals" if points else "thousands"
    message = f"{cause}. It is read as {reading}, so its unit may be wrong by a factor of 1,000."
    warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
    return "."


def numbers_in(values: pa.ChunkedArray, name: str, mark: str, cure: str = "") -> np.ndarray:
    """The numbers in strings with this decimal mark. NaN where a value is missing."""
    numbers = mapped.Spool(np.float64)
    for some in cells_of(values):
        bare = _bare(some)
        if len(wrong := some.filter(pc.invert(pc.match_substring_regex(bare, _NUMBER[mark])))):
            raise InputError(
                f"{wrong[0].as_py()!r} in the column {name!r} is not a number. Correct it{cure}."
            )
        plain = pc.replace_substring_regex(bare, f"[{_BETWEEN_THOUSANDS[mark]}]|{_GAP}", "")
        numbers.append(pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy())
    return numbers.array()


def _examples(column: pa.ChunkedArray) -> dict[str, list[str]]:
    """A few distinct values for each sign. Under a mark are those that only it fits."""
    seen: dict[str, list[str]] = {sign: [] for sign in (*_NUMBER, *_SIGNS, "money")}
    for part in cells_of(column):
        written = pc.utf8_trim_whitespace(part.cast(pa.large_string()).unique())
        bare = _bare(written)
        point, comma = (pc.match_substring_regex(bare, _NUMBER[mark]) for mark in ".,")
        found = {sign: _matching(bare, pattern) for sign, pattern in _SIGNS.items()}
        found["."] = bare.filter(pc.and_not(point, comma))
        found[","] = bare.filter(pc.and_not(comma, point))
        found["money"] = _matching(written, _THOUSANDS_OF_MONEY)
        for sign, values in found.items():
            seen[sign] = list(dict.fromkeys([*seen[sign], *values.unique()[:2].to_pylist()]))
    return seen


def _matching(values: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return values.filter(pc.match_substring_regex(values, pattern))


def _without_missing(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.match_substring_regex(values, _MISSING), None, values)


def _bare(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without currencies and per cent signs, and with an accountant's (5) as -5."""
    values = _without_missing(values)
    for pattern, replacement in _TO_BARE:
        values = pc.replace_substring_regex(values, pattern, replacement)
    return _without_missing(values)  # an accountant's "$ -"
