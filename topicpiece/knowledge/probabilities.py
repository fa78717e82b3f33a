"""The probability that an article's title is a right name for a topic, or that none is.

A conditional logit: "none" scores 0, and an article a weighted sum of three things. The weights
come from `python -m benchmarks calibration`. Run it again after a change here or in cleaning.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import regex
from scipy.special import softmax

from topicpiece.knowledge.matching import SUPERSET, Matcher, Matches

# Of a constant, and of `Evidence`'s overlap, crowd and title.
WEIGHTS = (0.23, 6.59, -2.68, 7.07)
WEIGHTS_WITHOUT_TITLES = (8.14, 8.93, -2.12, 0.0)

# Added to the overlap's weight, or "Convoy" would name the topic of "Battle of the Atlantic".
_SHAPED_OVERLAP = 3.0
_POOL = 100
_CROWD = 5
_DIGITS = 4  # the calibration knows no more, so among the hopeless the nearest comes first
_TELLING = 0.1  # of the articles; where fewer use a word of their own title, titles are codes
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


@dataclass(frozen=True)
class Evidence:
    """For one topic, of each of the articles that are nearest to it."""

    articles: np.ndarray
    cosines: np.ndarray
    overlap: np.ndarray  # a cosine in which the topic's lesser words count for more
    title: np.ndarray  # how much the topic uses the title's words, 1 for its first word
    titles_tell: bool

    @classmethod
    def of(cls, matcher: Matcher, topic: np.ndarray, articles: np.ndarray) -> Evidence:
        library = matcher.library
        weights, units = topic * library.idf, matcher.unit[articles]
        in_title = (library.title_counts[articles] > 0).astype(np.float32)
        lengths = [_title_length(library.titles[article]) for article in articles]
        lengths = np.maximum(library.title_lengths[articles], lengths)
        return cls(
            articles,
            matcher.cosines(topic, articles),
            units @ np.sqrt(weights / (weights.sum() or 1)),
            in_title @ np.sqrt(weights / (weights.max() or 1)) / lengths,
            bool(np.mean(in_title.multiply(units).sum(axis=1) > 0) >= _TELLING),
        )

    def features(self) -> np.ndarray:
        """Shape (articles, weights).

        The crowd is the cosine of the fifth nearest article. Where many are near, as in a large
        source or for a vague topic, being near says little.
        """
        crowd = np.sort(np.append(self.cosines, np.zeros(_CROWD)))[-_CROWD]
        columns = 1, np.log(self.overlap + 0.01), np.log(crowd + 0.02), self.title
        return np.column_stack(np.broadcast_arrays(*columns))

    def scores(self) -> np.ndarray:
        return self.features() @ (WEIGHTS if self.titles_tell else WEIGHTS_WITHOUT_TITLES)

    def probabilities(self) -> np.ndarray:
        """Of each article. What they leave of 1 is that of none."""
        return softmax(np.append(self.scores(), 0))[:-1]


def pool(matcher: Matcher, topic: np.ndarray, most: int = 0) -> np.ndarray:
    return matcher.superset(topic, max(_POOL, SUPERSET * most))


def likeliest(matcher: Matcher, topic: np.ndarray, most: int) -> tuple[Matches, float]:
    """The `most` likeliest articles, and the probability that no article is right."""
    evidence = Evidence.of(matcher, topic, pool(matcher, topic, most))
    likeness = matcher.likeness(topic, evidence.articles)
    best = np.lexsort((-likeness, -evidence.probabilities().round(_DIGITS)))[:most]
    return _chosen(evidence, best)


def fitting(matcher: Matcher, topic: np.ndarray, most: int) -> tuple[Matches, float]:
    """The same for a topic that an article shaped, in an order that favours articles like it."""
    evidence = Evidence.of(matcher, topic, pool(matcher, topic, most))
    scores = evidence.scores() + _SHAPED_OVERLAP * np.log(evidence.overlap + 0.01)
    return _chosen(evidence, np.argsort(-scores, kind="stable")[:most])


def weighed(matcher: Matcher, topic: np.ndarray, articles: np.ndarray) -> tuple[Matches, float]:
    """The same for articles that a model has chosen, in its order."""
    evidence = Evidence.of(matcher, topic, np.union1d(pool(matcher, topic), articles))
    return _chosen(evidence, np.searchsorted(evidence.articles, articles))


def _chosen(evidence: Evidence, places: np.ndarray) -> tuple[Matches, float]:
    every = evidence.probabilities()
    found = Matches(
        evidence.articles[places], evidence.cosines[places], every[places].round(_DIGITS)
    )
    return found, round(max(0.0, 1 - float(every.sum())), _DIGITS)


def _title_length(title: str) -> int:
    """With the words that cleaning drops, or "70 mm film" would be as good a title as "Film"."""
    words = _WORD.findall(title.removeprefix("The "))
    return max(1, sum(len(word) > 3 or not word.islower() for word in words))
