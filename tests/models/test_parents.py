"""`topic_parents`, as docs/own-models.md describes it."""

import json

import pytest
import torch

import topicpiece
from topicpiece import InputError, TopicModel
from topicpiece.models import registry
from topicpiece.models.prodlda import ProdLDA
from topicpiece.report.content import content
from topicpiece.run.curation import Curation
from topicpiece.run.run import Run
from topicpiece.training.outputs import tree_of


def with_parents(parents):
    network = topicpiece.Network()
    network.topic_parents = lambda: parents
    return network


@pytest.mark.parametrize(
    ("parents", "expected"),
    [
        (None, {}),
        ([None, 0, 0, 1], {"parent": [None, 0, 0, 1]}),
        ([4, 4, 5, 5, 6, 6, None], {"branches": [[2, 0], [2, 0], [2, 1], [2, 1]]}),
        ([4, 0, 4, None, None], {"parent": [None, 0, None, None], "branches": [[0], [], [0], []]}),
    ],
)
def test_parents_become_fields(parents, expected):
    assert tree_of(with_parents(parents), 4) == expected


@pytest.mark.parametrize(
    "parents",
    [
        [None, 0, 0],
        [1, None, 1, 1],
        [None, 1, 0, 0],
        [4, 4, 4, 4],
        [4, 4, 4, 4, 0],
        [4, 4, 5, 5, 5, 4],
        [None, 0.0, 0, 0],
        torch.tensor([-1, 0, 0, 0]),
    ],
)
def test_what_is_no_tree_is_refused(parents):
    with pytest.raises(InputError, match=r"Network\.topic_parents gave"):
        tree_of(with_parents(parents), 4)


def shape(nodes):
    return [node["topic"] if "topic" in node else shape(node["children"]) for node in nodes]


def test_branches_follow_edits_into_the_report(planted, cli, tmp_path, monkeypatch):
    class Paired(ProdLDA):
        def topic_parents(self):
            return [4, 5, 4, 5, None, None]

    monkeypatch.setattr(registry, "_registered", {})
    topicpiece.register_model("paired", Paired)
    TopicModel(4, model="paired", epochs=2).fit(planted.texts).save(run := tmp_path / "run")
    tree = content(Run.load(run))["tree"]
    assert (tree["own"], shape(tree["nodes"])) == (True, [[0, 2], [1, 3]])

    cli("edit", run, "--split", 0)
    cli("edit", run, "--drop", 1)
    topics = json.loads((run / "topics.json").read_text())
    assert {t["topic"]: t["branches"] for t in topics} == {0: [0], 2: [0], 3: [1], 4: [0]}
    assert shape(content(Run.load(run))["tree"]["nodes"]) == [[0, 1, 3], 2]  # by their places


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"dropped": [1]}, [None, 0, 0, 2, 0]),
        ({"dropped": [1, 2]}, [None, 0, 0, 0, 0]),
        ({"dropped": [0, 1]}, [None, None, None, 2, None]),
        ({"merged_into": {2: 1}}, [None, 0, 1, 1, 0]),
        ({"merged_into": {2: 1}, "dropped": [1]}, [None, 0, 0, 0, 0]),
    ],
)
def test_a_topic_goes_under_its_nearest_kept_ancestor(edits, expected):
    assert Curation(**edits).kept_parents([None, 0, 1, 2, 0]) == expected


def test_dropping_an_inner_topic_leaves_one_root(planted, monkeypatch):
    class Line(ProdLDA):
        def topic_parents(self):
            return [None, 0, 1, 1]

    monkeypatch.setattr(registry, "_registered", {})
    topicpiece.register_model("line", Line)
    model = TopicModel(4, model="line", epochs=2).fit(planted.texts).drop_topic(1)
    assert {t["topic"]: t["parent"] for t in model._run.results.topics} == {0: None, 2: 0, 3: 0}
