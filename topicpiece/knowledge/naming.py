"""Names for topics, as `topics.json` holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from topicpiece.knowledge.matching import Matcher, Matches
from topicpiece.knowledge.titles import with_titles
from topicpiece.settings import KnowledgeSettings

_FROM_ARTICLES = ("label", "source", "confidence", "probability", "runners_up", "no_article")
_FROM_LLM = ("description", "llm", "model_labelled")
_RUNNERS_UP = 3
_LIKELY = 0.5

Name = dict[str, Any]


def name_topics(topic_word: np.ndarray, matcher: Matcher, most: int, least: float) -> list[Name]:
    """For any model. A topic takes an article that is likely right and has a cosine of `least`.

    Who lowers `least` wants more names, and the cosine then decides alone.
    """
    from topicpiece.knowledge.probabilities import likeliest  # scipy.special is slow to import

    likely = _LIKELY if least >= KnowledgeSettings.min_confidence else 0.0
    names = []
    for topic in matcher.plain(topic_word):
        found, none = likeliest(matcher, topic, most)
        fits = found.cosines[0] >= least and found.probabilities[0] >= likely
        names.append(name(found, none, fits, matcher.library.titles))
    return names


def name(matches: Matches, none: float, labelled: bool, titles: Sequence[str]) -> Name:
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
    return {field: found.get(field) for field in _FROM_ARTICLES} | {"no_article": none}


def with_article(earlier: Name, found: Name) -> Name:
    """What a further source makes of a topic's name. Where no article fits, the name stays."""
    if earlier.get("label") and not found["label"]:
        return found | earlier
    return earlier | found | ({"model_labelled": False} if "llm" in earlier else {})


def with_reply(earlier: Name, label: str | None, description: str | None, llm: str) -> Name:
    """A language model's description, and any label, to which an article gives way."""
    found = earlier | {"description": description, "llm": llm, "model_labelled": bool(label)}
    if label and earlier.get("source"):
        article = {field: earlier.get(field) for field in ("label", "confidence", "probability")}
        found |= dict.fromkeys(("source", "confidence", "probability"))
        found["runners_up"] = [article, *earlier["runners_up"]][:_RUNNERS_UP]
    return found | {"label": label or earlier.get("label")}


def laid_over(
    topics: Sequence[Mapping[str, Any]], names: Sequence[Name], labels: Mapping[int, str]
) -> list[dict[str, Any]]:
    """The topics with their titles and these names. `labels` are the user's, which win."""
    # Each topic gets each field, as a table's rows must, and nothing stays of an earlier name.
    given = {field for name in names for field in name} | {"label"}
    blank = dict.fromkeys(field for field in (*_FROM_ARTICLES, *_FROM_LLM) if field in given)
    found: list[dict[str, Any]] = []
    for old, name in zip(topics, names, strict=True):
        earlier = set(_FROM_ARTICLES if "runners_up" in old else ())
        if "llm" in old:
            earlier.update(_FROM_LLM)
        found.append({k: v for k, v in old.items() if k not in earlier - given} | blank | name)
    for topic, label in zip(found, _told_apart(found), strict=True):
        topic["label"] = labels.get(topic["topic"], label)
        if "model_labelled" in topic:
            topic["model_labelled"] = bool(topic["model_labelled"]) and topic["topic"] not in labels
    return with_titles(found)


def _told_apart(topics: Sequence[Mapping[str, Any]]) -> list[str | None]:
    """Of the topics that share a name, the closest keeps it. The others add two words."""
    closest: dict[str, Mapping[str, Any]] = {}
    labels: dict[int, str] = {}
    named = [topic for topic in topics if topic["label"] is not None]
    for topic in sorted(named, key=lambda topic: -(topic.get("confidence") or 0)):
        label = common = topic["label"]
        if (first := closest.setdefault(common.lower(), topic)) is not topic:
            shared = {*map(str.lower, first["shown"][:10]), common.lower()}
            shared.update(common.lower().split())
            own = [word for word in topic["shown"] if word.lower() not in shared][:2]
            label = f"{common}: {', '.join(own)}"
            if not own or label in labels.values():
                label = f"{common}: topic {topic['topic']}"
        labels[topic["topic"]] = label
    return [labels.get(topic["topic"]) for topic in topics]
