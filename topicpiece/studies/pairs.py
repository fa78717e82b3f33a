"""The BPE paper's paired coherence study (section 7 and Appendix E)."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, cycle, islice
from typing import NamedTuple

import numpy as np

from topicpiece.evaluation.similarity import TopicSets
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.run.run import Run
from topicpiece.studies.key import Question, Subject

_SHARED = (4, 5)
# For each real pair, as in the paper's 30, 12 and 3.
_WITH_DUMMY, _TWO_DUMMIES = 0.4, 0.1


class Side(NamedTuple):
    words: list[str]
    subject: int | None = None
    topic: int | None = None


def pair_questions(
    runs: Sequence[Run], subjects: Sequence[Subject], count: int, rng: np.random.Generator
) -> list[Question]:
    """Up to `count` real pairs, and the dummies that go with them."""
    real = _real_pairs(runs, subjects, rng)[:count]
    if not real:
        return []

    def dummy(kept: Sequence[str], avoided: Sequence[str], like: Side) -> Side:
        words = sorted(set(runs[like.subject or 0].model.vocabulary.words) - set(avoided))
        drawn = rng.permutation(len(words))[: SCORED_WORDS - len(kept)]
        return Side([*kept, *(words[number] for number in drawn)])

    pairs = list(real)
    with_dummy, two_dummies = (max(1, round(s * len(real))) for s in (_WITH_DUMMY, _TWO_DUMMIES))
    for number, pair in enumerate(islice(cycle(real), max(2, with_dummy))):
        one, other = pair[:: 1 if number % 2 else -1]
        pairs.append((one, dummy([w for w in one.words if w in other.words], one.words, one)))
    for like, _ in islice(cycle(real), two_dummies):
        first = dummy([], [], like)
        pairs.append((first, dummy(first.words[: rng.choice(_SHARED)], first.words, like)))
    return [_question(pair[:: rng.choice([1, -1])]) for pair in pairs]


def _real_pairs(
    runs: Sequence[Run], subjects: Sequence[Subject], rng: np.random.Generator
) -> list[tuple[Side, Side]]:
    """Topics of different models that share 4 or 5 words, each topic at most once.

    Against a model on pieces, a model on words must have the higher NPMI, as in the paper.
    """
    sets = TopicSets([[topic["words"] for topic in run.results.topics] for run in runs])
    found = []
    order = sorted(
        range(len(runs)), key=lambda n: (not runs[n].recoverer.on_words, subjects[n].model)
    )
    for one, other in combinations(order, 2):
        if subjects[one].model == subjects[other].model:
            continue
        mixed = runs[one].recoverer.on_words and not runs[other].recoverer.on_words
        for a, b in np.argwhere(np.isin(sets.shared(one, other), _SHARED)):
            first, second = runs[one].results.topics[a], runs[other].results.topics[b]
            whole = min(len(first["words"]), len(second["words"])) >= SCORED_WORDS
            if whole and (not mixed or first["npmi"] > second["npmi"]):
                found.append((_side(first, one), _side(second, other)))
    pairs, used = [], set[tuple[int | None, int | None]]()
    for pair in (found[place] for place in rng.permutation(len(found))):
        if used.isdisjoint(topics := {(side.subject, side.topic) for side in pair}):
            pairs.append(pair)
            used |= topics
    return pairs


def _side(topic: dict, subject: int) -> Side:
    return Side(topic["words"][:SCORED_WORDS], subject, topic["topic"])


def _question(pair: Sequence[Side]) -> Question:
    words, subjects, topics = zip(*pair, strict=True)
    return Question("pairs", [*map(sorted, words)], list(subjects), list(topics))
