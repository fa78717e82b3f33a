"""Readers beside a writer, tables of another state, and what a replacement keeps."""

import os
import shutil
import stat
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import InputError, TopicModel
from topicpiece.cli import modelling
from topicpiece.pipeline import transform
from topicpiece.run.curation import Curation
from topicpiece.run.inputs import Inputs
from topicpiece.support import mapped
from topicpiece.support.errors import TopicWarning

posix = pytest.mark.skipif(os.name != "posix", reason="files have no modes here")


@pytest.fixture(scope="module")
def edited(run_folder):
    """With four topics again, and other ones."""
    with pytest.warns(TopicWarning, match="near duplicates"):
        return TopicModel.load(run_folder).merge_topics(0, 1).split_topic(2)


def before_first_call(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def once(*arguments):
        monkeypatch.setattr(owner, name, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(owner, name, once)


def test_transform_keeps_the_state_that_it_began_with(
    run, edited, planted_csv, cli, tmp_path, monkeypatch
):
    expected = pd.read_parquet(run / "documents.parquet")
    before_first_call(
        monkeypatch, transform, "read_documents", lambda: edited.save(run, overwrite=True)
    )
    cli("transform", run, planted_csv, "--out", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected, atol=1e-4)


def test_a_run_that_changes_as_it_is_opened_is_read_again(run, edited, planted, monkeypatch):
    before_first_call(monkeypatch, Inputs, "load", lambda: edited.save(run, overwrite=True))
    opened, texts = TopicModel.load(run), planted.texts[:20]
    assert opened.topics_ == edited.topics_
    np.testing.assert_allclose(opened.transform(texts), edited.transform(texts), atol=1e-6)


def test_compare_has_one_state_in_all_its_tables(run, run_folder, edited, cli, monkeypatch):
    expected, change = cli("compare", run, run_folder), lambda: edited.save(run, overwrite=True)
    before_first_call(monkeypatch, modelling, "grouped", change)
    assert cli("compare", run, run_folder) == expected
    cli("edit", run, "--reset")
    before_first_call(monkeypatch, modelling, "grouped", change)
    assert "Another command" in cli("compare", run, "--recoveries", status=2).errors
    cli("edit", run, "--reset")
    before_first_call(monkeypatch, Curation, "load", change)
    assert "as they were fitted" in cli("compare", run, status=2).errors


def test_a_reader_waits_while_the_files_are_moved_and_writes_nothing(run, edited, monkeypatch):
    halfway, replace = threading.Event(), Path.replace

    def slowly(source, target):
        if target == run / "topics.json":
            halfway.set()
            time.sleep(0.2)
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", slowly)
    writer = threading.Thread(target=edited.save, args=[run], kwargs={"overwrite": True})
    writer.start()
    assert halfway.wait(60)
    try:
        assert TopicModel.load(run).topics_ == edited.topics_
    finally:
        writer.join()
    changed = run.stat().st_mtime_ns
    TopicModel.load(run)
    assert run.stat().st_mtime_ns == changed


@pytest.mark.parametrize("name", ["shares.csv", "shares.parquet"])
def test_a_table_of_other_topics_is_refused(
    name, run, neural_run, planted, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": planted.texts[:60], "side": ["a", "b"] * 30}).to_csv(
        "in.csv", index=False
    )
    by_side = "--documents", name, "--by", "side"
    cli("edit", run, "--merge", 0, 3)
    cli("transform", run, "in.csv", "--out", name)
    cli("edit", run, "--rename", 0, "Mine")
    assert "warning" not in cli("prevalence", run, *by_side).errors
    cli("edit", run, "--reset", "--merge", 1, 3)  # which leaves the same numbers
    assert "merged, split or dropped" in cli("prevalence", run, *by_side, status=2).errors
    cli("edit", run, "--reset")
    cli("transform", neural_run, "in.csv", "--out", name)
    assert "from another run" in cli("prevalence", run, *by_side, status=2).errors
    errors = cli("effects", run, "--documents", name, "--formula", "side", status=2).errors
    assert "from another run" in errors


def test_a_table_without_a_mark_goes_by_its_labels(run_folder, neural_run):
    model = TopicModel.load(run_folder).rename_topics({0: "One", 1: "Two"})
    sides = np.arange(482) % 2
    table = model.document_table()
    with pytest.raises(InputError, match="from another run"):
        TopicModel.load(neural_run).prevalence(sides, documents=table)
    table.attrs.clear()
    assert model.prevalence(sides, documents=table).equals(model.prevalence(sides))
    with pytest.raises(InputError, match="labels on other topics"):
        model.rename_topics({0: "Two", 1: "One"}).prevalence(sides, documents=table)


def modes(folder):
    return {
        path.relative_to(folder).as_posix(): stat.S_IMODE(path.stat().st_mode)
        for path in folder.rglob("*")
    }


@posix
def test_modes_outlast_every_replacement(run, planted_csv, cli):
    for path in run.rglob("*.*"):
        path.chmod({"report.html": 0o644, "topics.csv": 0o440}.get(path.name, 0o600))
    before = modes(run)
    cli("edit", run, "--split", 2)
    after = modes(run)
    kept = {
        after.pop(name) for name in list(after) if name.startswith(".edits") and "." in name[1:]
    }
    after = {name: mode for name, mode in after.items() if not name.startswith(".edits")}
    assert after == before | {"splits.safetensors": 0o600, "shares.safetensors": 0o600}
    assert kept == {0o600}
    cli("report", run)
    cli(
        "fit", planted_csv, "--out", run, "--overwrite", "--topics", 4, "--epochs", 1, "--refits", 0
    )
    TopicModel.load(run).save(run, overwrite=True)
    del before["refits.safetensors"]  # which the last fit has none of
    assert modes(run) == before


@posix
def test_the_cache_is_private(planted, tmp_path, monkeypatch):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path))
    tmp_path.chmod(0o755)
    (tmp_path / "corpus").mkdir(0o755)
    TopicModel(4, model="lda", epochs=20).fit(planted.texts)
    assert set(modes(tmp_path).values()) == {0o700, 0o600}
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755  # which is the user's own


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's maps")
def test_no_mapped_file_is_deleted_or_replaced(run, articles_csv, cli, tmp_path, monkeypatch):
    """As Windows demands."""

    def refusing(function):
        def checked(*paths, **options):
            maps = Path("/proc/self/maps").read_text()
            if any(f"{path}\n" in maps for path in paths if run in Path(path).parents):
                raise PermissionError(13, "The file is used by another process", str(paths[-1]))
            return function(*paths, **options)

        return checked

    monkeypatch.setattr(mapped, "SMALL_BYTES", 1 << 10)
    monkeypatch.setattr(os, "unlink", refusing(os.unlink))
    monkeypatch.setattr(os, "replace", refusing(os.replace))
    held = TopicModel.load(run)
    with pytest.raises(PermissionError):
        (run / "corpus.safetensors").unlink()
    del held
    cli("edit", run, "--merge", 0, 1)
    cli("name", run, "--knowledge", articles_csv)
    cli("report", run)
    new = shutil.copy(articles_csv, tmp_path)
    cli("update", run, new, "--out", run, "--overwrite")
    assert len(TopicModel.load(run).document_table()) == 482 + 7


def test_a_table_that_cannot_be_checked_gets_a_warning(run_folder, neural_run, cli, tmp_path):
    table = TopicModel.load(neural_run).document_table().assign(side=np.arange(482) % 2)
    table.to_csv(tmp_path / "old.csv", index=False)
    errors = cli(
        "prevalence", run_folder, "--documents", tmp_path / "old.csv", "--by", "side"
    ).errors
    assert "transform from this run, which marks it" in errors
