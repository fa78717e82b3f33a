"""Prepared corpora and embeddings, stored under a hash of their content and settings."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from filelock import FileLock
from safetensors import SafetensorError

from topicpiece.support import cache_space, mapped
from topicpiece.support.files import PRIVATE_FILE, cache_folder
from topicpiece.text import spacy_lemmas
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus

T = TypeVar("T")
log = logging.getLogger(__name__)

# Raise this when a change to the code alters what an entry holds.
_REVISION = 2


def fingerprint(texts: pa.ChunkedArray) -> str:
    """SHA-256 of the texts and their boundaries, whatever file or chunks they came in."""
    content, lengths = hashlib.sha256(), hashlib.sha256()
    for chunk in (chunk for part in mapped.parts_of(texts) for chunk in part.chunks if len(chunk)):
        _, offset_buffer, data = chunk.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(chunk) + 1, 8 * chunk.offset)
        content.update(memoryview(data or b"")[offsets[0] : offsets[-1]])
        lengths.update(np.diff(offsets).tobytes())
    return hashlib.sha256(content.digest() + lengths.digest()).hexdigest()


@contextmanager
def entry(kind: str, key: Any, suffix: str, trims: bool = True) -> Iterator[Path]:
    """The path of the entry for `key`. Other processes that want it wait until the block ends.

    Work that has many entries makes room for them itself, once, and passes `trims=False`.
    """
    cache_space.limit()  # a wrong one is refused before the work, not after it
    digest = hashlib.sha256(json.dumps([_REVISION, key], sort_keys=True).encode()).hexdigest()
    path = cache_folder(kind) / f"{digest}{suffix}"
    with FileLock(path.with_suffix(".lock"), mode=PRIVATE_FILE):
        yield path
        with suppress(OSError):  # there is none, or it is another user's
            os.utime(path)
            path.chmod(PRIVATE_FILE)
    if trims:
        cache_space.trim({path})


def stored(path: Path, load: Callable[[Path], T]) -> T | None:
    try:
        return load(path)
    except (FileNotFoundError, SafetensorError):
        return None


def cleaning_key(cleaner: Cleaner) -> list[Any]:
    key: list[Any] = [asdict(cleaner), version("simplemma")]
    return [*key, spacy_lemmas.identity(cleaner.spacy_model)] if cleaner.spacy_model else key


def corpus_entry(texts_fingerprint: str, cleaner: Cleaner) -> AbstractContextManager[Path]:
    return entry("corpus", [texts_fingerprint, *cleaning_key(cleaner)], ".safetensors")


def stored_corpus(path: Path) -> Corpus | None:
    if (corpus := stored(path, Corpus.load)) is not None:
        log.info("Using the cached corpus")
    return corpus


def cleaned(texts: pa.ChunkedArray, texts_fingerprint: str, cleaner: Cleaner) -> Corpus:
    with corpus_entry(texts_fingerprint, cleaner) as path:
        if (corpus := stored_corpus(path)) is None:
            corpus = cleaner.clean(texts)
            corpus.save(path)
    return corpus
