"""Topics as a user refers to them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from topicpiece.errors import InputError


def title_of(topic: Mapping[str, Any]) -> str:
    """Its label, or else its first words."""
    return str(topic["label"] or ", ".join(topic["words"][:3]))


def check_topics(wanted: Iterable[int], topics: Sequence[Mapping[str, Any]]) -> None:
    numbers = [topic["topic"] for topic in topics]
    for number in (number for number in wanted if number not in numbers):
        into = [topic["topic"] for topic in topics if number in topic.get("merged", ())]
        cause = f"it was merged into {into[0]}" if into else f"they run from 0 to {numbers[-1]}"
        raise InputError(f"There is no topic {number!r}: {cause}.")
