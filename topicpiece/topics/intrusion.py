"""How often a language model finds the intruders among any tool's topics (Chang et al. 2009)."""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from topicpiece.evaluation.words import SCORED_WORDS, Topics, checked_lists
from topicpiece.knowledge.llm import tasks
from topicpiece.knowledge.llm.asking import Llm
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.text.phrases import JOINER

log = logging.getLogger(__name__)

KEY_WORDS = 5  # of a topic, beside an intruding word
KEY_TOPICS, TOPIC_WORDS = 3, 8  # of a text, beside an intruding topic; and the words of each
_NEGLIGIBLE = 0.1  # of the share of the last main topic
_FETCHED = 1000  # documents' shares at a time
_NEEDS = {
    "word": "topics of 5 words or more, and other topics with other words",
    "topic": "four or more topics, and texts that have a share in three of them",
}

TextsOf = Callable[[Sequence[int]], Sequence[str]]
Question = tuple[tasks.Choice, int]  # and the place of its intruder


class Found(NamedTuple):
    accuracy: float | None  # over the replies that could be read, if there are any
    questions: int
    unreadable: int  # of the replies to those


def intrusion(
    llm: Llm,
    topics: Topics,
    shares: np.ndarray | None = None,
    texts: TextsOf | None = None,
    seed: int = 0,
    questions: int = 100,
    of_words: bool = True,
) -> dict[str, Found]:
    """Model-labelled scores for the task "word" and, with `shares` and `texts`, for "topic".

    `shares` is (documents, topics), and `texts` gives the texts of some of its rows. The model is
    shown those, so give them only if the user has asked for topic intrusion. Only a topic's first
    10 words are used, so that a tool which gives more has no advantage.
    """
    spelt = ([w.replace(JOINER, " ").lower() for w in t] for t in checked_lists(topics, "topic"))
    lists = [list(dict.fromkeys(words[:SCORED_WORDS])) for words in spelt]
    asked, sent = {}, []
    if of_words:
        asked["word"] = list(_word_questions(lists, questions, np.random.default_rng([seed, 0])))
        sent.append(f"{len(asked['word'])} questions on the topics' words")
    if shares is not None and texts is not None:
        if shares.shape[1] != len(lists):
            raise InputError(f"There are {len(lists)} topics, but shares of {shares.shape[1]}.")
        asked["topic"] = list(islice(_topic_questions(lists, shares, texts, seed), questions))
        sent.append(f"up to {tasks.CHARACTERS:,} characters of {len(asked['topic'])} texts")
    log.info(f"Sending {' and '.join(sent) or 'nothing'} to {llm.destination}")
    choices = iter(tasks.choose(llm, [choice for some in asked.values() for choice, _ in some]))
    scores = {}
    for task, some in asked.items():
        if not some:
            message = f"There is no score for {task} intrusion, which needs {_NEEDS[task]}."
            warnings.warn(message, TopicWarning, stacklevel=2)
        right = [
            choice == intruder for _, intruder in some if (choice := next(choices)) is not None
        ]
        scores[task] = Found(fmean(right) if right else None, len(some), len(some) - len(right))
    return scores


def shuffled(
    shares: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """Each of `rows`, which it shuffles in place, with its shares."""
    rng.shuffle(rows)
    for first in range(0, len(rows), _FETCHED):
        some = rows[first : first + _FETCHED]
        yield from zip(some.tolist(), mapped.take(shares, some), strict=True)


def main_and_absent(shares: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A document's main topics, and those of `among` that may intrude.

    They are the lower half of the others, and any whose share is negligible. The IntTM paper takes
    the lowest twentieth. Among the topics that a document lacks, the order is that of the model's
    prior, so those few are the same in nearly every document.
    """
    main = np.argsort(-shares, kind="stable")[:KEY_TOPICS]
    others, last = np.setdiff1d(among, main), shares[main[-1]]
    low = shares[others] <= max(np.median(shares[others]), _NEGLIGIBLE * last)
    return main, others[low & (shares[others] < last)]


def _word_questions(
    topics: list[list[str]], count: int, rng: np.random.Generator
) -> Iterator[Question]:
    """Equally many for each topic. Intruders lead the topics that share the fewest words with it.

    A study's come from the words' probabilities, which not every tool gives.
    """
    for words in topics:
        own = set(words)
        others = [other for other in topics if not own.issuperset(other[:KEY_WORDS])]
        if len(words) < KEY_WORDS or not others:
            continue
        fewest = min(len(own.intersection(other)) for other in others)
        far = (other for other in others if len(own.intersection(other)) == fewest)
        intruders = sorted({word for other in far for word in other[:KEY_WORDS]} - own)
        for place in rng.choice(len(intruders), math.ceil(count / len(topics))):
            options, order = [*words[:KEY_WORDS], intruders[place]], rng.permutation(KEY_WORDS + 1)
            yield tasks.intruding_word([options[n] for n in order]), int(order.argmax())


def _topic_questions(
    topics: list[list[str]], shares: np.ndarray, texts: TextsOf, seed: int
) -> Iterator[Question]:
    """With one seed, all tools get the same texts, as far as their shares allow."""
    if len(topics) <= KEY_TOPICS:
        return
    of_rows, rng = (np.random.default_rng([seed, stream]) for stream in (1, 2))
    rows = of_rows.choice(len(shares), min(len(shares), 10 * _FETCHED), replace=False)
    for row, own in shuffled(shares, rows, of_rows):
        main, absent = main_and_absent(own, np.arange(len(topics)))
        if len(absent) and (text := texts([row])[0]).strip():
            options, order = [*main, rng.choice(absent)], rng.permutation(KEY_TOPICS + 1)
            lists = [topics[options[n]][:TOPIC_WORDS] for n in order]
            yield tasks.intruding_topic(text, lists), int(order.argmax())
