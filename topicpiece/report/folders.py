"""A page gets published, and its author's home folder should not."""

from __future__ import annotations

import re
from dataclasses import replace
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.analyses import strings
from topicpiece.inputs.batching import cells_of
from topicpiece.inputs.documents import Placed, places_of
from topicpiece.support import mapped
from topicpiece.support.export import is_string

if TYPE_CHECKING:
    from topicpiece.run.run import Run

FILE_COLUMN = re.compile(r"file(_\d+)?")  # which a fit of several files adds
_FOLDER = re.compile(r"^([/\\~]|\w:)(.*[/\\])?(?=.)")


def settings_of(run: Run) -> dict[str, Any]:
    return {
        key: _FOLDER.sub("", value) if isinstance(value, str) else value
        for key, value in run.model.record.settings.to_keys().items()
        if key != "data.path" and value != []
    }


def without_folders(run: Run) -> Run:
    """The documents' files lose the folder that they have in common."""
    files = {
        name: _relative(values)
        for name, values in run.columns.items()
        if FILE_COLUMN.fullmatch(name) and is_string(values.type)
    }
    if (origins := run.sources.origins) is not None:
        origins = mapped.beside({"file": _relative(origins["file"]), "row": origins["row"]})
    sources = replace(run.sources, origins=origins)
    columns = Placed({**run.columns, **files}, places_of(run.columns))
    return replace(run, columns=columns, sources=sources)


def _relative(files: pa.ChunkedArray) -> pa.ChunkedArray:
    if files.null_count == len(files):
        return files
    files = mapped.column((p.cast(pa.large_string()) for p in cells_of(files)), pa.large_string())
    common: list[str] = []
    for part in cells_of(files):
        full = [file for file in part.unique().drop_null().to_pylist() if _FOLDER.match(file)]
        common = [commonprefix([*common, *full])] if full else common  # noqa: RUF071
    if not (folder := _FOLDER.match("".join(common) + "x")):
        return files

    def shortened(some: pa.ChunkedArray) -> pa.ChunkedArray:
        rest = pc.utf8_slice_codeunits(some, len(folder[0]))
        return pc.if_else(pc.starts_with(some, folder[0]), rest, some)

    return strings.changed(files, shortened)
