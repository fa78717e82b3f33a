"""What `knowledge.source` names: a built source, or articles that are built into the cache once."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable
from pathlib import Path

from topicpiece.knowledge import articles, wikipedia
from topicpiece.knowledge.source import Part, Source, is_built, write_source
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.text import cache
from topicpiece.text.cleaning import Cleaner

log = logging.getLogger(__name__)


def check_exists(name: str) -> None:
    if name != wikipedia.NAME and not expanded(name).exists():
        raise InputError(
            f"The knowledge source {name} does not exist. Give the path of a built source or of "
            f"articles, or {wikipedia.NAME!r}."
        )


def open_source(name: str, cleaner: Cleaner) -> Source:
    check_exists(name)
    cleaner = cleaner.general()  # so that one built source serves every corpus
    path = expanded(name)
    parts: Iterable[Part]
    if name == wikipedia.NAME:
        identity = f"{wikipedia.REPOSITORY} {wikipedia.EDITION}"
        parts = articles.cleaned_parts(wikipedia.hub_articles(cleaner.language), cleaner)
    elif is_built(path):
        source = Source(path)
        source.require_spelling(cleaner)
        return source
    else:
        identity, parts = _digest(path), articles.read_parts([path], cleaner, DataSettings())
    with cache.entry("knowledge", [identity, *cache.cleaning_key(cleaner)], ".parquet") as built:
        if not is_built(built):
            log.info("Building a knowledge source from %s", name)
            write_source(parts, cleaner, built)
        return Source(built)


def _digest(path: Path) -> str:
    """Of the files' content, and of their names, which give titles and formats."""
    digest = hashlib.sha256()
    for file in filter(Path.is_file, sorted(path.rglob("*")) if path.is_dir() else [path]):
        with file.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256").digest()
        digest.update(ascii(file.name).encode() + content)
    return digest.hexdigest()
