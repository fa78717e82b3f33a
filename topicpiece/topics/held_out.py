"""Setting a fit's test rows aside, and finding them again."""

from __future__ import annotations

import logging
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from topicpiece.inputs.documents import Documents
from topicpiece.inputs.partition import TRAINING, partition_of, rows_in, scored_part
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


def set_aside(
    documents: Documents, embeddings: Any, settings: DataSettings
) -> tuple[Documents, Any, HeldOut | None, dict[str, Any]]:
    """The training rows and their embeddings, the rows to score, and what a run records of them."""
    parts = partition_of(documents, settings.partition_column)
    if (scored := scored_part(parts)) is None:
        return documents, embeddings, None, {}
    theirs = None
    if not isinstance(embeddings, Encoder | None):
        whole = checked(embeddings, len(documents))
        embeddings, theirs = (
            mapped.take(whole, np.flatnonzero(parts[p])) for p in (TRAINING, scored)
        )
    held = rows_in(documents, parts[scored])
    sizes = {part: int(mask.sum()) for part, mask in parts.items() if part != TRAINING}
    log.info(f"Holding out {' and '.join(f'{n:,} {part}' for part, n in sizes.items())} rows")
    recorded = {"held_out": sizes, "held_out_fingerprint": cache.fingerprint(held.texts)}
    return rows_in(documents, parts[TRAINING]), embeddings, HeldOut.of(held, theirs), recorded


def held_out_of(record: Record, stored: HeldOut | None) -> HeldOut | None:
    """A run that does not keep them finds them in its input, if that still has the same."""
    if stored or not (part := scored_part(record.data.held_out)):
        return stored
    data = record.settings.data
    paths = record.origin.get("inputs", [])[: len(data.paths)]
    with suppress(InputError, KeyError):
        documents = read_documents(paths, data, record.data.text_column)
        held = rows_in(documents, partition_of(documents, data.partition_column)[part])
        if cache.fingerprint(held.texts) == record.data.held_out_fingerprint:
            return HeldOut.of(held)
    warnings.warn(
        f"The run does not keep its {part} rows, and its input is gone or has changed, so they "
        f"are not scored. Give them with {spelled('held_out')}.",
        TopicWarning,
        stacklevel=2,
    )
    return None
