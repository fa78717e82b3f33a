"""A small corpus sent down a large one's ways: files, blocks, windows and samples."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.networks import QUICK, QUICK_FLAGS
from tests.warned import may_have_short_topics
from topicpiece import TopicModel
from topicpiece.datamodules import order


@pytest.mark.parametrize(
    ("usual", "options"),
    [
        ("run_folder", ()),
        ("neural_run", ("--model", "prodlda", "--tokenizer", "bpe", *QUICK_FLAGS)),
    ],
)
def test_files_and_blocks_give_the_same_run(usual, options, planted_csv, cli, request, tmp_path):
    usual, ours = request.getfixturevalue(usual), tmp_path / "run"
    request.getfixturevalue("on_disk")  # only now
    cli("fit", planted_csv, "--out", ours, "--topics", 4, "--epochs", 15, *options)
    for name in ("weights.safetensors", "topics.json"):
        assert (ours / name).read_bytes() == (usual / name).read_bytes()
    assert pq.read_table(ours / "documents.parquet") == pq.read_table(usual / "documents.parquet")
    one, other = (json.loads((run / "metrics.json").read_text()) for run in (ours, usual))
    assert one | {"timings": None} == other | {"timings": None}


@pytest.fixture
def in_windows(on_disk, monkeypatch):
    monkeypatch.setattr(order, "WINDOW", 100)
    monkeypatch.setattr(order, "MOST_SAMPLED", 150)


@pytest.mark.parametrize("model", ["admixture", "prodlda"])
def test_a_corpus_that_is_sorted_by_subject_gives_its_topics(model, planted, in_windows):
    rows = np.argsort(planted.main_topics, kind="stable")
    fitted = TopicModel(4, model=model, epochs=15, refits=1, **QUICK)
    shares = fitted.fit_transform([planted.texts[row] for row in rows])
    assert min(planted.matches(fitted.topics_)) >= 9
    agreement = np.corrcoef(planted.shares[rows].T, shares.T)[:4, 4:]
    assert agreement.max(1).min() > 0.9


@may_have_short_topics
def test_a_keyword_that_the_sample_lacks_gets_its_topic(planted, in_windows, monkeypatch):
    rare = ["measles rash fever clinic nurse rash virus vaccine measles fever patient"] * 6
    starting = order.starting
    monkeypatch.setattr(order, "starting", lambda rows, *rest: starting(rows[6:], *rest))
    model = TopicModel(5, keywords={"Measles": "measles"}, refits=0, phrases=False, epochs=1)
    shares = model.fit_transform([*rare, *planted.texts])[:, 0]
    assert shares[:6].min() > 0.8
    assert shares[6:].max() < 0.01
