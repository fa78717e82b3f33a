"""The user's files that a command reads or that a run was made from, which nothing may replace."""

# `Path.is_file` raises where a value is too long for a path, or may not be looked at.
# ruff: noqa: PTH112, PTH113

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from topicpiece.run import layout
from topicpiece.run.migrate import record as migrate
from topicpiece.settings import Settings
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded, read_json

# These may name a folder. Any other value is an input where it names a file.
_FOLDERS = (
    "data.path", "held_out", "others", "knowledge.source",
    "tokenizer.name", "model.embedding_model", "cleaning.spacy_model",
)  # fmt: skip


def inputs_among(values: Mapping[str, Any]) -> list[Path]:
    """The files and folders that settings or a command's options name."""
    return [
        path.resolve()
        for key, path in _named(values)
        if os.path.isfile(path) or (key in _FOLDERS and os.path.isdir(path))
    ]


def origin_of(settings: Settings, folder: Path | None) -> dict[str, Any]:
    """For `run.json`. With the run's place, its inputs are found after they have moved together."""
    inputs = [str(path) for path in inputs_among(settings.to_keys())]
    return {"folder": folder and str(folder.resolve()), "inputs": inputs}


def check_not_input(out: Path, inputs: Sequence[Path], runs: Sequence[Path] = ()) -> None:
    """Refuse to write `out` if it is, by any spelling, among `inputs` or those of `runs`."""
    if not os.path.isfile(out):
        return
    same = [file for path in inputs for file in _same_files(out, path)]
    for run in runs:
        for path in _inputs_of(run, out):
            same += [f for f in _same_files(out, path) if f == path or not _came_later(f, run)]
    if same:
        raise InputError(f"Writing to {out} would replace the input {same[0]}. Choose another.")


def check_run_folder(folder: Path, settings: Settings) -> None:
    """A fit replaces a run's own files, so none of them may be its input."""
    inputs = [path for path in inputs_among(settings.to_keys()) if path.is_file()]
    for name in (layout.RECORD, *layout.CONTENTS):
        check_not_input(folder / name, inputs)


def runs_at(path: Path) -> list[Path]:
    """The run that this is, the runs of a sweep, or the run that holds a checkpoint."""
    around = path.absolute().parents[:6] if path.is_file() else [path]
    held = [folder for folder in around if _record(folder).exists()]
    return held[:1] or [record.parent for record in path.rglob(layout.RECORD)]


def _named(values: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    for key, value in values.items():
        items = value if isinstance(value, list | tuple) else [value]
        yield from ((key, expanded(i)) for i in items if i and isinstance(i, str | Path))


def _same_files(out: Path, path: Path) -> Iterator[Path]:
    for file in path.rglob("*") if os.path.isdir(path) else [path]:
        with suppress(OSError):  # gone, or a link to nothing
            if file.samefile(out):
                yield file


def _record(run: Path) -> Path:
    return run / (layout.RECORD if (run / layout.RECORD).exists() else layout.UNFINISHED_RECORD)


def _inputs_of(run: Path, out: Path) -> Iterator[Path]:
    """Every place where one may be now. Damage is left for the command to report."""
    run = run.resolve()
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        record = migrate.upgraded(read_json(_record(run)))
        origin = record["origin"]
        for path in map(expanded, origin.get("inputs", ())):
            moved = run / os.path.relpath(path, origin["folder"] or run)
            places = list(filter(os.path.exists, (path, Path(os.path.normpath(moved)))))
            yield from places if places and path.is_absolute() else _guessed(path, run, out)
        # `name` may have been given another source than the fit.
        source = read_json(run / layout.METRICS)["knowledge"]["source"]
        if source != record["settings"]["knowledge"]["source"]:
            yield from _guessed(expanded(source), run, out)


def _guessed(path: Path, run: Path, out: Path) -> list[Path]:
    """From here, from around the run, or by its name alone: a refusal costs less than a loss."""
    if path.name in ("", ".."):
        return [path, run.parent / path]
    around = (*run.parents, *out.resolve().parents)
    return [path, *(base / end for base in around for end in (path, path.name))]


def _came_later(file: Path, run: Path) -> bool:
    """Whether a file in an input folder is none of the run's, such as a table written there."""
    with suppress(OSError, ValueError):
        if file.stat().st_mtime > _record(run).stat().st_mtime:
            table = pq.ParquetFile(run / layout.DOCUMENTS)
            names = [name for name in table.schema_arrow.names if name.startswith("file")]
            read = (str(cell) for column in table.read(names) for cell in column.to_pylist())
            return bool(names) and file.name not in map(os.path.basename, read)
    return False
