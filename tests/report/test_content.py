"""The report of any run: its map, its tree and its size."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.warned import may_warn
from topicpiece import TopicModel
from topicpiece.report import groupings, texts
from topicpiece.report.content import content
from topicpiece.report.document_map import document_map
from topicpiece.run.run import Run, load_topics

SAMPLES = sorted(path.parent for path in Path(__file__).parents[1].glob("**/run.json"))


def leaves(node):
    return [k for child in node["children"] for k in leaves(child)] or [node["topic"]]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_every_stored_run_has_a_report(sample, cli, open_page, tmp_path):
    cli("report", sample, "--out", tmp_path / "page.html")
    page, topics = open_page(tmp_path / "page.html"), load_topics(sample)[1].topics
    assert page.locator("#rows tr").count() == page.locator("#tree a").count() == len(topics)
    assert page.locator("#documents mark").count() > 0
    assert not {"NaN", "undefined", "null"} & set(page.text_content("main").split())


def test_hlda_keeps_its_own_tree():
    run = Run.load(next(path for path in SAMPLES if "hlda" in path.name))
    waiting, parents = [(None, node) for node in content(run)["tree"]["nodes"]], {}
    for parent, node in waiting:
        parents[node["topic"]] = parent
        waiting += [(node["topic"], child) for child in node["children"]]
    assert parents == {topic["topic"]: topic["parent"] for topic in run.results.topics}


def test_the_tree_finds_planted_families():
    """Each of nine subjects has words of its own, and those of its family."""
    random, letters = np.random.default_rng(0), "abcdefghi"
    corpus = [
        [f"{letters[k]}{n}" for n in random.integers(0, 10, 20)]
        + [f"family{k // 3}{n}" for n in random.integers(0, 10, 8)]
        for k in [*range(9)] * 30
    ]
    model = TopicModel(9, refits=0).fit(corpus)
    family = [letters.index(words[0][0]) // 3 for words in model.topics_]
    for branch in (nodes := content(model._fitted)["tree"]["nodes"]):
        (one,) = {family[k] for k in leaves(branch)}
        assert all(word.startswith(f"family{one}") for word in branch["words"])
    assert sorted(k for node in nodes for k in leaves(node)) == [*range(9)]


@pytest.mark.parametrize("topics", [1, 2, 3, 12, 60])
def test_the_map_keeps_topics_together_and_dots_apart(topics):
    random = np.random.default_rng(topics)
    theta, family = random.dirichlet([2 / topics] * topics, 1500), np.arange(topics) // 4
    found = document_map(theta, 0.5 * (family == family[:, None]) + 0.5 * np.eye(topics))
    dots, centres = np.array(found["dots"]), np.array(found["centres"])
    assert (cdist(dots, centres).argmin(1) == theta.argmax(1)).mean() > 0.8
    assert np.quantile(np.sort(cdist(dots, dots))[:, 1], 0.02) > 0.5
    if topics >= 12:
        distances, kin = cdist(centres, centres), family == family[:, None]
        assert distances[kin].sum() / (kin.sum() - topics) < 0.65 * distances[~kin].mean()


@may_warn("have no date")
def test_a_page_that_runs_out_of_room_says_so(posts_run, open_page, monkeypatch, tmp_path):
    monkeypatch.setattr(texts, "_BYTES", 100_000)
    monkeypatch.setattr(groupings, "_CELLS", 80)
    TopicModel.load(posts_run).report("day").save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    held = page.evaluate("data.texts.documents.map(document => document.text)")
    assert 20_000 < sum(map(len, held)) <= 25_000
    assert "only the beginning" in page.inner_text("#left-out")
    assert "beginning" not in page.inner_text("#documents")
    assert "shows it by year" in page.inner_text("#warnings")


def test_report_rebuilds_the_same_page(run, cli):
    before = (run / "report.html").read_bytes()
    (run / "report.html").unlink()
    cli("report", run)
    assert (run / "report.html").read_bytes() == before
    cli("topics", run, "--out", run / "topics.csv", status=2)
