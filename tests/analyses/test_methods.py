import pickle
import re
import shlex

import pandas as pd
import pytest

from tests.commands import run_command
from topicpiece import TopicModel
from topicpiece.analyses.methods.repeating import _edits
from topicpiece.models import BUILT_IN
from topicpiece.models.registry import paper_of
from topicpiece.run.curation import Curation


def test_the_paragraph_has_the_runs_figures_and_a_reference_for_each_citation(run_folder, cli):
    text = cli("methods", run_folder).output
    model = TopicModel.load(run_folder)
    assert text == f"{model.methods()}\n"
    for figure in (
        "482 documents",
        "4 topics",
        "left 2 texts out",
        f"{model.metrics_['npmi']:.3f}",
        "3 refits",
    ):
        assert figure in text
    said, references = text.split("References")
    cited = re.findall(r"([A-Z]\w+) (?:et al\.|and \w+) (\d{4})", said)
    assert sorted(cited) == re.findall(r"^(\w+), .*?\((\d{4})\)", references, re.MULTILINE)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_model_has_its_paper(name):
    phrase, citation, reference = paper_of(name)
    assert "({})" in phrase and f"({citation[-4:]})" in reference
    assert reference.startswith(re.match(r"\w+", citation)[0])


def test_its_commands_make_the_same_run(planted, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Bob's $(texts).txt").write_text("\n".join(planted.texts))
    (tmp_path / "my words.csv").write_text("label,words\nSky,galaxy\n")
    options = "--topics 5 --seed 7 --refits 0 --no-phrases --option anchoring=0.3 --keywords"
    more = "my words.csv", "--extra-stop-words", "year", "place"
    cli("fit", "Bob's $(texts).txt", "--out", "run", *options.split(), *more)
    for edit in ("--merge 1 2", "--split 1", "--merge 4 5 --drop 3"):
        cli("edit", "run", *edit.split())
    text = cli("methods", "run").output
    assert "split 1 topic in two, merged 4 topics into 2 and dropped 1 topic" in text
    assert "--keywords 'my words.csv'" in text
    assert "or for being on a dropped topic" in text
    for line in text.partition("To fit it again")[2].splitlines()[1:]:
        run_command(*shlex.split(line)[1:])
    first, again = (pd.read_parquet(f"{run}/documents.parquet") for run in ("run", "run-again"))
    pd.testing.assert_frame_equal(first, again)


def test_a_half_gets_a_lower_number_if_an_earlier_split_was_undone():
    splits = [{"parts": [1], "new": 5}]
    assert [*_edits(Curation(splits=splits, dropped=[5]), 4)] == [{"split": 1}, {"drop": 4}]


def test_a_model_from_python_gets_python(planted):
    model = TopicModel(4, model="lda", epochs=20, alpha=0.3, seed=2, extra_stop_words=["year"])
    model.fit(planted.texts).merge_topics(0, 3)
    names = {"TopicModel": TopicModel, "texts": planted.texts}
    exec(model.methods().partition("To fit it again:\n")[2], names)
    assert names["model"].document_table().equals(model.document_table())
    assert pickle.loads(pickle.dumps(model)).methods() == model.methods()


def test_no_command_is_given_for_texts_that_came_from_python(run_folder, planted):
    model = TopicModel.load(run_folder).partial_fit([f"{t} tide" for t in planted.texts[:40]])
    assert model.methods().splitlines()[-1].startswith("model = TopicModel(")
