"""What a run keeps of its documents as the user had them: their texts, files and rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from topicpiece.inputs.documents import Documents, origins_of
from topicpiece.inputs.tables import parquet_parts
from topicpiece.run import layout
from topicpiece.run.held_out import HeldOut
from topicpiece.run.texts import Held, Rows, Stored, Texts
from topicpiece.support import mapped
from topicpiece.support.export import write_table
from topicpiece.support.files import reading

if TYPE_CHECKING:
    from topicpiece.distributed.group import Group

EXCERPT_CHARACTERS = 1000
_ORIGIN_BYTES = 256  # of a row, with its file's path spelled out


@dataclass(frozen=True)
class Sources:
    """A text is its excerpt and then its remainder."""

    excerpts: Texts | None = None
    remainders: Texts | None = None  # None, or null for a document, where only excerpts were stored
    origins: pa.Table | None = None  # see `inputs.documents.origins_of`
    held_out: HeldOut | None = None

    @classmethod
    def of(cls, documents: Documents, keep_text: bool, held_out: HeldOut | None = None) -> Sources:
        if not keep_text or documents.vocabulary is not None:
            return cls(origins=documents.origins, held_out=held_out if keep_text else None)
        texts, cut = documents.texts, EXCERPT_CHARACTERS
        return cls(Held(texts, stop=cut), Held(texts, start=cut), documents.origins, held_out)

    def encoded_by(self, group: Group, own: pa.ChunkedArray) -> Sources:
        """Several processes compress their `own` texts, so that the first only copies bytes."""
        excerpts, remainders = self.excerpts, self.remainders
        if group.size == 1 or not (isinstance(excerpts, Held) and isinstance(remainders, Held)):
            return self
        excerpts, remainders = (each.encoded_by(group, own) for each in (excerpts, remainders))
        return replace(self, excerpts=excerpts, remainders=remainders)

    def texts(self, rows: Rows) -> list[str]:
        """The whole of each, in a run that keeps texts. One that may be cut ends in an ellipsis."""
        return [f"{text}…" if is_cut else text for text, is_cut in self.texts_and_cuts(rows)]

    def text(self, row: int) -> str | None:
        """One call of `texts` is far quicker than many of this."""
        return None if self.excerpts is None else self.texts([row])[0]

    def texts_and_cuts(self, rows: Rows) -> list[tuple[str, bool]]:
        """All that is stored of each, and whether it may have had more."""
        excerpts = [text or "" for text in self.excerpts.take(rows)] if self.excerpts else []
        long = [at for at, text in enumerate(excerpts) if len(text) >= EXCERPT_CHARACTERS]
        stored = self.remainders.take([rows[at] for at in long]) if self.remainders else []
        rests = dict(zip_longest(long, stored))
        pairs = ((text, rests.get(at, "")) for at, text in enumerate(excerpts))
        return [(text + (rest or ""), rest is None) for text, rest in pairs]

    def same_origins(self, other: Sources) -> bool:
        """As far as both know them."""
        if self.origins is None or other.origins is None:
            return True
        plain = pa.schema({"file": pa.large_string(), "row": pa.int64()})
        for rows in mapped.blocks(max(len(self.origins), len(other.origins)), _ORIGIN_BYTES):
            if not self.origins[rows].cast(plain).equals(other.origins[rows].cast(plain)):
                return False
        return True

    def save(self, folder: Path) -> None:
        if self.excerpts is not None:
            self.excerpts.save(folder / layout.EXCERPTS)
        if self.remainders is not None:
            self.remainders.save(folder / layout.REMAINDERS)
        if self.origins is not None:
            write_table(self.origins, folder / layout.ORIGINS)
        if self.held_out is not None:
            self.held_out.save(folder)

    @classmethod
    def load(cls, folder: Path, has_text: bool, documents: int) -> Sources:
        """No text is read until it is asked for."""
        excerpts, remainders, origins = (
            folder / name for name in (layout.EXCERPTS, layout.REMAINDERS, layout.ORIGINS)
        )
        return cls(
            Stored(excerpts, documents) if has_text or excerpts.exists() else None,
            Stored(remainders, documents) if remainders.exists() else None,
            _load_origins(origins, documents) if origins.exists() else None,
            HeldOut.load(folder),
        )


def _load_origins(path: Path, documents: int) -> pa.Table:
    with reading(path), pq.ParquetFile(path, pre_buffer=False) as file:
        if file.metadata.num_rows != documents:
            raise ValueError("the table does not match the corpus")
        schema = origins_of(0).schema
        return mapped.table(part.cast(schema) for part in parquet_parts(file))
