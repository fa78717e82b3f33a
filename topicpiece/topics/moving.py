"""Putting some of a run's texts in a topic."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from topicpiece.run.arranging import arranged
from topicpiece.run.documents import main_topics
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.moves import Move, found_again, keys_of, sketch_of
from topicpiece.run.run import Run
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

_ALIKE = 1e-3  # the shares of two copies of a text, which came in different blocks


def checked_rows(run: Run, rows: Iterable[Any]) -> list[int]:
    given, size = list(rows), len(run.data.corpus)
    for row in given:
        if not isinstance(row, Integral) or isinstance(row, bool) or not 0 <= int(row) < size:
            raise InputError(f"There is no text in row {row!r}: the rows run from 0 to {size - 1}.")
    return list(dict.fromkeys(map(int, given)))


def moves_with(model: Model, data: Inputs, rows: list[int], part: int) -> list[Move]:
    """The model's moves, and then one for each of these texts. `data` has its own shares."""
    assert data.shares is not None
    if not rows:
        return model.curation.moves
    chosen, words = np.array(rows), model.vocabulary.words
    texts = data.corpus.take(chosen)
    if len(empty := chosen[texts.lengths == 0]):
        raise InputError(f"The text in row {empty[0]} has no usable word, and can have no topic.")
    shares = arranged(model, mapped.take(data.shares, chosen), texts, chosen).topics
    places = main_topics(shares, np.flatnonzero(np.isin(chosen, model.unfit)))
    is_told = (texts.restrict(words).lengths > 0) | (data.vectors is not None)
    numbers, keys = model.numbers, keys_of(texts, words)
    new = [
        Move(
            rows=[row],
            to=part,
            source=numbers[places[at]] if places[at] >= 0 else None,
            words=len(words),
            key=f"{keys[at]:x}" if is_told[at] else None,
            sketch=sketch_of(data.vectors, row),
        )
        for at, row in enumerate(rows)
    ]
    # Only a text of the same length can be a copy.
    candidates = np.flatnonzero(np.isin(data.corpus.lengths, texts.lengths))
    vectors = None if data.vectors is None else mapped.take(data.vectors, candidates)
    taken: set[int] = set()
    kept = []
    found = found_again(new, data.corpus.take(candidates), vectors, words)
    for move, row, same in zip(new, rows, found, strict=True):
        if row not in taken:
            move["rows"] += [c for c in _alike(data.shares, row, candidates[same]) if c != row]
            taken.update(move["rows"])
            kept.append(move)
    return [*(m for m in model.curation.moves if not taken.issuperset(m["rows"])), *kept]


def _alike(shares: np.ndarray, row: int, others: np.ndarray) -> list[int]:
    """A model that reads more than the words may tell such texts apart."""
    close = np.isclose(shares[others], shares[row], atol=_ALIKE, equal_nan=True)
    return others[close.all(1)].tolist()
