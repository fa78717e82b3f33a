"""Columns and cells that repeat the texts, which a run that keeps no text must not store either."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.columns import find
from topicpiece.inputs.documents import Documents, repeated
from topicpiece.inputs.metadata import Columns
from topicpiece.support import mapped
from topicpiece.support.export import is_string

log = logging.getLogger(__name__)

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+")
_SAMPLE = 200
_PARAGRAPHS = 1000  # of a record, which may be a whole corpus
_FEWEST_WORDS = 3  # a shorter cell, such as a label, may be in its text by chance
_LONG = 5  # words
_LONGEST_LABEL = 12  # words
_SHORT_TEXT = 200  # characters. A cell of a word or two is no copy of a longer one
_COMMON = 0.8  # of a text's words


def without_copies(documents: Documents, wanted: Iterable[str] = ()) -> Documents:
    """Less all that holds the texts or parts of them, perhaps tidied.

    A column that is mostly such goes, unless it is `wanted`. In any other, those cells are emptied.
    """
    samples = [_sample(documents.texts, repeated(0, pa.int8(), len(documents)))]
    for name, column in documents.columns.items():
        # After a split, a column repeats its whole record, and so only some of its paragraphs.
        if regex.fullmatch(r"paragraph(_\d+)?", name) and pa.types.is_integer(column.type):
            samples.append(_sample(documents.texts, column))
    kept, spared = {}, {find(name, documents.columns) for name in wanted}
    for name, column in documents.columns.items():
        if name not in spared and any(_repeats(column, sample) for sample in samples):
            log.info("Leaving out the column %r, which repeats the texts", name)
        elif _has_words(column):
            kept[name] = _emptied(name, column, _own_copies(column, documents))
        else:
            kept[name] = column
    return replace(documents, columns=without_whole_texts(kept, documents.texts))


def without_whole_texts(columns: Columns, texts: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    """Less the cells that quote a text, of whichever row: a reply may hold its parent."""
    known = cache(partial(_digests, texts))
    return {
        name: _emptied(name, column, _quotes(column, known)) if _has_words(column) else column
        for name, column in columns.items()
    }


def _has_words(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return not (pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind))


def _cells(column: pa.ChunkedArray) -> Iterator[Any]:
    return (cell for part in cells_of(column) for cell in part.to_pylist())


def _digests(texts: pa.ChunkedArray) -> np.ndarray:
    """Sorted: of each text's first six words, and of all its words if it has few."""

    def each() -> Iterator[int]:
        yield 0  # so that there is one
        for text in _cells(texts):
            found = islice(_WORD.finditer(str(text).casefold()), _LONGEST_LABEL + 1)
            words = tuple(match[0] for match in found)
            yield from (hash(words[: _LONG + 1]), hash((words,)))

    return np.unique(np.fromiter(each(), np.int64))


def _quotes(column: pa.ChunkedArray, known: Callable[[], np.ndarray]) -> np.ndarray:
    """Whether each cell has a text's first six words. A text may begin with a label, though."""

    @lru_cache(1024)
    def judged(cell: str) -> tuple[int, bool, bool]:
        words = tuple(_words(cell))
        if len(words) <= _LONG:
            return 0, False, False
        runs = zip(*(words[start:] for start in range(_LONG + 1)), strict=False)
        digests = np.array([hash((words,)), *map(hash, runs)])
        found = known().take(known().searchsorted(digests), mode="clip") == digests
        is_whole, begins, *later = found.tolist()
        is_sure = is_whole or any(later) or (begins and len(words) > _LONGEST_LABEL)
        return hash(words), begins, is_sure

    judgements = map(judged, map(str, _cells(column)))
    cells, begins, is_sure = np.fromiter(judgements, np.dtype((np.int64, 3))).T
    values, counts = np.unique(cells[begins > 0], return_counts=True)
    return (is_sure > 0) | np.isin(cells, values[counts == 1])


def _own_copies(column: pa.ChunkedArray, documents: Documents) -> np.ndarray:
    """Whether each cell repeats its own text. A label, which other texts have too, does not."""
    record_column = documents.record_column
    records = _cells(documents.columns[record_column]) if record_column else range(len(column))
    rows = zip(records, _cells(documents.texts), _cells(column), strict=True)

    def judged() -> Iterator[tuple[int, int, int, bool, bool]]:
        for _, group in groupby(rows, itemgetter(0)):
            _, paragraphs, cells = zip(*group, strict=True)
            cell, text = tuple(_words(cells[0])), " ".join(paragraphs)
            may_repeat = len(cell) >= _FEWEST_WORDS or (cell and len(text) < _SHORT_TEXT)
            words = _words(text) if may_repeat else []
            is_whole = _is_whole(cell, words)
            is_copy = is_whole or bool(_passage(cell, " ".join(words)))
            yield len(cells), hash(cell), hash(text), is_copy, is_whole and len(words) > _LONG

    sizes, cells, texts, is_copy, is_long = np.fromiter(judged(), np.dtype((np.int64, 5))).T
    values, counts = np.unique(np.unique([cells, texts], axis=1)[0], return_counts=True)
    is_label = np.isin(cells, values[counts > 1])
    return np.repeat((is_long > 0) | ((is_copy > 0) & ~is_label), sizes)


def _emptied(name: str, column: pa.ChunkedArray, found: np.ndarray) -> pa.ChunkedArray:
    if not found.any():
        return column
    log.info("Emptying %s cells of the column %r, which repeat texts", f"{found.sum():,}", name)
    kind = pa.large_string() if is_string(column.type) else column.type  # categories would stay

    def parts() -> Iterator[pa.ChunkedArray]:
        start = 0
        for part in cells_of(column):
            places = pa.array(np.arange(len(part)), mask=found[start : start + len(part)])
            yield part.cast(kind).take(places)
            start += len(part)

    return mapped.column(parts(), kind)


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
        if _is_whole(cell, text.split()):
            whole += 1
        elif part := _passage(cell, text):
            parts.add(part)
    return whole + len(parts) > len(pairs) / 2


def _is_whole(cell: tuple[str, ...], text: list[str]) -> bool:
    words = set(text)
    return len(words.intersection(cell)) > _COMMON * len(words)


def _passage(cell: tuple[str, ...], text: str) -> str:
    """The cell, if the text has it. A long one goes without its ends, which may be tags."""
    part = " ".join(cell[1:-1] if len(cell) > _LONG else cell)
    return part if len(cell) >= _FEWEST_WORDS and part in text else ""
