"""Qualtrics and SurveyMonkey, whose headers have two or three rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from topicpiece.inputs import columns
from topicpiece.inputs.headers import Row

_IMPORT_ID = re.compile(r"\{\W*ImportId\W")
_QUALTRICS = ("startdate", "enddate", "recordeddate", "progress", "responseid")
_MONKEY = ("respondentid", "collectorid", "startdate", "enddate", "datecreated")
_OPEN_ENDED = "Open-Ended Response"


def survey_header(head: Sequence[Row], names: Sequence[str]) -> tuple[int, list[str]] | None:
    """The place of the header's last row among a grid's first rows, and the columns' names."""
    rows = [["" if cell is None else str(cell).strip() for cell in row[2]] for row in head[:12]]
    for at, (top, below) in enumerate(pairwise(rows)):
        if _are_import_ids(below):  # and someone deleted the questions
            return at + 1, top
        third = at + 2 < len(rows) and _are_import_ids(rows[at + 2])
        if sum(map(bool, top)) >= min(2, len(below)) and (third or _is_qualtrics(top, below)):
            # The codes, such as Q3, unless the user names the text column by its question.
            asked = any(columns.named(n, below) and not columns.named(n, top) for n in names)
            return at + 1 + third, below if asked else top
        if _is_monkey(top, below):
            return at + 1, _monkey_names(top, below)
    return None


def _are_import_ids(cells: Sequence[str]) -> bool:
    # The user may have added columns of their own.
    return 0 < 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in cells) >= sum(map(bool, cells))


def _under(top: Sequence[str], below: Sequence[str], wanted: Sequence[str]) -> dict[str, str]:
    cells = zip((columns.key(name).replace(" ", "") for name in top), below, strict=False)
    return {name: cell for name, cell in cells if name in wanted}


def _is_qualtrics(top: Sequence[str], below: Sequence[str]) -> bool:
    """Whether labels, in any language, stand where an answer has its dates and its id."""
    if (top[0], below[0]) == ("V1", "ResponseID"):  # the older layout
        return True
    labels = _under(top, below, _QUALTRICS)
    words = all(cell and not re.search(r"[\d_]", cell) for cell in labels.values())
    return words and "responseid" in labels and len(labels) > 1


def _is_monkey(top: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the second row has no id and no dates, or says what kind a question is."""
    cells = _under(top, below, _MONKEY)
    unanswered = "respondentid" in cells and len(cells) > 1 and not any(cells.values())
    return unanswered or (_OPEN_ENDED in below and (not below[0] or "Response" in below[0]))


def _monkey_names(top: Sequence[str], below: Sequence[str]) -> list[str]:
    """A question with several columns stands above the first, and each has its choice below."""
    names, question = [], ""
    for cell, choice in zip_longest(top, below, fillvalue=""):
        question = cell or question
        plain = choice in ("", "Response", _OPEN_ENDED)
        names.append(cell if plain else f"{question} - {choice}")
    return names
