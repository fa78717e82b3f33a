"""Opening a user's file, and saying why it cannot be opened."""

from __future__ import annotations

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

import pyarrow as pa
import webencodings
from python_calamine import CalamineError

from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled


class Damaged(Exception):
    """A library could not parse the file. `explained` tells the user."""


_DAMAGE = (
    Damaged,
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    pa.ArrowException,
    CalamineError,
    TarError,
    BadZipFile,
)
START = 1 << 16  # characters
_WITHOUT_MARK = {"utf-8": "utf-8-sig", "utf-16le": "utf-16", "utf-16be": "utf-16"}
_COMPRESSED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: BufferedReader(pa.CompressedInputStream(path.open("rb"), "zstd")),
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


def uncompressed(path: Path) -> Path:
    """`Notes.CSV` for `Notes.CSV.gz`."""
    return Path(path.stem if is_compressed(path) else path.name)


def suffix(path: Path) -> str:
    """The suffix that gives the format: `.csv` for `Notes.CSV.gz`."""
    return uncompressed(path).suffix.lower()


def open_bytes(path: Path) -> Any:
    return _COMPRESSED[path.suffix.lower()](path) if is_compressed(path) else path.open("rb")


def open_text(path: Path, encoding: str, errors: str = "strict") -> TextIOWrapper:
    """Open a file, compressed or not, with every line end as a line feed.

    A byte-order mark overrules `encoding`, and is no part of the text.
    """
    stream = open_bytes(path)
    try:
        _, marked = webencodings.decode(stream.peek(3)[:3], "latin1", "ignore")
    except BaseException:
        stream.close()
        raise
    if not codecs.lookup(encoding).name.startswith("utf-32"):  # whose mark begins as UTF-16's does
        encoding = _WITHOUT_MARK.get(marked.name, encoding)
    return TextIOWrapper(stream, encoding, errors)


def start_of(path: Path, encoding: str) -> str:
    """Enough of a file to tell its format."""
    with open_text(path, encoding, "replace") as stream:
        return stream.read(START)


def is_binary(path: Path, encoding: str) -> bool:
    """Whether a file opens with more than a stray NUL, which no text in this encoding does."""
    with open_text(path, encoding, "replace") as stream:
        start = stream.read(1024)
    return start.count("\0") > max(1, len(start) // 50)


@contextmanager
def explained(path: Path, encoding: str = "utf-8") -> Iterator[None]:
    """Turn whatever the libraries raise about `path` into a cause and a cure."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path and its spelling.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. Name its encoding with {spelled('data.encoding')} "
            "(Windows programs often write cp1252), or save it as UTF-8."
        ) from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(
                f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
            ) from error
        locked = " has a password," if suffix(path) in (".pdf", ".docx", ".xlsx", ".zip") else ""
        raise InputError(
            f"{path} is damaged,{locked} or is not the {path.suffix} file that its name says "
            f"({str(error).strip()}). Export or copy it again."
        ) from error
