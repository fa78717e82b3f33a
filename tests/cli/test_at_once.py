"""What is stored so that a command can answer at once gives what the slow way gives."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from topicpiece.run import layout

SCRIPT = """
import json, sys
from topicpiece.cli import main

for command in json.loads(sys.argv[1]):
    assert main(command) == 0
    heavy = {"torch", "numba", "pytorch_lightning", "matplotlib", "simplemma"} & set(sys.modules)
    assert not heavy, (command, heavy)
"""


def test_reading_and_renaming_import_no_torch(hostile_run, tmp_path):
    run = str(shutil.copytree(hostile_run, tmp_path / "run"))
    commands = [
        ["topics", run],
        ["prevalence", run, "--by", "year", "--out", str(tmp_path / "shares.csv")],
        ["documents", run],
        ["documents", run, "--topic", "none"],
        ["edit", run, "--rename", "1", "Mine"],
        ["edit", run, "--undo"],
    ]
    done = subprocess.run([sys.executable, "-c", SCRIPT, json.dumps(commands)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
def test_the_derived_files_change_no_answer(run, cli, tmp_path):
    cli("edit", run, "--merge", 0, 1, "--drop", 3)
    slow = shutil.copytree(run, tmp_path / "slow")
    (slow / layout.TOPIC_WORD).write_bytes(b"damaged")
    (slow / layout.REPORT).write_text("of another release")
    assert cli("documents", run) == cli("documents", slow)
    for folder in (run, slow):
        cli("edit", folder, "--rename", 2, "</script> $data")
    for name in (layout.REPORT, layout.TOPIC_WORD):
        assert (run / name).read_bytes() == (slow / name).read_bytes()
    tables = (pd.read_parquet(folder / layout.DOCUMENTS) for folder in (run, slow))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
