"""Sizes far above real use. Past them, work would end in swapping or a kill, so it is refused."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.errors import InputError
from topicpiece.settings import ModelSettings

DOCUMENT_BYTES = 50_000_000
WORDS = 1_000_000
CELLS = 500_000_000  # of any one matrix: 2 GB, and training holds several
SHARES = 4_000_000_000


def check_texts(texts: pa.ChunkedArray) -> None:
    sizes = pc.binary_length(texts)
    if (largest := pc.max(sizes).as_py() or 0) > DOCUMENT_BYTES:
        raise InputError(
            f"Document {pc.index(sizes, largest).as_py()} (counting from 0) has {largest:,} bytes, "
            f"and the limit is {DOCUMENT_BYTES:,}. Cut it up, such as with --split paragraphs."
        )


def check_words(words: int) -> None:
    if words > WORDS:
        raise InputError(
            f"The vocabulary has {words:,} words, and the limit is {WORDS:,}. Raise "
            "--min-word-count."
        )


def check_model(model: ModelSettings, words: int, tokens: int, documents: int) -> None:
    units = 0 if model.is_gibbs else model.hidden_units
    topics, weights = model.topics, units * (tokens + units * (model.layers - 1))
    for cells, limit, what, option in (
        (topics * words, CELLS, f"{topics:,} topics of {words:,} words", "--topics"),
        (topics * documents, SHARES, f"{topics:,} topics in {documents:,} documents", "--topics"),
        (weights, CELLS, "the encoder", "--hidden-units"),
    ):
        if cells > limit:
            raise InputError(
                f"It takes {cells:,} numbers to hold {what}, and the limit is {limit:,}. "
                f"Lower {option}."
            )
