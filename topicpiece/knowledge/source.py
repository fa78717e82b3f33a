"""A built knowledge source: each article's title and word counts, in one Parquet file.

Each row group has its own dictionary of words, so neither writing nor reading ever holds more than
one group.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import sparse

from topicpiece.support import mapped
from topicpiece.support.errors import InputError, check_version
from topicpiece.support.files import atomic
from topicpiece.support.spelling import spelled
from topicpiece.text.cleaning import Cleaner

FORMAT_VERSION = 1
_HEADER = b"topicpiece.knowledge"
_SCHEMA = pa.schema(
    {"title": pa.string(), "words": pa.list_(pa.string()), "counts": pa.list_(pa.float32())}
)


@dataclass(frozen=True)
class Part:
    """Some of a source's articles."""

    titles: list[str]
    words: list[str]
    counts: sparse.csr_array  # (articles, words)


class Source:
    """A built source. It stays readable when another command removes its file from the cache."""

    def __init__(self, path: Path) -> None:
        self.path, self._content = path, mapped.content(path)
        with self._reading(), pq.ParquetFile(pa.BufferReader(self._content)) as file:
            header = json.loads(file.schema_arrow.metadata[_HEADER])
            check_version(header["format_version"], FORMAT_VERSION, path)
            self.cleaner = Cleaner(**header["cleaning"])
            self.articles: int = file.metadata.num_rows

    def parts(self) -> Iterator[Part]:
        words_column, stream = ["words.list.element"], pa.BufferReader(self._content)
        with self._reading(), pq.ParquetFile(stream, read_dictionary=words_column) as file:
            for group in range(file.num_row_groups):
                table = file.read_row_group(group)
                mapped.release()
                lists = table["words"].combine_chunks()
                words, counts = lists.flatten(), pc.list_flatten(table["counts"]).to_numpy()
                matrix = sparse.csr_array(
                    (counts, words.indices.to_numpy(), lists.offsets.to_numpy()),
                    shape=(len(table), len(words.dictionary)),
                    copy=True,  # Arrow's arrays are read-only
                )
                yield Part(table["title"].to_pylist(), words.dictionary.to_pylist(), matrix)

    def require_spelling(self, cleaner: Cleaner) -> None:
        if flags := self.cleaner.spelling_differences(cleaner):
            raise InputError(
                f"{self.path} was built with another {flags} than the corpus, so "
                "their words would not match. Build it again with the fit's cleaning options, or "
                f"give {spelled('knowledge.source')} the articles themselves."
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, OSError, pa.ArrowException) as error:
            raise InputError(f"{self.path} is damaged. Build the source again.") from error


def is_built(path: Path) -> bool:
    """Whether it is a built source, or Parquet that is cut short and not named as a table."""
    if not path.is_file():
        return False
    try:
        return _HEADER in (pq.read_schema(path).metadata or {})
    except (OSError, pa.ArrowException):
        with path.open("rb") as file:
            return file.read(4) == b"PAR1" and path.suffix.lower() != ".parquet"


def write_source(parts: Iterable[Part], cleaner: Cleaner, out: Path) -> int:
    """Store the articles that have a word, and return their number."""
    header = {"format_version": FORMAT_VERSION, "cleaning": asdict(cleaner)}
    schema = _SCHEMA.with_metadata({_HEADER: json.dumps(header)})
    articles = 0
    with atomic(out) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for part in parts:
            if (kept := np.flatnonzero(np.diff(part.counts.indptr))).size:
                counts = part.counts[kept]
                offsets = pa.array(counts.indptr, pa.int32())
                columns = (
                    pa.array(part.titles, pa.string()).take(kept),
                    pa.ListArray.from_arrays(offsets, pa.array(part.words).take(counts.indices)),
                    pa.ListArray.from_arrays(offsets, pa.array(counts.data, pa.float32())),
                )
                writer.write_table(pa.table(columns, schema=schema))
                articles += len(kept)
        if not articles:
            raise InputError(
                f"Cleaning left no article with a word. Check {spelled('data.text_column')}, "
                f"{spelled('cleaning.language')} and any page-view filter. If the words are "
                f"codes, pass {spelled('cleaning.pretokenized', True)}."
            )
    return articles
