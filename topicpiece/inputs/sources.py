"""An input as the list of what is read in one go, and that list divided among processes."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from topicpiece.inputs import datasets
from topicpiece.inputs.folders import is_read_with, shards_in
from topicpiece.inputs.opening import explained
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled

_END_BYTES = 1 << 16  # of a file, by which two machines tell that they have the same one


@dataclass(frozen=True)
class Source:
    """A file, a folder of documents, or a published corpus."""

    given: Path  # by the user: the same, or the folder of which it is a table
    path: Path
    is_among_others: bool  # whether the user gave several paths
    row_groups: range | None = None  # of a Parquet file, if not all are read


def sources_of(paths: Sequence[str | Path], settings: DataSettings) -> list[Source]:
    if not paths:
        raise InputError("There is no input. Name a file or a folder of documents.")
    try:
        "".encode(settings.encoding)
    except LookupError:
        raise InputError(
            f"Unknown encoding {settings.encoding!r}. "
            f"Give {spelled('data.encoding')} a name such as utf-8, cp1252 or utf-16."
        ) from None
    check_named_once(paths, settings.encoding)
    sources = []
    for given in map(expanded, paths):
        with explained(given, settings.encoding):
            is_whole = datasets.is_published(settings.dataset, given) or not given.is_dir()
            shards = [] if is_whole else shards_in(given, settings.encoding)
        sources += [Source(given, path, len(paths) > 1) for path in shards or [given]]
    return sources


def check_named_once(paths: Sequence[str | Path], encoding: str) -> None:
    """Refuse an input that is also given by another name, or as part of a folder."""
    given: dict[object, Path] = {}
    for path in filter(Path.exists, map(expanded, paths)):
        if (other := given.get(_identity(path))) is not None:
            also = "" if other == path else f", also as {other}"
            raise InputError(f"{path} is named twice{also}, and would count twice. Name it once.")
        given[_identity(path)] = path
    for path in given.values() if any(map(Path.is_dir, given.values())) else ():
        for folder in filter(None, map(given.get, map(_identity, path.resolve().parents))):
            with explained(path, encoding):
                if is_read_with(path, folder, encoding):
                    raise InputError(
                        f"{path} is named twice, also as part of {folder}, and would count twice. "
                        "Name only one of them."
                    )


def _identity(path: Path) -> object:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def signature(sources: Sequence[Source]) -> str:
    """A digest of the files' sizes and ends. The input may have another path on each machine."""
    digest = hashlib.sha256()
    for source in sources:
        with explained(source.path):
            size = source.path.stat().st_size
            if source.path.is_file():
                with source.path.open("rb") as file:
                    file.seek(max(size - _END_BYTES, 0))
                    digest.update(f"{size}:".encode() + file.read())
        digest.update(b"\n")
    return digest.hexdigest()


def divided(sources: Sequence[Source], most: int) -> list[list[tuple[int, range | None]]]:
    """Up to `most` shares in order, with about as many bytes each.

    A share has the numbers of its sources, each with the row groups that it takes of it.
    """
    units = [(n, *unit) for n, source in enumerate(sources) for unit in _units(source.path)]
    sizes = np.array([size for *_, size in units]) + 1
    owners = (np.cumsum(sizes) - sizes / 2) * most // sizes.sum()
    shares: dict[int, dict[int, range | None]] = {}
    for owner, (number, group, _) in zip(owners.tolist(), units, strict=True):
        taken = shares.setdefault(owner, {})
        earlier = taken.get(number)
        taken[number] = group and range((earlier or group).start, group.stop)
    return [list(taken.items()) for taken in shares.values()]


def _units(path: Path) -> Iterator[tuple[range | None, int]]:
    """Each row group with its bytes, or else None with those of the whole."""
    with explained(path):
        footer = pq.read_metadata(path) if path.suffix == ".parquet" and path.is_file() else None
        if footer and footer.num_row_groups:
            for number in range(footer.num_row_groups):
                yield range(number, number + 1), footer.row_group(number).total_byte_size
        else:
            yield None, path.stat().st_size
