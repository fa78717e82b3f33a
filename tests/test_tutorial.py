"""The tutorial runs as typed, and what it says of its results is so."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import run_command

PAGE = Path(__file__).parents[1] / "docs/tutorial.md"


def follow(capture):
    """Take each step. Gives each output that the page shows, and the command's own."""
    outputs, printed = [], ""
    blocks = re.findall(r"(?s)```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"))
    for language, block in blocks:
        if language == "python":
            exec(block, {})
        elif language == "csv":
            Path("subjects.csv").write_text(block)
        elif language == "sh":
            for command in block.splitlines():
                run_command(*shlex.split(command)[1:])
                printed = capture()
        else:
            outputs.append((block, printed))
    return outputs


@pytest.mark.slow
def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for shown, printed in follow(lambda: capsys.readouterr().out):
        assert shown.split("\n")[0].split() in [line.split() for line in printed.splitlines()]
        if "source_row" in shown:  # many texts are nearly tied, and rounding chooses among them
            assert re.findall(r"(?m)^ +1 +(?:9\d|100)% ", printed) and "terrorist" in printed
        else:
            words, found = (set(re.findall(r"[A-Za-z_]{3,}", text)) for text in (shown, printed))
            assert len(words & found) > 0.5 * len(words)

    trends = pd.read_csv("trends.csv").set_index("year").groupby("label")["share"].idxmax()
    assert (trends["Soviet Union"], trends["Terrorism"]) == ("1950s", "2000s")
    terrorism = pd.read_csv("parties.csv").set_index("label").loc["Terrorism"]
    assert terrorism["low"] < 0 < 0.005 < terrorism["estimate"] < 0.03
    assert pd.read_csv("speeches.csv")["president"].nunique() == 14
    assert all(Path(name).stat().st_size for name in ("trends.png", "trends.pdf", "parties.tex"))

    run_command("prevalence", "second", "--codes", "sheet.csv", "--out", "coded.csv")
    run_command("documents", "second", "--codes", "sheet.csv", "--out", "all.csv")
    truth = pd.read_csv("all.csv")["text"].str.contains("terroris|qaida", case=False).mean()
    terrorism = pd.read_csv("coded.csv").set_index("label").loc["terrorism"]
    assert terrorism["low"] < truth < terrorism["high"]

    formula = "--formula", "party + bs(year, df=5)", "--contrast", "party", "--topics", "1"
    run_command("effects", "second", *formula, "--cluster", "none", "--out", "naive.csv")
    assert pd.read_csv("naive.csv")["p_value"].item() < 0.001
