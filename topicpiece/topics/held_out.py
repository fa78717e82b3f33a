"""Setting a fit's test rows aside, and finding them again."""

from __future__ import annotations

import logging
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from topicpiece.inputs.documents import Documents
from topicpiece.inputs.partition import TRAINING, marked_in, partition_of, rows_in, scored_part
from topicpiece.inputs.reading import read_documents
from topicpiece.run.held_out import HeldOut
from topicpiece.run.record import Record
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import cache
from topicpiece.text.embeddings import Encoder, checked

log = logging.getLogger(__name__)


class Unseen(NamedTuple):
    """Texts that a model was not trained on."""

    name: str  # test, validation or held-out
    documents: Documents
    embeddings: Any


def set_aside(
    documents: Documents, embeddings: Any, settings: DataSettings
) -> tuple[Documents, Any, HeldOut | None, dict[str, Any]]:
    """The training rows and their embeddings, the rows to score, and what a run records of them."""
    parts = partition_of(documents, settings.partition_column)
    if (scored := scored_part(parts)) is None:
        return documents, embeddings, None, {}
    theirs = None if isinstance(embeddings, Encoder) else _rows_of(embeddings, parts[scored])
    embeddings = _rows_of(embeddings, parts[TRAINING])
    held = rows_in(documents, parts[scored])
    sizes = {part: int(mask.sum()) for part, mask in parts.items() if part != TRAINING}
    log.info(f"Holding out {' and '.join(f'{n:,} {part}' for part, n in sizes.items())} rows")
    recorded = {"held_out": sizes, "held_out_fingerprint": cache.fingerprint(held.texts)}
    return rows_in(documents, parts[TRAINING]), embeddings, HeldOut.of(held, theirs), recorded


def unseen_of(
    record: Record, stored: HeldOut | None, given: Documents | None = None, embeddings: Any = None
) -> Unseen | None:
    """The texts `given`, or else the run's test rows. An input that marks its own gives those.

    `embeddings` are the user's, for each row of that input. A run that does not keep its test rows
    finds them in its own input, if that still has the same.
    """
    column, part = record.settings.data.partition_column, scored_part(record.data.held_out)
    embeddings = embeddings if record.data.own_embeddings else None
    if given is None:
        if part is None:
            return None
        if stored:
            documents = replace(stored.documents, vocabulary=[] if record.data.counted else None)
            kept = stored.embeddings
            return Unseen(part, documents, embeddings if kept is None else kept)
        if (given := _input_of(record, part)) is None:
            return None
    if (part := scored_part(parts := marked_in(given, column))) is None:
        return Unseen("held-out", given, embeddings)
    return Unseen(part, rows_in(given, parts[part]), _rows_of(embeddings, parts[part]))


def _input_of(record: Record, part: str) -> Documents | None:
    data = record.settings.data
    paths = record.origin.get("inputs", [])[: len(data.paths)]
    with suppress(InputError, KeyError):
        documents = read_documents(paths, data, record.data.text_column)
        held = rows_in(documents, marked_in(documents, data.partition_column)[part])
        if cache.fingerprint(held.texts) == record.data.held_out_fingerprint:
            return documents
    warnings.warn(
        f"The run does not keep its {part} rows, and its input is gone or has changed, so they "
        f"are not scored. Give them with {spelled('held_out')}.",
        TopicWarning,
        stacklevel=2,
    )
    return None


def _rows_of(embeddings: Any, mask: np.ndarray) -> Any:
    if isinstance(embeddings, Encoder | None):
        return embeddings
    return mapped.take(checked(embeddings, len(mask)), np.flatnonzero(mask))
