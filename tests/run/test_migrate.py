import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import TopicModel
from topicpiece.run.migrate import values as then
from topicpiece.run.record import Record
from topicpiece.run.run import Run
from topicpiece.settings import Settings
from topicpiece.support import mapped

SAMPLES = Path(__file__).parent / "samples"


def stored(sample):
    return json.loads((SAMPLES / f"format-1-{sample}" / "run.json").read_text())


@pytest.mark.parametrize(
    ("group", "key", "then"),
    [
        ("tokenizer", "name", "bpe"),
        ("model", "name", "prodlda"),
        ("model", "shares", "encoder"),
        ("model", "refits", 0),
    ],
)
def test_an_absent_key_takes_the_old_value_and_not_todays_default(group, key, then):
    values = stored("fitted-shares")
    del values["settings"][group][key]
    assert asdict(Settings())[group][key] != then
    assert asdict(Record.from_dict(values).settings)[group][key] == then


def test_an_absent_option_takes_the_old_value():
    values = stored("dmr-edited")
    del values["settings"]["model"]["term_weight"]
    model = Record.from_dict(values).settings.model
    assert model.options == {
        "term_weight": "idf",
        "alpha": 1.0,
        "eta": None,
        "numbers": None,
        "lists": None,
    }
    assert (model.shares, model.refits) == ("fitted", 0)

    values = stored("admixture")
    values["settings"]["model"]["options"] = {"anchoring": 0.25}
    options = Record.from_dict(values).settings.model.options
    assert options == {"anchoring": 0.25, "background": 0.5, "meaning": 0}


def test_a_setting_that_comes_later_takes_its_default_in_a_run_that_lacks_it(
    run_folder, monkeypatch
):
    values = json.loads((run_folder / "run.json").read_text())
    del values["settings"]["knowledge"]["candidates"]
    monkeypatch.delitem(then.SETTINGS["knowledge"], "candidates")
    assert values["format_version"] == 2
    assert Record.from_dict(values) == Record.load(run_folder / "run.json")


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("format-1-*")), ids=lambda path: path.name)
def test_a_run_of_version_1_is_saved_as_version_2_and_is_the_same(sample, tmp_path):
    old = TopicModel.load(sample)
    old.save(tmp_path)
    new = TopicModel.load(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["format_version"] == 2
    assert new._run.model.record == old._run.model.record
    assert new._run.results == old._run.results
    pd.testing.assert_frame_equal(new.document_table(), old.document_table())
    stated = json.loads((sample / "topics.json").read_text())
    assert [(t["words"], t["share"]) for t in stated] == [
        (t["words"], t["share"]) for t in new._run.results.topics
    ]


def test_counts_that_the_release_of_version_1_leaves_behind_are_not_read(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-1-admixture", tmp_path / "run")
    counted = Run.load(folder).recoverer.topic_word
    mapped.save({"topic_word": counted[::-1].T}, folder / "topic_word.safetensors")
    np.testing.assert_array_equal(Run.load(folder).recoverer.topic_word, counted)


def test_columns_that_version_1_left_their_names_are_kept_under_todays(cli, tmp_path):
    sample = SAMPLES.parents[1] / "released/samples/format-1-clashing-columns"
    before = pd.read_parquet(sample / "documents.parquet")
    run = shutil.copytree(sample, tmp_path / "run")
    errors = cli("edit", run, "--rename", 0, "Mine").errors
    assert "warning" not in errors
    after = pd.read_parquet(run / "documents.parquet")
    assert after["input_novelty"].tolist() == before["novelty"].tolist()
    np.testing.assert_allclose(after["novelty"], before["novelty_2"], atol=1e-5)
    model = TopicModel.load(run)  # whose report is by that column, under its earlier name
    for by in ("novelty", "input_novelty"):
        assert len(model.prevalence(by=by)) == len(model.effects(formula=by)) == 2 * 4
