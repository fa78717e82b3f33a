import json

import numpy as np
import pandas as pd
import pytest

from topicpiece import TopicModel


def documents_of(run):
    return pd.read_parquet(run / "documents.parquet")


def test_renames_and_merges_persist_and_reach_transform(run, planted_csv, cli, tmp_path):
    before, words = documents_of(run), TopicModel.load(run).topics_
    assert cli("edit", run, "--rename", 2, "Two", "--rename", 3, "=Three")[0] == 0
    assert cli("edit", run, "--merge", 2, 1)[0] == 0
    assert cli("transform", run, planted_csv, "--out", tmp_path / "new.parquet")[0] == 0
    after = pd.read_parquet(tmp_path / "new.parquet")
    pd.testing.assert_frame_equal(after, documents_of(run))
    assert after.columns.tolist() == ["row", "id", "topic_0", "topic_1", "topic_3", "main_label"]
    np.testing.assert_allclose(after["topic_1"], before["topic_1"] + before["topic_2"], atol=1e-6)
    main = after.filter(like="topic_").dropna().idxmax(axis=1)
    expected = main.map({"topic_0": "", "topic_1": "Two", "topic_3": "=Three"})
    assert after["main_label"].fillna("").tolist() == [*expected, "", ""]

    model = TopicModel.load(run)
    assert (model.labels_, model.components_.shape[0]) == ([None, "Two", "=Three"], 3)
    assert set(words[1][:8] + words[2][:8]) <= set(model.topics_[1])
    scored = json.loads(cli("evaluate", run, "--held-out", planted_csv, "--json")[1])["topics"]
    assert [(topic["topic"], topic["label"]) for topic in scored][1:] == [(1, "Two"), (3, "=Three")]
    assert "Two" in (run / "report.html").read_text(encoding="utf-8")
    assert cli("evaluate", run / "checkpoints/best.ckpt")[0] == 0


def test_reset_gives_back_the_fitted_run(run, cli):
    names = "topics.json", "documents.parquet", "weights.safetensors", "logs/metrics.csv"
    before = [(run / name).read_bytes() for name in names]
    cli("edit", run, "--merge", 2, 3, "--merge", 3, 0, "--rename", 1, "One")
    assert TopicModel.load(run).get_feature_names_out().tolist() == ["topic_0", "topic_1"]
    cli("edit", run, "--reset")
    assert [(run / name).read_bytes() for name in names] == before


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
    status, _, errors = cli("edit", run, *options)
    assert (status, message in errors, (run / "curation.json").read_bytes()) == (2, True, before)
