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

_guard: ContextVar[Callable[[Path], None]] = ContextVar("guard", default=lambda _: None)


def expanded(path: str | Path) -> Path:
    """With `~` as the home folder. `Path.expanduser` would fail on a name such as `~notes.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_root() -> Path:
    return expanded(os.environ.get("TOPICPIECE_CACHE") or user_cache_path("topicpiece"))


def cache_folder(kind: str) -> Path:
    folder = cache_root() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def guarded(check: Callable[[Path], None]) -> Iterator[None]:
    """While the block runs, `check` sees each path before it is written, and may refuse it."""
    token = _guard.set(check)
    try:
        yield
    finally:
        _guard.reset(token)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a sibling of `path` to write, and put it in place once the block has succeeded."""
    _guard.get()(path)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}.draft")
    try:
        draft.touch()
        usual_mode = draft.stat().st_mode
        yield draft
        draft.chmod(usual_mode)  # safetensors makes its files private, and runs get shared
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


def write_json(value: Any, path: Path) -> None:
    write_text(json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False) + "\n", path)


def write_text(text: str, path: Path) -> None:
    with atomic(path) as draft:
        # A path that is not UTF-8 holds surrogates, which JSON reads back from this spelling.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Report whatever goes wrong while a stored file is parsed as damage to that file."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it from a copy, or fit again.")
    try:
        yield path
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
