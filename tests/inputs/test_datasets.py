"""Tiny copies of the layouts that the four corpora's publishers use."""

import json
import shutil

import pytest

from topicpiece import InputError
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings

PAPER = {
    "id": "0704.0010",
    "title": "T",
    "categories": "math.CO cs.CG",
    "abstract": "  On\ncubes.\n",
}
LAYOUTS = {
    "arxiv": (
        {"arxiv-metadata-oai-snapshot.json": f"{json.dumps(PAPER)}\n"},
        ["On\ncubes."],
        {"id": ["0704.0010"], "category": ["math.CO"]},
    ),
    "un": (
        {
            "TXT/Session 75 - 2020/USA_75_2020.txt": "\ufeffWe meet\r\nagain. \r\n\r\nWhy? Peace!",
            "TXT/Session 25 - 1970/ALB_25_1970.txt": "1.\tFirst.\n",
            "TXT/Session 25 - 1970/._ALB_25_1970.txt": "\0\5",
            "TXT/Session 01 - 1946/ARG_01_1946.txt": "Before the paper's years.",
            "README.txt": "About.",
        },
        ["1. First.", "We meet again.", "Why? Peace!"],
        {"country": ["ALB", "USA", "USA"], "year": [1970, 2020, 2020]},
    ),
    "yahoo": (
        {
            "yahoo_answers_csv/train.csv": '"5","Why?","","Say ""no"".\\n<br />Then go."\n',
            "yahoo_answers_csv/test.csv": '"10","How?","Tell me",""\n',
            "yahoo_answers_csv/classes.txt": "Health\n",
        },
        ["", 'Say "no".\nThen go.'],
        {"category": [10, 5]},
    ),
    "yelp": (
        {"yelp_review_full_csv/train.csv": '"1","Cold, late.\\n\\nThe end"\n"4","NA"\n'},
        ["Cold, late.\nThe end", "NA"],
        {"stars": [1, 4]},
    ),
}


def unpacked(dataset, folder):
    for name, content in LAYOUTS[dataset][0].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


@pytest.mark.parametrize("dataset", LAYOUTS)
@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_packed_or_unpacked(dataset, packing, tmp_path):
    path = unpacked(dataset, tmp_path / "corpus")
    if packing:
        path = shutil.make_archive(tmp_path / "download", packing, path)
    documents = read_documents([path], DataSettings(dataset=dataset))
    columns = {name: column.to_pylist() for name, column in documents.columns.items()}
    assert (documents.texts.to_pylist(), columns) == LAYOUTS[dataset][1:]


def test_one_file_and_a_table_made_of_the_corpus(tmp_path):
    train = unpacked("yelp", tmp_path) / "yelp_review_full_csv/train.csv"
    (tmp_path / "mine.csv").write_text("stars,text\n3,Fine\n")
    documents = read_documents([train, tmp_path / "mine.csv"], DataSettings(dataset="yelp"))
    assert documents.texts.to_pylist() == [*LAYOUTS["yelp"][1], "Fine"]


def test_the_wrong_corpus_or_a_broken_download(tmp_path):
    folder = unpacked("yelp", tmp_path / "corpus")
    (tmp_path / "cut.tgz").write_bytes(b"\x1f\x8b\x08")
    for dataset, path, message in (
        ("yahoo", folder, "not laid out as the yahoo corpus"),
        ("un", folder, "such as USA_75_2020.txt"),
        ("un", tmp_path / "cut.tgz", "damaged"),
        ("un", tmp_path / "absent.tgz", "does not exist"),
    ):
        with pytest.raises(InputError, match=message):
            read_documents([path], DataSettings(dataset=dataset))
