"""Texts cut at white space, with their distinct strings numbered.

A kernel does the cutting. Whatever needs Python then runs once for each distinct string, not once
for each occurrence.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus

# How a string came about. Each round pairs anew.
WRITTEN, LISTED, PAIRED, NEGATED, TWIN = 0, 1, 2, 254, 255


@dataclass(frozen=True, kw_only=True)
class Block(Corpus):
    """Texts of one section, whose `words` are strings."""

    strings: pa.Array  # the same
    keys: pa.Array  # ascending. They sort the strings as one block of the whole section would
    first: int  # text's place in the section

    def extended(
        self, words: list[str], keys: pa.Array, ids: np.ndarray, offsets: np.ndarray
    ) -> Block:
        strings = pa.concat_arrays([self.strings, pa.array(words, pa.large_string())])
        keys = pa.concat_arrays([self.keys, keys])
        return Block(self.words + words, ids, offsets, strings=strings, keys=keys, first=self.first)


def split_at_spaces(texts: pa.ChunkedArray, first: int = 0) -> Block:
    """The texts from `first` on. Those before it only tell which strings came earlier."""
    from topicpiece.kernels import splitting  # numba is slow to import

    strings, ids, offsets = splitting.split(*bytes_of(joined(texts)))
    ranks = np.arange(len(strings))
    if first:
        ids, offsets = ids[offsets[first] :], offsets[first:] - offsets[first]
        met = np.bincount(ids, minlength=len(strings)) > 0
        ids, ranks = (np.cumsum(met, dtype=np.int32) - 1).take(ids), ranks[met]
        strings = strings.take(ranks)
    words, keys = strings.to_numpy(False).tolist(), key(WRITTEN, ranks)
    return Block(words, ids, offsets, strings=strings, keys=keys, first=first)


def joined(texts: pa.ChunkedArray) -> pa.Array:
    whole = texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
    return whole.cast(pa.large_string())


def bytes_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Their UTF-8, and where in it each begins. They are `joined`."""
    _, bounds, data = texts.buffers()
    starts = np.frombuffer(bounds, np.int64, len(texts) + 1, 8 * texts.offset)
    content = np.frombuffer(data or b"", np.uint8)
    content.flags.writeable = False  # numba compiles anew for each kind of array
    return content, starts.copy()


def key(*fields: int | np.ndarray | pa.Array) -> pa.Array:
    """Bytes that sort as the fields do. Each is a number, an array of numbers, or other keys."""

    def packed(field: int | np.ndarray | pa.Array) -> bytes | pa.Array:
        if isinstance(field, np.ndarray):
            buffers = [None, pa.py_buffer(field.astype(">u4"))]
            return pa.Array.from_buffers(pa.binary(4), len(field), buffers).cast(pa.binary())
        return field.to_bytes(4) if isinstance(field, int) else field

    return pc.binary_join_element_wise(*map(packed, fields), b"")


def sample(texts: pa.ChunkedArray, characters: int) -> pa.ChunkedArray:
    """Texts from all over the corpus, of about this many characters together."""
    chosen = mapped.rows_of(texts, sample_rows(texts, characters))
    return pc.utf8_slice_codeunits(chosen, 0, characters)


def sample_rows(texts: pa.ChunkedArray, characters: int) -> np.ndarray:
    size = sum(pc.sum(pc.binary_length(part)).as_py() or 0 for part in mapped.parts_of(texts))
    return np.arange(0, len(texts), size // characters + 1)
