"""What the cache holds, and keeping it within its limit.

The user may point it at any folder, so only files with the names that we give are ever removed.
"""

from __future__ import annotations

import logging
import os
import re
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from topicpiece.support.errors import InputError
from topicpiece.support.files import cache_root

log = logging.getLogger(__name__)

KINDS = {
    "corpus": "cleaned texts",
    "embeddings": "blocks of embeddings",
    "knowledge": "indexed articles",
    "names": "a language model's answers so far",
}
LIMIT, _DEFAULT_GB = "TOPICPIECE_CACHE_GB", 20
_ENTRY = re.compile(r"[0-9a-f]{64}\.(safetensors|parquet|json)")
_ARTICLES = re.compile(r"DataFrame-[0-9a-f]{16}\.parquet")  # which a fit's settings name
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.\w+\.draft")
_DRAFT_SECONDS = 3600  # without a write, after which its process is taken to be dead


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    used: float


def limit() -> float:
    """In bytes."""
    given = os.environ.get(LIMIT) or _DEFAULT_GB
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise InputError(f"{LIMIT} must be a number of gigabytes, such as 50, and not {given!r}.")


def entries(kinds: Iterable[str] = KINDS) -> list[Entry]:
    """The cache's files. The one that has gone unused for longest comes first."""
    found = []
    for path in (path for kind in kinds for path in (cache_root() / kind).glob("*")):
        with suppress(FileNotFoundError):  # another process has just removed it
            status = path.stat()
            left = _DRAFT.fullmatch(path.name) and time.time() - status.st_mtime > _DRAFT_SECONDS
            if left or _ENTRY.fullmatch(path.name) or _ARTICLES.fullmatch(path.name):
                found.append(Entry(path, status.st_size, status.st_mtime))
    return sorted(found, key=lambda entry: entry.used)


def trim(spared: Container[Path]) -> None:
    """Remove entries until the rest fit. Those of the work in hand stay, even above the limit."""
    stored, freed = entries(), 0
    excess = sum(entry.size for entry in stored) - limit()
    for entry in stored:
        if freed < excess and entry.path not in spared and not _ARTICLES.fullmatch(entry.path.name):
            freed += _removed(entry)
    if freed:
        log.info(f"Removed {size_text(freed)} from the cache, to keep it within {LIMIT}")


def clear(kinds: Iterable[str] = KINDS) -> int:
    """Gives the bytes freed."""
    return sum(map(_removed, entries(kinds)))


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def _removed(entry: Entry) -> int:
    """The bytes freed: 0 for an entry that is being read or built, or is not ours to remove."""
    lock = entry.path.with_suffix(".lock")
    with suppress(Timeout, OSError), FileLock(lock, timeout=0):
        entry.path.unlink()
        with suppress(OSError):  # at worst, two processes then build the same entry
            lock.unlink()
        return entry.size
    return 0
