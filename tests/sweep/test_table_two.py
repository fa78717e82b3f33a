"""The experiments for the IntTM paper's Table 2 and Figure 2."""

import json
import shutil
from itertools import product

import pytest

from tests.sweep.test_configs import composed, settings

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("error::topicpiece.TopicWarning")
def test_it_has_the_papers_eight_models(articles_csv):
    own = "experiment=inttm", f"paper.articles={articles_csv}", "paper.word_vectors=w.bin"
    choices = composed(*own, return_hydra_config=True).hydra.sweeper.params.model.split(",")
    jobs = [settings(*own, f"model={choice}") for choice in choices]
    assert {job.tokenizer.name for job in jobs} == {"word"}
    assert [
        (j.model.name, j.knowledge.source, j.model.options.get("word_vectors")) for j in jobs
    ] == [
        ("hlda", None, None),
        ("hdp", None, None),
        ("ntm", str(articles_csv), None),
        ("inttm", str(articles_csv), None),
        ("inttm", str(articles_csv), None),
        ("ntm", None, None),
        ("ntsntm", None, None),
        ("sawetm", None, None),
        ("vrtm", None, None),
        ("vrtm", None, "w.bin"),
    ]
    assert [
        (j.model.options["xi"], j.model.options["source_prior"], j.recovery.method)
        for j in jobs[2:6]
    ] == [
        (1, "paper", "hmean"),
        (1, "smoothed", "hmean"),
        (1, "smoothed", "attribution"),
        (0, "smoothed", "hmean"),
    ]


def test_it_ends_with_a_study_that_tells_the_models_apart(planted, planted_csv, hydra, tmp_path):
    words = (word for theme in planted.topics for word in theme)
    (tmp_path / "w.txt").write_text(
        "".join(f"{w} {n // 12} {n % 5}\n" for n, w in enumerate(words))
    )
    own = f'data.path="{planted_csv}"', "paper.word_vectors=w.txt", "hydra.sweep.dir=sweep"
    short = "model=vrtm,vrtm_w2v", "model.topics=4", "trainer.epochs=1"
    hydra("experiment=inttm", *own, *short)
    key = json.loads((tmp_path / "sweep/study/key.json").read_text())
    assert len({subject["model"] for subject in key["subjects"]}) == 2
    assert {question["task"] for question in key["questions"]} == {"word", "topic"}
    assert (tmp_path / "sweep/study/participants/questionnaire.html").exists()


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
def test_figure_2_has_each_xi_and_source_and_fits_a_baseline_once(
    planted_csv, articles_csv, cli, hydra, tmp_path
):
    shutil.copy(planted_csv, tmp_path / "a.csv")
    shutil.copy(articles_csv, tmp_path / "a-articles.csv")
    own = "paper.corpus=a", "data.path=${paper.corpus}.csv", "hydra.sweep.dir=sweep"
    sources = "paper.provided=${paper.corpus}-articles.csv", f'paper.discovered="{articles_csv}"'
    short = "model=inttm", "trainer.epochs=10"
    hydra("experiment=inttm_xi", *own, *sources, *short)
    key = json.loads((tmp_path / "sweep/study/key.json").read_text())
    assert [(s["xi"], s["source"]) for s in key["subjects"]] == [
        (0, ""),
        *product((0.5, 1), ("provided", "discovered")),
    ]
    assert {(s["family"], s["corpus"]) for s in key["subjects"]} == {("inttm", "a.csv")}

    answers = {n + 1: {"choice": n % 4 + 1} for n in range(len(key["questions"]))}
    sheet = {"format_version": 1, "study": key["study"], "participant": "a script"}
    (tmp_path / "a.json").write_text(
        json.dumps(sheet | {"model_labelled": True, "answers": answers})
    )
    cli("study", "score", "sweep/study", "a.json", "--out", "results")
    assert {"xi.csv", "xi_groups.csv", "xi.pdf"} <= {p.name for p in tmp_path.glob("results/*")}
