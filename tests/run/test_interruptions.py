"""A kill or a full disk at any write. Signals during training are in `training/test_loop.py`."""

import subprocess
import sys

import pytest

from topicpiece import InputError, TopicModel

resource = pytest.importorskip("resource")

RESULTS = "weights.safetensors", "topics.json", "documents.parquet", "logs/metrics.csv"
# One process pays for the imports, and forks a fit for each moment to be killed at.
KILLER = """
import itertools, os, pathlib, signal, sys
import topicpiece.cli.modelling, topicpiece.training.loop, torch._dynamo
from topicpiece.cli import main

for moment in itertools.count(0, 2):
    if (child := os.fork()) == 0:
        writes, replace = itertools.count(), pathlib.Path.replace

        def dying(draft, path):
            if next(writes) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(draft, path)

        pathlib.Path.replace = dying
        os._exit(main([*sys.argv[2:], "--out", f"{sys.argv[1]}/{moment}"]))
    if os.waitpid(child, 0)[1] != signal.SIGKILL:
        break
"""


@pytest.fixture
def command(planted_csv):
    return "fit", str(planted_csv), "--topics", "4", "--epochs", "2"


def results(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


@pytest.mark.skipif(sys.platform != "linux", reason="forking after these imports needs Linux")
def test_a_kill_at_any_write_can_be_resumed(command, cli, tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, tmp_path, *command], check=True, timeout=300)
    *killed, whole = sorted(tmp_path.iterdir(), key=lambda folder: int(folder.name))
    assert len(killed) >= 9
    for folder in killed:
        with pytest.raises(InputError, match=r"unfinished|not a run"):
            TopicModel.load(folder)
        assert cli(*command, "--out", folder, "--resume")[0] == 0
        assert results(folder) == results(whole)
        assert not list(folder.rglob("*.draft"))


@pytest.mark.parametrize("room", [1_000, 30_000, 100_000, 1_000_000])
def test_a_full_disk_leaves_the_old_run_and_no_bad_entry(
    room, command, run, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
    before, usual = results(run), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        status, _, errors = cli(*command, "--out", run, "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (status, "too large" in errors.splitlines()[-1], results(run)) == (2, True, before)
    assert cli(*command, "--out", run, "--overwrite", "--resume")[0] == 0
    assert cli(*command, "--out", tmp_path / "whole")[0] == 0
    assert results(run) == results(tmp_path / "whole")
