"""IntTM's Table 2, its comparison of models and its Figure 2's values; and the pairs' tallies."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from topicpiece.output.tables import Column, Table, styled
from topicpiece.studies.answers import SAME, Answer
from topicpiece.studies.key import Key, Subject

CHANCE = {"word": 1 / 6, "topic": 1 / 4}
ALL = "all"  # sources, models or corpora
_DUMMY = "dummy"
_LEAD = [Column("task"), Column("answers")]
_ACCURACY = (
    {"N": ","} | dict.fromkeys(("mean", "mean ±", "MD", "MD ±"), ".3f") | {"t": ".2f", "p": ".2g"}
)

Scored = list[tuple[Subject, float]]  # answers: the run that each is about, and 1 if it is right


class Accuracy(NamedTuple):
    """A margin is half of a 95% interval. What the answers are too few for is None."""

    answers: int
    mean: float
    margin: float | None
    difference: float  # from chance
    difference_margin: float | None
    t: float | None
    p: float | None


def accuracy(correct: Sequence[float], chance: float) -> Accuracy:
    """Against a sample of the same size at exactly chance, by a one-sided two-sample t test.

    With these variances, p (1 - p), it gives the paper's printed values.
    """
    size, mean = len(correct), float(np.mean(correct))
    if size < 2:
        return Accuracy(size, mean, None, mean - chance, None, None, None)
    ours = np.std(correct)
    theirs = math.sqrt(chance * (1 - chance))
    test = stats.ttest_ind_from_stats(mean, ours, size, chance, theirs, size, alternative="greater")
    margin = stats.t.ppf(0.975, size - 1) * ours / math.sqrt(size)
    wider = stats.t.ppf(0.975, 2 * size - 2) * math.hypot(ours, theirs) / math.sqrt(size)
    return Accuracy(size, mean, float(margin), mean - chance, float(wider), *map(float, test))


def tukey_kramer(samples: Mapping[str, Sequence[float]]) -> list[list[Any]]:
    """For each two: their names, the difference of their means, its 95% interval, and p."""
    samples = {name: sample for name, sample in samples.items() if len(sample) > 1}
    if len(samples) < 2 or not any(np.ptp(sample) for sample in samples.values()):
        return []
    test = stats.tukey_hsd(*samples.values())
    values = test.statistic, *test.confidence_interval(), test.pvalue
    return [
        [f"{one} - {other}", *(float(matrix[a, b]) for matrix in values)]
        for (a, one), (b, other) in combinations(enumerate(samples), 2)
    ]


def tables(key: Key, answers: Sequence[Answer]) -> dict[str, Table]:
    """Those that have rows. People's answers are never pooled with a model's."""
    sets: dict[tuple[str, str], Scored] = defaultdict(list)
    for answer in answers:
        if (question := answer.question).intruder is not None:
            who = f"model-labelled ({answer.participant})" if answer.model_labelled else "people"
            subject = key.subjects[question.subjects[0] or 0]
            sets[question.task, who].append(
                (subject, float(answer.choice - 1 == question.intruder))
            )
    means, differences, slopes, groups = [], [], [], []
    for lead, scored in sorted(sets.items()):
        models = sorted({subject.model for subject, _ in scored})
        samples = {m: [right for s, right in scored if s.model == m] for m in models}
        means += [[*lead, m, *accuracy(sample, CHANCE[lead[0]])] for m, sample in samples.items()]
        differences += [[*lead, *row] for row in tukey_kramer(samples)]
        on_xi = [(subject, right) for subject, right in scored if subject.xi is not None]
        slopes += [[*lead, *row] for row in _lines(on_xi)]
        groups += [[*lead, *row] for row in _groups(on_xi, CHANCE[lead[0]])]

    def table(name: str, title: str, styles: dict[str, str], rows: list[list[Any]]) -> Table:
        return Table(name, title, [*_LEAD, *styled(styles)], rows)

    found = [
        table(
            "intrusion",
            "Intruders found, and the difference from chance (MD), with 95% intervals",
            {"model": ""} | _ACCURACY,
            means,
        ),
        table(
            "tukey",
            "Tukey-Kramer differences between the models, with 95% intervals",
            {"models": ""} | dict.fromkeys(("difference", "low", "high"), ".3f") | {"p": ".2g"},
            differences,
        ),
        table(
            "xi",
            "Regression of each answer's being right on xi",
            {"source": "", "model": "", "N": ","}
            | dict.fromkeys(("intercept", "slope", "slope ±"), ".3f")
            | {"p": ".2g"},
            slopes,
        ),
        table(
            "xi_groups",
            "Intruders found by xi, and the difference from chance (MD), with 95% intervals",
            {"source": "", "model": "", "corpus": "", "xi": "g"} | _ACCURACY,
            groups if slopes else [],
        ),
        *_tallies(key, [answer for answer in answers if answer.question.task == "pairs"]),
    ]
    return {item.name: item for item in found if item.rows}


def _by_source(scored: Scored) -> dict[str, Scored]:
    """A run without a source is the baseline of each."""
    sources = sorted({subject.source for subject, _ in scored} - {""})
    found = {name: [item for item in scored if item[0].source in (name, "")] for name in sources}
    return found or {ALL: scored}


def _lines(scored: Scored) -> Iterator[list[Any]]:
    """Over all the answers, and then each source's and each model's."""
    sources = _by_source(scored)
    for source, some in ({ALL: scored} | sources if len(sources) > 1 else sources).items():
        families = sorted({subject.family for subject, _ in some})
        for family in [ALL, *families] if len(families) > 1 else [ALL]:
            points = [(s.xi, right) for s, right in some if family in (ALL, s.family)]
            if len(points) > 2 and np.ptp(np.array(points), axis=0).all():
                line = stats.linregress(*zip(*points, strict=True))
                margin = stats.t.ppf(0.975, len(points) - 2) * line.stderr
                values = map(float, (line.intercept, line.slope, margin, line.pvalue))
                yield [source, family, len(points), *values]


def _groups(scored: Scored, chance: float) -> Iterator[list[Any]]:
    """For each source: all the answers at each xi, and then those of each model and corpus."""
    for source, some in _by_source(scored).items():
        groups: dict[tuple[Any, ...], list[float]] = defaultdict(list)
        for subject, right in some:
            groups[ALL, ALL, subject.xi].append(right)
            groups[subject.family or subject.model, subject.corpus, subject.xi].append(right)
        for group in sorted(groups, key=lambda group: (group[1] != ALL, group)):
            yield [source, *group, *accuracy(groups[group], chance)]


def _tallies(key: Key, answers: Sequence[Answer]) -> list[Table]:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    checks: dict[str, list[bool]] = defaultdict(list)
    for answer in answers:
        names = [_DUMMY if s is None else key.subjects[s].model for s in answer.question.subjects]
        a, b = sorted((0, 1), key=lambda side: (names[side] == _DUMMY, names[side]))
        same = answer.choice == SAME
        counts[names[a], names[b]].update(
            {
                "N": 1,
                "A coherent": int(answer.coherent[a]),
                "B coherent": int(answer.coherent[b]),
                "A better": int(answer.choice == a + 1),
                "B better": int(answer.choice == b + 1),
                "alike": int(same and any(answer.coherent)),
                "alike, neither coherent": int(same and not any(answer.coherent)),
            }
        )
        if names == [_DUMMY, _DUMMY]:
            checks[answer.participant].append(not any(answer.coherent))
    order = sorted(counts, key=lambda pair: (pair.count(_DUMMY), pair))
    columns = [
        Column("A"),
        Column("B"),
        *(Column(name, ",") for name in next(iter(counts.values()), ())),
    ]
    rows = [[name, len(passed), sum(passed)] for name, passed in checks.items()]
    return [
        Table("pairs", "Answers to the pairs", columns, [[*p, *counts[p].values()] for p in order]),
        Table(
            "checks",
            "Pairs of dummies, of which an attentive participant calls neither coherent",
            [Column("participant"), Column("pairs", ","), Column("passed", ",")],
            rows,
        ),
    ]
