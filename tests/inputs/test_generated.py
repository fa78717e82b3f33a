"""Generated tables come back as they were written, and any bytes give documents or a refusal."""

import csv
import gzip
import io
import json
from random import Random

import pyarrow as pa
import pytest

from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.support.errors.TopicWarning")

WORDS = [
    "the",
    "ship",
    "left",
    "port",
    "café",
    "東京",
    "NA",
    "null",
    "007",
    "1,200",
    "it's",
    "dogs'",
    "'tis",
    '5"',
    '"so"',
    "a;b",
    "x|y",
    "\\n",
    "😀",
]
ENDS = [" "] * 12 + [", ", "; ", ". ", "\n", "\n\n"]


def sentence(random):
    words = ["We", "saw", "that", "some", *random.choices(WORDS, k=random.randint(0, 9))]
    return "".join(word + random.choice(ENDS) for word in words).strip()


def generated(random):
    """A file's name and content, its records, and the row of each."""
    names = random.sample(["id", "Year", "région", "first name"], random.randint(1, 4))
    names.insert(random.randint(0, len(names)), "text")
    records = [
        {name: random.choice(WORDS) for name in names}
        | {"text": sentence(random) if random.random() < 0.9 else ""}
        for _ in range(random.randint(1, 70))
    ]
    kind = random.choice(["csv", "csv", "txt", "txt", "tsv", "json", "jsonl", "parquet", "xlsx"])
    if kind in ("json", "jsonl", "parquet"):
        content = {
            "json": json.dumps(random.choice([records, {"data": records}])),
            "jsonl": "\n".join(map(json.dumps, records)),
            "parquet": pa.Table.from_pylist(records),
        }
        return f"a.{kind}", content[kind], records, list(range(1, len(records) + 1))
    grid, rows = [*random.choice([[], [], [["Survey of 2024"], []]]), names], []
    for record in records:
        grid += [[]] * (random.random() < 0.1) + [list(record.values())]
        rows.append(len(grid))
    if kind == "xlsx":
        return "a.xlsx", {"Data": grid}, records, rows
    padding = [""] * random.choice([0, 0, 1, 200])
    csv.writer(
        stream := io.StringIO(),
        delimiter="\t" if kind == "tsv" else random.choice(",;\t|"),
        quotechar=random.choice('"""\''),
        quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(row + padding for row in grid)
    text = stream.getvalue().replace("\r\n", random.choice(["\n", "\r\n", "\r"]))
    content = text.encode(random.choice(["utf-8", "utf-8-sig", "utf-16"]))
    if random.random() < 0.1:
        return f"a.{kind}.gz", gzip.compress(content), records, rows
    return f"a.{kind}", content, records, rows


@pytest.mark.parametrize("seed", range(150))
def test_a_table_comes_back(save, seed):
    name, content, records, rows = generated(Random(seed))
    documents = read_documents([save(name, content)], DataSettings())
    assert pa.table({"text": documents.texts, **documents.columns}).to_pylist() == records
    assert documents.origins["row"].to_pylist() == rows


@pytest.mark.parametrize("seed", range(40))
def test_lines_of_prose_come_back(save, seed):
    random = Random(seed)
    lines = [" ".join(sentence(random).split()) for _ in range(random.randint(1, 6))]
    path = save("a.txt", "\n".join(lines))
    assert read_documents([path], DataSettings()).texts.to_pylist() == lines


@pytest.mark.parametrize("seed", range(150))
def test_any_bytes_are_read_or_refused(save, seed):
    random = Random(seed)
    name, content, *_ = generated(random)
    data = bytearray(save(name, content).read_bytes())
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(data) + 1)
        marks = bytes(random.choices(b"\"',;\t\n\r\0{}[]\\ ", k=random.randint(0, 4)))
        data[at : at + random.choice([0, 1, 9, 10**6])] = random.choice(
            [marks, random.randbytes(3)]
        )
    if random.random() < 0.3:
        name = f"a.{random.choice(['csv', 'txt', 'tab', 'json', 'xlsx', 'pdf', 'docx', 'html'])}"
    settings = DataSettings(
        header=random.random() < 0.8,
        text_column=random.choice([None, None, "text", "2"]),
        split=random.choice(["none", "paragraphs"]),
    )
    try:
        documents = read_documents([save(name, bytes(data))], settings)
    except InputError as error:
        assert name in str(error)
    else:
        documents.texts.validate(full=True)
        assert not documents.texts.null_count
        assert {len(documents.origins), *map(len, documents.columns.values())} == {len(documents)}
