"""A run that stays open: undo, kills at every write, and a command beside it."""

import errno
import itertools
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import InputError, TopicModel
from topicpiece.pipeline import live as module
from topicpiece.pipeline.live import LiveRun, StaleError
from topicpiece.run import revision
from topicpiece.run.inputs import Inputs
from topicpiece.run.run import Run
from topicpiece.run.writer import BusyError, claim

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")

SAMPLES = Path(__file__).parent / "samples"
EDITS = {
    "Renamed topic 1 to 'One'": {"rename": 1, "label": "One"},
    "Added topic 4, 'Sky'": {"add": "Sky", "words": ["comet"]},
    "Split topic 0": {"split": 0},
    "Moved 2 texts to topic 5": {"move": [3, 4], "to": 5},
    "Merged topics 2 and 3": {"merge": [3, 2]},
    "Dropped topic 1": {"drop": 1},
    "Restored topic 1": {"restore": 1},
}


@pytest.fixture(autouse=True)
def no_timer(monkeypatch):
    """The derived files follow only when a test says so."""
    monkeypatch.setattr(module, "IDLE_SECONDS", 1e6)


def made(live, *edits):
    for edit in edits:
        run, _ = live.edit(edit, live.current()[1])
    return run


def seen(run):
    """All that a reader gets of the edits."""
    shares = run.recoverer.document_topic.tobytes(), run.main_topics.tobytes()
    return json.dumps([run.results.topics, run.results.metrics]), run.model.mark, shares


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_undo_gives_back_each_state_after_a_restart(run):
    live, before = LiveRun(run), files(run)
    states = [(seen(live.current()[0]), live.current()[1])]
    for number, edit in enumerate(EDITS.values()):
        edited, state = live.edit(edit, states[-1][1])
        states.append((seen(edited), state))
        assert seen(Run.load(run)) == seen(edited)
        if number == 3:
            live.close()
    live = LiveRun(run)
    assert live.history() == list(EDITS)
    while len(states) > 1:
        earlier, state = live.undo(states.pop()[1])
        assert (seen(earlier), state) == states[-1]
    with pytest.raises(InputError, match="no edit to undo"):
        live.undo(state)
    live.close()
    assert files(run).items() >= before.items()
    assert not {"splits.safetensors", "added.safetensors"} & {*files(run)}


def test_a_kill_at_any_write_leaves_the_state_before_or_after(run, cli, tmp_path, monkeypatch):
    """A kill leaves what is on the disk at that moment, so copies stand for many."""
    live, killed, moments, replace = LiveRun(run), [], itertools.count(), Path.replace
    states = [seen(live.current()[0])]

    def copying(draft, path):
        killed.append((shutil.copytree(run, tmp_path / str(next(moments))), len(states) - 1))
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying)
        states.append(seen(made(live, {"add": "Sky", "words": ["comet"]})))
        live.close()
        states.append(seen(live.undo(live.current()[1])[0]))
    assert len(killed) > 15
    for folder, confirmed in killed:
        assert seen(Run.load(folder)) == states[confirmed]
    for folder, confirmed in killed[3::6]:
        cli("edit", folder, "--rename", 0, "Mine")
        table = pd.read_parquet(folder / "documents.parquet")
        assert ("topic_4" in table, "Mine" in {*table["main_label"]}) == (confirmed == 1, True)
        assert not list((folder / ".edits").glob("*.draft"))


def test_a_full_disk_changes_nothing(run, monkeypatch):
    live, replace = LiveRun(run), Path.replace
    before, state = live.current()

    def full(draft, path):
        if Path(path).name == "history.json":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        with pytest.raises(OSError, match="No space"):
            live.edit({"merge": [0, 1]}, state)
    for edit in ({"merge": [0, 9]}, {"move": 3, "to": 1}, {"add": "A", "words": "comet"}, []):
        with pytest.raises(InputError):
            live.edit(edit, state)
    assert (live.current(), live.history()) == ((before, state), [])
    assert seen(Run.load(run)) == seen(before)
    assert made(live, {"drop": 0}).results.numbers == [1, 2, 3]


def test_a_tab_and_a_command_lose_no_edit(run, cli):
    live, other = LiveRun(run), LiveRun(run)
    state = live.current()[1]
    made(other, {"merge": [0, 1]})
    with pytest.raises(StaleError):
        live.edit({"drop": 2}, state)
    cli("edit", run, "--rename", 2, "Two")
    with claim(run, overwrite=True), pytest.raises(BusyError):
        made(live, {"drop": 3})
    assert made(live, {"drop": 3}).results.topics[1]["label"] == "Two"
    assert "Undone: Dropped topic 3" in cli("edit", run, "--undo").errors
    assert other.current()[0].results.numbers == [0, 2, 3]
    assert other.history() == ["Merged topics 0 and 1", "Renamed topic 2 to 'Two'"]
    TopicModel.load(run).reset_topics().save(run, overwrite=True)
    assert (live.history(), live.current()[0].results.numbers) == ([], [0, 1, 2, 3])


def test_a_reader_that_an_edit_overtakes_reads_again(run, monkeypatch):
    live, load = LiveRun(run), Inputs.load

    def overtaken(*arguments):
        monkeypatch.setattr(Inputs, "load", load)
        made(live, {"merge": [0, 1]}, {"split": 2})
        return load(*arguments)

    monkeypatch.setattr(Inputs, "load", overtaken)
    assert seen(Run.load(run)) == seen(live.current()[0])


def test_the_tables_follow_by_themselves_and_never_show_an_overtaken_state(run, monkeypatch):
    live, done, put = LiveRun(run), threading.Event(), revision.put_in_place
    made(live, {"merge": [0, 1]})
    before = files(run)
    with monkeypatch.context() as patch:
        patch.setattr(module, "page_or_warning", lambda *_: made(live, {"drop": 3}) and "page")
        live.close()
    assert files(run) == before
    monkeypatch.setattr(revision, "put_in_place", lambda *given: (put(*given), done.set()))
    monkeypatch.setattr(module, "IDLE_SECONDS", 0)
    reopened = LiveRun(run)
    assert done.wait(60)
    reopened.close()
    assert list(pd.read_csv(run / "topics.csv")["topic"]) == [0, 2]
    assert pd.read_parquet(run / "documents.parquet").equals(TopicModel.load(run).document_table())
    assert files(run)["report.html"] != before["report.html"]


def test_the_sample_of_a_run_whose_files_are_behind_its_edits_opens(tmp_path):
    run = shutil.copytree(SAMPLES / "format-2-edited", tmp_path / "run")
    assert "topic_4" not in pd.read_parquet(run / "documents.parquet")
    model, texts = TopicModel.load(run), pd.read_parquet(run / "excerpts.parquet")
    assert (model.labels_[4], model.document_table()["topic_2"][0]) == ("Sky", 1)
    shares = model.document_table().filter(regex=r"^topic_\d")
    np.testing.assert_allclose(model.transform(texts), shares, atol=1e-5)
    live = LiveRun(run)
    assert live.history() == ["Added topic 4, 'Sky'", "Moved 1 text to topic 2"]
    assert not live.undo(live.current()[1])[0].model.curation.moves


def test_a_released_run_gets_todays_format_with_its_first_edit(tmp_path):
    run = shutil.copytree(SAMPLES / "format-1-dmr-edited", tmp_path / "run")
    live = LiveRun(run)
    before = live.current()[0]
    edited = made(live, {"drop": before.results.numbers[0]})
    assert json.loads((run / "run.json").read_text())["format_version"] == 2
    assert seen(Run.load(run)) == seen(edited)
    assert live.undo(live.current()[1])[0].results == before.results
