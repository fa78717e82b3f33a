"""Word intrusion (Chang et al. 2009), as in IntTM's sections 4.1 to 4.3."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from topicpiece.studies.key import Question
from topicpiece.studies.shown import Shown, folded
from topicpiece.topics.intrusion import KEY_WORDS

_MOST_SHARED = 2  # by two questions. With more, the intruder is among the few words that differ
_LOWEST = 0.05  # the share of a topic's words that its intruder comes from
_SHORTLIST = 10  # of those that are likeliest elsewhere


def word_questions(runs: Sequence[Shown], count: int, rng: np.random.Generator) -> list[Question]:
    """Up to `count` for each run. An intruder is in no other question, which would expose it."""
    chosen = _topics(runs, count, rng)
    used = folded(
        [word for run in runs for k in chosen[run.subject] for word in run.words(k, KEY_WORDS)]
    )
    makers = [_questions(run, chosen[run.subject], used, rng) for run in runs]
    # In turns, so that no run has the first pick of the intruders.
    turns = (maker for _ in range(max(map(len, chosen))) for maker in makers)
    return [question for maker in turns for question in islice(maker, 1)]


def _topics(runs: Sequence[Shown], count: int, rng: np.random.Generator) -> list[list[int]]:
    """Each run's. They draw in turns, so a topic that several have is as likely to go to each."""
    left = [iter(rng.permutation(run.readable(KEY_WORDS)).tolist()) for run in runs]
    chosen: list[list[int]] = [[] for _ in runs]
    asked: list[set[str]] = []
    for _ in range(min(count, max(len(run.run.results.topics) for run in runs))):
        for number in rng.permutation(len(runs)):
            for k in left[number]:
                words = folded(runs[number].words(k, KEY_WORDS))
                if all(len(words & other) <= _MOST_SHARED for other in asked):
                    chosen[number].append(k)
                    asked.append(words)
                    break
    return chosen


def _questions(
    run: Shown, topics: list[int], used: set[str], rng: np.random.Generator
) -> Iterator[Question]:
    """It adds its intruders to `used`."""
    counts, vocabulary = run.run.recoverer.topic_word, run.run.model.vocabulary.words
    probabilities = counts / counts.sum(1, keepdims=True).clip(min=1e-30)
    best, homes, drawn_on = probabilities.max(0), probabilities.argmax(0), Counter[int]()
    for k in topics:
        key = run.words(k, KEY_WORDS)
        lowest = np.flatnonzero(
            probabilities[k] <= np.quantile(probabilities[k], _LOWEST, method="higher")
        )
        ranked = lowest[np.argsort(-best[lowest], kind="stable")]
        spellings = ((run.spelling(vocabulary[w]), homes[w]) for w in ranked if homes[w] != k)
        fit = [(word, home) for word, home in spellings if word.casefold() not in used]
        fit = [(word, home) for word, home in fit if run.is_common(word)]
        alike = [(word, home) for word, home in fit if _capitals(word) in map(_capitals, key)]
        if not fit:
            continue
        intruder, home = min((alike or fit)[:_SHORTLIST], key=lambda found: drawn_on[found[1]])
        used.add(intruder.casefold())
        drawn_on[home] += 1
        options = [*((word, k) for word in key), (intruder, home)]
        spell = str if alike else str.lower
        yield run.intrusion("word", [([spell(w)], run.number(t)) for w, t in options], rng)


def _capitals(word: str) -> tuple[bool, bool]:
    """It tells "aid", "Africa" and "AIDS" apart. An intruder must not be alone in its kind."""
    return word != word.lower(), word.isupper()
