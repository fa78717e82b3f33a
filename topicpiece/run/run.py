"""A whole run, and opening one from its folder. What grows with its documents is `mapped`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from topicpiece.inputs.metadata import Columns
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run import layout
from topicpiece.run.arranging import arranged
from topicpiece.run.documents import Shares, document_tables, load_columns, load_shares, main_topics
from topicpiece.run.history import History
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record, is_of_earlier_format
from topicpiece.run.refits import RefitShares
from topicpiece.run.results import Results
from topicpiece.run.sources import Sources
from topicpiece.run.steady import steadily
from topicpiece.run.texts import Texts
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_tables
from topicpiece.support.files import reading, status_of
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Run:
    model: Model
    data: Inputs
    results: Results
    recoverer: Recoverer  # which holds the documents' shares
    columns: Columns  # the input's, beside its texts
    sources: Sources
    # Each document's as it arrived, in a run that was updated or reads static vectors.
    # Otherwise it follows from the topics.
    first_novelty: np.ndarray | None = None
    refits: RefitShares | None = None

    @property
    def excerpts(self) -> Texts | None:
        return self.sources.excerpts

    @cached_property
    def novelty(self) -> np.ndarray:
        if self.first_novelty is not None:
            return self.first_novelty
        return self.model.novelty(self.recoverer, None, self.data.shares)

    @cached_property
    def main_topics(self) -> np.ndarray:
        """Each document's, as a place among the topics. -1 if it has no shares, or fits none."""
        return main_topics(self.recoverer.document_topic, self.model.unfit)

    def with_topics(self, model: Model, results: Results) -> Run:
        """With another state of its edits. If they arrange the topics otherwise, it has
        `data.shares`."""
        run = replace(self, model=model, results=results)
        if model.curation.changes == self.model.curation.changes:
            for name in vars(self).keys() & {"novelty", "main_topics"}:
                vars(run)[name] = vars(self)[name]
            return run
        if self.data.shares is None:
            raise InputError(f"The run's {layout.SHARES} is missing. Restore it from a copy.")
        shares = arranged(model, self.data.shares, self.data.corpus)
        recoverer = model.recoverer(self.data.corpus, shares, self.recoverer.wanted_device)
        return replace(run, recoverer=recoverer.knowing(self.recoverer))

    def document_tables(self) -> Iterator[pa.Table]:
        shares = Shares(self.recoverer.document_topic, self.recoverer.dropped)
        return document_tables(
            self.columns, shares, self.main_topics, self.novelty, self.results, self.model.mark
        )

    def save_outputs(self, folder: Path) -> None:
        """Write what training adds to the folder."""
        self.model.save_weights(folder)
        self.results.save(folder)
        write_tables(self.document_tables(), folder / layout.DOCUMENTS)
        self.sources.save(folder)
        if self.data.shares is not None:
            mapped.save({"shares": self.data.shares}, folder / layout.SHARES)
        if self.refits is not None:
            self.refits.save(folder)

    def save_topic_word(self, folder: Path) -> None:
        like = status_of(folder / layout.RECORD)
        mapped.save({"topic_word": self.recoverer.topic_word.T}, folder / layout.TOPIC_WORD, like)

    @classmethod
    def load(cls, folder: Path, device: torch.device | str = "cpu") -> Run:
        """`device` is for any recovery that is asked of it. Until then it needs no torch."""
        return steadily(lambda: cls._read(folder, device), folder)

    @classmethod
    def load_to_replace(cls, folder: Path, device: torch.device | str = "cpu") -> Run:
        """With no hold on its files."""
        with mapped.copying():
            return cls.load(folder, device)

    @classmethod
    def _read(cls, folder: Path, device: torch.device | str) -> Run:
        model = _read_model(folder)
        record = model.record
        has_text = record.settings.data.keep_text and not record.data.counted
        data, results = Inputs.load(folder, record), Results.load(folder)
        own = data.shares if History.load(folder).behind else None  # if the table may be outdated
        with reading(folder / layout.DOCUMENTS) as path:
            columns = load_columns(path)
            shares, stored = load_shares(path)
            if own is not None:
                shares = arranged(model, own, data.corpus)
            if shares.topics.shape != (len(data.corpus), len(results.topics)):
                raise ValueError("the table does not match the corpus and the topics")
        recoverer = model.recoverer(data.corpus, shares, device)
        topic_word = _topic_word(folder, model, results) if own is None else None
        recoverer = replace(recoverer, stored_topic_word=topic_word)
        sources = Sources.load(folder, has_text, len(data.corpus))
        first_novelty = stored if "updates" in results.metrics or record.data.meaning else None
        refits = RefitShares.load(folder, len(data.corpus))
        run = cls(model, data, results, recoverer, columns, sources, first_novelty, refits)
        if topic_word is not None and stored is not None:  # so the table is no earlier release's
            vars(run)["novelty"] = stored
        return run


def _topic_word(folder: Path, model: Model, results: Results) -> np.ndarray | None:
    """None if it is absent, damaged or in doubt, since it can be found again."""
    with suppress(InputError), reading(folder / layout.TOPIC_WORD) as path:
        found = mapped.load(path)["topic_word"].T
        fits = found.shape == (len(results.topics), len(model.vocabulary.words))
        if fits and not is_of_earlier_format(folder):  # whose release edits a run and leaves this
            return found
    return None


def load_model(folder: Path) -> Model:
    """The model of a finished run."""
    return steadily(lambda: _read_model(folder), folder)


def load_topics(folder: Path) -> tuple[Model, Results]:
    """The same with its results."""
    return steadily(lambda: (_read_model(folder), Results.load(folder)), folder)


def _read_model(folder: Path) -> Model:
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


def load_for_evaluation(path: Path, labels: bool = False) -> tuple[Model, Inputs, Columns, Sources]:
    """From a run folder, or from a checkpoint inside one. The columns are read for `labels`."""

    def read() -> tuple[Model, Inputs, Columns, Sources]:
        model, data, folder = _read_for_evaluation(path)
        if labels and not (folder / layout.RECORD).exists():
            raise InputError("--labels needs a finished run, which holds the input's columns.")
        columns = load_columns(folder / layout.DOCUMENTS) if labels else {}
        return model, data, columns, Sources.load(folder, False, len(data.corpus))

    return steadily(read, path, *path.absolute().parents[:2])


def _read_for_evaluation(path: Path) -> tuple[Model, Inputs, Path]:
    if not path.is_file():
        model = _read_model(path)
        return model, Inputs.load(path, model.record), path
    for folder in path.absolute().parents[:6]:
        for name in (layout.RECORD, layout.UNFINISHED_RECORD):
            if (folder / name).exists():
                record = Record.load(folder / name)
                data = replace(Inputs.load(folder, record), shares=None)  # of other weights
                return Model.of_checkpoint(folder, record, path), data, folder
    raise InputError(
        f"{path} is not inside a run folder. A checkpoint needs its run's vocabulary and corpus: "
        "put it back in that run's checkpoints folder."
    )
