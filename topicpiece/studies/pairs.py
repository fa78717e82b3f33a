"""The BPE paper's paired coherence study (section 7 and Appendix E)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice, zip_longest
from typing import NamedTuple

import numpy as np

from topicpiece.evaluation.similarity import TopicSets
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.studies.key import Question, Subject
from topicpiece.studies.shown import Shown, folded

_SHARED = (4, 5)
# For each real pair, as in the paper's 30, 12 and 3.
_WITH_DUMMY, _TWO_DUMMIES = 0.4, 0.1


class Side(NamedTuple):
    words: list[str]
    subject: int | None = None
    topic: int | None = None


def pair_questions(
    runs: Sequence[Shown], subjects: Sequence[Subject], count: int, rng: np.random.Generator
) -> list[Question]:
    """Up to `count` real pairs, and the dummies that go with them."""
    real = _real_pairs(runs, subjects, rng)[:count]
    if not real:
        return []

    def dummy(beside: Sequence[str], like: Side) -> Side:
        """It keeps some of the words beside it, and draws the rest from the run of `like`."""
        run = runs[like.subject or 0]
        words = [beside[place] for place in rng.permutation(len(beside))[: rng.choice(_SHARED)]]
        vocabulary = run.run.model.vocabulary.words
        for number in rng.permutation(len(vocabulary)):
            if len(words) == SCORED_WORDS:
                break
            word = run.spelling(vocabulary[number])
            if word.casefold() not in folded([*beside, *words]):
                words.append(word)
        return Side(words)

    pairs = list(real)
    with_dummy, two_dummies = (max(1, round(s * len(real))) for s in (_WITH_DUMMY, _TWO_DUMMIES))
    for side in islice(_unseen(runs, real, rng), max(2, with_dummy)):
        pairs.append((side, dummy(side.words, side)))
    for like, _ in islice(cycle(real), two_dummies):
        first = dummy([], like)
        pairs.append((first, dummy(first.words, like)))
    return [_question(pair[:: rng.choice([1, -1])]) for pair in pairs]


def _unseen(
    runs: Sequence[Shown], real: Sequence[tuple[Side, Side]], rng: np.random.Generator
) -> Iterator[Side]:
    """Topics of each run in turn that are like no other group. One seen twice is plainly real."""
    seen = [folded(side.words) for pair in real for side in pair]

    def of(run: Shown) -> Iterator[Side]:
        for k in rng.permutation(len(run.run.results.topics)):
            words = folded((side := _side(run, k)).words)
            if len(words) == SCORED_WORDS and all(len(words & s) <= max(_SHARED) for s in seen):
                seen.append(words)
                yield side

    return (side for turn in zip_longest(*map(of, runs)) for side in turn if side)


def _real_pairs(
    shown: Sequence[Shown], subjects: Sequence[Subject], rng: np.random.Generator
) -> list[tuple[Side, Side]]:
    """Topics of different models that share 4 or 5 words, each topic at most once.

    Against a model on pieces, a model on words must have the higher NPMI, as in the paper.
    """
    runs = [one.run for one in shown]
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
                found.append((_side(shown[one], a), _side(shown[other], b)))
    pairs, used = [], set[tuple[int | None, int | None]]()
    for pair in (found[place] for place in rng.permutation(len(found))):
        if used.isdisjoint(topics := {(side.subject, side.topic) for side in pair}):
            pairs.append(pair)
            used |= topics
    return pairs


def _side(run: Shown, k: int) -> Side:
    return Side(run.words(k, SCORED_WORDS), run.subject, run.number(k))


def _question(pair: Sequence[Side]) -> Question:
    """A word on both sides gets one spelling, and the order is that of the alphabet."""
    groups, subjects, topics = zip(*pair, strict=True)
    first = {word.casefold(): word for word in groups[0]}
    other = [w if w in groups[0] else first.get(w.casefold(), w) for w in groups[1]]
    options = [sorted(words, key=str.casefold) for words in (groups[0], other)]
    return Question("pairs", options, list(subjects), list(topics))
