"""A corpus as flat arrays of word numbers."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path

import numpy as np
from scipy import sparse

from topicpiece.kernels import ragged
from topicpiece.support import mapped

_MOST_INT32 = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Corpus:
    """Document `d` is `ids[offsets[d]:offsets[d + 1]]`, numbers into `words`. It may be empty.

    The arrays of a large corpus are `mapped`, so go through it by `blocks`.
    """

    words: list[str]
    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64
    # What cleaning saw: how words are written, where that differs, and which listed entries occur.
    shown: dict[str, str] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)
    foreign: int = 0  # documents that are empty because they are in another language

    @classmethod
    def from_words(cls, documents: Iterable[Iterable[str]]) -> Corpus:
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(word, len(numbers)) for word in row] for row in documents]
        return cls(list(numbers), *ragged.flatten(rows))

    @classmethod
    def join(cls, words: list[str], parts: Iterable[tuple[np.ndarray, np.ndarray]]) -> Corpus:
        """Join runs of documents, each given as its word numbers and its documents' lengths."""
        ids, offsets = mapped.Spool(np.int32), mapped.Spool(np.int64)
        offsets.append(np.zeros(1))
        for numbers, lengths in parts:
            offsets.append(ids.rows + np.cumsum(lengths, dtype=np.int64))
            ids.append(numbers)
        return cls(words, ids.array(), offsets.array())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def blocks(self, size: int | None = None) -> Iterator[Corpus]:
        """Views of consecutive documents, of about `size` words each."""
        for bounds in ragged.blocks(self.offsets, size or _block_words()):
            yield self.between(*bounds)
            mapped.release()

    def between(self, start: int, stop: int) -> Corpus:
        offsets = self.offsets[start : stop + 1]
        return Corpus(self.words, self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: np.ndarray) -> Corpus:
        starts = self.offsets[:-1][rows]
        offsets = ragged.offsets_of(self.offsets[1:][rows] - starts)

        def taken(first: int, last: int) -> np.ndarray:
            own = offsets[first : last + 1]
            shifts = np.repeat(starts[first:last] - own[:-1], np.diff(own))
            return mapped.take(self.ids, shifts + np.arange(own[0], own[-1]))

        parts = starmap(taken, ragged.blocks(offsets, _block_words() // 4))
        return Corpus(self.words, mapped.joined(parts, self.ids.dtype), offsets)

    def rows_with_at_least(self, words: int) -> np.ndarray:
        return np.flatnonzero(np.concatenate([block.lengths >= words for block in self.blocks()]))

    def frequencies(self) -> np.ndarray:
        total = np.zeros(len(self.words), dtype=np.int64)
        for block in self.blocks():
            total += np.bincount(block.ids, minlength=len(self.words))
        return total

    def numbers_in(self, words: Sequence[str]) -> np.ndarray:
        """For each of this corpus's words, its place in `words`, or -1."""
        places = {word: place for place, word in enumerate(words)}
        return np.array([places.get(word, -1) for word in self.words], dtype=np.int32)

    def restrict(self, words: list[str]) -> Corpus:
        """The same documents over `words`, with every other word dropped."""
        numbers = self.numbers_in(words)

        def kept(block: Corpus) -> tuple[np.ndarray, np.ndarray]:
            ids = numbers[block.ids]
            known = ids >= 0
            return ids[known], np.diff(
                block.offsets - np.flatnonzero(~known).searchsorted(block.offsets)
            )

        return Corpus.join(words, map(kept, self.blocks()))

    def spelled(self, table: Corpus) -> Corpus:
        """With each word replaced by those of the `table`'s document that has its number."""

        def replaced(block: Corpus) -> tuple[np.ndarray, np.ndarray]:
            each = table.take(block.ids)
            return each.ids, np.diff(each.offsets[block.offsets])

        return Corpus.join(table.words, map(replaced, self.blocks()))

    def counts(self, word_token: sparse.csr_array | None = None) -> sparse.csr_array:
        """Document-by-word counts, or document-by-token counts through a word-by-token matrix.

        Their arrays are mapped too. Most of scipy's methods would read or copy them whole.
        """
        if word_token is None:
            size, places = len(self.words), np.arange(len(self.words) + 1, dtype=np.int32)
            identity = np.ones(size, np.float32), places[:-1], places
            word_token = sparse.csr_array(identity, shape=(size, size))
        values = mapped.Spool(np.result_type(np.float32, word_token.dtype))

        def counted(block: Corpus) -> tuple[np.ndarray, np.ndarray]:
            occurrences = sparse.csr_array(
                (np.ones(len(block.ids), np.float32), block.ids, block.offsets.astype(np.int32)),
                shape=(len(block), len(self.words)),
            )
            # The product sums repeats without the sort that `sum_duplicates` needs.
            part = occurrences @ word_token
            values.append(part.data)
            return part.indices, np.diff(part.indptr)

        rows = Corpus.join([], map(counted, self.blocks()))
        arrays = rows.ids, rows.offsets
        # scipy wants one type for both, and would make its copy in memory.
        kind = np.int32 if max(len(rows.ids), len(rows)) <= _MOST_INT32 else np.int64
        ids, offsets = (a if a.dtype == kind else mapped.joined([a], kind) for a in arrays)
        shape = len(self), word_token.shape[1]
        return sparse.csr_array((values.array(), ids, offsets), shape=shape)

    def save(self, path: Path) -> None:
        words = np.frombuffer("".join(f"{word}\n" for word in self.words).encode(), np.uint8)
        arrays = {"words": words, "ids": self.ids, "offsets": self.offsets}
        if any(seen := [self.shown, self.listed, self.foreign]):
            arrays["seen"] = np.frombuffer(json.dumps(seen).encode(), np.uint8)
        mapped.save(arrays, path)

    @classmethod
    def load(cls, path: Path) -> Corpus:
        arrays = mapped.load(path)
        words = arrays["words"].tobytes().decode().split("\n")[:-1]
        seen = json.loads(arrays["seen"].tobytes()) if "seen" in arrays else ()
        return cls(words, arrays["ids"], arrays["offsets"], *seen)


def _block_words() -> int:
    return mapped.BLOCK_BYTES // 8
