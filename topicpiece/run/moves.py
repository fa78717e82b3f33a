"""A text that the user has put in a topic, and how it is known again among other texts.

It is known by what a run without texts has of it too: which of the vocabulary's words it has, and
how many others. Short texts may differ only in "why" and "when", so a few numbers of a static
vector go with that. They say no more of a text than its stored novelty does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from topicpiece.kernels import ragged
from topicpiece.text.corpus import Corpus

_SKETCH = 4  # numbers of a static vector. Another machine may round each the other way


class Move(TypedDict):
    rows: list[int]  # the text's and its copies', among the run's documents
    to: int  # a part, in the sense of `Arrangement`
    source: int | None  # its main topic before
    words: int  # that the vocabulary had
    key: str | None  # None if nothing tells it from other texts
    sketch: list[int]


def keys_of(corpus: Corpus, words: list[str]) -> np.ndarray:
    """A digest of each text's words in any order. All that `words` lacks are alike to it."""
    marks = (corpus.numbers_in(words) + 2).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        marks = (marks ^ (marks >> np.uint64(30))) * np.uint64(factor)
    signed = marks.view(np.int64)
    sums = (np.diff(ragged.offsets_of(signed[b.ids])[b.offsets]) for b in corpus.blocks())
    return np.concatenate([np.zeros(0, np.int64), *sums])  # which may wrap around


def sketch_of(vectors: np.ndarray | None, row: int) -> list[int]:
    return [] if vectors is None else vectors[row, :_SKETCH].tolist()


def found_again(
    moves: Sequence[Move], corpus: Corpus, vectors: np.ndarray | None, words: list[str]
) -> list[list[int]]:
    """For each move, the rows of these texts that are its text. `words` are the vocabulary's."""
    rows: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    for size in {move["words"] for move in moves}:
        keys = keys_of(corpus, words[:size])
        wanted = [int(key, 16) for move in moves if (key := move["key"])]
        for row in np.flatnonzero(np.isin(keys, wanted)).tolist():
            rows[size, f"{keys[row]:x}"].append(row)

    def has_sketch(row: int, move: Move) -> bool:
        pairs = zip(sketch_of(vectors, row), move["sketch"], strict=False)
        return all(abs(one - other) <= 1 for one, other in pairs)

    return [[row for row in rows[m["words"], m["key"]] if has_sketch(row, m)] for m in moves]
