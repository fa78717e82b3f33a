"""Documents as the page shows them, and those that `report.html` has room for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.analyses.groups import Groups, split_columns
from topicpiece.analyses.typical import typical_rows
from topicpiece.inputs import columns
from topicpiece.report.folders import FILE_COLUMN
from topicpiece.report.page import rounded
from topicpiece.support import mapped

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_BYTES, _FOR_TYPICAL = 6_000_000, 0.6  # of all the documents, and the typical ones' part
_FEWEST, _MOST, _ALL = 5, 30, 2000  # typical documents: of a topic, and of all topics
_SMALL = 5000  # documents, up to which all are held, so that a search counts them all
_COLUMNS, _CELL, _SHARES = 5, 80, 3  # beside a document
_LINED = (".txt", ".jsonl", ".ndjson")


def documents(run: Run, rows: list[int]) -> list[dict[str, Any]]:
    """With all that the run has of their texts."""
    described = _described(run, rows)
    return [
        described[row] | {"text": f"{text}…" if cut else text, "cut": cut}
        for row, (text, cut) in zip(rows, run.sources.texts_and_cuts(rows), strict=True)
    ]


def held(run: Run, sample: np.ndarray, filters: list[Groups]) -> dict[str, Any] | None:
    """The map's `sample`, in its order, and then each topic's typical documents.

    Texts are whole as long as there is room. `groups` has each one's in each of the `filters`.
    """
    if run.excerpts is None:
        return None
    typical = typical_rows(run, int(np.clip(_ALL // len(run.results.topics), _FEWEST, _MOST)))
    count = len(run.data.corpus)
    sampled = [*sample.tolist(), *range(count if count <= _SMALL else 0)]
    rows = [*dict.fromkeys([*sampled, *(row for some in typical for row in some)])]
    described = _described(run, rows)
    stored = dict(zip(rows, run.sources.texts_and_cuts(rows), strict=True))
    whole = {row: (f"{text}…" if cut else text).encode() for row, (text, cut) in stored.items()}
    room = max(_BYTES - len(str(described).encode()), _BYTES // 4)

    if sum(map(len, whole.values())) > room:
        sizes = [sum(len(whole[s[rank]]) for s in typical if s[rank:]) for rank in range(_MOST)]
        ranks = max(_FEWEST, int((np.cumsum(sizes) <= _FOR_TYPICAL * room).sum()))
        typical = [some[:ranks] for some in typical]
        kept = _cut({row: whole[row] for some in typical for row in some}, _FOR_TYPICAL * room)
        others = {row: whole[row] for row in sampled if row not in kept}
        kept |= _cut(others, room - sum(map(len, kept.values())))
    else:
        kept = whole

    rows = [row for row in rows if row in kept]
    found = [
        described[row]
        | {"text": kept[row].decode(errors="ignore")}
        | ({"cut": True} if len(kept[row]) < len(whole[row]) or stored[row][1] else {})
        for row in rows
    ]
    places = {row: place for place, row in enumerate(rows)}
    shares = mapped.take(run.recoverer.document_topic, np.array(rows))
    ranked = [
        [[places[row], round(float(shares[places[row], k]), 3)] for row in some]
        for k, some in enumerate(typical)
    ]
    groups = [each.members[rows].tolist() for each in filters]
    return {"documents": found, "typical": ranked, "groups": groups}


def _cut(whole: dict[int, bytes], room: float) -> dict[int, bytes]:
    """Only the longest lose their ends, and all of those keep the same length."""
    sizes = np.sort([len(text) for text in whole.values()])
    levels = (room - (np.cumsum(sizes) - sizes)) / np.arange(len(sizes), 0, -1)
    most = next((int(level) for level in levels[levels < sizes]), None)
    return {row: text[:most] for row, text in whole.items()}


def cell_names(run: Run) -> list[str]:
    """The columns that are shown beside a document, with any id first."""
    split = split_columns(run.columns)
    key = _id_column(run)
    others = [name for name in run.columns if name not in (key, *split)]
    if (origins := run.sources.origins) is not None and not origins["file"].null_count:
        files = [name for name in others if FILE_COLUMN.fullmatch(name)]
        others = [name for name in others if name not in files[-1:]]  # its place has that
    return [*filter(None, [key]), *others[:_COLUMNS]]


def _id_column(run: Run) -> str | None:
    return columns.find(str(run.model.record.settings.data.id_column or "id"), run.columns)


def _described(run: Run, rows: list[int]) -> dict[int, dict[str, Any]]:
    """All of each document but its text. `main` is -1 if it is in no topic."""
    key = _id_column(run)
    cells = [
        [_cell(value, whole=name == key) for value in _values(run, name, rows)]
        for name in cell_names(run)
    ]
    theta = mapped.take(run.recoverer.document_topic, np.array(rows, np.int64))
    best = np.argsort(-theta, axis=1, kind="stable")[:, :_SHARES]
    shares = rounded(np.take_along_axis(theta, best, 1), 3)
    return {
        row: {
            "row": row,
            "place": place,
            "cells": [column[at] for column in cells],
            "main": int(run.main_topics[row]),
            "shares": [pair for pair in zip(best[at].tolist(), shares[at], strict=True) if pair[1]],
        }
        for at, (row, place) in enumerate(zip(rows, _places(run, rows), strict=True))
    }


def _values(run: Run, name: str, rows: list[int]) -> list[Any]:
    return mapped.rows_of(run.columns[name], rows).to_pylist()


def _cell(value: Any, whole: bool) -> str | None:
    if value is None:
        return None
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text if whole or len(text) <= _CELL else f"{text[:_CELL]}…"


def _places(run: Run, rows: list[int]) -> list[str]:
    """Where the user will find each. A run without origins has only a count."""
    origins, paths = run.sources.origins, run.model.record.settings.data.paths
    found = [{}] * len(rows) if origins is None else mapped.rows_of(origins, rows).to_pylist()
    split = [_values(run, name, rows) for name in split_columns(run.columns)]
    places = []
    for row, origin, *numbers in zip(rows, found, *split, strict=True):
        file, number = origin.get("file"), origin.get("row")
        of_record = numbers and all(isinstance(n, int) for n in numbers)
        if number is not None:
            unit = "Line" if (file or "".join(paths[:1])).lower().endswith(_LINED) else "Row"
            place = f"{unit} {number} of {file}" if file else f"{unit} {number}"
        elif file:
            place = file
        else:
            place = f"Record {numbers[0]} (from 0)" if of_record else f"Document {row} (from 0)"
        places.append(f"{place}, paragraph {numbers[1] + 1}" if of_record else place)
    return places
