"""DDP with two CPU processes."""

import json
import os
import subprocess
import sys
from multiprocessing import active_children

import numpy as np
import pandas as pd
import pytest
from lightning_fabric.plugins.environments.lightning import find_free_network_port

from tests.networks import QUICK_FLAGS
from tests.training.test_loop import at_step

OPTIONS = ["--model", "prodlda", "--tokenizer", "bpe", *QUICK_FLAGS]
OPTIONS += ["--topics", "4", "--epochs", "8", "--device", "cpu"]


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
def test_a_killed_device_ends_the_fit_which_resumes_to_the_same_result(
    on_two_nodes, planted_csv, cli, tmp_path, monkeypatch
):
    command = "fit", planted_csv, *OPTIONS, "--devices", 2, "--out", tmp_path
    threads = os.environ.get("OMP_NUM_THREADS")
    others = set(active_children())
    with monkeypatch.context() as patch:
        at_step(patch, 20, lambda _: [child.kill() for child in {*active_children()} - others])
        status, _, errors = cli(*command)
    assert (status, errors.count("error"), "Process 1 on" in errors.splitlines()[-1]) == (
        2,
        1,
        True,
    )
    assert cli(*command, "--resume")[0] == 0
    assert os.environ.get("OMP_NUM_THREADS") == threads
    logs = [pd.read_csv(folder / "logs/metrics.csv") for folder in (tmp_path, on_two_nodes / "0")]
    np.testing.assert_allclose(*logs, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [("--nodes 2", "NODE_RANK"), ("--devices 2 --batch-size 3", "at least 2 documents")],
)
def test_mistakes_are_named_before_any_process_starts(options, message, planted_csv, cli, tmp_path):
    status, _, errors = cli("fit", planted_csv, *OPTIONS, *options.split(), "--out", tmp_path)
    assert (status, message in errors) == (2, True)
