"""Sizes far above real use. Past them, work would end in swapping or a kill, so it is refused."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.errors import InputError
from topicpiece.spelling import spelled

DOCUMENT_BYTES = 50_000_000
WORDS = 1_000_000
CELLS = 500_000_000  # of any one matrix: 2 GB, and training holds several
SHARES = 4_000_000_000


def check_texts(texts: pa.ChunkedArray) -> None:
    sizes = pc.binary_length(texts)
    if (largest := pc.max(sizes).as_py() or 0) > DOCUMENT_BYTES:
        raise InputError(
            f"Document {pc.index(sizes, largest).as_py()} (counting from 0) has {largest:,} "
            f"bytes, and the limit is {DOCUMENT_BYTES:,}. Cut it up, such as with "
            f"{spelled('data.split', 'paragraphs')}."
        )


def check_words(words: int) -> None:
    if words > WORDS:
        raise InputError(
            f"The vocabulary has {words:,} words, and the limit is {WORDS:,}. Raise "
            f"{spelled('cleaning.min_word_count')}."
        )


def check_topics(topics: int, words: int, documents: int) -> None:
    check_cells(topics * words, f"{topics:,} topics of {words:,} words", "model.topics")
    what = f"{topics:,} topics in {documents:,} documents"
    check_cells(topics * documents, what, "model.topics", SHARES)


def check_cells(cells: int, what: str, key: str, limit: int | None = None) -> None:
    if cells > (limit := limit or CELLS):
        raise InputError(
            f"It takes {cells:,} numbers to hold {what}, and the limit is {limit:,}. "
            f"Lower {spelled(key)}."
        )
