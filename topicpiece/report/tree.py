"""How alike the topics are, and the tree that follows from it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.support import mapped

if TYPE_CHECKING:
    from scipy.cluster.hierarchy import ClusterNode

    from topicpiece.run.run import Run

Node = dict[str, Any]  # its `children`, and either a `topic` or the `words` that they share

_DOCUMENTS, _COMMON_WORDS = 20_000, 20_000  # on which topics are compared
_FLAT = 6  # a branch of up to so many topics has no branches of its own
_NAMING_WORDS = 3


class TopicTree:
    """Two topics are alike if they use the same words and occur in the same documents."""

    def __init__(self, run: Run) -> None:
        self._run, theta = run, run.recoverer.document_topic
        counts = run.recoverer.topic_word
        self._roots = np.sqrt(counts / counts.sum(1, keepdims=True).clip(min=1e-30))
        rows = np.arange(0, len(theta), len(theta) // _DOCUMENTS + 1)
        shares = np.sqrt(np.nan_to_num(mapped.take(theta, rows))).T
        words = self._roots[:, :_COMMON_WORDS]
        # Centred, since what all topics have says nothing about a pair.
        by_words = _cosines(words - words.mean(0))
        by_documents = _cosines(shares - shares.mean(1, keepdims=True))
        self.likeness: np.ndarray = (by_words + by_documents) / 2
        self._numbers = {word: n for n, word in enumerate(run.model.vocabulary.words)}

    @property
    def order(self) -> list[int]:
        """The topics as the tree lists them."""
        return [k for node in self._nodes for k in _members(node)]

    def content(self) -> dict[str, Any]:
        return {"own": self._is_own, "nodes": self._nodes}

    @property
    def _is_own(self) -> bool:
        return not {"parent", "branches"}.isdisjoint(self._run.results.topics[0])

    @cached_property
    def _nodes(self) -> list[Node]:
        from scipy.cluster.hierarchy import linkage, to_tree

        topics = self._run.results.topics
        if self._is_own:
            return list(map(self._worded, _own_tree(topics)))
        if len(topics) < 3:
            return [{"topic": k, "children": []} for k in range(len(topics))]
        distances = np.sqrt((1 - self.likeness).clip(min=0))[np.triu_indices(len(topics), 1)]
        return self._opened(to_tree(linkage(distances, "ward")))

    def _worded(self, node: Node) -> Node:
        """A branch of the model's gets words, or gives way to its only child."""
        if "topic" in node:
            return node
        children = list(map(self._worded, node["children"]))
        if len(children) == 1:
            return children[0]
        return {"words": self._shared_words(_members(node)), "children": children}

    def _opened(self, node: ClusterNode) -> list[Node]:
        """The highest joins are undone until about the root of its topics' number remain."""
        parts = [node]
        while len(parts) < max(2, round(node.count**0.5)):
            at = max(range(len(parts)), key=lambda n: (parts[n].count > 1, parts[n].dist))
            parts[at : at + 1] = parts[at].left, parts[at].right
        return [self._node(part) for part in parts]

    def _node(self, node: ClusterNode) -> Node:
        members = node.pre_order()
        leaves: list[Node] = [{"topic": k, "children": []} for k in members]
        if node.is_leaf():
            return leaves[0]
        children = leaves if node.count <= _FLAT else self._opened(node)
        return {"words": self._shared_words(members), "children": children}

    def _shared_words(self, members: list[int]) -> list[str]:
        """Of these topics' own words, those that most of them use, and the others do not."""
        topics = self._run.results.topics
        words = list(dict.fromkeys(word for k in members for word in topics[k]["words"]))
        roots = self._roots[:, [self._numbers[word] for word in words]] + 1e-9
        inside = roots[members].mean(0)
        best = np.argsort(-inside * np.log(inside / roots.mean(0)), kind="stable")
        return [self._run.model.vocabulary.show(words[at]) for at in best[:_NAMING_WORDS]]


def _cosines(rows: np.ndarray) -> np.ndarray:
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
    return (units @ units.T).astype(np.float64)


def _own_tree(topics: list[dict[str, Any]]) -> list[Node]:
    """A merge can make a topic its own ancestor, so only a parent of a lower number counts."""
    nodes: dict[int, Node] = {}
    branches: dict[int, Node] = {}
    top: Node = {"children": []}
    for k, topic in enumerate(topics):
        parent = nodes.get(topic.get("parent", -1), top)
        for number in topic.get("branches", ()):
            if number not in branches:
                branches[number] = {"children": []}
                parent["children"].append(branches[number])
            parent = branches[number]
        nodes[topic["topic"]] = node = {"topic": k, "children": []}
        parent["children"].append(node)
    return top["children"]


def _members(node: Node) -> list[int]:
    own = [node["topic"]] if "topic" in node else []
    return own + [k for child in node["children"] for k in _members(child)]
