"""Columns that repeat the texts, which a run that keeps no text must not store either."""

from __future__ import annotations

import logging
from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.documents import Documents, repeated
from topicpiece.support import mapped

log = logging.getLogger(__name__)

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+")
_SAMPLE = 200
_PARAGRAPHS = 1000  # of a record, which may be a whole corpus
_FEWEST_WORDS = 3  # a shorter cell, such as a label, may be in its text by chance
_LONG = 5  # words
_COMMON = 0.8  # of a text's words


def without_copies(documents: Documents, wanted: Container[str] = ()) -> Documents:
    """Less the columns that hold the texts or parts of them, perhaps tidied, unless `wanted`."""
    samples = [_sample(documents.texts, repeated(0, pa.int8(), len(documents)))]
    for name, column in documents.columns.items():
        # After a split, a column repeats its whole record, and so only some of its paragraphs.
        if regex.fullmatch(r"paragraph(_\d+)?", name) and pa.types.is_integer(column.type):
            samples.append(_sample(documents.texts, column))
    kept = {}
    for name, column in documents.columns.items():
        if name not in wanted and any(_repeats(column, sample) for sample in samples):
            log.info("Leaving out the column %r, which repeats the texts", name)
        else:
            kept[name] = column
    return replace(documents, columns=kept)


def _sample(texts: pa.ChunkedArray, paragraphs: pa.ChunkedArray) -> dict[int, str]:
    """For some rows whose paragraph is 0, the words of the texts from that row to the next such."""
    starts = mapped.joined(_starts(texts, paragraphs), np.int64, (2,))
    blocks = mapped.blocks(len(starts) - 1, 64)
    some = (np.flatnonzero(np.diff(starts[b.start : b.stop + 1, 1])) + b.start for b in blocks)
    filled = mapped.joined(some, np.int64)
    chosen = mapped.take(filled, np.arange(0, len(filled), len(filled) // _SAMPLE + 1))
    firsts, ends = mapped.take(starts, chosen)[:, 0], mapped.take(starts, chosen + 1)[:, 0]
    sample = {}
    for start, end in zip(firsts.tolist(), ends.tolist(), strict=True):
        text = " ".join(texts[start : min(end, start + _PARAGRAPHS)].to_pylist())
        sample[start] = " ".join(_words(text))
        mapped.release()
    return sample


def _starts(texts: pa.ChunkedArray, paragraphs: pa.ChunkedArray) -> Iterator[np.ndarray]:
    """Each of those rows with the bytes of text before it, and then the same for the end."""
    first = size = 0
    for part in cells_of(texts):
        lengths = pc.binary_length(part).to_numpy()
        own = np.flatnonzero(paragraphs[first : first + len(part)].to_numpy() == 0)
        yield np.column_stack([first + own, size + (lengths.cumsum() - lengths)[own]])
        first, size = first + len(part), size + lengths.sum()
    yield np.array([[len(texts), size]])


def _words(cell: object) -> list[str]:
    return [] if cell is None else _WORD.findall(str(cell).casefold())


def _repeats(column: pa.ChunkedArray, sample: dict[int, str]) -> bool:
    """Whether most cells hold their text's words, in any order, or are passages of it."""
    cells = (tuple(_words(cell.as_py())) for cell in mapped.rows_of(column, list(sample)))
    pairs = {(cell, text) for cell, text in zip(cells, sample.values(), strict=True) if cell}
    whole, parts = 0, set()  # a heading that many share counts once
    for cell, text in pairs:
        words = set(text.split())
        # A long cell goes without its ends, which may be tags.
        part = " ".join(cell[1:-1] if len(cell) > _LONG else cell)
        if len(words.intersection(cell)) > _COMMON * len(words):
            whole += 1
        elif len(cell) >= _FEWEST_WORDS and part in text:
            parts.add(part)
    return whole + len(parts) > len(pairs) / 2
