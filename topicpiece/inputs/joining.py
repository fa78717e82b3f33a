"""The documents of several files as one corpus."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs import columns
from topicpiece.inputs.documents import (
    Documents,
    Placed,
    free_name,
    origins_of,
    places_of,
    repeated,
)
from topicpiece.inputs.metadata import name_for
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

# No tidy name begins with a space. Which names are free is known only after the last file.
_TEXT, _FILE, _ROW, _RECORD, _PARAGRAPH = " text", " file", " row", " record", " paragraph"

Part = tuple[Path, Documents, str | None]  # and the file's name, if there are several


def joined(parts: Iterable[Part], id_column: str | None) -> Documents:
    """Only one part is held at a time. Either all are split into paragraphs, or none is."""
    frames = _Frames()
    table = columns.join(frames.of(*part) for part in parts)
    found = dict(zip(table.column_names, table.columns, strict=True))
    texts, rows, files = found.pop(_TEXT), found.pop(_ROW), found.pop(_FILE, None)
    split = [found.pop(name) for name in (_RECORD, _PARAGRAPH) if name in found]
    file_column = free_name("file", found)
    if files is not None:
        found = {file_column: files, **found}
    places = columns.common_places(frames.places)
    if id_column is not None:
        id_column = name_for(Placed(found, places), id_column)
        for names, path in frames.layouts.items():
            _require(id_column, [file_column if n == _FILE else n for n in names], path)
        found = {id_column: found.pop(columns.named(id_column, found) or ""), **found}
    added = [free_name(name, found) for name in ("record", "paragraph")]
    found.update(zip(added, split, strict=False))
    origins = origins_of(len(texts), files=files).set_column(1, "row", rows)
    record_column = added[0] if split else None
    return Documents(
        texts,
        found,
        frames.text_column,
        record_column=record_column,
        origins=origins,
        places=places,
    )


class _Frames:
    """Makes each file's table, with names and numbers that follow on from the files before."""

    def __init__(self) -> None:
        self.text_column: str | None = None
        self.layouts: dict[tuple[str, ...], Path] = {}  # the first file with each set of columns
        self.places: list[list[str]] = []  # each file's, by the names in the table
        self._spellings: dict[str, str] = {}
        self._records = 0

    def of(self, path: Path, part: Documents, file: str | None) -> pa.Table:
        self.text_column = self.text_column or part.text_column
        origins = origins_of(len(part)) if part.origins is None else part.origins
        own = dict(part.columns)
        ours = {_TEXT: part.texts, _ROW: origins["row"]}
        if part.record_column:  # the split added the last two columns
            ours[_PARAGRAPH] = own.popitem()[1]
            ours[_RECORD] = self._after(own.popitem()[1])
        frame = {}
        if file is not None:
            frame[_FILE] = repeated(columns.as_string(file), pa.large_string(), len(part))
        elif not origins["file"].null_count:
            names = (some.cast(pa.large_string()) for some in mapped.parts_of(origins["file"]))
            frame[_FILE] = mapped.column(names, pa.large_string())
        # "Year" in one file and "year" in the next are one column.
        spelt = {}
        for name, column in own.items():
            earlier = self._spellings.setdefault(columns.key(name), name)
            spelt[name] = name if earlier in own or earlier in frame else earlier
            frame[spelt[name]] = column
        self.places.append([spelt.get(name, "") for name in places_of(part.columns)])
        self.layouts.setdefault(tuple(frame), path)
        return mapped.beside(ours | frame)

    def _after(self, records: pa.ChunkedArray) -> pa.ChunkedArray:
        if earlier := self._records:
            later = (pc.add(some, earlier) for some in mapped.parts_of(records))
            records = mapped.column(later, pa.int64())
        self._records = records[-1].as_py() + 1
        return records


def _require(id_column: str, names: list[str], path: Path) -> None:
    if columns.key(id_column) not in map(columns.key, names):
        choices = ", ".join(map(repr, names)) or "none"
        raise InputError(
            f"{path} has no column {id_column!r} beside its texts (it has {choices}). "
            f"Correct {spelled('data.id_column')} or leave it out."
        )
