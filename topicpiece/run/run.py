"""A whole run in memory, and opening one from its folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from topicpiece.errors import InputError
from topicpiece.export import write_table
from topicpiece.run import layout
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.run.results import Results


@dataclass(frozen=True)
class Run:
    model: Model
    data: Inputs
    results: Results
    documents: pa.Table
    excerpts: pa.Table | None

    def save_outputs(self, folder: Path) -> None:
        """Write what training adds to the folder."""
        self.model.save_weights(folder)
        self.results.save(folder)
        write_table(self.documents, folder / layout.DOCUMENTS)
        if self.excerpts is not None:
            write_table(self.excerpts, folder / layout.EXCERPTS)

    @classmethod
    def load(cls, folder: Path) -> Run:
        model = load_model(folder)
        record = model.record
        excerpts = _table(folder / layout.EXCERPTS) if record.settings.data.keep_text else None
        data, results = Inputs.load(folder, record), Results.load(folder)
        return cls(model, data, results, load_documents(folder), excerpts)


def load_model(folder: Path) -> Model:
    """The model of a finished run."""
    if (folder / layout.RECORD).exists():
        return Model.load(folder, Record.load(folder / layout.RECORD))
    if (folder / layout.UNFINISHED_RECORD).exists():
        raise InputError(f"The run in {folder} is unfinished. Repeat its fit with --resume.")
    raise InputError(f"{folder} is not a run folder: it has no {layout.RECORD}.")


def load_for_evaluation(path: Path) -> tuple[Model, Inputs, Path]:
    """From a run folder, or from a checkpoint inside one, finished or not. Gives the folder too."""
    if not path.is_file():
        model = load_model(path)
        return model, Inputs.load(path, model.record), path
    for folder in path.absolute().parents[:2]:
        for name in (layout.RECORD, layout.UNFINISHED_RECORD):
            if (folder / name).exists():
                record = Record.load(folder / name)
                return Model.load(folder, record, path), Inputs.load(folder, record), folder
    raise InputError(
        f"{path} is not inside a run folder. A checkpoint needs its run's vocabulary and corpus: "
        "put it back in that run's checkpoints folder."
    )


def load_documents(folder: Path) -> pa.Table:
    return _table(folder / layout.DOCUMENTS)


def _table(path: Path) -> pa.Table:
    with layout.reading(path):
        return pq.ParquetFile(path).read()
