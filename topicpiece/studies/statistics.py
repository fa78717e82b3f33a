"""IntTM's Table 2, its comparison of models and its Figure 2's values; and the pairs' tallies."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from topicpiece.analyses.effects.estimates import Estimates
from topicpiece.output.tables import Column, Table, styled
from topicpiece.studies.answers import SAME, Answer
from topicpiece.studies.intervals import crossed
from topicpiece.studies.key import Key, Subject

CHANCE = {"word": 1 / 6, "topic": 1 / 4}
ALL = "all"  # sources, models or corpora
_DUMMY = "dummy"
_LEAD = [Column("task"), Column("answers")]
_ACCURACY = (
    {"N": ","} | dict.fromkeys(("mean", "mean ±", "MD", "MD ±"), ".3f") | {"t": ".2f", "p": ".2g"}
)
_AS_PAPER = [Column(f"paper's {name}", "g", detail=True) for name in ("mean ±", "MD ±", "t", "p")]


class Outcome(NamedTuple):
    """An answer to an intrusion question."""

    subject: Subject  # the run that it is about
    right: float
    participant: str
    question: int


Scored = list[Outcome]


class Accuracy(NamedTuple):
    """A margin is half of a 95% interval. What the answers are too few for is None."""

    answers: int
    mean: float
    margin: float | None
    difference: float  # from chance
    difference_margin: float | None
    t: float | None
    p: float | None


def accuracy(scored: Scored, chance: float) -> Accuracy:
    """Against chance, by a one-sided t test."""
    size, mean = len(scored), float(np.mean([outcome.right for outcome in scored]))
    found = _estimates(scored, np.ones((size, 1)), np.eye(1))
    t = (mean - chance) / found.std_error
    ((margin, t, p),) = _rows(found.margins(0.95), t, stats.t.sf(t, found.freedom))
    return Accuracy(size, mean, margin, mean - chance, margin, t, p)


def papers_accuracy(correct: Sequence[float], chance: float) -> Accuracy:
    """With independent answers, against a sample of the same size at exactly chance.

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


def tukey(scored: Scored) -> list[list[Any]]:
    """For each two models: their names, the difference of their means, its 95% interval, and p."""
    models, places = np.unique([outcome.subject.model for outcome in scored], return_inverse=True)
    if len(models) < 2:
        return []
    pairs, unit = list(combinations(range(len(models)), 2)), np.eye(len(models))
    found = _estimates(scored, unit[places], np.array([unit[a] - unit[b] for a, b in pairs]))
    rows = []
    for (a, b), difference, error, freedom in zip(pairs, *vars(found).values(), strict=True):
        if not np.isnan(error):
            spread = stats.studentized_range(len(models), freedom, scale=error / math.sqrt(2))
            margin = spread.ppf(0.95)
            values = (
                difference,
                difference - margin,
                difference + margin,
                spread.sf(abs(difference)),
            )
            rows.append([f"{models[a]} - {models[b]}", *map(float, values)])
    return rows


def _estimates(scored: Scored, design: np.ndarray, contrasts: np.ndarray) -> Estimates:
    _, right, participants, questions = zip(*scored, strict=True)
    return crossed(design, np.array(right), contrasts, participants, questions)


def _rows(*columns: np.ndarray) -> list[list[Any]]:
    return np.ma.masked_invalid(np.column_stack(columns)).tolist()


def tables(key: Key, answers: Sequence[Answer]) -> dict[str, Table]:
    """Those that have rows. People's answers are never pooled with a model's."""
    sets: dict[tuple[str, str], Scored] = defaultdict(list)
    for answer in answers:
        if (question := answer.question).intruder is not None:
            subject = key.subjects[question.subjects[0] or 0]
            right = float(answer.choice - 1 == question.intruder)
            sets[question.task, answer.who].append(
                Outcome(subject, right, answer.participant, answer.number)
            )
    means, differences, slopes, groups = [], [], [], []
    for lead, scored in sorted(sets.items()):
        for model in sorted({outcome.subject.model for outcome in scored}):
            own = [outcome for outcome in scored if outcome.subject.model == model]
            paper = papers_accuracy([outcome.right for outcome in own], CHANCE[lead[0]])
            means.append([*lead, model, *accuracy(own, CHANCE[lead[0]]), paper.margin, *paper[4:]])
        differences += [[*lead, *row] for row in tukey(scored)]
        on_xi = [outcome for outcome in scored if outcome.subject.xi is not None]
        slopes += [[*lead, *row] for row in _lines(on_xi)]
        groups += [[*lead, *row] for row in _groups(on_xi, CHANCE[lead[0]])]

    def table(
        name: str, title: str, styles: dict[str, str], rows: list[list[Any]], *more: Column
    ) -> Table:
        return Table(name, title, [*_LEAD, *styled(styles), *more], rows)

    found = [
        table(
            "intrusion",
            "Intruders found, and the difference from chance (MD), with 95% intervals",
            {"model": ""} | _ACCURACY,
            means,
            *_AS_PAPER,
        ),
        table(
            "tukey",
            "Differences between the models, with Tukey's 95% intervals",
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
    sources = sorted({outcome.subject.source for outcome in scored} - {""})
    found = {
        name: [item for item in scored if item.subject.source in (name, "")] for name in sources
    }
    return found or {ALL: scored}


def _lines(scored: Scored) -> Iterator[list[Any]]:
    """Over all the answers, and then each source's and each model's."""
    sources = _by_source(scored)
    for source, some in ({ALL: scored} | sources if len(sources) > 1 else sources).items():
        families = sorted({outcome.subject.family for outcome in some})
        for family in [ALL, *families] if len(families) > 1 else [ALL]:
            own = [outcome for outcome in some if family in (ALL, outcome.subject.family)]
            points = np.array([(1, outcome.subject.xi, outcome.right) for outcome in own])
            if len(own) > 2 and np.ptp(points[:, 1:], axis=0).all():
                line = _estimates(own, points[:, :2], np.eye(2))
                intercept, slope = _rows(line.estimate, line.margins(0.95), line.p_values)
                yield [source, family, len(own), intercept[0], *slope]


def _groups(scored: Scored, chance: float) -> Iterator[list[Any]]:
    """For each source: all the answers at each xi, and then those of each model and corpus."""
    for source, some in _by_source(scored).items():
        groups: dict[tuple[Any, ...], Scored] = defaultdict(list)
        for outcome in some:
            subject = outcome.subject
            groups[ALL, ALL, subject.xi].append(outcome)
            groups[subject.family or subject.model, subject.corpus, subject.xi].append(outcome)
        for group in sorted(groups, key=lambda group: (group[1] != ALL, group)):
            yield [source, *group, *accuracy(groups[group], chance)]


def _tallies(key: Key, answers: Sequence[Answer]) -> list[Table]:
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    checks: dict[str, list[bool]] = defaultdict(list)
    for answer in answers:
        names = [_DUMMY if s is None else key.subjects[s].model for s in answer.question.subjects]
        a, b = sorted((0, 1), key=lambda side: (names[side] == _DUMMY, names[side]))
        same = answer.choice == SAME
        counts[answer.who, names[a], names[b]].update(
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
            name = answer.who if answer.model_labelled else answer.participant
            checks[name].append(not any(answer.coherent))
    order = sorted(counts, key=lambda pair: (pair[0], pair.count(_DUMMY), pair))
    columns = [
        Column("answers"),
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
