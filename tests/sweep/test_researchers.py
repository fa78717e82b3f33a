"""docs/researchers.md, followed as it is written."""

import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.planted import planted_corpus
from tests.test_docs import ROOT, blocks

PAGE = ROOT / "docs/researchers.md"
CHEAP = "seed=0,1", "trainer.epochs=2", "data.embeddings=vectors.npy"
BASELINES = ["lda", "prodlda", "combined_tm", "etm", "ecrtm", "fastopic"]


def install(source, monkeypatch):
    """The files that `pip install` would leave."""
    project = tomllib.loads(*blocks(PAGE, "toml"))["project"]
    Path("mine.py").write_text(source)
    (about := Path("my_models-0.1.dist-info")).mkdir()
    (about / "METADATA").write_text("Name: {name}\nVersion: {version}\n".format(**project))
    ((group, models),) = project["entry-points"].items()
    (about / "entry_points.txt").write_text(f"[{group}]\nmine = {models['mine']}\n")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(sys.modules, "mine", None)  # so that it is put back as it was
    del sys.modules["mine"]


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_guide_goes_from_a_new_model_to_a_table(cli, hydra, monkeypatch):
    planted = planted_corpus(80)
    pd.DataFrame({"text": planted.texts, "label": planted.main_topics}).to_csv("texts.csv")
    np.save("vectors.npy", planted.embeddings())
    split, model, other = blocks(PAGE, "python")
    lines = "".join(blocks(PAGE, "sh")).splitlines()
    fit, evaluate, train, compare = (shlex.split(line)[1:] for line in lines)
    exec(split, {})
    install(model, monkeypatch)
    cli(*fit)
    assert "Of the test texts: purity" in cli(*evaluate).output
    assert "Welch" in hydra(*train, *CHEAP).output
    exec(other, {})  # a reader whose table has a split skips the first block
    cli(*compare)

    first, table = (
        pd.read_csv(f"{f}/results.csv", index_col=0) for f in ("sweep/tables", "tables")
    )
    assert [name.split()[0] for name in table.index] == [*BASELINES, "nmf", "mine"]
    pd.testing.assert_frame_equal(first, table.drop("nmf"), check_dtype=False)
    assert table[["NPMI@10", "TD@25 SD", "test NMI", "test F1"]].notna().all(axis=None)
    blank = [name.split()[0] for name in table.index[table["perplexity"].isna()]]
    assert blank == ["combined_tm", "fastopic", "nmf"]
    if shutil.which("pdflatex"):
        (floating,) = blocks(PAGE, "latex")
        page = rf"\documentclass{{article}}\begin{{document}}{floating}\end{{document}}"
        Path("paper.tex").write_text(page)
        done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True)
        assert (done.returncode, b"Overfull" in done.stdout) == (0, False), done.stdout
