"""Telling texts whose words were sorted, as stm's are, from texts that someone wrote."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np
import pyarrow as pa

from topicpiece.inputs.documents import Documents
from topicpiece.support import mapped
from topicpiece.text import strings

_CHARACTERS = 1 << 17  # that are looked at
_NEARLY_ALL = 0.95
_REPEATED_WORDS, _PAIRS = 20, 200  # fewer distinct ones prove nothing


def has_order(documents: Documents) -> bool:
    return documents.vocabulary is None and not are_sorted(documents.texts)


def are_sorted(texts: pa.ChunkedArray) -> bool:
    """Whether their words are grouped with their repeats, or go by the alphabet or by any list."""
    rows = [text.split() for text in strings.sample(texts, _CHARACTERS).to_pylist()]
    neighbours = [pair for row in rows for pair in pairwise(row)]
    doubled = [one for one, other in neighbours if one == other]
    repeats = sum(len(row) - len(set(row)) for row in rows)
    if len(set(doubled)) >= _REPEATED_WORDS and len(doubled) >= _NEARLY_ALL * repeats:
        return True
    if len(pairs := {(one, other) for one, other in neighbours if one != other}) < _PAIRS:
        return False
    if sum(one.casefold() < other.casefold() for one, other in pairs) >= _NEARLY_ALL * len(pairs):
        return True
    # A few short texts fit one list by chance. So does a filled-in form, but a list of its length.
    is_dense = len(pairs) >= 2 * len({word for pair in pairs for word in pair})
    return is_dense and _longest_chain(pairs) > 2 * max(map(len, rows))


def mixed(documents: Documents) -> Documents:
    """With each one's words shuffled if they have no order, so that any part is like the rest."""
    if has_order(documents):
        return documents
    rng = np.random.default_rng(0)

    def shuffled(part: pa.ChunkedArray) -> pa.Array:
        rows = (np.array(text.split(), object) for text in part.to_pylist())
        return pa.array([" ".join(rng.permutation(row)) for row in rows], pa.large_string())

    parts = map(shuffled, mapped.parts_of(documents.texts))
    return replace(documents, texts=mapped.column(parts, pa.large_string()))


def _longest_chain(pairs: set[tuple[str, str]]) -> int:
    """Of words that each come before the next in some text. 0 if no one order fits all texts."""
    sorter, length = TopologicalSorter[str](), 0
    for one, other in pairs:
        sorter.add(other, one)
    with suppress(CycleError):
        sorter.prepare()
        while ready := sorter.get_ready():
            sorter.done(*ready)
            length += 1
    return length
