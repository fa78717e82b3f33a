"""Which of another run's topics each of a run's topics is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from topicpiece.evaluation import matching
from topicpiece.output.tables import Table, styled
from topicpiece.output.topics import title_of

SAME = 0.5  # the cosine from which two partners count as one topic

Topic = Mapping[str, Any]  # as in topics.json


@dataclass(frozen=True)
class Match:
    topic: Topic
    other: Topic | None  # its partner if that is the same, or else its closest with a common word
    similarity: float
    same: bool


def matches(ours: Sequence[Topic], theirs: Sequence[Topic]) -> list[Match]:
    """A match for each of our topics."""
    pairs = matching.match([t["words"] for t in ours], [t["words"] for t in theirs])
    found = []
    for place, cosines in enumerate(pairs.cosines):
        same = place in pairs.partners and bool(cosines[pairs.partners[place]] >= SAME)
        other = pairs.partners[place] if same else int(cosines.argmax())
        cosine = float(cosines[other])
        found.append(Match(ours[place], theirs[other] if cosine else None, cosine, same))
    return found


def table(ours: Sequence[Topic], theirs: Sequence[Topic]) -> Table:
    """A row for each of our topics, and then for each of theirs that no such row shows."""
    found = matches(ours, theirs)
    rows = [
        [*_cells(m.topic), *_cells(m.other), m.similarity, "yes" if m.same else "no"] for m in found
    ]
    taken = {match.other["topic"] for match in found if match.other}
    rows += [[*_cells(None), *_cells(t), None, "no"] for t in theirs if t["topic"] not in taken]
    styles = {"topic": "d", "name": "", "other_topic": "d", "other_name": ""}
    columns = styled(styles | {"similarity": ".2f", "same": ""})
    return Table("map", "Each topic of the first run, and its match in the second", columns, rows)


def _cells(topic: Topic | None) -> list[Any]:
    if topic is None:
        return [None, None]
    return [topic["topic"], title_of(topic)]
