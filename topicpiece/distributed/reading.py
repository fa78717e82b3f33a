"""Reading an input together: each process its own files, or its own row groups of Parquet files."""

from __future__ import annotations

import logging
import warnings
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.distributed.group import Group
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_sources
from topicpiece.inputs.sources import Source, divided, signature, sources_of
from topicpiece.settings import DATA, DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning

log = logging.getLogger(__name__)

_NOTHING = Documents(pa.chunked_array([], pa.large_string()), {})


def read_together(
    settings: DataSettings, usual_column: str | None, group: Group
) -> tuple[Documents, int]:
    """The documents that this process then holds, and the row of the corpus where they begin.

    The first process holds them all, just as `read_documents` would give them.
    """
    sources = sources_of(settings.paths, settings)
    if group.size > 1:
        group.require_same({DATA: signature(sources)})
        shares = group.from_first(lambda: divided(sources, group.size))
        if shares[1:]:
            own = shares[group.rank] if group.rank < len(shares) else []
            mine = [replace(sources[number], row_groups=groups) for number, groups in own]
            if (documents := _if_alike(mine, settings, usual_column, group)) is not None:
                return _joined(documents, group)
    whole = group.on_first(lambda: read_sources(sources, settings, usual_column))
    return _NOTHING if whole is None else whole, 0


def _if_alike(
    sources: list[Source], settings: DataSettings, usual_column: str | None, group: Group
) -> Documents | None:
    """None in all processes if one meets a fault, or finds other columns or types than another.

    Only one that reads everything can name the input's first fault, or join unlike tables.
    """
    documents, layout = _NOTHING, None
    with warnings.catch_warnings(record=True) as caught, suppress(InputError):
        warnings.simplefilter("always", TopicWarning)
        if sources:
            documents = read_sources(sources, settings, usual_column)
            layout = documents.text_column, documents.places, _table(documents).schema
    warned = [str(each.message) for each in caught if each.category is TopicWarning]
    found = [each for each in group.gathered((layout, warned) if sources else None) if each]
    if not all(layout and layout == found[0][0] for layout, _ in found):
        if group.is_first:
            log.info("The input's parts are not alike, so the first process reads them all")
        return None
    for message in dict.fromkeys(message for _, some in found for message in some):
        warnings.warn(message, TopicWarning, stacklevel=2)
    if sources:
        log.info(f"Process {group.rank} has read {len(documents):,} documents")
    return documents


def _joined(own: Documents, group: Group) -> tuple[Documents, int]:
    """The others send theirs to the first, with the records numbered on from those before."""
    name = own.record_column
    start = group.before(len(own))
    records = group.before(own.columns[name][-1].as_py() + 1 if name else 0)
    if name and records:
        later = (pc.add(some, records) for some in mapped.parts_of(own.columns[name]))
        own = replace(own, columns=own.columns | {name: mapped.column(later, pa.int64())})
    sends = len(own) and not group.is_first
    received = mapped.tables(group.collected(mapped.parts_of(_table(own)) if sends else ()))
    if not group.is_first:
        return own, start
    texts, file, row, *columns = pa.concat_tables([_table(own), *received]).columns
    origins = mapped.beside({"file": file, "row": row})
    named = dict(zip(own.columns, columns, strict=True))
    return replace(own, texts=texts, columns=named, origins=origins), 0


def _table(documents: Documents) -> pa.Table:
    """No column's name begins with a space."""
    assert documents.origins is not None
    ours = {" text": documents.texts, " file": documents.origins[0], " row": documents.origins[1]}
    return mapped.beside(ours | documents.columns)
