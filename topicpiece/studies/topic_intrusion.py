"""Topic intrusion (Chang et al. 2009), as in IntTM's sections 4.1 to 4.3."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np

from topicpiece.analyses.cells import rows_where, with_shares
from topicpiece.run.sources import EXCERPT_CHARACTERS
from topicpiece.studies.key import Question
from topicpiece.studies.shown import Shown
from topicpiece.support.errors import InputError
from topicpiece.topics.intrusion import KEY_TOPICS, TOPIC_WORDS, main_and_absent, shuffled
from topicpiece.topics.text_scores import own_shares

_CHOICE = 100  # documents to choose from, for each question


def topic_questions(runs: Sequence[Shown], count: int, rng: np.random.Generator) -> list[Question]:
    """Up to `count` for each run. No text comes twice: its two questions would solve each other.

    The runs take turns, or the first would use up a small corpus.
    """
    used = set[str]()
    turns = zip_longest(*(islice(_questions(run, count, used, rng), count) for run in runs))
    return [question for turn in turns for question in turn if question]


def _questions(
    shown: Shown, count: int, used: set[str], rng: np.random.Generator
) -> Iterator[Question]:
    """It adds their texts to `used`.

    Each question takes the topics that have been shown least. In random texts the large topics
    would come up most, and the list that a participant sees least often would be the intruder.
    """
    run = shown.run
    if run.excerpts is None:
        raise InputError(
            "Topic intrusion shows documents, and a run made with --no-text has none. Choose "
            "other --tasks."
        )
    if not (pool := list(islice(_candidates(shown, rng), _CHOICE * count))):
        return
    keys = np.array([key for _, key, _ in pool])
    times, turns = np.zeros((2, len(run.results.topics)), int)  # shown; shown as the intruder
    left = np.ones(len(pool), bool)
    while left.any():
        place = np.where(left, (times[keys] ** 2).sum(1), np.inf).argmin()
        (row, key, absent), left[place] = pool[place], False
        if (text := run.excerpts.take([row])[0] or "") in used:
            continue
        load = (times + KEY_TOPICS * turns)[absent]
        intruder = rng.choice(absent[load == load.min()])
        times[[*key, intruder]] += 1
        turns[intruder] += 1
        used.add(text)
        options = [(shown.words(k, TOPIC_WORDS), shown.number(k)) for k in (*key, intruder)]
        if len(text) >= EXCERPT_CHARACTERS:
            text += "…"
        yield shown.intrusion("topic", options, rng, row, text)


def _candidates(
    shown: Shown, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Random documents whose three main topics are readable: the row, those, and absent ones."""
    run, readable = shown.run, np.array(shown.readable(TOPIC_WORDS), int)
    if len(readable) <= KEY_TOPICS:
        return
    theta = own_shares(run.model, run.data, run.recoverer)
    long = run.recoverer.known.lengths >= run.model.record.data.min_document_words
    rows = rows_where(long & with_shares(theta))  # none if dropped topics had it to themselves
    for row, shares in shuffled(theta, rows, rng):
        key, absent = main_and_absent(shares, readable)
        if len(absent) and np.isin(key, readable).all():
            yield row, key, absent
