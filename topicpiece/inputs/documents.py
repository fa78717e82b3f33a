"""Raw texts with the columns that came beside them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs.batching import batches
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.export import is_string

# The class matches what Arrow trims as white space, so no paragraph comes out empty.
SPACE = r"[\s\p{Z}\x0b\x1c-\x1f\x85]"
_BLANK_LINE = rf"\n{SPACE}*\n"
_REPEATS = 1 << 16


class Placed(dict[str, pa.ChunkedArray]):
    """Columns that know their order in the user's file, so that a number can name one.

    `places` has a name for each column of the file, and "" for one that is not among these.
    """

    def __init__(self, columns: Mapping[str, pa.ChunkedArray], places: Iterable[str]) -> None:
        super().__init__(columns)
        self.places = [name if name in columns else "" for name in places]


def places_of(columns: object) -> list[str]:
    """Empty if they are not known."""
    return columns.places if isinstance(columns, Placed) else []


@dataclass(frozen=True)
class Documents:
    """One entry a document, in input order."""

    texts: pa.ChunkedArray  # large_string, no nulls: a missing text is ""
    columns: dict[str, pa.ChunkedArray]  # the input's other columns, each as long as `texts`
    text_column: str | None = None  # the name of the column that held the texts, if any
    tokenized: bool = False  # each text is the user's own tokens, with spaces between them
    vocabulary: list[str] | None = None  # if they came as counts, and so in no order: the columns
    record_column: str | None = None  # after `paragraphs`: the column of the records' numbers
    origins: pa.Table | None = None  # where each document is in the user's files: see `origins_of`
    places: Sequence[str] = ()  # as in `Placed`

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", Placed(self.columns, self.places))

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def from_texts(cls, texts: Iterable[Any]) -> Documents:
        """Wrap strings from a sequence, generator, array, Series or one-column DataFrame."""
        if isinstance(texts, str | bytes | Mapping | Set) or not isinstance(texts, Iterable):
            raise InputError(
                f"Expected a list of texts, one a document, not a single {type(texts).__name__}."
            )
        values: Any = texts
        if len(shape := getattr(values, "shape", (0,))) != 1:
            if shape[1:] != (1,):
                raise InputError(
                    f"Expected one column of texts, not data of shape {shape}. "
                    "Pass only the text column, such as frame['text']."
                )
            values = values.iloc[:, 0] if hasattr(values, "iloc") else values[:, 0]
        if hasattr(getattr(values, "array", None), "__arrow_array__"):  # pandas holds it in Arrow
            values = pa.array(values)
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return cls(_checked(values), {})
        some = batches(values, lambda text: len(text) if isinstance(text, str) else 0)
        return cls(mapped.column(map(_checked, some), pa.large_string()), {})

    def paragraphs(self) -> Documents:
        """Split at blank lines, or at line breaks in a text that has no blank line.

        Adds `record` and `paragraph`, both from 0. A record with an empty text keeps one row.
        """
        record_column = free_name("record", self.columns)
        names = [*self.columns, record_column, free_name("paragraph", self.columns)]
        places = [] if self.origins is None else self.origins.columns
        beside = [self.texts, *places, *self.columns.values()]
        whole = mapped.beside({str(number): column for number, column in enumerate(beside)})
        texts, *others = mapped.table(_in_paragraphs(whole)).columns
        origins = dict(zip(("file", "row"), others[: len(places)], strict=False))
        return Documents(
            texts,
            dict(zip(names, others[len(places) :], strict=True)),
            self.text_column,
            record_column=record_column,
            origins=mapped.beside(origins) if origins else None,
            places=self.places,
        )


def origins_of(
    size: int, rows: np.ndarray | None = None, files: pa.ChunkedArray | None = None
) -> pa.Table:
    """One row a document. `file` is null if the input is one file, and `row` for a whole file.

    `row` counts from 1 as the user's spreadsheet does, with the header, titles and blank rows. It
    is the line in text and JSON Lines, and the record's place in a JSON array or a Parquet file.
    """
    kind = pa.dictionary(pa.int32(), pa.large_string())
    if files is None:
        file = repeated(None, kind, size)
    else:
        file = mapped.column((part.dictionary_encode() for part in mapped.parts_of(files)), kind)
    if rows is None:
        return mapped.beside({"file": file, "row": repeated(None, pa.int64(), size)})
    row = pa.chunked_array([pa.array(rows, pa.int64())])
    return mapped.beside({"file": file, "row": row})


def repeated(value: object, kind: pa.DataType, size: int) -> pa.ChunkedArray:
    """A column of one value, whose chunks share their memory."""
    most = min(size, _REPEATS)
    some = pa.nulls(most, kind) if value is None else pa.repeat(pa.scalar(value, kind), most)
    return pa.chunked_array([some[: size - n] for n in range(0, size, _REPEATS)], kind)


def paragraphs_of(texts: pa.ChunkedArray) -> tuple[pa.ChunkedArray, np.ndarray]:
    """The paragraphs of a few texts, and how many each text has."""
    texts = pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, r"\r\n?", "\n"))
    spaced = pc.replace_substring(texts, "\n", "\n\n")
    # No paragraph ends inside a word that a hyphen carries over to the next line.
    spaced = pc.replace_substring_regex(spaced, r"(\pL-)\n\n(\pL)", "\\1\n\\2")
    texts = pc.if_else(pc.match_substring_regex(texts, _BLANK_LINE), texts, spaced)
    lists = pc.split_pattern_regex(texts, _BLANK_LINE)
    lengths = pc.list_value_length(lists).to_numpy().astype(np.int64)
    return pc.utf8_trim_whitespace(pc.list_flatten(lists)), lengths


def _in_paragraphs(records: pa.Table) -> Iterator[pa.Table]:
    """The first column is split, the others are repeated, and the two numbers come last."""
    first = 0
    for part in mapped.parts_of(records) if len(records) else [records]:
        texts, lengths = paragraphs_of(part[0])
        record = np.repeat(np.arange(len(part)), lengths)
        paragraph = np.arange(len(record)) - (np.cumsum(lengths) - lengths)[record]
        # A column may hold the whole record again, and every paragraph repeats it.
        others = part.remove_column(0).combine_chunks()
        for rows in mapped.blocks(len(record) or 1, others.nbytes / (len(part) or 1)):
            cells = [texts[rows], *(c.take(record[rows]) for c in others.columns)]
            cells += [record[rows] + first, paragraph[rows]]
            yield pa.table(cells, [str(number) for number in range(len(cells))])
        first += len(part)


def _checked(values: Any) -> pa.ChunkedArray:
    cure = "Pass one string, or one list of tokens, for each document."
    try:
        values = pa.array(values, from_pandas=True) if isinstance(values, list) else values
    except (pa.ArrowException, UnicodeError, OverflowError) as error:
        raise InputError(f"Every text must be a string ({error}). {cure}") from error
    column = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if (strings := as_texts(column)) is None:
        raise InputError(f"Every text must be a string, not {column.type}. {cure}")
    return strings


def as_texts(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """`column` as `Documents.texts` wants it, or None if it holds something other than strings."""
    if column.null_count == len(column):
        return repeated("", pa.large_string(), len(column))
    if not is_string(column.type):
        return None
    chunks = column.cast(pa.large_string()).chunks
    return pa.chunked_array([_filled(c) if c.null_count else c for c in chunks], pa.large_string())


def _filled(texts: pa.Array) -> pa.Array:
    """With "" for null. That is what a null nearly always hides, and then nothing is copied."""
    bare = pa.Array.from_buffers(
        texts.type, len(texts), [None, *texts.buffers()[1:]], 0, texts.offset
    )
    hidden = pc.any(pc.and_(texts.is_null(), pc.greater(pc.binary_length(bare), 0))).as_py()
    mapped.release()
    return texts.fill_null("") if hidden else bare


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3` ... that is not taken in any case."""
    used = {other.casefold() for other in taken}
    names = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(free for free in names if free.casefold() not in used)
