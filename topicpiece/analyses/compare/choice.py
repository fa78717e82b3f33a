"""How many topics: quality against K, among groups that differ in K alone."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from topicpiece.analyses.compare import labels
from topicpiece.analyses.compare.groups import Group
from topicpiece.analyses.compare.labels import INPUT, MODEL, TOKENIZER, TOPICS
from topicpiece.analyses.compare.scores import apart, spread
from topicpiece.evaluation.protocol import quality
from topicpiece.output.tables import Column, Spread, Table
from topicpiece.settings import DATA

_FAMILY = (DATA, MODEL, TOKENIZER, "recovery.method", "trainer.start")


@dataclass(frozen=True)
class Series:
    label: str
    groups: dict[int, Group]  # by K, rising

    @property
    def recommended(self) -> int:
        """The smallest K within one standard error of the best quality."""
        scores = {size: group_quality(group) for size, group in self.groups.items()}
        best = max(scores, key=lambda size: scores[size].mean)
        error = (scores[best].deviation or 0) / math.sqrt(len(self.groups[best].members))
        return min(size for size in scores if scores[size].mean >= scores[best].mean - error)

    @property
    def cautions(self) -> str:
        sizes, chosen = list(self.groups), self.recommended
        steadiness = spread(self.groups[chosen], "stability")
        cautions = {
            "the smallest tried": chosen == sizes[0],
            "the largest tried": chosen == sizes[-1],
            "one seed cannot tell quality from luck": steadiness is None,
            "under half of its topics recur": steadiness is not None and steadiness.mean < 0.5,
        }
        return "; ".join(text for text, holds in cautions.items() if holds)


def group_quality(group: Group) -> Spread:
    return Spread.of(quality(m.scores["npmi"], m.scores["topic_uniqueness"]) for m in group.members)


def find_series(groups: Sequence[Group]) -> list[Series]:
    """Settings that were tuned for each K, as the paper's were, still make one series."""
    rows, series = [group.settings for group in groups], []
    for family in _partition([group for group in groups if TOPICS in group.settings], _FAMILY):
        others = labels.varying_keys([group.settings for group in family])
        others = [key for key in others if key not in (TOPICS, INPUT)]
        one_each = len({group.settings[TOPICS] for group in family}) == len(family)
        for found in [family] if one_each else _partition(family, others):
            if len(found) > 1:
                tuned = labels.varying_keys([group.settings for group in found])
                shared = {k: v for k, v in found[0].settings.items() if k not in tuned}
                name = labels.label(shared, rows, labels.departures(found[0].members[0].record))
                by_size = {group.settings[TOPICS]: group for group in found}
                series.append(Series(name, dict(sorted(by_size.items()))))
    return series


def recommendations(series: Sequence[Series]) -> Table:
    rows = []
    for line in series:
        group = line.groups[line.recommended]
        scores = group_quality(group), spread(group, "stability")
        rows.append([line.label, line.recommended, *scores, line.cautions or None])
    styles = {"series": "", "K": "d", "quality": ".3f", "stability": ".2f", "caution": ""}
    title = "Recommended K: the smallest within a standard error of the best NPMI times TU"
    table = Table("recommendation", title, [Column(*item) for item in styles.items()], rows)
    corpora = [line.groups[line.recommended].corpus for line in series]
    return apart(table, ["quality"], corpora, "corpus")


def curves(series: Sequence[Series]) -> dict[str, dict[str, dict[int, Spread]]]:
    """By measure, series and K."""
    measures: dict[str, Callable[[Group], Spread | None]] = {
        "quality (NPMI × TU)": group_quality,
        "NPMI": lambda group: spread(group, "npmi"),
        "topic uniqueness (TU)": lambda group: spread(group, "topic_uniqueness"),
        "stability": lambda group: spread(group, "stability"),
        "perplexity": lambda group: spread(group, "perplexity"),
    }
    panels = {
        name: {
            line.label: {k: point for k, group in line.groups.items() if (point := measure(group))}
            for line in series
        }
        for name, measure in measures.items()
    }
    return {name: lines for name, lines in panels.items() if any(lines.values())}


def _partition(groups: Sequence[Group], keys: Sequence[str]) -> list[list[Group]]:
    """Groups with different corpora are always apart."""
    parts: dict[str, list[Group]] = {}
    for group in groups:
        values = [group.corpus, *map(group.settings.get, keys)]
        parts.setdefault(json.dumps(values), []).append(group)
    return list(parts.values())
