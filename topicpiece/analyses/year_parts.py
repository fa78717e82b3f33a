"""Halves, semesters, trimesters and terms, such as H2 2019, 2019-S1 and Fall 2019.

Their months differ between firms, schools and countries, so they have a year and an order, and no
day. A parser of dates would take their numbers for days or months.
"""

from __future__ import annotations

import re

_YEAR = re.compile(r"(?:[fa]y ?)?(?<!\d)((?:1[5-9]|20)\d\d)([/–-](?:\d\d){1,2})?(?!\d)[年년]?")
_SHORT_YEAR = re.compile(r"(?:fy ?)?(?<!\d)(\d\d)([/–-]\d\d)?(?!\d)")
_ORDINALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "first": 1, "second": 2, "third": 3, "fourth": 4}
_NUMBER = rf"(\d\d?|{'|'.join(_ORDINALS)})"
_KIND = (
    r"(?:[hkpqstw]|h[jy]|k[vw]|wk|tri|year|jahr|кв|季度|분기|학기|(?:hal[bfv]|sem|trim|term|tertia"
    r"|[qk][uvw]+art|qtr|cuatri|quadri|bim|period|wave|round|week|полугод|квартал|семестр)"
    r"[^\W\d]*(?:[ -]year)?)"
)
_NUMBERED = re.compile(
    rf"{_KIND}\W*{_NUMBER}|第?{_NUMBER}\W?(?:st|nd|rd|th|er|do|[eèo]|[eè]me|º)?\W*{_KIND}"
    r"|[a-hj-uwyz](\d\d?)|(i{1,3}|iv)"
)
_SEASONS = {"winter": 0, "spring": 1, "summer": 2, "ss": 2, "sose": 2, "sommer": 2, "fall": 3}
_SEASONS |= {"autumn": 3, "ws": 4, "wise": 4, "上半年": 1, "下半年": 2, "上期": 1, "下期": 2}
_SEASON = re.compile(rf"({'|'.join(_SEASONS)}) ?(?:semester|term|quarter)?")
_FILLING = re.compile(r"\b(?:of|del?)\b|_")
_DATE = re.compile(r"(?i)\d{4}[ -]?(q[1-4]|m\d\d)|q[1-4][ -]?\d{4}")  # quarters and months


def year_and_part(label: str) -> tuple[int, int] | None:
    """The year as it is written, and the part's place in it. None for any other label."""
    text = label.casefold()
    if _DATE.fullmatch(label) or not (year := _YEAR.search(text) or _SHORT_YEAR.search(text)):
        return None
    rest = _FILLING.sub(" ", f"{text[: year.start()]} {text[year.end() :]}").strip(" ,./-'’()")
    if found := _NUMBERED.fullmatch(rest):
        number = next(filter(None, found.groups()))
        return int(year[1]), _ORDINALS.get(number) or int(number)
    if found := _SEASON.fullmatch(rest):
        is_last = found[1] == "winter" and year[2]  # as in Winter 2019/20
        return int(year[1]), _SEASONS["ws" if is_last else found[1]]
    return None
