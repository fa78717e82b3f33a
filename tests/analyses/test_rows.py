"""What a row of `compare` is called, and which figures share a column."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from topicpiece import TopicModel
from topicpiece.analyses.compare import labels
from topicpiece.pipeline.request import Request
from topicpiece.run.record import DataRecord, Record
from topicpiece.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")


def record(model, embedding=0, fingerprint="a", **keys):
    keys = {key.replace("__", "."): value for key, value in keys.items()}
    settings = Request.of(Settings.from_keys({"model.name": model, **keys})).settings
    return Record(settings, DataRecord(fingerprint, 9, None, 1, 1, embedding, False), {}, "cpu")


def named(*records):
    rows = list(map(labels.read_settings, records))
    return [labels.label(labels.read_settings(r), rows, labels.departures(r)) for r in records]


def test_the_published_models_go_by_their_names():
    names = ["prodlda", "lda", "sawetm", "hdp", "vrtm"]
    assert named(*map(record, names)) == names
    assert named(record("admixture")) == ["admixture"]


def test_a_departure_is_named_though_every_row_has_it():
    ours = {"trainer__start": "clusters", "recovery__method": "attribution"}
    assert named(record("prodlda", **ours, trainer__epochs=1)) == [
        "prodlda start=clusters epochs=1 recovery=attribution"
    ]
    assert named(record("lda", recovery__method="gmean")) == ["lda bpe recovery=gmean"]


def test_a_default_that_is_not_the_papers_is_a_departure(monkeypatch):
    network = record("lda").spec.network
    monkeypatch.setattr(network, "published", {"model.term_weight": "idf"})
    assert named(record("lda")) == ["lda term_weight=uniform"]
    assert named(record("lda", model__term_weight="idf")) == ["lda"]


def test_every_setting_that_differs_is_named_in_both_rows():
    six = {"model__layers": 2, "model__dropout": 0.3, "model__shares": "encoder"}
    six |= {"trainer__batch_size": 32, "trainer__precision": "float32", "cleaning__phrases": False}
    assert named(record("prodlda"), record("prodlda", **six)) == [
        "prodlda phrases=True shares=fitted layers=1 dropout=0.1 batch_size=auto precision=auto",
        "prodlda phrases=False shares=encoder layers=2 dropout=0.3 batch_size=32 precision=float32",
    ]
    assert named(record("admixture"), record("lda")) == [
        "admixture recovery=attribution",
        "lda recovery=probability",
    ]


@pytest.mark.parametrize(
    ("model", "unread"),
    [
        ("lda", {"trainer__start": "random", "trainer__batch_size": 8, "trainer__patience": 1}),
        ("lda", {"recovery__prune": "rps", "recovery__method": "sum", "tokenizer__name": "word"}),
        ("hdp", {"model__topics": 7, "model__embedding_model": "e5", "knowledge__articles": 5}),
        ("prodlda", {"trainer__workers": 3, "trainer__prior_interval": 0, "model__alpha": 2}),
        ("admixture", {"trainer__learning_rate": 0.5, "recovery__shortlist": 5}),
    ],
)
def test_a_setting_that_the_model_does_not_read_makes_no_row_and_no_name(model, unread):
    assert labels.read_settings(record(model, **unread)) == labels.read_settings(record(model))
    assert named(record(model, **unread)) == [model]


def test_rows_with_like_names_are_still_told_apart():
    lists = (record("lda", cleaning__stop_words=f"{folder}/stop.txt") for folder in "ab")
    texts = (record("lda", fingerprint=letter) for letter in "ab")
    plain = record("admixture")
    own = replace(plain, data=replace(plain.data, embedding_size=8, own_embeddings=True))
    for first, second in (named(*lists), named(*texts), named(plain, own)):
        assert first != second


def test_a_released_run_is_named_for_what_it_was():
    path = Path(__file__).parents[1] / "run/samples/format-1-fitted-shares/run.json"
    (label,) = named(Record.load(path))
    assert {"prodlda", "start=clusters", "recovery=attribution"} <= set(label.split())


@pytest.fixture(scope="module")
def runs(planted, private_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    cases = {"words": {}, "pieces": {"pieces": 110}, "fewer": {"extra_stop_words": ["violin"]}}
    for name, options in cases.items():
        TopicModel(4, model="lda", epochs=30, **options).fit(planted.texts).save(folder / name)
    (folder / "new.txt").write_text("\n".join(planted.texts[:40]))
    return folder


def test_no_column_mixes_corpora_or_tokens(runs, cli, tmp_path):
    new, order = runs / "new.txt", [runs / name for name in ("words", "pieces", "fewer")]
    asked = "--reference", new, "--held-out", new, "--recoveries", "--out", tmp_path
    cli("compare", *order, *asked)
    filled = pd.read_csv(tmp_path / "summary.csv").notna().astype(int).to_dict("list")
    for name in ("NPMI", "reference NPMI"):
        assert (filled[f"{name} (corpus 1)"], filled[f"{name} (corpus 2)"]) == (
            [1, 1, 0],
            [0, 0, 1],
        )
    assert [filled[f"perplexity (tokens {n})"] for n in "123"] == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert filled["TU"] == [1, 1, 1]
    assert not {"NPMI", "perplexity"} & {*filled, *pd.read_csv(tmp_path / "recoveries.csv")}


def test_kept_is_over_words_ranked_alike_and_never_over_a_base_near_zero(runs, cli, tmp_path):
    texts = pd.read_csv(runs / "new.txt", header=None)[0].str.split().explode()
    shuffled = pd.concat([texts] * 9).sample(frac=1, random_state=0)
    (tmp_path / "flat.txt").write_text(" ".join(shuffled))
    asked = "--reference", tmp_path / "flat.txt", "--recoveries", "--out", tmp_path
    cli("compare", runs / "words", runs / "pieces", *asked)
    table = pd.read_csv(tmp_path / "recoveries.csv")
    assert table["reference NPMI"].abs().max() < 0.05
    assert table["reference kept"].isna().all()
    words, pieces = table[table["recovery"] == "attribution"].to_dict("records")
    assert pieces["kept"] == pytest.approx(pieces["NPMI"] / words["NPMI"])
