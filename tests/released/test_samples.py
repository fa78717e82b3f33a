"""What a release stored opens with the same numbers. The samples are never rewritten."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.planted import planted_corpus
from tests.warned import may_warn
from topicpiece import TopicModel
from topicpiece.estimator.parameters import request_of
from topicpiece.inputs.documents import Documents

SAMPLES = Path(__file__).parent / "samples"
RUNS = SAMPLES.parents[1] / "run/samples"


def test_a_pickle_of_live_objects_gives_the_same_shares():
    unfitted, *fitted = pickle.loads((SAMPLES / "first-release.pickle").read_bytes())
    then = {"model": "prodlda", "tokenizer": "bpe", "start": "clusters", "recovery": "attribution"}
    assert unfitted.get_params() == TopicModel(7, language="en", **then).get_params()
    for model, texts, given, shares, labels in fitted:
        for opened in (model, pickle.loads(pickle.dumps(model))):
            np.testing.assert_allclose(opened.transform(texts, **given), shares, atol=1e-5)
            assert opened.topic_table()["label"].fillna("").tolist() == labels


def test_a_released_fit_resumes(cli, tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-unfinished", tmp_path / "run")
    pd.read_parquet(RUNS / "format-1-bpe/excerpts.parquet").to_csv(tmp_path / "t.csv", index=False)
    options = "--topics", 4, "--epochs", 6, "--hidden-units", 8, "--precision", "float32"
    options += "--model", "prodlda"
    errors = cli("fit", tmp_path / "t.csv", "--out", run, *options, "--resume").errors
    assert "Resuming" in errors
    ours, theirs = TopicModel.load(run), np.load(SAMPLES / "format-1-unfinished.npy")
    assert len(ours.metrics_["training"]["history"]) == 6
    np.testing.assert_allclose(ours.components_, theirs, rtol=1e-3)


def test_a_pickle_of_version_1_gives_the_same_shares():
    for model, texts, shares, labels in pickle.loads((SAMPLES / "format-1.pickle").read_bytes())[
        "fitted"
    ]:
        np.testing.assert_allclose(model.transform(texts), shares, atol=1e-5)
        assert model.labels_ == labels


def test_an_unfinished_fit_keeps_the_defaults_that_it_began_with(cli, tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-unfinished-2a02a84", tmp_path / "run")
    pd.DataFrame({"text": planted_corpus(60).texts}).to_csv(tmp_path / "t.csv", index=False)
    options = "--model", "prodlda", "--topics", 4, "--epochs", 6, "--hidden-units", 4
    options += "--precision", "float32", "--batch-size", 20
    errors = cli("fit", tmp_path / "t.csv", "--out", run, *options, "--resume").errors
    assert "Resuming" in errors
    ours, theirs = TopicModel.load(run), np.load(SAMPLES / "format-1-unfinished-2a02a84.npy")
    assert (ours.start, ours.recovery) == ("clusters", "attribution")
    np.testing.assert_allclose(ours.components_, theirs, rtol=1e-3)


def test_saved_edits_of_version_1_apply():
    model = TopicModel.load(SAMPLES / "format-1-clashing-columns")
    assert model.apply_edits(SAMPLES / "format-1.edits").labels_ == ["Mine", None, None]


@may_warn("finds its own number of topics")
def test_an_unfitted_pickle_of_version_1_fits_the_model_that_it_would_have():
    models = pickle.loads((SAMPLES / "format-1.pickle").read_bytes())["unfitted"]
    texts = Documents.from_texts(["a text"])
    models[4].knowledge = "wikipedia"
    found = [request_of(model.get_params(), texts, False).settings.model for model in models]
    assert [(model.name, model.embed) for model in found] == [
        *(("admixture", False), ("prodlda", False), ("prodlda", False)),
        *(("ntm", False), ("inttm", False), ("admixture", True)),
    ]
    assert found[2].options["hidden_units"] == 8
    assert (found[3].options["xi"], found[4].options["xi"]) == (0, 0.5)


@pytest.mark.parametrize("keeps_text", [True, False])
def test_an_unfinished_fit_of_abstracts_resumes(cli, tmp_path, keeps_text):
    run = shutil.copytree(SAMPLES / "format-1-unfinished-2a02a84", tmp_path / "run")
    record = json.loads((run / "unfinished.json").read_text())
    record["settings"]["data"]["keep_text"], record["data"]["text_column"] = keeps_text, "abstract"
    (run / "unfinished.json").write_text(json.dumps(record))
    table, path = pd.DataFrame({"abstract": planted_corpus(60).texts}), tmp_path / "t.csv"
    options = "--model", "prodlda", "--topics", 4, "--epochs", 6, "--hidden-units", 4
    options += "--precision", "float32", "--batch-size", 20, "--out", run, "--resume"
    options += () if keeps_text else ("--no-text",)
    table[1:].to_csv(path, index=False)
    assert "RIS and WhatsApp" in cli("fit", path, *options, status=2).errors
    table.assign(title=table["abstract"][::-1].str[:20].tolist()).to_csv(path, index=False)
    assert "Resuming" in cli("fit", path, *options).errors
    model, theirs = TopicModel.load(run), np.load(SAMPLES / "format-1-unfinished-2a02a84.npy")
    np.testing.assert_allclose(model.components_, theirs, rtol=1e-3)
    assert json.loads((run / "run.json").read_text())["data"]["concealed"] != keeps_text
    cli("transform", run, path, "--out", tmp_path / "shares.csv")
    shares = pd.read_csv(tmp_path / "shares.csv").filter(regex=r"^topic_\d")
    np.testing.assert_allclose(shares, model.transform(table["abstract"]), atol=1e-4)
