"""An older run's other files as today's. Each step leaves today's content as it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from topicpiece.knowledge.titles import with_titles
from topicpiece.run import layout
from topicpiece.support.files import read_json
from topicpiece.text.phrases import JOINER

# Version 1 left these names to the input's columns, and called its own `novelty_2` and so on.
_CLASHING = "main_topic|novelty|dropped_share|main_model_labelled"


def read(path: Path) -> Any:
    """The content of one of a run's JSON files."""
    content = read_json(path)
    match path.name:
        case layout.VOCABULARY if not content.get("shown"):
            return content | {"shown": shown_forms(content["words"], _joins(path.parent))}
        case layout.TOPICS:
            shows_all = all("shown" in topic for topic in content)
            return topics(content, not shows_all and _joins(path.parent))
        case layout.CURATION:
            return curation(content)
    return content


def shown_forms(words: Iterable[str], joins: bool) -> dict[str, str]:
    """For a run that stored none. `joins` says that cleaning made phrases with the joiner."""
    return {word: word.replace(JOINER, " ") for word in words if joins and JOINER in word}


def topics(stored: list[dict[str, Any]], joins: bool) -> list[dict[str, Any]]:
    found = [dict(_name(topic)) for topic in stored]
    for topic in found:
        forms = shown_forms(topic["words"], joins)
        topic.setdefault("shown", [forms.get(word, word) for word in topic["words"]])
    return found if all("title" in topic for topic in found) else with_titles(found)


def curation(stored: dict[str, Any]) -> dict[str, Any]:
    found = {key: value for key, value in stored.items() if key != "edit_ids"}
    for key in stored.keys() & {"names", "merged_names", "sampled_names"}:
        found[key] = {topic: _name(name) for topic, name in stored[key].items()}
    return found


def document_columns(before: list[str], after: list[str]) -> dict[str, str]:
    """Today's name for each column of `documents.parquet` before and after the shares."""
    names = {name: re.sub(rf"^({_CLASHING})$", r"input_\1", name) for name in before}
    names = {old: old if new in before else new for old, new in names.items()}
    return names | {name: re.sub(r"_\d+$", "", name) for name in after}


def _name(name: dict[str, Any]) -> dict[str, Any]:
    """Until names had `no_article`, their `probability` only ranked the articles."""
    if "no_article" not in name:
        return {field: value for field, value in name.items() if field != "probability"}
    return name | {"probability": None} if name["no_article"] is None else name


def _joins(folder: Path) -> bool:
    cleaning = read_json(folder / layout.CLEANING)
    return cleaning.get("rules", 1) == 1 and not cleaning["pretokenized"]
