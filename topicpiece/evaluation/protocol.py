"""The BPE paper's scores for a set of topics: over all of them, and over the best 50."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from topicpiece.evaluation.diversity import inverted_rbo, topic_uniqueness
from topicpiece.evaluation.words import SCORED_WORDS, Topics

BEST_TOPICS = 50


def best_first(
    topics: Topics, scores: Sequence[float], top_words: int | None = SCORED_WORDS
) -> list[int]:
    """The topics' places, by falling score.

    A few words score high more easily than ten, so topics that are short of words come last.
    """
    full = top_words or SCORED_WORDS
    return sorted(range(len(topics)), key=lambda k: (len(topics[k]) < full, -scores[k]))


def best_topics(
    topics: Topics,
    scores: Sequence[float],
    best: int = BEST_TOPICS,
    top_words: int | None = SCORED_WORDS,
) -> dict[str, float]:
    """Mean NPMI and Topic Uniqueness of the `best` topics by NPMI (section 5)."""
    chosen = best_first(topics, scores, top_words)[:best]
    return {
        "npmi": fmean(scores[k] for k in chosen),
        "topic_uniqueness": topic_uniqueness([topics[k] for k in chosen], top_words=top_words),
    }


def summary(
    topics: Topics, scores: Sequence[float], top_words: int | None = SCORED_WORDS
) -> dict[str, float]:
    best = best_topics(topics, scores, top_words=top_words)
    return {
        "npmi": fmean(scores),
        "topic_uniqueness": topic_uniqueness(topics, top_words=top_words),
        **{f"{name}_top{BEST_TOPICS}": value for name, value in best.items()},
        "inverted_rbo": inverted_rbo(topics, top_words),
    }


def quality(npmi: float, uniqueness: float) -> float:
    """NPMI, made worse by repeated words: Dieng et al.'s product, if NPMI is above 0."""
    return npmi - abs(npmi) * (1 - uniqueness)
