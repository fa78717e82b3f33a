import csv
from codecs import BOM_UTF8
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError
from topicpiece.support.export import check_table_path, write_table


def through_csv(table, folder):
    write_table(pa.table(table), folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_parquet_is_unchanged_and_its_folder_is_made(tmp_path):
    table = pa.table({"=name": ["=1+1", None], "tags": [["a"], []]})
    path = tmp_path / "new" / "out.PARQUET"
    write_table(table, path)
    assert pq.read_table(path).to_pydict() == table.to_pydict()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("cell", ["=1+1", "+1 555", "-2+3", "@sum", "\tx", "\rx", "-", "-3\n=1"])
def test_formulas_stay_text(tmp_path, cell):
    table = {cell: [cell], "coded": pa.array([cell]).dictionary_encode()}
    assert through_csv(table, tmp_path) == [["'" + cell, "coded"], ["'" + cell] * 2]


@pytest.mark.parametrize("cell", ["-3.5", "+2", "-1e-3", "007", "a\n=b", 'é, "日本"'])
def test_other_text_is_unchanged(tmp_path, cell):
    assert through_csv({"a": [cell]}, tmp_path) == [["a"], [cell]]


@pytest.mark.parametrize("last", ["a plain end", "déjà vu"])
def test_a_mark_comes_first_wherever_the_first_accent_is(last, tmp_path, on_disk):
    texts = [*(f"This is text number {number}" for number in range(900)), last]
    write_table(pa.table({"text": texts, "n": range(901)}), path := tmp_path / "out.csv")
    assert path.read_bytes().startswith(BOM_UTF8) != last.isascii()
    assert pd.read_csv(path)["text"].tolist() == texts
    assert read_documents([path], DataSettings()).texts.to_pylist() == texts


def test_values_of_every_kind(tmp_path):
    table = {
        "number": [-0.5, None],
        "day": [date(2024, 3, 1), None],
        "tags": [["é", "b"], None],
        "who": [{"born": date(2000, 1, 2)}, None],
        "raw": [b"=\xff", None],
        "nothing": [None, None],
    }
    assert through_csv(table, tmp_path)[1:] == [
        ["-0.5", "2024-03-01", '["é", "b"]', '{"born": "2000-01-02"}', "'=\\xff", ""],
        [""] * 6,
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xlsx", ".csv or .parquet"), ("dir.csv", "is a folder"), ("file/a.csv", "is a file")],
)
def test_refused_paths(tmp_path, name, message):
    (tmp_path / "dir.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        check_table_path(tmp_path / name)
    with pytest.raises(InputError, match=message):
        write_table(pa.table({"a": [1]}), tmp_path / name)
