"""How many topics: the rule of `--topics auto`, among groups that differ in K alone."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from topicpiece.analyses.compare import labels
from topicpiece.analyses.compare.groups import Group
from topicpiece.analyses.compare.labels import INPUT, MODEL, TOKENIZER, TOPICS
from topicpiece.analyses.compare.scores import apart, spread
from topicpiece.evaluation.protocol import quality
from topicpiece.output.tables import Column, Spread, Table, styled
from topicpiece.settings import DATA, WEAK
from topicpiece.topics.number import peaks, score_of

_FAMILY = (DATA, MODEL, TOKENIZER, "recovery.method", "trainer.start")


@dataclass(frozen=True)
class Series:
    label: str
    groups: dict[int, Group]  # by K, rising

    @property
    def has_stability(self) -> bool:
        return all(spread(group, "stability") for group in self.groups.values())

    @cached_property
    def scores(self) -> dict[int, float]:
        """Each K's score. If any K has no stability, that of every K counts as 1."""
        found, has_stability = {}, self.has_stability
        for size, group in self.groups.items():
            stability = _mean(group, "stability") if has_stability else 1.0
            fits = [member.words for member in group.members]
            found[size] = score_of(stability, _mean(group, "npmi"), fits)
        return found

    @property
    def recommended(self) -> int:
        return peaks(self.scores)[0]

    @property
    def cautions(self) -> str:
        sizes, chosen = list(self.groups), self.recommended
        stability = spread(self.groups[chosen], "stability")
        one_seed = any(len(group.members) == 1 for group in self.groups.values())
        cautions = {
            "the smallest tried": chosen == sizes[0],
            "the largest tried": chosen == sizes[-1],
            "one seed, so stability is from refits": one_seed and self.has_stability,
            "one seed and no refits, so stability is left out": not self.has_stability,
            "its topics are weak": stability is not None and stability.mean < WEAK,
        }
        return "; ".join(text for text, holds in cautions.items() if holds)


def group_quality(group: Group) -> Spread:
    return Spread.of(quality(m.scores["npmi"], m.scores["topic_uniqueness"]) for m in group.members)


def find_series(groups: Sequence[Group]) -> list[Series]:
    """The sets of groups that differ in K alone, or also in settings tuned for each K."""
    rows = [group.settings for group in groups]
    series = []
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
        scores = line.scores[line.recommended], spread(group, "stability"), spread(group, "npmi")
        rows.append([line.label, line.recommended, *scores, line.cautions or None])
    styles = {"series": "", "K": "d", "score": ".2f", "stability": ".2f", "NPMI": ".3f"}
    columns = [*styled(styles), Column("caution")]
    title = "Recommended K: the first peak of stability plus NPMI that is near the best"
    table = Table("recommendation", title, columns, rows)
    corpora = [line.groups[line.recommended].corpus for line in series]
    return apart(table, ["score", "NPMI"], corpora, "corpus")


def curves(series: Sequence[Series]) -> dict[str, dict[str, dict[int, Spread]]]:
    """The figure's points, by measure, series and K."""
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
    scores = {line.label: {k: Spread(s, None) for k, s in line.scores.items()} for line in series}
    return {"score": scores} | {
        name: lines for name, lines in panels.items() if any(lines.values())
    }


def _mean(group: Group, key: str) -> float:
    return fmean(member.scores[key] for member in group.members)


def _partition(groups: Sequence[Group], keys: Sequence[str]) -> list[list[Group]]:
    """The groups in sets that have the same corpus and the same values of `keys`."""
    parts: dict[str, list[Group]] = {}
    for group in groups:
        values = [group.corpus, *map(group.settings.get, keys)]
        parts.setdefault(json.dumps(values), []).append(group)
    return list(parts.values())
