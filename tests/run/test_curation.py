import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.warned import may_warn
from topicpiece import InputError, TopicModel

SAMPLES = Path(__file__).parent / "samples"


def documents_of(run):
    return pd.read_parquet(run / "documents.parquet")


def test_renames_and_merges_persist_and_reach_transform(run, planted_csv, cli, tmp_path):
    before, words = documents_of(run), TopicModel.load(run).topics_
    cli("edit", run, "--rename", 2, "Two", "--rename", 3, "=Three")
    cli("edit", run, "--merge", 2, 1)
    cli("transform", run, planted_csv, "--out", tmp_path / "new.parquet")
    after = pd.read_parquet(tmp_path / "new.parquet")
    pd.testing.assert_frame_equal(after, documents_of(run))
    assert after.columns.tolist() == [
        "row",
        "id",
        "topic_0",
        "topic_1",
        "topic_3",
        "main_label",
        "main_topic",
        "main_title",
        "novelty",
    ]
    np.testing.assert_allclose(after["topic_1"], before["topic_1"] + before["topic_2"], atol=1e-6)
    main = after.filter(like="topic_").dropna().idxmax(axis=1)
    expected = main.map({"topic_0": "", "topic_1": "Two", "topic_3": "=Three"})
    assert after["main_label"].fillna("").tolist() == [*expected, "", ""]

    model = TopicModel.load(run)
    assert (model.labels_, model.components_.shape[0]) == ([None, "Two", "=Three"], 3)
    assert set(words[1][:8] + words[2][:8]) <= set(model.topics_[1])
    scored = json.loads(cli("evaluate", run, "--held-out", planted_csv, "--json").output)["topics"]
    assert [(topic["topic"], topic["label"]) for topic in scored][1:] == [(1, "Two"), (3, "=Three")]
    assert "Two" in (run / "report.html").read_text(encoding="utf-8")
    cli("evaluate", run / "checkpoints/best.ckpt")


def test_reset_gives_back_the_fitted_run(run, cli):
    names = "topics.json", "documents.parquet", "weights.safetensors", "logs/metrics.csv"
    before = [(run / name).read_bytes() for name in names]
    cli("edit", run, "--merge", 2, 3, "--merge", 3, 0, "--rename", 1, "One")
    assert TopicModel.load(run).get_feature_names_out().tolist() == ["topic_0", "topic_1"]
    cli("edit", run, "--reset")
    assert [(run / name).read_bytes() for name in names] == before


@may_warn("keeps the name")
def test_a_users_label_outlives_naming(run, articles_csv, tmp_path):
    model = TopicModel.load(run).rename_topics({0: "Mine"}).name_topics(articles_csv)
    model.merge_topics(2, 3).save(tmp_path / "saved")
    loaded = TopicModel.load(tmp_path / "saved")
    assert loaded.labels_ == model.labels_ == loaded.topic_table()["label"].tolist()
    assert (loaded.labels_[0], all(loaded.labels_)) == ("Mine", True)
    assert loaded.rename_topics({0: ""}).labels_[0] not in ("Mine", None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--merge", 1), "two or more"),
        (("--merge", 0, 7), "no topic 7"),
        (("--rename", 3, "x"), "merged into 2"),
        (("--rename", "x", 1), "number"),
    ],
)
def test_a_mistake_changes_nothing(options, message, run, cli):
    cli("edit", run, "--merge", 2, 3)
    before = (run / "curation.json").read_bytes()
    errors = cli("edit", run, *options, status=2).errors
    assert message in errors
    assert (run / "curation.json").read_bytes() == before


def test_names_follow_merges_and_come_back(run, articles_csv, cli):
    cli("name", run, "--knowledge", articles_csv)
    labels, shares = TopicModel.load(run).labels_, documents_of(run).filter(like="topic_").mean()
    cli("edit", run, "--merge", 0, 1, 2)
    assert TopicModel.load(run).labels_ == [labels[shares.iloc[:3].argmax()], labels[3]]
    cli("name", run, "--knowledge", articles_csv, "--min-confidence", 1, "--reset")
    assert TopicModel.load(run).labels_ == [None, None]
    cli("edit", run, "--reset")
    assert TopicModel.load(run).labels_ == [*labels[:3], None]


def test_reset_gives_back_the_samplers_names(articles_csv, cli, tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-inttm", tmp_path / "run")
    labels = TopicModel.load(run).labels_
    cli("name", run, "--knowledge", articles_csv, "--min-confidence", 1, "--reset")
    assert (all(labels), any(TopicModel.load(run).labels_)) == (True, False)
    cli("edit", run, "--reset")
    assert TopicModel.load(run).labels_ == labels


def test_a_merged_parent_stays_a_topic(cli, tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-hlda", tmp_path / "run")
    parents = {t["parent"] for t in json.loads((run / "topics.json").read_text())} - {None, 0}
    cli("edit", run, "--merge", 0, min(parents))
    topics = json.loads((run / "topics.json").read_text())
    assert {topic["parent"] for topic in topics} <= {None, *(topic["topic"] for topic in topics)}


def test_an_edit_keeps_the_reports_options(run, cli):
    cli("report", run, "--by", "id", "--period", "none")
    cli("edit", run, "--rename", 0, "Mine")
    assert '"by":"id"' in (run / "report.html").read_text(encoding="utf-8").replace(" ", "")


def test_merged_runs_are_not_compared(run, run_folder, cli):
    cli("edit", run, "--merge", 0, 1)
    assert "were merged" in cli("compare", run, run_folder).errors
    cli("compare", run, status=2)


def test_the_estimator_takes_arrays_and_series(planted):
    country = pd.Series([f"c{row % 8}" for row in range(480)], name="country")
    model = TopicModel(4, epochs=2).fit(planted.texts, metadata=country)
    found = model.prevalence(country < "c4", topics=np.array([0]), cluster="country")
    assert (found["topic"].tolist(), found["clusters"].tolist()) == ([0, 0], [4, 4])
    assert model.rename_topics({0: "Mine"}).rename_topics({0: None}).labels_[0] is None


def test_a_dataframe_names_topics_as_its_file_does(run_folder, articles_csv):
    articles, model = pd.read_csv(articles_csv), TopicModel.load(run_folder)
    expected = model.name_topics(articles_csv).labels_
    assert all(expected)
    for given in (articles, articles.set_index("title")):
        assert TopicModel.load(run_folder).name_topics(given).labels_ == expected
    with pytest.raises(InputError, match="DataFrame of titles and texts"):
        model.name_topics(["Music"])
