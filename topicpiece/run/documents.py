"""`documents.parquet`, and the same table for new texts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from topicpiece.inputs.documents import Placed, free_name, places_of
from topicpiece.inputs.metadata import Columns
from topicpiece.run.migrate import files as migrate
from topicpiece.run.results import Results, topic_columns
from topicpiece.support import mapped
from topicpiece.support.files import reading

MARK = "from_run"  # the name under which a table has its `Model.mark`
_ATTRIBUTES = b"PANDAS_ATTRS"  # pandas keeps this metadata as it reads and writes Parquet
_PLACES = b"topicpiece_places"  # see `Placed`
# Without this, pandas reads whole numbers beside nulls as floats.
_MAIN = {"name": "main_topic", "pandas_type": "int64", "numpy_type": "Int64", "metadata": None}
_TYPES = {b"pandas": json.dumps({"index_columns": [], "columns": [_MAIN]})}

_SHARE = re.compile(r"topic_\d+")
_RESERVED = re.compile(
    rf"row|topic_\d+|main_(label|title|topic|model_labelled)|novelty|dropped_share|{MARK}"
)
_SINGLES = ("novelty", "dropped_share")


@dataclass(frozen=True)
class Shares:
    topics: np.ndarray  # (documents, topics); a row adds up to 1, or is NaN
    dropped: np.ndarray | None = None  # what dropped topics had, before the rest was scaled up
    own: np.ndarray | None = None  # those before the edits, if they were just arranged from them
    placed: np.ndarray | None = None  # `Model.placed`, among texts that were just given shares


def main_topics(shares: np.ndarray, unfit: np.ndarray) -> np.ndarray:
    """The place of each document's largest share. -1 without shares, and in the `unfit` rows."""
    blocks = (np.where(np.isnan(b[:, 0]), -1, b.argmax(1)) for b in mapped.blocks_of(shares))
    places = np.concatenate([np.zeros(0), *blocks], dtype=np.int32, casting="unsafe")
    places[unfit] = -1
    return places


def stored_names(columns: Columns) -> dict[str, pa.ChunkedArray]:
    """The columns by their stored names. One that is named like one of ours gets `input_`."""
    names = {n: free_name(f"input_{n}", columns) if _RESERVED.fullmatch(n) else n for n in columns}
    renamed = {names[name]: values for name, values in columns.items()}
    return Placed(renamed, (names.get(name, "") for name in places_of(columns)))


def document_tables(
    columns: Columns,
    shares: Shares,
    main: np.ndarray,
    novelty: np.ndarray,
    results: Results,
    mark: str,
) -> Iterator[pa.Table]:
    """In blocks: `row`, the input's other columns, each topic's share, and what follows."""
    size = max(len(novelty), 1)  # no documents still have a schema
    places = json.dumps(places_of(stored_names(columns)))
    metadata = {_ATTRIBUTES: json.dumps({MARK: mark}), _PLACES: places, **_TYPES}
    # `nbytes` would touch every chunk.
    beside = sum(values.get_total_buffer_size() for values in columns.values()) / size
    for rows in mapped.blocks(size, shares.topics[:1].nbytes + beside):
        own = {name: values[rows] for name, values in columns.items()}
        dropped = None if shares.dropped is None else shares.dropped[rows]
        part = Shares(shares.topics[rows], dropped)
        table = _block(own, part, main[rows], novelty[rows], results, rows.start)
        yield table.replace_schema_metadata(metadata)


def attributes_of(schema: pa.Schema) -> dict[str, str]:
    """As a DataFrame's `attrs`. The mark is among them."""
    return json.loads((schema.metadata or {}).get(_ATTRIBUTES, "{}"))


def with_mark_column(table: pa.Table) -> pa.Table:
    """For CSV, which has no metadata."""
    return table.append_column(MARK, pa.repeat(attributes_of(table.schema)[MARK], len(table)))


def _block(
    columns: Columns,
    shares: Shares,
    places: np.ndarray,
    novelty: np.ndarray,
    results: Results,
    first: int,
) -> pa.Table:
    table = {"row": pa.array(first + np.arange(len(novelty))), **stored_names(columns)}
    usable = pa.array(~np.isnan(shares.topics[:, 0])).buffers()[1]  # one mask for all the topics
    by_topic = np.ascontiguousarray(shares.topics.T)
    kind = pa.from_numpy_dtype(by_topic.dtype)
    for name, values in zip(topic_columns(results), by_topic, strict=True):
        table[name] = pa.Array.from_buffers(kind, len(values), [usable, pa.py_buffer(values)])
    main = pa.array(places, mask=places < 0)
    if any(labels := [topic["label"] for topic in results.topics]):
        table["main_label"] = pa.array(labels, pa.large_string()).take(main)
    table["main_topic"] = pa.array(results.numbers).take(main)
    table["main_title"] = pa.array([t["title"] for t in results.topics], pa.large_string()).take(
        main
    )
    for name, values in (("novelty", novelty), ("dropped_share", shares.dropped)):
        if values is not None:
            table[name] = pa.array(values, from_pandas=True)
    if any(marks := [topic.get("model_labelled") for topic in results.topics]):
        table["main_model_labelled"] = pa.array(marks).take(main)
    return pa.table(table)


def load_columns(path: Path) -> dict[str, pa.ChunkedArray]:
    """The input's columns, which are those before the shares."""
    with reading(path), _opened(path) as file:
        names = file.schema_arrow.names
        if not (own := [name for name in names[: _places(names)[0]] if name != "row"]):
            return {}
        # By their places, since Parquet would read `a.b` as a field of `a`.
        leaves = file.reader.column_paths
        wanted = [place for place, leaf in enumerate(leaves) if leaf[0] in own]
        batches = file.reader.iter_batches(_batch_rows(file), range(file.num_row_groups), wanted)
        table = mapped.table(pa.table(batch) for batch in batches)
        today = migrate.document_columns(own, [])
        places = json.loads((file.schema_arrow.metadata or {}).get(_PLACES, "[]"))
        return Placed({today[name]: table[name] for name in own}, places)


def load_shares(path: Path) -> tuple[Shares, np.ndarray | None]:
    """The shares, and the novelty if the table has it."""
    with reading(path), _opened(path) as file:
        names = file.schema_arrow.names
        topics = [names[place] for place in _places(names)]
        today = migrate.document_columns([], names[_places(names)[-1] + 1 :])
        later = {name: stored for stored, name in today.items()}
        singles = {later[n]: mapped.Spool(np.float32) for n in _SINGLES if n in later}
        shares = mapped.Spool(np.float32, (len(topics),), file.metadata.num_rows)
        for batch in file.iter_batches(_batch_rows(file), columns=[*topics, *singles]):
            shares.append(np.asarray(batch.select(topics).to_tensor(null_to_nan=True)))
            for name, spool in singles.items():
                spool.append(batch[name].to_numpy(zero_copy_only=False))
        novelty, dropped = (singles[later[n]].array() if n in later else None for n in _SINGLES)
        return Shares(shares.array(), dropped), novelty


def _places(names: list[str]) -> list[int]:
    return [place for place, name in enumerate(names) if _SHARE.fullmatch(name)]


def _opened(path: Path) -> pq.ParquetFile:
    """Without a buffer a whole row group is read, which may have a million rows."""
    return pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16)


def _batch_rows(file: pq.ParquetFile) -> int:
    """At most a row group: its stated size counts a long value that repeats only once."""
    group = file.metadata.row_group(0)
    fitting = mapped.BLOCK_BYTES * group.num_rows // (2 * group.total_byte_size)
    return max(1, min(fitting, group.num_rows))
