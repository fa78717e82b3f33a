"""A corpus in many files, as programs write one."""

import bz2
import gzip
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning

pytestmark = pytest.mark.filterwarnings("error::topicpiece.support.errors.TopicWarning")

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


def read(*paths, **settings):
    documents = read_documents(paths, DataSettings(**settings))
    return pa.table({"text": documents.texts, **documents.columns}).to_pydict()


def test_a_folder_of_tables_is_one_corpus(save, tmp_path):
    save("part-0.snappy.parquet", pa.table({"text": ["a", "b"], "n": [1, 2]}))
    save("part-1.csv", "text,n\n")
    save("part-2.jsonl.gz", gzip.compress(b'{"text": "c", "N": 2.5}'))
    save("_SUCCESS", "")
    save(".part-0.snappy.parquet.crc", b"\0\1")
    files = ["part-0.snappy.parquet"] * 2 + ["part-2.jsonl.gz"]
    assert read(tmp_path) == {"text": ["a", "b", "c"], "file": files, "n": [1, 2, 2.5]}
    origins = read_documents([tmp_path], DataSettings()).origins
    assert origins.to_pydict() == {"file": files, "row": [1, 2, 1]}


def test_what_describes_the_shards_is_skipped_and_named(save, tmp_path):
    save("data/train.csv", "text\na\n")
    for name in ("README.md", "dataset_info.json", "_temporary/0.csv"):
        save(name, "text\nb\n")
    with pytest.warns(TopicWarning, match=r"README\.md, _temporary/0\.csv, dataset_info\.json"):
        assert read(tmp_path)["text"] == ["a"]


def test_documents_beside_a_table_are_still_the_corpus(save, tmp_path):
    save("metadata.csv", "text\na\n")
    save("speech.txt", "b")
    with pytest.warns(TopicWarning, match=r"metadata\.csv.*give them by name"):
        assert read(tmp_path)["text"] == ["b"]


def test_partitions_come_back_as_columns(tmp_path):
    table = {"text": ["a", "b", "c"], "year": ["1990", "1991", "1991"], "by": ["x/é y", "z", None]}
    pq.write_to_dataset(pa.table(table), tmp_path, partition_cols=["year", "by"])
    found = pa.table(read(tmp_path)).sort_by("text").drop_columns("file")
    assert found.to_pydict() == table


def test_a_bad_shard_is_named(save, tmp_path):
    save("a.csv", "text\na\n")
    save("b.parquet", "PAR1")
    with pytest.raises(InputError, match=r"b\.parquet is damaged"):
        read(tmp_path)


def test_records_are_numbered_across_files(on_disk, save):
    paths = [save("a.csv", 'text\n"a\nb"\nc\n'), save("b.txt", "d\ne"), save("c.json", '["f"]')]
    found = read(*paths, split="paragraphs")
    assert (found["record"], found["paragraph"]) == ([0, 0, 1, 2, 2, 3], [0, 1, 0, 0, 1, 0])


@pytest.mark.parametrize("kind", PACKERS)
def test_compressed_files(save, kind):
    # Under a header of one cell, the bare comma makes the reader start again.
    packed = b"".join(map(PACKERS[kind], ["\ufefftext\né\n".encode(), b"b, c\n"]))
    assert read(save(f"a.csv.{kind}", packed)) == {"text": ["é", "b, c"]}
    for damaged in (packed[:-3], b"not packed at all"):
        with pytest.raises(InputError, match="damaged"):
            read(save(f"a.csv.{kind}", damaged))
    with pytest.raises(InputError, match="Unpack it"):
        read(save(f"a.parquet.{kind}", packed))
