"""What the page may ask of a run.

An edit names the `state` that it was made on, and a question about shares names its `edition` of
them. A new name changes the state and leaves the edition, so that nothing is computed again.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from topicpiece.analyses.groups import Groups
from topicpiece.analyses.refits import Refit
from topicpiece.analyses.typical import typical_rows
from topicpiece.output.tables import Column, Table
from topicpiece.pipeline.live import LiveRun, StaleError
from topicpiece.report import groupings, words
from topicpiece.report.content import Parts, parts_of
from topicpiece.report.notes import noted
from topicpiece.report.texts import documents
from topicpiece.run.run import Run
from topicpiece.server.coder import Coder
from topicpiece.server.search import Index, Matches, Term, Word
from topicpiece.support import mapped
from topicpiece.support.characters import harmless
from topicpiece.support.errors import InputError
from topicpiece.topics.likeness import like

Values = dict[str, Any]

_TYPICAL, _LIKE, _A_PAGE = 30, 20, 5
_MOST_WORDS, _LONGEST_WORD = 30, 200  # of a query


class _Texts:
    """What follows from a run's texts alone. Their index is begun at once."""

    def __init__(self, run: Run) -> None:
        self.key = self.key_of(run)
        self.words_of = run.model.cleaner.splitter()
        self._closing, self._worker = threading.Event(), ThreadPoolExecutor(1)
        if run.excerpts is not None:
            self.index = index = self._worker.submit(Index, run, self._closing)
            self.find = lru_cache(4)(lambda terms: index.result().find(terms))

    @staticmethod
    def key_of(run: Run) -> tuple[str, int]:
        """Only a new fit or an update changes the texts."""
        return run.model.record.key, len(run.data.corpus)

    def close(self) -> None:
        self._closing.set()
        self._worker.shutdown()


class _Edition:
    """What follows from one state of the shares."""

    def __init__(self, number: int, run: Run, texts: _Texts, earlier: _Edition | None) -> None:
        self.texts = texts
        self.number, self._run, options = number, run, run.model.curation.report
        if earlier and earlier._run.columns is run.columns and earlier._has(options):
            self.parts: Parts = parts_of(run, **options, shown=earlier.parts.shown)
        else:
            self.parts = parts_of(run, **options)
        self.typical: dict[int, list[int]] = {}
        self.means: dict[int, groupings.Means] = {}
        self.turn = threading.Lock()  # so that two questions do not compute the same means

    def is_of(self, run: Run) -> bool:
        return run.recoverer is self._run.recoverer and self._has(run.model.curation.report)

    def documents(self, rows: list[int]) -> Values:
        """With the forms by which the page marks a topic's words in them."""
        found = documents(run := _with_texts(self.parts.run), rows)
        forms = words.forms_in(run, [each["text"] for each in found], self.texts.words_of)
        return {"documents": found, "forms": forms}

    def _has(self, options: Values) -> bool:
        return options == self._run.model.curation.report

    @cached_property
    def refits(self) -> list[Refit]:
        return groupings.stored_refits(self.parts.run)

    @cached_property
    def words(self) -> Values:
        return words.words(self.parts.run, [])


class Answers:
    """The methods in `CALLS` take and give plain values. Any thread may call them."""

    CALLS = (
        *("overview", "state", "edit", "undo"),
        *("map", "tree", "effects", "words", "shares"),
        *("typical", "documents", "like", "search"),
        *("sheet", "code", "coded", "latex"),
    )

    def __init__(
        self, folder: Path, device: torch.device, follow: Callable[[Run], None] | None = None
    ) -> None:
        """`follow` gets the run after each edit."""
        self._folder, self._follow, self._turn = folder, follow, threading.Lock()
        self._live, self._coder = LiveRun(folder, device), Coder(folder)
        run = self._live.current()[0]
        self._edition = _Edition(0, run, _Texts(run), None)

    def close(self) -> None:
        self._edition.texts.close()
        self._live.close()

    def overview(self) -> Values:
        run, state, edition = self._now()
        return edition.parts.overview(run) | {
            "served": {"history": self._live.history(), "readOnly": self._read_only()},
            "state": state,
            "edition": edition.number,
            "corpus": repr(edition.texts.key),
            "prevalence": [view.names() for view in edition.parts.shown.views],
        }

    def state(self) -> str:
        return self._live.current()[1]

    def edit(self, edit: dict, state: str) -> Values:
        return self._changed(lambda: self._live.edit(edit, state))

    def undo(self, state: str) -> Values:
        return self._changed(lambda: self._live.undo(state))

    def map(self, edition: int) -> Values:
        return self._of(edition).parts.map

    def tree(self, edition: int) -> Values:
        return self._of(edition).parts.tree.content()

    def effects(self, edition: int) -> Values | None:
        return self._of(edition).parts.effects

    def words(self, edition: int) -> Values:
        return self._of(edition).words

    def shares(self, edition: int, view: int, topic: int) -> Values:
        own = self._of(edition)
        run, views = own.parts.run, own.parts.shown.views
        _check(view, len(views), "view")
        _check(topic, len(run.results.topics), "topic")
        with own.turn:
            if view not in own.means:
                own.means[view] = groupings.Means(run, views[view], own.parts.cluster, own.refits)
        return own.means[view].values(slice(topic, topic + 1))

    def typical(self, edition: int, topic: int) -> Values:
        own = self._of(edition)
        run = own.parts.run
        _check(topic, len(run.results.topics), "topic")
        if topic not in own.typical:
            own.typical[topic] = typical_rows(run, _TYPICAL, [topic])[0]
        rows = own.typical[topic]
        shares = mapped.take(run.recoverer.document_topic, np.array(rows, np.int64))[:, topic]
        return own.documents(rows) | {"shares": shares.astype(float).round(3).tolist()}

    def documents(self, edition: int, rows: list) -> Values:
        own = self._of(edition)
        return own.documents([_check(row, len(own.parts.run.data.corpus), "row") for row in rows])

    def like(self, edition: int, row: int) -> Values:
        own = self._of(edition)
        run = own.parts.run
        return own.documents(like(run, _check(row, len(run.data.corpus), "row"), _LIKE))

    def search(
        self, edition: int, terms: list, ranges: list, topic: int | None, first: int
    ) -> Values:
        """The counts, and the texts from the `first` on. Without terms, all texts match.

        Each of `ranges` is a filter's place, and its first and last group. A `topic` of -1 is none.
        """
        own = self._of(edition)
        parts = own.parts
        run, query = _with_texts(parts.run), _query(terms)
        every = np.ones(len(run.data.corpus), bool)
        found = own.texts.find(query) if query else Matches(every.nonzero()[0], every, every, [])
        kept = _within(parts.filters, ranges, found.rows)
        main = run.main_topics[found.rows]
        by_topic = np.bincount(main[kept] + 1, minlength=len(run.results.topics) + 1)
        if topic is not None:
            kept &= main == _check(topic + 1, len(by_topic), "topic") - 1
        rows = found.rows[kept]
        if not query and topic is not None and topic >= 0:
            shares = mapped.take(run.recoverer.document_topic[:, topic], rows)
            rows = rows[np.argsort(-shares, kind="stable")]
        first = max(min(first, (len(rows) - 1) // _A_PAGE * _A_PAGE), 0)  # an edit may leave fewer
        return own.documents(rows[first : first + _A_PAGE].tolist()) | {
            "first": first,
            "count": len(rows),
            "asTyped": int(found.as_typed[kept].sum()),
            "asPhrase": int(found.as_phrase[kept].sum()),
            "found": found.forms,
            "byTopic": by_topic[1:].tolist(),
            "dots": np.flatnonzero(np.isin(parts.sample, rows, kind="table")).tolist(),
            "read": len(every),
            "cut": own.texts.index.result().cut if query else 0,
        }

    def sheet(self, place: int | None) -> Values:
        self._require_writable()
        run = self._live.current()[0]
        return self._coder.sheet(run, place and _check(place, len(run.data.corpus), "text"))

    def code(self, place: int, stamp: str, code: str, was: str | None) -> Values:
        self._require_writable()
        run = self._live.current()[0]
        return self._coder.give(run, _check(place, len(run.data.corpus), "text"), stamp, code, was)

    def coded(self) -> Values:
        return self._coder.shares(self._live.current()[0])

    def latex(self, title: str, names: list, numeric: list, rows: list) -> str:
        """The page has chosen the rows, and has written their cells."""
        if not all(isinstance(row, list) and len(row) == len(names) for row in [numeric, *rows]):
            raise InputError("Each row of a table needs a cell for each column.")
        pairs = zip(names, numeric, strict=True)
        columns = [Column(str(name), "s" if is_number else "") for name, is_number in pairs]
        return Table("", title, columns, [[*map(str, row)] for row in rows]).as_latex()

    def _now(self) -> tuple[Run, str, _Edition]:
        with self._turn:
            run, state = self._live.current()
            if not (earlier := self._edition).is_of(run):
                texts = earlier.texts
                if texts.key != _Texts.key_of(run):
                    texts.close()
                    texts = _Texts(run)
                self._edition = _Edition(earlier.number + 1, run, texts, earlier)
            return run, state, self._edition

    def _of(self, number: int) -> _Edition:
        if (edition := self._now()[2]).number != number:
            raise StaleError("The run has changed meanwhile.")
        return edition

    def _changed(self, change: Callable[[], tuple[Run, str]]) -> Values:
        self._require_writable()
        with noted() as notes:
            run = change()[0]
        if self._follow:
            self._follow(run)
        return self.overview() | {"notes": notes}

    def _read_only(self) -> str | None:
        if os.access(self._folder, os.W_OK):
            return None
        return (
            f"You cannot write to {self._folder}. To edit or to code, open a copy of that folder."
        )

    def _require_writable(self) -> None:
        if message := self._read_only():
            raise InputError(message)


def _with_texts(run: Run) -> Run:
    if run.excerpts is None:
        raise InputError("This run keeps no texts. To read them here, fit without --no-text.")
    return run


def _check(place: Any, count: int, what: str) -> int:
    if type(place) is not int or not 0 <= place < count:
        raise InputError(f"There is no such {what}.")
    return place


def _query(terms: Sequence[Any]) -> tuple[Term, ...]:
    def word(given: Any) -> Word:
        match given:
            case {"forms": [_, *_] as forms, "cased": bool(cased), "inflected": bool(inflected)}:
                if all(type(f) is str and 0 < len(f) <= _LONGEST_WORD for f in forms):
                    return Word(tuple(map(harmless, forms)), cased, inflected)
        raise InputError(f"A search takes words of up to {_LONGEST_WORD} characters.")

    if not all(isinstance(term, list) and term for term in terms):
        raise InputError("Each term of a search is a list of words.")
    if sum(map(len, terms)) > _MOST_WORDS:
        raise InputError(f"A search takes up to {_MOST_WORDS} words.")
    return tuple(tuple(map(word, term)) for term in terms)


def _within(filters: list[Groups], ranges: Sequence[Any], rows: np.ndarray) -> np.ndarray:
    kept = np.ones(len(rows), bool)
    for given in ranges:
        match given:
            case [place, int(first), int(last)]:
                members = filters[_check(place, len(filters), "filter")].members[rows]
                kept &= (first <= members) & (members <= last)
            case _:
                raise InputError("A filter is a column's place, and its first and last group.")
    return kept
