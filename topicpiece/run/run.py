"""A whole run, and opening one from its folder. What grows with its documents is `mapped`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from topicpiece.inputs.metadata import Columns
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run import layout
from topicpiece.run.documents import Shares, document_tables, load_columns, load_shares
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.results import Results
from topicpiece.run.sources import Sources
from topicpiece.run.texts import Texts
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_tables
from topicpiece.support.files import reading
from topicpiece.support.spelling import spelled


@dataclass(frozen=True)
class Run:
    model: Model
    data: Inputs
    results: Results
    recoverer: Recoverer  # which holds the documents' shares
    columns: Columns  # the input's, beside its texts
    sources: Sources
    # In an updated run, each document's as it arrived. Otherwise it follows from the topics.
    first_novelty: np.ndarray | None = None

    @property
    def excerpts(self) -> Texts | None:
        return self.sources.excerpts

    @cached_property
    def novelty(self) -> np.ndarray:
        first = self.first_novelty
        return self.model.novelty(self.recoverer) if first is None else first

    def document_tables(self) -> Iterator[pa.Table]:
        dropped = self.recoverer.dropped
        shares = Shares(self.recoverer.document_topic, dropped[1] if dropped else None)
        return document_tables(self.columns, shares, self.novelty, self.results)

    def save_outputs(self, folder: Path) -> None:
        """Write what training adds to the folder."""
        self.model.save_weights(folder)
        self.results.save(folder)
        write_tables(self.document_tables(), folder / layout.DOCUMENTS)
        self.sources.save(folder)

    @classmethod
    def load(cls, folder: Path, device: torch.device | str = "cpu") -> Run:
        """`device` is for any recovery that is asked of it."""
        model = load_model(folder)
        record = model.record
        has_text = record.settings.data.keep_text and not record.data.counted
        data, results = Inputs.load(folder, record), Results.load(folder)
        with reading(folder / layout.DOCUMENTS) as path:
            columns = load_columns(path)
            shares, stored = load_shares(path)
            if shares.topics.shape != (len(data.corpus), len(results.topics)):
                raise ValueError("the table does not match the corpus and the topics")
        recoverer = model.recoverer(data.corpus, shares, torch.device(device))
        sources = Sources.load(folder, has_text, len(data.corpus))
        first_novelty = stored if "updates" in results.metrics else None
        return cls(model, data, results, recoverer, columns, sources, first_novelty)


def load_model(folder: Path) -> Model:
    """The model of a finished run."""
    if (folder / layout.RECORD).exists():
        return Model.load(folder, Record.load(folder / layout.RECORD))
    if (folder / layout.REPLACEMENT / layout.RECORD).exists():
        raise InputError(
            f"The run in {folder} was interrupted while it was being replaced. Nothing is lost: "
            f"`topicpiece edit {folder}` puts it in place."
        )
    if (folder / layout.UNFINISHED_RECORD).exists():
        raise InputError(
            f"The run in {folder} is unfinished. Repeat its fit with {spelled('resume', True)}."
        )
    raise InputError(f"{folder} is not a run folder: it has no {layout.RECORD}.")


def load_for_evaluation(path: Path) -> tuple[Model, Inputs, Path]:
    """From a run folder, or from a checkpoint inside one, finished or not. Gives the folder too."""
    if not path.is_file():
        model = load_model(path)
        return model, Inputs.load(path, model.record), path
    for folder in path.absolute().parents[:6]:
        for name in (layout.RECORD, layout.UNFINISHED_RECORD):
            if (folder / name).exists():
                record = Record.load(folder / name)
                return Model.load(folder, record, path), Inputs.load(folder, record), folder
    raise InputError(
        f"{path} is not inside a run folder. A checkpoint needs its run's vocabulary and corpus: "
        "put it back in that run's checkpoints folder."
    )
