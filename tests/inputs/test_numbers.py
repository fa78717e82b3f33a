"""A column's number gives what its name gives."""

from pathlib import Path

import pandas as pd
import pytest

from topicpiece import InputError, TopicModel
from topicpiece.inputs.covariates import Covariates
from topicpiece.inputs.metadata import stored_name
from topicpiece.inputs.reading import read_documents
from topicpiece.run.run import Run
from topicpiece.settings import DataSettings

SAMPLES = Path(__file__).parents[1] / "run/samples"


def test_numbers_hold_for_a_stored_run(planted, cli, tmp_path):
    """An OCTIS corpus has no header. This one has ids too, which a run moves to the front."""
    path, run, size = tmp_path / "corpus.tsv", tmp_path / "run", 120
    table = {"text": planted.texts[:size], "part": ["a", "b"] * (size // 2)}
    table |= {"label": planted.main_topics[:size], "id": [f"d{row}" for row in range(size)]}
    pd.DataFrame(table).to_csv(path, sep="\t", header=False, index=False)
    cli("fit", path, "--no-header", "--id-column", 4, "--topics", 4, "--refits", 0, "--out", run)
    assert list(Run.load(run).columns) == ["column_4", "column_2", "column_3"]
    cli("edit", run, "--rename", 0, "Mine")
    cli("update", run, path, "--no-header", "--out", run, "--overwrite")
    for command in (
        "evaluate --labels {}3",
        "prevalence --by {}2 --cluster {}4 --weights {}3",
        "prevalence --codes {}2",
        "documents --where {}3==1",
        "effects --formula Q('{0}3') --trend {0}3",
    ):
        verb, *options = command.split()
        by_number, by_name = (
            cli(verb, run, *(option.format(start) for option in options)).output
            for start in ("", "column_")
        )
        assert by_number == by_name.replace("column_3')", "3')").replace("column_3=", "3=")
    assert "column_4" in cli("documents", run).output
    assert "holds the texts" in cli("prevalence", run, "--by", 1, status=2).errors
    model = TopicModel.load(run)
    assert model.prevalence([2, 3]).equals(model.prevalence(["column_2", "column_3"]))
    assert '"column_2"' in model.report(by=2, cluster=4).html


def test_a_name_wins_and_a_doubt_is_an_error(tmp_path):
    for name, header in (("a", "3,text,year,,party"), ("b", "3,text,Year,,sex")):
        (tmp_path / f"{name}.csv").write_text(f"{header}\nx,Some words,2020,,y\n")
    columns = read_documents(sorted(tmp_path.iterdir()), DataSettings(split="paragraphs")).columns
    assert [stored_name(columns, number) for number in (1, 3)] == ["3", "3"]
    for number in (2, 4, 5):
        with pytest.raises(InputError, match="differs between the inputs"):
            stored_name(columns, number)
    columns = read_documents([tmp_path / "a.csv"], DataSettings()).columns
    assert Covariates.of(columns, ["5", "party"]).values == {"party": ["y"]}
    with pytest.raises(InputError, match="not known"):
        stored_name(Run.load(SAMPLES / "format-1-dmr-edited").columns, 1)
