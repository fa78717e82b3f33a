"""DDP with two CPU processes."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from lightning_fabric.plugins.environments.lightning import find_free_network_port

from tests.networks import QUICK_FLAGS
from topicpiece import InputError, TopicModel
from topicpiece.run.run import Run

OPTIONS = ["--model", "prodlda", "--tokenizer", "bpe", *QUICK_FLAGS]
OPTIONS += ["--topics", "4", "--epochs", "8", "--device", "cpu"]
# The command, but its second process is killed at a step.
DYING = """
import os, signal, sys, time
from topicpiece.cli import main
from topicpiece.training.module import TopicModule

def die(module, *_):
    if module.global_step == 20 and module.global_rank:
        print(time.time(), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

TopicModule.on_train_batch_start = die
if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def on_two_nodes(planted_csv, private_cache, tmp_path_factory):
    """Each node is told another folder, to show which of them writes."""
    folder = tmp_path_factory.mktemp("nodes")
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
    command = [sys.executable, "-m", "topicpiece", "fit", planted_csv, *OPTIONS, "--nodes", "2"]
    nodes = [
        subprocess.Popen(
            [*command, "--out", folder / rank],
            env=os.environ | meeting | {"NODE_RANK": rank, "OMP_NUM_THREADS": "1"},
        )
        for rank in "01"
    ]
    try:
        assert [node.wait(timeout=300) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.kill()
    return folder


@pytest.mark.slow
def test_only_the_first_node_writes_and_losses_cover_both(on_two_nodes, neural_run, planted):
    assert [path.name for path in on_two_nodes.iterdir()] == ["0"]
    topics = json.loads((on_two_nodes / "0/topics.json").read_text())
    assert planted.matches([topic["words"] for topic in topics]) == [10] * 4
    # A loss that missed one process's share would be half as large.
    shared, alone = (pd.read_csv(f / "logs/metrics.csv") for f in (on_two_nodes / "0", neural_run))
    losses = ["train_loss", "val_loss"]
    np.testing.assert_allclose(shared[losses], alone[losses][:8], rtol=0.1)


@pytest.mark.slow
def test_the_nodes_sums_are_what_one_process_finds_in_their_run(on_two_nodes):
    run = Run.load(on_two_nodes / "0")
    table = pd.read_parquet(on_two_nodes / "0/documents.parquet")
    np.testing.assert_allclose(table["novelty"], run.model.novelty(run.recoverer, None), atol=1e-5)
    alone = run.recoverer.attribution.occurrences
    np.testing.assert_allclose(run.recoverer.topic_word, alone, rtol=1e-3, atol=1e-3)


@pytest.mark.slow
@pytest.mark.usefixtures("forked_devices")
def test_a_killed_device_ends_the_fit_within_a_minute_and_it_resumes_to_the_same_result(
    on_two_nodes, planted_csv, cli, tmp_path, monkeypatch
):
    (script := tmp_path / "dying.py").write_text(DYING)
    command = "fit", planted_csv, *OPTIONS, "--devices", "2", "--out", tmp_path / "run"
    ended = subprocess.run([sys.executable, script, *command], capture_output=True, text=True)
    assert time.time() - float(ended.stdout) < 60
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False)
    assert re.findall(r"error: (Process \d) on \S+ has died", ended.stderr) == ["Process 1"]

    handler, variables = signal.getsignal(signal.SIGTERM), os.environ.get("OMP_NUM_THREADS")
    output = cli(*command, "--resume").output
    assert "NPMI" in output
    assert (signal.getsignal(signal.SIGTERM), os.environ.get("OMP_NUM_THREADS")) == (
        handler,
        variables,
    )
    logs = [pd.read_csv(run / "logs/metrics.csv") for run in (tmp_path / "run", on_two_nodes / "0")]
    np.testing.assert_allclose(*logs, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.usefixtures("forked_devices")
def test_python_starts_the_processes_and_gets_their_model_or_their_mistake(planted):
    def model(topics, devices):
        letters = lambda texts: np.array([[t.count(c) for c in "aeiou"] for t in texts], "float32")  # noqa: E731
        trainer = {"devices": devices}
        return TopicModel(topics, embedding_model=letters, refits=0, device="cpu", trainer=trainer)

    shares = [model(4, devices).fit_transform(planted.texts) for devices in (2, 1)]
    np.testing.assert_allclose(*shares, atol=1e-4)
    with pytest.raises(InputError, match="Lower n_topics"):
        model(999, 2).fit(planted.texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [("--nodes 2", "NODE_RANK"), ("--devices 2 --batch-size 3", "at least 2 documents")],
)
def test_mistakes_are_named_before_any_process_starts(options, message, planted_csv, cli, tmp_path):
    errors = cli("fit", planted_csv, *OPTIONS, *options.split(), "--out", tmp_path, status=2).errors
    assert message in errors
