"""A stored run's topics for the texts of other files."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from topicpiece.inputs import columns
from topicpiece.inputs.documents import Documents, free_name
from topicpiece.inputs.opening import suffix
from topicpiece.inputs.reading import read_documents
from topicpiece.run.documents import document_tables, main_topics, with_mark_column
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.results import Results
from topicpiece.run.sources import Sources
from topicpiece.settings import DataSettings, Settings
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.export import check_table_path, columns_with_formulas, write_tables
from topicpiece.support.spelling import spelled
from topicpiece.text import frames
from topicpiece.topics.inputs import inputs_of
from topicpiece.topics.shares import shares_of, warn_of_drift

log = logging.getLogger(__name__)

_TEXTS_A_PART = 5000


def transform_files(
    model: Model, results: Results, settings: Settings, out: Path, with_text: bool = False
) -> None:
    """Write the shares of the files that the settings name."""
    check_table_path(out)
    device = choose_device(settings.trainer.device)
    documents = read_as_fitted(settings.data, model.record)
    changed: dict[str, None] = {}

    def noted(part: pa.Table) -> pa.Table:
        if out.suffix.lower() == ".csv":
            changed.update(dict.fromkeys(columns_with_formulas(part)))
            return with_mark_column(part)
        return part

    tables = tables_of(model, results, documents, settings.data.embeddings, device)
    if with_text:
        tables = with_texts(tables, Sources.of(documents, True))
    write_tables(map(noted, tables), out)
    if changed:
        warnings.warn(
            f"Cells of {', '.join(map(repr, changed))} that a spreadsheet would run as formulas "
            "got a leading apostrophe. A .parquet file keeps them as they are.",
            TopicWarning,
            stacklevel=2,
        )
    if model.cleaner.frames:
        empty = frames.counted(documents.texts, model.cleaner, readable=False)["only_frames"]
        log.info(f"The run's frames were left out. Texts that are only a frame: {empty:,}")
    log.info("Wrote %s rows to %s", f"{len(documents):,}", out)


def tables_of(
    model: Model, results: Results, documents: Documents, embeddings: Any, device: torch.device
) -> Iterator[pa.Table]:
    inputs = inputs_of(model, documents, embeddings, device)
    shares = shares_of(model, inputs, device)
    warn_of_drift(model, inputs, shares.topics)
    recoverer = model.recoverer(inputs.corpus, shares, device)
    found = model.novelty(recoverer, inputs.vectors, shares.own)
    unfit = np.flatnonzero(found > (model.scope.limit if model.scope else np.inf))
    assert shares.placed is not None
    unfit = np.setdiff1d(unfit, shares.placed)
    main = main_topics(shares.topics, unfit)
    if apart := int((~np.isnan(shares.topics[unfit, 0])).sum()):
        log.info(f"Texts that fit no topic, and have no main_topic: {apart:,}")
    return document_tables(documents.columns, shares, main, found, results, model.mark)


def with_texts(tables: Iterable[pa.Table], sources: Sources) -> Iterator[pa.Table]:
    """With each document's `text` after its `row`. A column of that name becomes `input_text`."""
    if sources.excerpts is None:
        raise InputError(
            f"There are no texts for {spelled('with_text')}: these documents are counts, or their "
            "run keeps none. Leave it out, or give the texts."
        )
    for table in tables:
        names = table.column_names
        table = table.rename_columns(
            [free_name("input_text", names) if n == "text" else n for n in names]
        ).replace_schema_metadata(table.schema.metadata)
        for start in range(0, max(len(table), 1), _TEXTS_A_PART):
            part = table.slice(start, _TEXTS_A_PART)
            texts = pa.array(sources.texts(part["row"].to_numpy()), pa.large_string())
            yield part.add_column(1, "text", texts)


def read_as_fitted(data: DataSettings, record: Record) -> Documents:
    fitted = record.settings.data
    documents = read_documents(data.paths, data, record.data.text_column)
    grids = any(suffix(Path(path)) in (".csv", ".tsv", ".tab", ".xlsx") for path in data.paths)
    named = columns.find(str(data.text_column or "text"), [documents.text_column or ""])
    names_its_column = named and not str(data.text_column).isdigit()
    if grids and data.header and not fitted.header and not names_its_column:
        raise InputError(
            "The run's input had no header. If this one has none, pass "
            f"{spelled('data.header', False)}; if it has, give its text column's name to "
            f"{spelled('data.text_column')}."
        )
    wanted = data.id_column or fitted.id_column
    if wanted and (name := columns.find(wanted, documents.columns)):
        return replace(documents, columns={name: documents.columns[name], **documents.columns})
    return documents
