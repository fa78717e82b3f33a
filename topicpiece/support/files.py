"""Writes that are whole or absent, whenever the process dies, and reads that name damage."""

from __future__ import annotations

import errno
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from platformdirs import user_cache_path
from safetensors import SafetensorError

from topicpiece.support.errors import InputError

PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600

_guard: ContextVar[Callable[[Path], None]] = ContextVar("guard", default=lambda _: None)


def expanded(path: str | Path) -> Path:
    """With `~` as the home folder. `Path.expanduser` would fail on a name such as `~notes.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_root() -> Path:
    return expanded(os.environ.get("TOPICPIECE_CACHE") or user_cache_path("topicpiece"))


def cache_folder(kind: str) -> Path:
    """Only its owner may look inside. A folder that the user chose for the cache keeps its mode."""
    root = cache_root()
    root.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    (folder := root / kind).mkdir(PRIVATE_FOLDER, exist_ok=True)
    for ours in [folder] if os.environ.get("TOPICPIECE_CACHE") else [folder, root]:
        with suppress(OSError):  # it is another user's, or the disk has no modes
            ours.chmod(ours.stat().st_mode & PRIVATE_FOLDER)
    return folder


def status_of(*paths: Path) -> os.stat_result | None:
    """That of the first that exists."""
    for path in paths:
        with suppress(OSError):
            return path.stat()
    return None


def give_access(path: Path, like: os.stat_result) -> None:
    """Give a file the group and the mode of another."""
    if hasattr(os, "chown"):
        with suppress(OSError):  # the user is not in that group
            os.chown(path, -1, like.st_gid)
    path.chmod(like.st_mode)


@contextmanager
def guarded(check: Callable[[Path], None]) -> Iterator[None]:
    """While the block runs, `check` sees each path before it is written, and may refuse it."""
    token = _guard.set(check)
    try:
        yield
    finally:
        _guard.reset(token)


@contextmanager
def atomic(path: Path, like: os.stat_result | None = None) -> Iterator[Path]:
    """Yield a sibling of `path` to write, and put it in place once the block has succeeded.

    It gets the mode of the file that it replaces, or else that of `like`.
    """
    _guard.get()(path)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}.draft")
    try:
        draft.touch()
        like = status_of(path) or like or draft.stat()
        draft.chmod(PRIVATE_FILE)
        yield draft
        give_access(draft, like)
        draft.replace(path)
    except SafetensorError as error:  # its way to say that the disk is full
        raise OSError(f"Cannot write {path}: {error}") from error
    except OSError as error:  # which names the draft or, on a full disk, no file
        if not error.errno or str(error.filename or draft) != str(draft):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_json(value: Any, path: Path, like: os.stat_result | None = None) -> None:
    write_text(json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False) + "\n", path, like)


def write_text(text: str, path: Path, like: os.stat_result | None = None) -> None:
    with atomic(path, like) as draft:
        # A path that is not UTF-8 holds surrogates, which JSON reads back from this spelling.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def missing(path: Path) -> InputError:
    return InputError(f"{path} is missing. Restore it from a copy, or fit again.")


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """`parsing`, of a file that must be there."""
    if not path.is_file():
        raise missing(path)
    with parsing(path):
        yield path


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Report whatever goes wrong while a stored file is parsed as damage to that file."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RuntimeError,
        OSError,
        EOFError,
        SafetensorError,
        UnpicklingError,
    ) as error:
        if getattr(error, "errno", None) in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
            raise  # each loaded run that is large holds some files open, and maps them
        raise InputError(f"{path} is damaged. Restore it from a copy, or fit again.") from error
