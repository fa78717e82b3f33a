"""No command writes over an input."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.commands import run_command

QUICK = "--model", "lda", "--topics", "4", "--epochs", "5"


@pytest.fixture(scope="module")
def made(planted, articles_csv, tmp_path_factory):
    """A project with a run of a table and a run of a folder, each fitted by relative paths."""
    root = tmp_path_factory.mktemp("project")
    (root / "data" / "letters").mkdir(parents=True)
    pd.DataFrame({"text": planted.texts, "party": "Greens"}).to_csv(root / "data/mine.csv")
    shutil.copy(articles_csv, root / "data/articles.csv")
    for number, text in enumerate(planted.texts[:40]):
        (root / f"data/letters/{number}.md").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        run_command("fit", "data/mine.csv", "--out", "runs/r", *QUICK)
        run_command("name", "runs/r", "--knowledge", "data/articles.csv")
        run_command("fit", "data/letters", "--out", "runs/letters", *QUICK)
    return root


@pytest.fixture(params=["in place", "copied", "of an earlier release"])
def project(request, made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = made if request.param == "in place" else shutil.copytree(made, tmp_path / "moved")
    if request.param == "of an earlier release":
        for path in root.glob("runs/*/run.json"):
            record = json.loads(path.read_text())
            del record["origin"]
            path.write_text(json.dumps(record | {"format_version": 1}))
    return root


@pytest.fixture
def refused(cli):
    def check(file, *arguments):
        before = Path(file).read_bytes()
        errors = cli(*arguments, status=2).errors
        assert "would replace the input" in errors
        assert Path(file).read_bytes() == before

    return check


def test_a_runs_input_is_safe_by_every_spelling(project, refused, planted_csv, monkeypatch):
    run, mine = project / "runs/r", project / "data/mine.csv"
    monkeypatch.setenv("HOME", str(project))
    Path("soft.csv").symlink_to(mine)
    Path("hard.csv").hardlink_to(mine)
    Path("linked").symlink_to(mine.parent)
    for out in (mine, "soft.csv", "hard.csv", "linked/mine.csv", "~/runs/../data/mine.csv"):
        refused(mine, "prevalence", run, "--by", "party", "--out", "first.csv", out)
        refused(mine, "topics", "~/runs/r", "--out", out)
        refused(mine, "transform", run, planted_csv, "--out", out)
    assert not Path("first.csv").exists()
    articles = project / "data/articles.csv"
    refused(articles, "topics", run, "--out", articles)


def test_a_file_in_an_input_folder_is_safe_and_our_own_table_there_is_not(project, refused, cli):
    run, letters = project / "runs/letters", project / "data/letters"
    (letters / "3.md").write_text("Corrected since the fit.")
    refused(letters / "3.md", "topics", run, "--out", letters / "3.md")
    for _ in range(2):
        cli("topics", run, "--out", letters / "table.md")
    (letters / "table.md").unlink()


def test_an_input_that_moved_alone_is_known_by_its_name(made, refused, tmp_path):
    run = shutil.copytree(made / "runs/r", tmp_path / "r")
    record = json.loads((run / "run.json").read_text())
    record["origin"]["inputs"] = [str(tmp_path / "gone/mine.csv")]
    (run / "run.json").write_text(json.dumps(record))
    mine = shutil.copy(made / "data/mine.csv", tmp_path)
    refused(mine, "topics", run, "--out", mine)


def test_another_file_of_the_inputs_name_may_be_replaced(made, cli, tmp_path):
    (tmp_path / "mine.csv").write_text("old")
    cli("topics", made / "runs/r", "--out", tmp_path / "mine.csv")
    assert len(pd.read_csv(tmp_path / "mine.csv")) == 4


def test_a_commands_own_inputs_are_safe(made, refused, planted_csv, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = made / "runs/r"
    for name in ("topics.csv", "settings.csv"):
        shutil.copy(planted_csv, name)
    refused("topics.csv", "transform", run, "topics.csv", "--out", tmp_path / "topics.csv")
    refused("topics.csv", "evaluate", run, "--reference", "topics.csv", "--out", ".")
    refused("topics.csv", "evaluate", run, "--held-out", "topics.csv", "--out", ".")
    refused("settings.csv", "compare", run, "--reference", "settings.csv", "--out", ".")
    with Path("vectors.csv").open("wb") as stream:
        np.save(stream, np.ones((2, 2)))
    vectors = "--embeddings", "vectors.csv", "--out", "vectors.csv"
    refused("vectors.csv", "transform", run, planted_csv, *vectors)
    cli("knowledge", "build", made / "data/articles.csv", "--out", "k.parquet")
    refused("k.parquet", "knowledge", "build", "k.parquet", "--out", "k.parquet")


def test_a_fit_does_not_replace_the_run_that_holds_its_input(run, refused):
    excerpts = run / "excerpts.parquet"
    refused(excerpts, "fit", excerpts, "--out", run, "--overwrite", *QUICK)
