"""The measures of topics' words that a user has asked for."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from statistics import fmean

import torch

from topicpiece.evaluation import other_coherence
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.evaluation.diversity import inverted_rbo, topic_uniqueness
from topicpiece.evaluation.measures import INTRUSIONS, Measure
from topicpiece.evaluation.references import Reference, TextReference
from topicpiece.evaluation.words import SCORED_WORDS, Topics
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled


def measured(
    measures: Sequence[Measure],
    topics: Topics,
    reference: Reference,
    device: torch.device,
    top_words: int | None = SCORED_WORDS,
    whose: str = "The topics",
) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each topic's coherences, and all the measures over all topics.

    `top_words` is for those that name no number.
    """
    by_topic, overall = {}, {}
    for measure in measures:
        name, count = measure.name, measure.words or top_words
        if name in INTRUSIONS or not _has_words(topics, measure, whose):
            continue
        if name == "td":
            overall[measure.key] = topic_uniqueness(topics, top_words=count)
        elif name == "irbo":
            overall[measure.key] = inverted_rbo(topics, count)
        else:
            by_topic[measure.key] = _coherences(name, topics, reference, count, device)
            overall[measure.key] = fmean(by_topic[measure.key])
    return by_topic, overall


def _coherences(
    name: str, topics: Topics, reference: Reference, count: int | None, device: torch.device
) -> list[float]:
    if name == "npmi":
        return reference.score(WordPairs(topics, count), device).npmi
    if name == "c_v" and reference.window is None:
        raise InputError(
            "C_V needs the words' order, which counts, sorted words and a run without texts lack. "
            f"Give {spelled('reference')} texts as they were written."
        )
    assert isinstance(reference, TextReference)
    return other_coherence.BY_NAME[name](topics, reference.corpus, count, device)


def _has_words(topics: Topics, measure: Measure, whose: str) -> bool:
    """A few words are diverse and coherent more easily than many."""
    short = sum(len(topic) < (measure.words or 0) for topic in topics)
    if short == len(topics):
        message = f"{whose} have under {measure.words} words, so there is no {measure.heading}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    elif short:
        message = f"{whose} have under {measure.words} words in {short} of {len(topics)} cases."
        warnings.warn(f"{message} {measure.heading} takes what they have.", TopicWarning, 2)
    return short < len(topics)
