"""Names for topics, as `topics.json` holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from topicpiece.knowledge.matching import Matcher, Matches

_FIELDS = ("label", "source", "confidence", "probability", "runners_up")
_RUNNERS_UP = 3

Name = dict[str, Any]


def name_topics(topic_word: np.ndarray, matcher: Matcher, most: int, least: float) -> list[Name]:
    """For any model. A topic whose best article has a cosine under `least` gets no name."""
    matches = [matcher.match(topic, most) for topic in matcher.plain(topic_word)]
    return [name(found, found.cosines[0] >= least, matcher.library.titles) for found in matches]


def name(matches: Matches, labelled: bool, titles: Sequence[str]) -> Name:
    """An unnamed topic keeps its best articles among the runners-up."""
    ranked = [
        {"label": titles[article], "confidence": float(cosine), "probability": float(probability)}
        for article, cosine, probability in zip(
            matches.articles, matches.cosines, matches.probabilities, strict=True
        )
        if cosine > 0
    ]
    first = ranked.pop(0) if labelled and ranked else {}
    found = {**first, "source": first.get("label"), "runners_up": ranked[:_RUNNERS_UP]}
    return {field: found.get(field) for field in _FIELDS}


def told_apart(topics: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Of the topics that share a source, the closest keeps its title. The others add two words."""
    closest: dict[str, Mapping[str, Any]] = {}
    labels: dict[int, str] = {}
    named = [topic for topic in topics if topic.get("source") is not None]
    for topic in sorted(named, key=lambda topic: -topic["confidence"]):
        label = source = topic["source"]
        if (first := closest.setdefault(source, topic)) is not topic:
            shared = {
                *first["words"][:10],
                *source.lower().split(),
                source.lower().replace(" ", "_"),
            }
            own = [word for word in topic["words"] if word not in shared][:2]
            label = f"{source}: {', '.join(own)}"
            if not own or label in labels.values():
                label = f"{source}: topic {topic['topic']}"
        labels[topic["topic"]] = label
    return [{**topic, "label": labels.get(topic["topic"])} for topic in topics]
