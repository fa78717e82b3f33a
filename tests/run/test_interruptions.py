"""A kill or a full disk at any write. Signals during training are in `training/test_loop.py`."""

import itertools
import shutil
import signal
from pathlib import Path

import pytest

from topicpiece import InputError, TopicModel
from topicpiece.run.run import Run
from topicpiece.training.saving import Held

resource = pytest.importorskip("resource")

RESULTS = "weights.safetensors", "topics.json", "documents.parquet", "logs/metrics.csv"


@pytest.fixture
def command(planted_csv):
    return "fit", str(planted_csv), "--topics", "4", "--epochs", "2"


def results(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["admixture", "prodlda"])
def test_a_kill_at_any_write_can_be_resumed(model, command, cli, tmp_path, monkeypatch):
    """A kill leaves what is on the disk at that moment, so copies of one fit stand for many."""
    command, whole, killed = (*command, "--model", model), tmp_path / "whole", []
    moments, replace = itertools.count(), Path.replace

    def copying(draft, path):
        if whole.exists() and (moment := next(moments)) % 2 == 0:
            killed.append(shutil.copytree(whole, tmp_path / str(moment)))
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Held, "write_if_due", Held.write)
        patch.setattr(Path, "replace", copying)
        cli(*command, "--out", whole)
    assert len(killed) >= 9
    for folder in killed:
        if not (folder is killed[-1] and (folder / "run.json").exists()):  # cut off in its report
            with pytest.raises(InputError, match=r"unfinished|not a run"):
                TopicModel.load(folder)
        cli(*command, "--out", folder, "--resume")
        assert results(folder) == results(whole)
        assert not list(folder.rglob("*.draft"))


@pytest.mark.parametrize("room", [1_000, 30_000, 100_000])
def test_a_full_disk_leaves_the_old_run_and_no_bad_entry(
    room, command, run, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
    command = *command, "--model", "prodlda"  # whose checkpoints are the largest files
    before, usual = results(run), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        errors = cli(*command, "--out", run, "--overwrite", status=2).errors
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "too large" in errors.splitlines()[-1]
    assert results(run) == before
    cli(*command, "--out", run, "--overwrite", "--resume")
    cli(*command, "--out", tmp_path / "whole")
    assert results(run) == results(tmp_path / "whole")


@pytest.fixture
def interrupted(cli, monkeypatch):
    """Run a command that stops when only its outputs are left to write."""

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(Run, "save_outputs", lambda *_: signal.raise_signal(signal.SIGINT))
            cli(*arguments, status=130)

    return run


def test_resuming_replaces_a_run_only_with_the_fit_that_began_to(
    command, interrupted, cli, tmp_path
):
    out = "--out", tmp_path
    cli(*command, *out)
    cli("edit", tmp_path, "--rename", 0, "Mine")
    interrupted(*command, *out, "--overwrite", "--seed", 1)
    cli(*command, *out, "--resume")
    assert TopicModel.load(tmp_path).labels_[0] == "Mine"
    cli(*command, *out, "--resume", "--seed", 1)
    assert TopicModel.load(tmp_path).seed == 1


def test_resuming_refuses_what_changed(command, interrupted, cli, tmp_path):
    samples, tokenizer = Path(__file__).parent / "samples", tmp_path / "tokenizer.model"
    shutil.copy(samples / "format-1-bpe/tokenizer.model", tokenizer)
    command += "--out", tmp_path / "run", "--tokenizer", tokenizer, "--resume"
    interrupted(*command)
    assert "--no-text changed" in cli(*command, "--no-text", status=2).errors
    cli(*command[:6], "--tokenizer", "bpe", "--out", tmp_path / "other")
    shutil.copy(tmp_path / "other/tokenizer.model", tokenizer)
    assert "the tokenizer" in cli(*command, status=2).errors
    cli("evaluate", tmp_path / "run/checkpoints/last.ckpt")
