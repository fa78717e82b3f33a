"""What must hold before a run folder is written to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from topicpiece.run import layout
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.support.errors import InputError
from topicpiece.support.files import read_json, reading
from topicpiece.support.spelling import spelled
from topicpiece.text import embeddings

_LOCK = ".topicpiece.lock"


class BusyError(InputError):
    """Another process is writing to the run folder."""


@contextmanager
def locked(out: Path) -> Iterator[None]:
    lock = FileLock(out / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise BusyError(f"Another process is writing to {out}. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            (out / _LOCK).unlink(missing_ok=True)


def require_ours(folder: Path) -> None:
    """Another program's `run.json` must not get its folder cleared."""
    try:
        Record.load(folder / layout.RECORD)
    except InputError as error:
        raise InputError(
            f"Will not overwrite {folder}: its {layout.RECORD} is damaged, or is not from this or "
            "an earlier topicpiece. Choose another folder, or delete this one."
        ) from error


def require_same_inputs(folder: Path, model: Model, data: Inputs) -> None:
    """A tokenizer or an encoder can change under the same name."""
    with reading(folder / layout.VOCABULARY) as path:
        stored, vocabulary = read_json(path), model.vocabulary
        same = (stored["words"], stored["tokens"]) == (vocabulary.words, vocabulary.tokens)
    if same and data.embeddings is not None:
        with reading(folder / layout.EMBEDDINGS) as path:
            before = embeddings.load(path)[:100]
        # Another device gives slightly different values.
        now = data.embeddings[:100]
        same = before.shape == now.shape and np.allclose(before, now, atol=1e-3)
    if not same:
        raise InputError(
            "Cannot resume: the tokenizer, the lemmatiser or the embedding model has changed "
            f"since the run began. Restore it, or pass {spelled('overwrite', True)} without "
            f"{spelled('resume', True)}."
        )
