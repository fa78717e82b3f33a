"""A kill or a full disk at any write. Signals during training are in `training/test_loop.py`."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from topicpiece import InputError, TopicModel
from topicpiece.run.run import Run

resource = pytest.importorskip("resource")

RESULTS = "weights.safetensors", "topics.json", "documents.parquet", "logs/metrics.csv"
# One process pays for the imports, and forks a fit for each moment to be killed at.
KILLER = """
import itertools, os, pathlib, signal, sys
import topicpiece.cli.modelling, topicpiece.training.loop, torch._dynamo
from topicpiece.cli import main
from topicpiece.training.saving import HeldCheckpoints

HeldCheckpoints.write_if_due = HeldCheckpoints.write
for moment in itertools.count(0, 2):
    if (child := os.fork()) == 0:
        writes, replace = itertools.count(), pathlib.Path.replace

        def dying(draft, path):
            if next(writes) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(draft, path)

        pathlib.Path.replace = dying
        os._exit(main([*sys.argv[2:], "--out", f"{sys.argv[1]}/{moment}"]))
    if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
        sys.exit(os.waitstatus_to_exitcode(status))
"""


@pytest.fixture
def command(planted_csv):
    return "fit", str(planted_csv), "--topics", "4", "--epochs", "2"


def results(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forking after these imports needs Linux")
@pytest.mark.parametrize("model", ["admixture", "prodlda"])
def test_a_kill_at_any_write_can_be_resumed(model, command, cli, tmp_path):
    command = *command, "--model", model
    subprocess.run([sys.executable, "-c", KILLER, tmp_path, *command], check=True, timeout=300)
    *killed, whole = sorted(tmp_path.iterdir(), key=lambda folder: int(folder.name))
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
    for other in (("edit", tmp_path), (*command, *out, "--overwrite", "--seed", 1)):
        interrupted(*other)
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
    cli(*command[:6], "--out", tmp_path / "other")
    shutil.copy(tmp_path / "other/tokenizer.model", tokenizer)
    assert "the tokenizer" in cli(*command, status=2).errors
    cli("evaluate", tmp_path / "run/checkpoints/last.ckpt")
