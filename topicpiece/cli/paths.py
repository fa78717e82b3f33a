"""What every command does about the files that it names, whichever options name them."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from topicpiece.run.origin import check_not_input, inputs_among, runs_at
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded, guarded


@contextmanager
def handled(options: Namespace) -> Iterator[None]:
    """Expand `~`, and keep `--out`, or a file in that folder, from replacing an input or codes."""
    given = vars(options)
    given.update({name: _expanded(value) for name, value in given.items()})
    # A fit checks its own folder, as it must for the other doors too.
    outs = [] if "overwrite" in given else _listed(given.get("out"))
    inputs = inputs_among({name: value for name, value in given.items() if name != "out"})
    named = [*_listed(given.get("run")), *_listed(given.get("runs"))] if outs else []
    runs = [run for path in named for run in runs_at(path)]

    def check(path: Path) -> None:
        if outs:
            check_not_input(path, inputs, runs)
            _check_not_coded(path)

    for out in outs:  # before the work, not after it
        check(out)
    with guarded(check):
        yield


def _check_not_coded(path: Path) -> None:
    """A table may be huge, so it is read only if its header may be a coding sheet's."""
    header = b""
    with suppress(OSError, ValueError):  # it is absent, or no table
        if path.is_file() and path.suffix.lower() == ".parquet":
            header = " ".join(pq.read_schema(path).names).encode()
        elif path.is_file() and path.suffix.lower() == ".csv":
            with path.open("rb") as file:
                header = file.read(1024).replace(b"\0", b"")  # which UTF-16 has
    if b"row" in header.lower() and b"code" in header.lower():
        from topicpiece.analyses.codes.sheet import check_replaceable  # slow to import

        check_replaceable(path)


def _listed(value: Path | list[Path] | None) -> list[Path]:
    return [value] if isinstance(value, Path) else value or []


def _expanded(value: Any) -> Any:
    """A shell leaves the `~` of `--out=~/run` as it is."""
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    return expanded(value) if isinstance(value, Path) else value


def check_suffixes(paths: Sequence[Path], suffixes: Sequence[str]) -> None:
    if wrong := [path for path in paths if path.suffix.lower() not in suffixes]:
        raise InputError(f"Cannot write {wrong[0]}. End its name with {', '.join(suffixes)}.")
