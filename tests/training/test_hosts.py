"""Two hosts, which are network namespaces that share nothing but a virtual cable."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

from topicpiece import TopicModel
from topicpiece.run.run import Run

pytestmark = pytest.mark.slow

OPTIONS = "--topics", "4", "--epochs", "15", "--device", "cpu"
# The command, but the second host's process is killed in its fourth pass.
DYING = """
import os, signal, sys
from topicpiece.cli import main
from topicpiece.training.passes import PassModule

def die(module, *_):
    if module.current_epoch == 3 and module.global_rank:
        print("dies", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

PassModule.on_train_batch_start = die
if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
"""


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


@pytest.fixture
def hosts():
    names = [f"topicpiece-{os.getpid()}-{number}" for number in range(2)]
    with ExitStack() as stack:
        for name in names:
            try:
                ip("netns", "add", name)
            except (OSError, subprocess.CalledProcessError):
                pytest.skip("network namespaces need root and iproute2")
            stack.callback(ip, "netns", "delete", name)
        ip("-n", names[0], "link", "add", "eth", "type", "veth", "peer", "eth", "netns", names[1])
        for number, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"10.0.0.{number}/24", "dev", "eth")
            ip("-n", name, "link", "set", "eth", "up")
            ip("-n", name, "link", "set", "lo", "up")
        yield names


@pytest.fixture
def start(hosts, planted_csv, tmp_path):
    """Each host has a folder, a cache and a copy of the input of its own."""
    started = []

    def on_both(*python):
        for rank, name in enumerate(hosts):
            (home := tmp_path / str(rank)).mkdir()
            texts = shutil.copy(planted_csv, home)
            own = {"NODE_RANK": str(rank), "TOPICPIECE_CACHE": str(home / "cache")}
            own |= {"MASTER_ADDR": "10.0.0.1", "MASTER_PORT": "29500", "GLOO_SOCKET_IFNAME": "eth"}
            fit = "fit", texts, "--out", home / "run", "--nodes", "2", *OPTIONS
            command = "ip", "netns", "exec", name, sys.executable, *python, *fit
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            env = os.environ | own | {"OMP_NUM_THREADS": "1"}
            started.append(subprocess.Popen(command, env=env, **pipes))
        return started

    yield on_both
    for process in started:
        process.kill()
        process.communicate()


def assert_same_run(folder, other):
    ours, theirs = TopicModel.load(folder), TopicModel.load(other)
    assert ours.topics_ == theirs.topics_
    np.testing.assert_allclose(ours.components_, theirs.components_, rtol=1e-3)
    shares = (Run.load(path).recoverer.document_topic for path in (folder, other))
    np.testing.assert_allclose(*shares, atol=1e-4)
    assert {path.name for path in folder.iterdir()} == {path.name for path in other.iterdir()}
    name = "corpus.safetensors"
    assert (folder / name).read_bytes() == (other / name).read_bytes()


def test_each_cleans_half_and_the_run_is_that_of_one_process(start, run_folder, tmp_path):
    processes = start("-m", "topicpiece")
    said = [process.communicate(timeout=600) for process in processes]
    assert [process.returncode for process in processes] == [0, 0], said
    cleaned = [int(re.search(r"cleans (\d+) of 482", errors)[1]) for _, errors in said]
    assert sum(cleaned) == 482
    assert cleaned == pytest.approx([241, 241], rel=0.1)
    assert (bool(said[0][0]), said[1][0], (tmp_path / "1/run").exists()) == (True, "", False)
    assert_same_run(tmp_path / "0/run", run_folder)


def test_a_death_on_one_host_ends_both_within_a_minute_and_one_process_resumes(
    start, cli, planted_csv, run_folder, tmp_path
):
    (script := tmp_path / "dying.py").write_text(DYING)
    first, second = start(script)
    assert second.stdout.readline() == "dies\n"
    errors = [process.communicate(timeout=60)[1] for process in (first, second)]
    assert (first.returncode, second.returncode, "Traceback" in "".join(errors)) == (2, 2, False)
    assert "Another process of the fit has failed" in errors[0]
    assert re.search(r"error: Process 1 on \S+ has died", errors[1])

    errors = cli("fit", planted_csv, "--out", tmp_path / "0/run", *OPTIONS, "--resume").errors
    assert "Resuming" in errors
    assert_same_run(tmp_path / "0/run", run_folder)
