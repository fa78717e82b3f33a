"""Whatever the size of a batch, a file gives what it would give in one piece."""

import csv
import io
import json
import warnings
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicpiece.inputs import tables
from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.covariates import Covariates
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.python import as_documents
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

TEXTS = ["We saw the ship go.", "It left, at\nlast, for a well-\nknown port", "", "One\n\n東京 two"]
VALUES = [
    *([1, 2], [1.5], [2**60], [2**70], [True], ["x", "007"], [None], [{}], [[]], [[1], [2, 3]]),
    *([[0.5]], [["y"]], [{"a": 1}], [{"b": "z", "a": 2}], [{"a": {"c": []}}], [{"a": "w"}]),
]


@pytest.fixture
def both(monkeypatch):
    """What `work` gives, says or raises with one block, and then with tiny ones in files."""

    def outcome(work):
        with warnings.catch_warnings(record=True, action="always") as said:
            try:
                found = work()
            except InputError as error:
                found = str(error)
        if isinstance(found, Documents):
            table = pa.table({" text": found.texts, **found.columns})
            origins = found.origins and found.origins.to_pydict()
            found = table.schema, table.to_pylist(), origins, found.text_column, found.record_column
        return found, [str(warning.message) for warning in said]

    def run(work, block_bytes):
        whole = outcome(work)
        with monkeypatch.context() as patch:
            patch.setattr(mapped, "SMALL_BYTES", 1)
            patch.setattr(mapped, "BLOCK_BYTES", block_bytes)
            return whole, outcome(work)

    return run


def drifting(random, size):
    """A column whose kind of value changes once or twice along the way."""
    kinds = random.sample(VALUES, random.randint(1, 3))
    return [random.choice(kinds[row * len(kinds) // size]) for row in range(size)]


def generated(random, number):
    size, kind = random.randint(1, 12), random.choice(["jsonl", "jsonl", "csv", "parquet", "txt"])
    names = random.sample(["id", "Year", "year", "file", "record"], random.randint(0, 3))
    cells = {random.choice(["text", "body"]): random.choices([*TEXTS, TEXTS[0], None], k=size)}
    if kind == "parquet":
        cells |= {n: random.choices([*random.choice(VALUES[:3]), None], k=size) for n in names}
        return f"{number}.parquet", pa.table(cells)
    cells |= {name: drifting(random, size) for name in names}
    rows = list(zip(*cells.values(), strict=True))
    if kind == "jsonl":
        records = (
            {k: v for k, v in zip(cells, r, strict=True) if random.random() < 0.9} for r in rows
        )
        content = "\n".join(map(json.dumps, records))
    elif kind == "txt":
        content = "\n".join(row[0] or "" for row in rows)
    else:
        padding = random.choice([0, 0, 0, 150])
        grid = [[*row, *[random.choice(["", "", "", "late"])] * padding] for row in rows]
        grid = [row[: random.choice([None] * 9 + [0, 1])] for row in grid]
        csv.writer(stream := io.StringIO()).writerows([[*cells, *[""] * padding], *grid])
        content = stream.getvalue()
    ending = random.choice([b""] * 20 + [b"\xff", b'\n"open', b"\n,,,,,,x"])
    return f"{number}.{kind}", content.encode() + ending


@pytest.mark.parametrize("seed", range(80))
def test_tiny_batches_give_what_one_gives(both, save, seed):
    random = Random(seed)
    paths = [save(*generated(random, number)) for number in range(random.choice([1, 1, 2, 3]))]
    settings = DataSettings(
        text_column="1" if random.random() < 0.8 else None,
        id_column=random.choice([None] * 6 + ["file", "year"]),
        split=random.choice(["none", "none", "paragraphs"]),
    )
    whole, batched = both(lambda: read_documents(paths, settings), random.choice([1, 2000]))
    assert batched == whole


@pytest.mark.parametrize("split", ["none", "paragraphs"])
@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl", "txt"])
def test_only_a_few_blocks_are_in_memory(on_disk, monkeypatch, save, kind, split):
    texts = [f"Text {number} {'says more ' * 50}and ends" for number in range(2000)]
    contents = {
        "parquet": pa.table({"text": [None, *texts[1:]]}),
        "csv": "\n".join(["text", *texts]),
        "jsonl": "\n".join(json.dumps({"text": text}) for text in texts),
        "txt": "\n".join(texts),
    }
    if kind == "parquet":  # a page is unpacked whole
        pq.write_table(
            contents[kind],
            path := save("a.parquet", ""),
            use_dictionary=False,
            data_page_size=1,
            write_batch_size=16,
        )
    else:
        path = save(f"a.{kind}", contents[kind])
    copy = save(f"b.{kind}", path.read_bytes())
    held = [pa.total_allocated_bytes()]
    monkeypatch.setattr(mapped, "BLOCK_BYTES", 1 << 15)
    monkeypatch.setattr(tables, "_BUFFER", 1 << 12)
    monkeypatch.setattr(mapped, "release", lambda: held.append(pa.total_allocated_bytes()))
    documents = read_documents([path, copy], DataSettings(split=split))
    mapped.release()
    assert max(held) - held[0] < documents.texts.nbytes / 4
    assert documents.texts[-1999:].to_pylist() == texts[1:]


def test_a_late_string_leaves_the_earlier_values_as_they_were_written(on_disk, save):
    values = [1, 1.5, *[{"a": 1}, {"b": 2}] * 20, "x"]
    path = save("a.jsonl", "\n".join(json.dumps({"text": "a", "n": n}) for n in values))
    found = read_documents([path], DataSettings()).columns["n"].to_pylist()
    assert found == [*map(json.dumps, values[:-1]), "x"]


@pytest.mark.parametrize("seed", range(30))
def test_a_text_file_is_split_as_its_whole_text_would_be(on_disk, save, seed):
    random = Random(seed)
    breaks = ["\n", "-\n", " \n ", " ", "- \n", *random.choice([[], ["\n\n", "\n\xa0\n\n"]])]
    text = "".join(random.choice(["a", "bé", "1"]) + random.choice(breaks) for _ in range(60))
    text = random.choice(["", "\n \n"]) + text + random.choice(["", "\n\n"])
    read = read_documents([save("a.txt", text)], DataSettings(split="paragraphs"))
    split = Documents.from_texts([text]).paragraphs()
    assert (read.texts, read.columns) == (split.texts, split.columns)


@pytest.mark.parametrize(
    ("first", "last"), [("a b", None), (None, "c"), (["a", "b"], None), (["a"], "b"), (["a b"], [])]
)
def test_a_generator_is_taken_a_batch_at_a_time(both, first, last):
    whole, batched = both(lambda: as_documents(iter([*[first] * 9, last])), 1)
    assert batched == whole


def test_a_null_that_hides_a_text_is_empty():
    texts = pa.array(["hidden", "shown"], pa.large_string())
    buffers = [pa.py_buffer(b"\2"), *texts.buffers()[1:]]
    masked = pa.Array.from_buffers(texts.type, 2, buffers)
    assert Documents.from_texts(masked).texts.to_pylist() == ["", "shown"]


def test_covariates_are_settled_by_whole_columns(both):
    def encoded():
        found = Covariates.of(columns, ["group"], numbers=["price"], lists=["tags"])
        later = columns | {"group": pa.chunked_array([["a"] * 40 + ["new"]])}
        moments = np.round(found.numbers["price"], 6).tolist()
        return found.values, found.lists, moments, found.encode(later).round(4).tolist()

    columns = {
        "group": pa.chunked_array([["a"] * 40 + ["b"]]),
        "price": pa.chunked_array([["1,200"] * 40 + ["3,5"]]),  # and so no comma marks thousands
        "tags": pa.chunked_array([["x,y", None] * 20 + ["x;y;z"]]),
    }
    whole, batched = both(encoded, 1000)
    assert batched == whole
    (values, lists, (mean, _), codes), said = batched
    assert (values["tags"], lists) == (["x", "x,y", "y", "z"], {"tags": ";"})
    assert mean == pytest.approx((40 * 1.2 + 3.5) / 41)
    assert [code for code, _ in codes[-1]] == [0, 3, 4, 6, 7]
    assert len(said) == 1


def test_copies_are_found_across_blocks(on_disk, planted):
    records = ["", *("\n\n".join(planted.texts[n : n + 3]) for n in range(0, 90, 3))]
    columns = {
        "again": pa.chunked_array([records]),
        "note": pa.chunked_array([["by a clerk"] * 31]),
    }
    split = Documents(Documents.from_texts(records).texts, columns).paragraphs()
    assert list(without_copies(split).columns) == ["note", "record", "paragraph"]
