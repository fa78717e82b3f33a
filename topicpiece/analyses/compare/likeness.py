"""Which topics come back: in other seeds (stability), and in other groups (similarity)."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from topicpiece.analyses.compare.groups import Group, Member
from topicpiece.analyses.compare.scores import GROUP
from topicpiece.evaluation import matching, similarity
from topicpiece.evaluation.protocol import BEST_TOPICS, best_first
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.kernels import ragged
from topicpiece.output.tables import Column, Table, styled
from topicpiece.output.topics import first_words

_PAIRED_WORDS = 5  # of 10: the likeness at which the paper pairs two topics


class Likeness:
    """Runs with the same seed are never compared, as in the paper. Sets each run's `stability`."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self._members = members = [member for group in groups for member in group.members]
        starts = ragged.offsets_of(np.array([len(group.members) for group in groups]))
        self._runs = [np.arange(*bounds) for bounds in pairwise(starts)]
        self._sets = similarity.TopicSets([member.words for member in members])
        self._best = [best_first(m.words, m.ranking)[:BEST_TOPICS] for m in members]
        self._stability = [_stability(m, group) for group in groups for m in group.members]
        for member, values in zip(members, self._stability, strict=True):
            if values:
                member.scores["stability"] = fmean(values)
        # A list of one value a run, for each pair of groups.
        self._mean: list[list[list[float]]] = [[[] for _ in groups] for _ in groups]
        self._optimistic: list[list[list[float]]] = [[[] for _ in groups] for _ in groups]
        seeds = np.array([member.seed for member in members])
        for source, runs in enumerate(self._runs):
            for run in runs:
                duplication = self._sets.duplication(run)
                for target, others in enumerate(self._runs):
                    if (others := others[seeds[others] != seeds[run]]).size:
                        self._add(run, source, target, duplication[:, others])

    def _add(self, run: int, source: int, target: int, duplication: np.ndarray) -> None:
        self._mean[source][target].append(similarity.mean_duplication(duplication))
        best = duplication[self._best[run]]
        self._optimistic[source][target].append(similarity.optimistic_duplication(best))

    def matrices(self) -> list[Table]:
        """The BPE paper's Table 6, unless all the runs have one seed."""
        if not any(map(any, self._mean)):
            return []
        titles = {
            "mmd": "MMD: words that a topic shares with its match in a run of the column's group",
            "od": "OD: the same for the best 50 topics, with their best match in any such run",
        }
        labels = [f"{number} {group.label}" for number, group in enumerate(self._groups, 1)]
        columns = [GROUP, *(Column(str(n), ".1f") for n in range(1, len(labels) + 1))]
        tables = []
        for name, matrix in (("mmd", self._mean), ("od", self._optimistic)):
            rows = [
                [label, *(fmean(values) if values else None for values in row)]
                for label, row in zip(labels, matrix, strict=True)
            ]
            tables.append(Table(name, titles[name], columns, rows))
        return tables

    def stability(self, only: Group | None = None) -> Table:
        """Every run's topics, or those of the first run of one group; the steadiest first."""
        rows: list[list[Any]] = []
        for group, runs in zip(self._groups, self._runs, strict=True):
            if only is not None and group is not only:
                continue
            for run in runs if only is None else runs[:1]:
                member, values = self._members[run], self._stability[run]
                for k in np.argsort(np.negative(values), kind="stable").tolist():
                    words = first_words(member.results.topics[k], SCORED_WORDS)
                    number, npmi = (member.results.topics[k][name] for name in ("topic", "npmi"))
                    rows.append([group.label, member.seed, number, values[k], npmi, words])
        styles = {"seed": "d", "topic": "d", "stability": ".2f", "NPMI": ".3f", "words": ""}
        columns = [GROUP, *styled(styles)]
        title = "The share of a topic's first 10 words that its partner has in other fits"
        return Table("stability", title, columns, rows)

    def pairs(self) -> dict[str, list[tuple[float, float]]]:
        """For Figure 2: the NPMI of a word topic and of a piece topic with 5 words in common."""
        found: dict[str, list[tuple[float, float]]] = {}
        runs_of = {id(group): runs for group, runs in zip(self._groups, self._runs, strict=True)}
        for group in self._groups:
            if (words := group.word_model(self._groups)) is None:
                continue
            for run in runs_of[id(group)]:
                for other in runs_of[id(words)]:
                    shared = self._sets.shared(run, other)
                    ours, theirs = self._members[run].ranking, self._members[other].ranking
                    for k in self._best[run]:
                        if shared[k].max() == _PAIRED_WORDS:
                            pair = theirs[shared[k].argmax()], ours[k]
                            found.setdefault(group.label, []).append(pair)
        return found


def _stability(member: Member, group: Group) -> list[float]:
    """Each topic's stability over the other seeds, or else over the run's refits if it had any."""
    if others := [other.words for other in group.members if other is not member]:
        return matching.stability(member.words, others).tolist()
    return [topic["stability"] for topic in member.results.topics if "stability" in topic]
