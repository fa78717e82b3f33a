"""What the three doors share, and what each says its own way."""

import argparse
import io
import itertools
import json
import subprocess
import sys
from types import ModuleType
from typing import Annotated

import pytest

from topicpiece import TopicModel
from topicpiece.analyses import ANALYSES
from topicpiece.analyses.finding import Finding
from topicpiece.cli.parser import build_parser
from topicpiece.output.tables import Column, Table
from topicpiece.pipeline import publish
from topicpiece.settings import Settings
from topicpiece.support import console, progress
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled, through


def flags(parser=None, command=""):
    """How many values each takes."""
    parser, found = parser or build_parser(), {}
    parser.complete()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found |= flags(inner, f"{command}{name} ")
        for flag in action.option_strings:
            found[command + flag] = action.nargs
    return found


def test_help_fits_a_screen_and_help_all_has_every_flag(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert len(cli("fit", "--help").output.splitlines()) <= 30
    every, whole = (
        [f.split()[1] for f in flags() if f.startswith("fit ")],
        cli("fit", "--help-all").output,
    )
    assert [flag for flag in every if flag not in whole.replace(",", " ").split()] == []


def test_help_imports_nothing_heavy():
    code = "import sys, atexit, topicpiece.cli as c; atexit.register(lambda: print(*sys.modules))"
    command = [sys.executable, "-c", f"{code}; c.main(['fit', '--help'])"]
    assert not {"torch", "numpy"} & set(subprocess.check_output(command, text=True).split())


def test_each_door_spells_a_setting_as_it_takes_it():
    taken, parameters = flags(), TopicModel().get_params()
    for key, default in Settings().to_keys().items():
        if key != "data.path":
            with through("command"):
                assert f"fit {spelled(key, False if default is True else None)}" in taken
            name = spelled(key).partition("[")[0]
            assert name in (*parameters, "embeddings", "metadata") or "command line's --" in name
    with through("hydra"):
        assert spelled("trainer.device", "cpu") == "trainer.device=cpu"


def test_one_mistake_in_two_spellings(planted, planted_csv, cli, tmp_path):
    assert (
        "Lower --topics or"
        in cli("fit", planted_csv, "--out", tmp_path, "--topics", 999, status=2).errors
    )
    with pytest.raises(ValueError, match="Lower n_topics or min_document_words"):
        TopicModel(999).fit(planted.texts)


def test_a_log_gets_a_line_now_and_then(monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    clock = itertools.count(0, 0.1)
    monkeypatch.setattr("tqdm.std.time", lambda: next(clock))
    with console.progress():
        list(progress.bar("Quick", "step", range(10)))
        with progress.bar("Long", "step", total=1000) as bar:
            for _ in range(1000):
                bar.update()
    lines = log.getvalue().split("\n")
    assert (lines.pop(), "\r" in log.getvalue()) == ("", False)
    assert 2 <= len(lines) <= 5
    assert all(line.startswith("Long: ") and " of 1000 " in line for line in lines)


def test_a_failed_report_costs_no_fit(planted_csv, cli, tmp_path, monkeypatch):
    command = "fit", planted_csv, "--out", tmp_path, "--topics", 4, "--epochs", 1
    with monkeypatch.context() as patch:
        patch.setattr(publish, "content", lambda *_, **__: 1 / 0)
        output, errors = cli(*command)
    assert "NPMI" in output
    assert "its report failed" in errors
    assert len(json.loads((tmp_path / "topics.json").read_text())) == len(
        TopicModel.load(tmp_path).topics_
    )
    cli(*command, "--resume")
    assert (tmp_path / "report.html").exists()


def test_an_analysis_is_one_module_and_one_line(run_folder, cli, monkeypatch):
    def lengths(run, first: Annotated[int, About("how many")] = 2):
        rows = [[int(length)] for length in run.data.corpus.lengths[:first]]
        return Finding(lambda: Table("lengths", "Words", [Column("words", "d")], rows), None)

    module = ModuleType("lengths")
    module.lengths = lengths
    monkeypatch.setitem(sys.modules, "topicpiece.analyses.lengths", module)
    monkeypatch.setitem(ANALYSES, "lengths", "Count words.")
    expected = TopicModel.load(run_folder)._run.data.corpus.lengths[:3]
    assert cli("lengths", run_folder, "--first", 3).output.split()[-3:] == list(map(str, expected))


def test_a_misspelt_flag_gets_one_line_with_the_right_one(cli):
    errors = cli("fit", "texts.csv", "--out", "run", "--topcs", 5, status=2).errors
    assert errors == "error: topicpiece fit has no option --topcs. Did you mean --topics?\n"
