"""Inputs that test_spread.py reads and fits in one process, and under torchrun in three."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from topicpiece import InputError
from topicpiece.distributed.launch import in_processes
from topicpiece.distributed.reading import read_together
from topicpiece.pipeline.fit import fit_files
from topicpiece.pipeline.request import Request
from topicpiece.settings import DataSettings, Settings, TrainerSettings

INPUTS = {
    "row groups": {"path": "groups.parquet", "id_column": "id"},
    "paragraphs": {"path": "groups.parquet", "split": "paragraphs"},
    "shards": {"path": "shards"},
    "two files": {"path": ["shards/year=2001/part.csv", "shards/year=2002/part.csv"]},
    "unlike": {"path": ["groups.parquet", "shards"]},
    "one file": {"path": "shards/year=2001/part.csv"},
    "damaged": {"path": "damaged"},
}
FITS = {"whole": {}, "held out": {"data.partition_column": "part"}}


def write(folder, texts):
    """The row groups are so unequal that each process lacks some of its part."""
    texts = [f"{text}\n\n{text[:row]}" * (1 + 5 * (row == 7)) for row, text in enumerate(texts)]
    table = pd.DataFrame({"body": texts, "id": np.arange(len(texts))[::-1]})
    table["part"] = np.where(table["id"] % 5, "train", "test")
    whole = pa.Table.from_pandas(table)
    with pq.ParquetWriter(folder / "groups.parquet", whole.schema) as writer:
        for rows in np.split(np.arange(len(table)), [20, 50, 330, 1200, 1210]):
            writer.write_table(whole.take(rows))
    (folder / "damaged").mkdir()
    for year in range(2001, 2006):
        (shard := folder / f"shards/year={year}").mkdir(parents=True)
        some = table[year % 5 : 300 : 5].rename(columns={"body": "text"})
        some.to_csv(shard / "part.csv", index=False)
        some.to_json(folder / f"damaged/{year}.jsonl", orient="records", lines=True)
    for path in (folder / "shards/year=2005/part.csv", folder / "damaged/2005.jsonl"):
        path.write_text(path.read_text() + "A row that stops short\n")


def read(folder, devices):
    """For each input: its documents or its error, the warnings, and each process's count."""

    def one(given, group):
        paths = [str(folder / path) for path in np.atleast_1d(given["path"])]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                found, start = read_together(DataSettings(**given | {"path": paths}), None, group)
            except InputError as error:
                return str(error), [], []
        cells = {name: values.to_pylist() for name, values in found.columns.items()}
        whole = found.texts.to_pylist(), list(cells.items()), found.origins
        names = found.text_column, found.record_column, found.places
        held = group.gathered((start, whole[0]))
        return (
            (*whole[:2], whole[2] and whole[2].to_pylist(), names),
            [str(w.message) for w in caught],
            held,
        )

    trainer = TrainerSettings(devices=devices)
    return in_processes(trainer, False, lambda group: {n: one(g, group) for n, g in INPUTS.items()})


def fit(folder, devices):
    keys = {"data.path": str(folder / "groups.parquet"), "model.topics": 4, "model.refits": 0}
    keys |= {"trainer.devices": devices, "trainer.device": "cpu", "data.partition_column": "none"}
    for name, more in FITS.items():
        fit_files(Request.of(Settings.from_keys(keys | more)), folder / f"{name} in {devices}")
