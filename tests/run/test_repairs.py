"""Splitting and dropping topics, and files of edits."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.pipeline.edit import Editing

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")

SAMPLES = Path(__file__).parent / "samples"


def shares_of(model):
    return model.document_table().filter(regex=r"^topic_\d")


def contents(run):
    return {path.name: path.read_bytes() for path in run.iterdir() if path.is_file()}


def edits_file(run, edits, /, **changed):
    stored = {n: json.loads((run / f"{n}.json").read_text()) for n in ("run", "curation")}
    header = {
        "format_version": 1,
        "run": stored["run"]["key"],
        "state": stored["curation"]["state"],
    }
    (path := run.parent / "edits.json").write_text(json.dumps(header | {"edits": edits} | changed))
    return path


@pytest.mark.parametrize("fixture", ["run_folder", "neural_run"])
def test_a_split_parts_what_a_merge_joined(fixture, request, planted):
    model = TopicModel.load(request.getfixturevalue(fixture))
    before = shares_of(model)
    after = shares_of(model.merge_topics(1, 2).rename_topics({1: "Both"}).split_topic(1))
    assert after.columns.tolist() == ["topic_0", "topic_1", "topic_3", "topic_4"]
    assert (planted.matches(model.topics_), model.labels_) == ([10] * 4, [None, "Both", None, None])
    pd.testing.assert_frame_equal(after[["topic_0", "topic_3"]], before[["topic_0", "topic_3"]])
    halves, wholes = after[["topic_1", "topic_4"]].dropna(), before.iloc[:, 1:3].dropna()
    np.testing.assert_allclose(halves.sum(axis=1), wholes.sum(axis=1), atol=1e-6)
    by_size = wholes[wholes.mean().sort_values(ascending=False).index]
    assert np.abs(halves.values - by_size.values).mean() < 0.02


def test_a_half_is_as_stable_as_its_split(run_folder):
    model = TopicModel.load(run_folder)
    whole = model.topic_table()["stability"]
    halves = model.split_topic(0).topic_table()["stability"]
    assert halves[1:4].equals(whole[1:4])
    assert max(halves[0], halves[4]) <= whole[0]
    assert min(halves[0], halves[4]) < whole[0]


def test_a_dropped_topics_share_goes_to_the_others(run, planted_csv, cli, tmp_path):
    whole = TopicModel.load(run)
    before = shares_of(whole)
    errors = cli("edit", run, "--drop", 1).errors
    rest = before.drop(columns="topic_1")
    expected = rest.div(rest.sum(axis=1), axis=0).mask(before["topic_1"] > 0.9)
    emptied = int((before["topic_1"] > 0.9).sum())
    assert emptied > 20
    assert f"and {emptied} documents" in errors
    model = TopicModel.load(run)
    pd.testing.assert_frame_equal(shares_of(model), expected, atol=1e-6)
    table = model.document_table()
    np.testing.assert_allclose(table["dropped_share"], before["topic_1"])
    moved = (table["novelty"] - whole.document_table()["novelty"]).abs()
    assert (moved[before["topic_1"] <= 0.9].max() < 1e-5, moved.max() < 0.05) == (True, True)
    assert [words[:10] for words in model.topics_] == [whole.topics_[k][:10] for k in (0, 2, 3)]
    cli("transform", run, planted_csv, "--out", tmp_path / "new.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "new.parquet"), table)
    found = model.prevalence(pd.Series(["all"] * 481 + ["last"]))
    np.testing.assert_allclose(found["share"].dropna(), expected.mean(), atol=1e-6)
    assert "was dropped" in cli("documents", run, "--topic", 1, status=2).errors
    assert "report failed" not in errors
    for command in (
        ("evaluate", run, "--held-out", planted_csv),
        ("evaluate", run, "--labels", "id"),
        ("study", "make", run, "--out", tmp_path / "study", "--tasks", "word"),
    ):
        cli(*command)


def test_a_dropped_topics_words_mark_no_other_topic(run_folder):
    model = TopicModel.load(run_folder)
    junk, groups = set(model.topics_[1][:12]), shares_of(model)["topic_1"] > 0.3
    found = model.drop_topic(1).wording(groups)
    assert found["here"][found["word"].isin(junk)].sum() < 0.01


def test_either_is_undone(run, articles_csv, cli):
    cli("name", run, "--knowledge", articles_csv)
    before = contents(run)
    for undo in (("--restore", 1, 4, 4), ("--reset",)):
        cli("edit", run, "--split", 2, "--rename", 4, "Half", "--drop", 1, 4)
        assert "Restore topic 4 first" in cli("edit", run, "--restore", 2, status=2).errors
        cli("edit", run, *undo)
        after = contents(run)
        assert json.loads(after["topics.json"]) == json.loads(before["topics.json"])
        assert all(after[n] == before[n] for n in ("documents.parquet", "weights.safetensors"))
        assert "splits.safetensors" not in contents(run)


def test_the_halves_names_go_with_the_split(run_folder, articles_csv):
    model = TopicModel.load(run_folder).name_topics(articles_csv)
    labels = model.labels_
    with pytest.warns(TopicWarning, match="keeps the name"):
        model.merge_topics(0, 1)
    assert sorted(model.split_topic(0).name_topics(articles_csv).labels_) == sorted(labels)
    assert model.reset_topics().labels_ == labels
    assert model.split_topic(0).labels_ == [*labels, None]


def test_a_merge_says_which_name_goes(run, cli):
    cli("edit", run, "--rename", 1, "One", "--rename", 2, "Two", "--rename", 3, "Three")
    assert "keeps the name 'One', and loses 'Two'" in cli("edit", run, "--merge", 2, 1).errors
    assert "loses" not in cli("edit", run, "--merge", 1, 3, "--rename", 3, "All").errors


@pytest.mark.parametrize("sample", ["bpe", "dmr-edited", "inttm", "hlda", "admixture"])
def test_any_models_edits_hold_for_new_texts(sample, tmp_path):
    folder = SAMPLES / f"format-1-{sample}"
    model, vectors = TopicModel.load(folder), folder / "embeddings.safetensors"
    table = model.topic_table().sort_values("share")
    model.split_topic(table["topic"].iloc[-1]).drop_topic(table["topic"].iloc[0]).save(tmp_path)
    texts, stored = pd.read_parquet(folder / "excerpts.parquet"), model.document_table()
    given = {"embeddings": load_file(vectors)["embeddings"] if vectors.exists() else None}
    for opened in (TopicModel.load(tmp_path), pickle.loads(pickle.dumps(model))):
        shares = opened.transform(texts, metadata=stored[["year"]], **given)
        np.testing.assert_allclose(shares, shares_of(model), atol=1e-5)
        np.testing.assert_allclose(opened.components_.sum(1), 1, atol=1e-5)
        assert (opened.topics_, len(opened.topics_)) == (model.topics_, len(table))


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_edits_moves_only_the_shares_that_it_names(seed, run_folder):
    rng, editing = np.random.default_rng(seed), Editing(TopicModel.load(run_folder)._run)

    def unscaled():
        run = editing.run
        return dict(zip(run.results.numbers, run.recoverer.every_share()[:480].T, strict=False))

    for kind in rng.permutation(["split"] * 3 + ["merge", "merge", "drop"]):
        before = unscaled()
        one, other = sorted(rng.choice(list(before), 2, replace=False).tolist())
        if kind == "split":
            editing.split(one)
            after = unscaled()
            after[one] = after[one] + after.pop(max(after))
        elif kind == "merge":
            editing.rename_and_merge({}, [[other, one]])
            before[one], after = before[one] + before.pop(other), unscaled()
        else:
            editing.drop(one)
            del before[one]
            after = unscaled()
        kept = ~np.isnan(editing.run.recoverer.document_topic[:480, 0])
        assert list(after) == list(before)
        for number, shares in after.items():
            np.testing.assert_allclose(shares[kept], before[number][kept], atol=1e-5)


def test_a_file_makes_its_edits_in_order_and_only_once(run, run_folder, cli):
    edits = [{"merge": [0, 1]}, {"split": 0}, {"rename": 4, "label": "=Half"}, {"drop": 2}]
    path = edits_file(run, edits)
    cli("edit", run, "--apply", path)
    by_hand = TopicModel.load(run_folder).merge_topics(0, 1).split_topic(0)
    expected = by_hand.rename_topics({4: "=Half"}).drop_topic(2).document_table()
    assert TopicModel.load(run).document_table().equals(expected)
    assert TopicModel.load(run_folder).apply_edits(path).document_table().equals(expected)
    assert "edited since" in cli("edit", run, "--apply", path, status=2).errors


@pytest.mark.parametrize(
    ("edits", "changed", "message"),
    [
        ([], {"run": "0" * 32}, "another run"),
        ([], {"state": "0"}, "edited since"),
        ([], {"format_version": 2}, "Upgrade"),
        ("drop", {}, "not a file of edits"),
        ([{"drop": 1}, {"split": 1}], {}, "Edit 2 fails"),
        ([{"drop": 1}, {"drop": True}], {}, "Edit 2 of"),
        ([{"drop": 1, "split": 2}], {}, "Edit 1 of"),
        ([{"rename": 1, "label": 2}], {}, "Edit 1 of"),
        ([{"drop": number} for number in range(4)], {}, "last one"),
        ([{"restore": 1}], {}, "neither dropped nor split"),
    ],
)
def test_a_wrong_file_is_refused_whole(edits, changed, message, run, cli):
    before = contents(run)
    errors = cli("edit", run, "--apply", edits_file(run, edits, **changed), status=2).errors
    assert message in errors
    assert contents(run) == before


def test_copies_of_one_text_cannot_be_split(planted):
    texts = [*planted.texts, *["oven flour butter recipe kitchen " * 4] * 40]
    model = TopicModel(5, refits=0, phrases=False).fit(texts)
    with pytest.raises(InputError, match="too few different documents"):
        model.split_topic(model.transform(texts[-1:]).argmax())


def test_a_users_column_in_a_stored_run_makes_way_for_ours(tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-admixture", tmp_path / "run")
    stored = pd.read_parquet(run / "documents.parquet")
    for name in ("novelty", "main_topic"):
        stored.insert(1, name, f"my {name}")
    stored.to_parquet(run / "documents.parquet")
    renamed = {"main_topic": "input_main_topic", "novelty": "input_novelty"}
    for _ in range(2):
        table = (model := TopicModel.load(run)).document_table()
        ours = "main_topic", "main_title", "novelty"
        assert table.columns.tolist() == [*stored.rename(columns=renamed).columns, *ours]
        assert set(table["input_novelty"]) == {"my novelty"}
        assert table["novelty"].max() < 1
        model.save(run, overwrite=True)
