"""A column marks the test rows, which then have no part in a fit."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.commands import run_command
from tests.planted import planted_corpus
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.partition import marked_in, partition_of
from topicpiece.run.run import Run
from topicpiece.topics.held_out import unseen_of

OPTIONS = "--no-header", "--topics", 4, "--epochs", 3, "--refits", 1
SECRET = "walrus zeppelin marmalade"


@pytest.fixture(scope="module")
def table():
    """As OCTIS's corpus.tsv. What is held out has words that would make a topic and a phrase."""
    planted = planted_corpus(150)
    parts = np.resize(["train", "test", "train", "val", "train"], 150)
    pairs = zip(planted.texts, parts, strict=True)
    texts = [text + f" {SECRET}" * 3 * (part != "train") for text, part in pairs]
    return pd.DataFrame({"text": texts, "part": parts, "label": planted.main_topics})


def written(table, path):
    table.to_csv(path, sep="\t", header=False, index=False)
    return path


@pytest.fixture(scope="module")
def folder(table, private_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("partition")
    options = *OPTIONS, "--partition-column", 2
    run_command("fit", written(table, folder / "corpus.tsv"), "--out", folder / "run", *options)
    return folder


def test_the_fit_is_that_of_the_training_rows_alone(table, folder, cli, tmp_path):
    training = table[table["part"] == "train"]
    cli("fit", written(training, tmp_path / "t.tsv"), "--out", tmp_path / "run", *OPTIONS)
    for name in ("topics.json", "cleaning.json", "vocabulary.json", "weights.safetensors"):
        assert (folder / "run" / name).read_bytes() == (tmp_path / "run" / name).read_bytes()
    run = Run.load(folder / "run")
    assert run.columns["record"].to_pylist() == training.index.tolist()
    assert run.sources.origins["row"].to_pylist() == (training.index + 1).tolist()
    assert run.sources.held_out.documents.texts.to_pylist() == table["text"][1::5].tolist()
    output = cli("compare", folder / "run", "--labels", 3).output
    assert all(name in output for name in ("test NMI", "test F1", "perplexity"))
    assert "30 validation documents and 30 test documents" in cli("methods", folder / "run").output


def test_a_repeated_fit_takes_new_labels_and_refuses_new_test_texts(table, folder, cli, tmp_path):
    run = shutil.copytree(folder / "run", tmp_path / "run")
    options = *OPTIONS, "--partition-column", 2, "--out", run, "--resume"
    changed = table.copy()
    changed.loc[1, "label"] = 7
    cli("fit", written(changed, tmp_path / "t.tsv"), *options)
    assert str(Run.load(run).sources.held_out.documents.columns["column_3"][0]) == "7"
    changed.loc[1, "text"] = "Another text about a violin and a piano."
    assert "the data" in cli("fit", written(changed, tmp_path / "t.tsv"), *options, status=2).errors
    update = "update", run, tmp_path / "t.tsv", "--no-header", "--out", tmp_path / "more"
    assert "have test rows" in cli(*update, status=2).errors


def test_a_run_without_texts_finds_its_test_rows_in_its_input(table, cli, tmp_path):
    path, out = written(table, tmp_path / "t.tsv"), tmp_path / "run"
    np.save(own := tmp_path / "own.npy", vectors := planted_corpus(150).embeddings())
    options = "--partition-column", 2, "--no-text", "--embeddings", own
    cli("fit", path, "--out", out, *OPTIONS, *options)
    output, errors = cli("evaluate", out, "--labels", 3, "--embeddings", own)
    assert "Of the test texts: purity" in output
    assert "embeddings" not in errors
    (other := tmp_path / "other").mkdir()
    (other / "topics.txt").write_text("violin piano\nviolin comet")
    given = "--reference", path, "--no-header", "--out", tmp_path
    cli("compare", out, "--others", other, *given)
    assert pd.read_csv(tmp_path / "summary.csv")["TU"][1] == 3 / 4
    assert not list(out.glob("held_out*"))
    assert not any(b"walrus" in file.read_bytes() for file in out.rglob("*") if file.is_file())
    record = Run.load(out).model.record
    found = unseen_of(record, None, embeddings=own)
    assert found.documents.texts.to_pylist() == table["text"][1::5].tolist()
    np.testing.assert_array_equal(found.embeddings, vectors[1::5])
    written(table[5:], path)
    with pytest.warns(TopicWarning, match="gone or has changed"):
        assert unseen_of(record, None) is None


def test_in_python_own_embeddings_are_divided_too(table, tmp_path):
    vectors, kept = planted_corpus(150).embeddings(), (table["part"] == "train").to_numpy()
    options = {"n_topics": 4, "epochs": 3, "refits": 0}
    model = TopicModel(**options, partition_column="part")
    shares = model.fit_transform(table["text"], metadata=table[["part"]], embeddings=vectors)
    alone = TopicModel(**options).fit(table["text"][kept], embeddings=vectors[kept])
    np.testing.assert_array_equal(model.components_, alone.components_)
    np.testing.assert_array_equal(shares, alone.transform(table["text"], embeddings=vectors))
    model.save(tmp_path / "run")
    stored = Run.load(tmp_path / "run").sources.held_out
    np.testing.assert_array_equal(stored.embeddings, vectors[1::5])
    assert pickle.loads(pickle.dumps(model))._run.sources.held_out is None
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert record["data"]["held_out"] == {"validation": 30, "test": 30}


def test_the_sample_of_the_stored_rows_opens():
    run = Run.load(Path(__file__).parents[1] / "run/samples/format-2-held-out")
    planted, held = planted_corpus(30), run.sources.held_out
    assert run.model.record.data.held_out == {"test": 10}
    assert held.documents.texts.to_pylist() == planted.texts[2::3]
    assert held.documents.columns["label"].to_pylist() == planted.main_topics[2::3].tolist()
    np.testing.assert_array_equal(held.embeddings, planted.embeddings()[2::3])


def documents(name, cells):
    texts = Documents.from_texts(["a text"] * len(cells)).texts
    return Documents(texts, {name: pa.chunked_array([cells])})


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("split", ["Train", " TEST ", "dev", "training set"], "training test validation training"),
        ("split", ["", "test", None], "training test training"),
        ("is_test", [True, False], "test training"),
        ("isTrain", ["TRUE", "FALSE"], "training test"),
        ("Held-out", [1.0, 0.0], "test training"),
        ("test", ["x", ""], "test training"),
    ],
)
def test_marks_are_read_as_people_write_them(name, cells, expected):
    parts = partition_of(documents(name, cells), name)
    assert [p for row in range(len(cells)) for p in parts if parts[p][row]] == expected.split()
    if "" not in cells or name == "test":
        with pytest.warns(TopicWarning, match="1 test rows, and this fit trains on them"):
            assert partition_of(documents(name, cells), None) == {}
    assert partition_of(documents(name, cells), "none") == {}


def test_later_inputs_hide_no_test_row_behind_a_blank_or_a_slip():
    assert marked_in(documents("split", ["train", "", "test"]), "split")["test"].tolist()[2]
    with pytest.raises(InputError, match="the value 'tset'"):
        marked_in(documents("split", ["train", "tset", "test"]), "split")
    assert marked_in(documents("split", ["ops", "dev", "sales"]), "split") == {}


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("split", [1, 0], "its name does not say"),
        ("not_test", [1, 0], "its name does not say"),
        ("split", ["train", "test", ""], "blank in 1 of 3"),
        ("is_test", [1, 0, None], "blank in 1 of 3"),
        ("split", ["train", "tset"], "the value 'tset'"),
        ("split", ["train", "train"], "no row for the test"),
        ("split", ["val", "test"], "no row for training"),
    ],
)
def test_unclear_marks_are_refused(name, cells, message):
    with pytest.raises(InputError, match=message):
        partition_of(documents(name, cells), name)
