"""What a run keeps when it is written again, and where it goes."""

import errno
import re
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import TopicModel
from topicpiece.support.files import atomic, write_text

QUICK = "--model", "lda", "--topics", "4", "--epochs", "5"


def of_training(run):
    return {p.name: p.read_bytes() for p in (*run.glob("checkpoints/*"), *run.glob("logs/*"))}


def test_a_model_saved_over_its_own_run_keeps_checkpoints_and_logs(run, planted):
    before = of_training(run)
    assert {"best.ckpt", "last.ckpt", "metrics.csv"} <= before.keys()
    model = TopicModel.load(run).rename_topics({0: "Mine"})
    model.save(run, overwrite=True)
    assert (of_training(run), TopicModel.load(run).labels_[0]) == (before, "Mine")
    model.set_params(refits=0).fit(planted.texts).save(run, overwrite=True)
    assert not of_training(run)  # they were another fit's


def test_resuming_takes_the_inputs_corrected_columns(planted, cli, tmp_path):
    run, path = tmp_path / "run", tmp_path / "in.csv"
    table = pd.DataFrame({"text": planted.texts, "party": ["Grenes", "Reds"] * 240})
    table.to_csv(path, index=False)
    cli("fit", path, "--out", run, *QUICK)
    cli("edit", run, "--rename", 0, "Mine")
    before, logs = pd.read_parquet(run / "documents.parquet"), of_training(run)
    table.replace("Grenes", "Greens").to_csv(path, index=False)
    assert "columns have changed" in cli("fit", path, "--out", run, *QUICK, "--resume").errors
    after = pd.read_parquet(run / "documents.parquet")
    pd.testing.assert_frame_equal(after, before.replace("Grenes", "Greens"))
    report = (run / "report.html").read_text()
    assert ("Greens" in report, "Grenes" in report, of_training(run)) == (True, False, logs)
    assert "columns have changed" not in cli("fit", path, "--out", run, *QUICK, "--resume").errors


def test_a_tilde_is_the_home_folder(neural_run, planted, cli, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    TopicModel.load(neural_run).save("~/r")
    assert TopicModel.load("~/r").topics_ == TopicModel.load(home / "r").topics_
    cli("topics", "~/r", "--out", "~/t.csv", "~notes.csv")
    cli("transform", "~/r", "~notes.csv", "--text-column", "words", "--out", "~/s.csv")
    np.save(home / "e.npy", planted.embeddings())
    model = TopicModel(4, model="combined_tm", epochs=1, tokenizer="~/r/tokenizer.model")
    model.fit(planted.texts, embeddings="~/e.npy")
    assert (home / "t.csv").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "~notes.csv"]


def test_a_failed_write_names_its_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "table.md"
    with pytest.raises(OSError, match=r"No space.*table\.md"), atomic(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(FileNotFoundError, match=re.escape(str(tmp_path / "gone" / "table.md"))):
        write_text("", tmp_path / "gone" / "table.md")
    with pytest.raises(FileNotFoundError, match="other"), atomic(path):
        (tmp_path / "other").read_text()
    assert not list(tmp_path.iterdir())


def test_excel_gets_its_mark_with_or_without_the_flag(run, planted_csv, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("edit", run, "--rename", 0, "Café")
    for arguments, file in (
        (("topics", run, "--out", "t.csv"), "t.csv"),
        (("transform", run, planted_csv, "--out", "s.csv"), "s.csv"),
        (("evaluate", run, "--out", "e"), "e/topics.csv"),
        (("edit", run), run / "topics.csv"),
    ):
        cli(*arguments)
        marked = Path(file).read_bytes()
        cli(*arguments, "--excel")
        assert (marked[:4], Path(file).read_bytes()) == (BOM_UTF8 + b'"', marked)
    cli("prevalence", run, "--documents", "s.csv", "--by", "main_label", "--out", "p.csv")
    assert "Café" in pd.read_csv("p.csv")["main_label"].tolist()
    cli("edit", run, "--rename", 1, "Thé")
    assert (run / "topics.csv").read_bytes().startswith(BOM_UTF8)
