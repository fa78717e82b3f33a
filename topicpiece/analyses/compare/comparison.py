"""All that `topicpiece compare` prints and writes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import torch

from topicpiece.analyses.compare import choice, scores, significance
from topicpiece.analyses.compare.groups import Group
from topicpiece.analyses.compare.likeness import Likeness
from topicpiece.analyses.compare.others import other_groups
from topicpiece.analyses.compare.scoring import score_member
from topicpiece.output.tables import Table
from topicpiece.support import progress
from topicpiece.topics.checks import Checks

_SHOWN_MATRIX = 16  # groups; a larger matrix is only written


class Comparison:
    def __init__(
        self,
        groups: Sequence[Group],
        checks: Checks,
        recoveries: bool,
        device: torch.device,
        others: Sequence[Path] = (),
        against: str | None = None,
    ) -> None:
        """`others` are folders of other tools' results. `against` names the user's model."""
        every = [*groups, *other_groups(others, groups, checks, device)]
        own = None if against is None else significance.group_named(against, every)
        members = [member for group in groups for member in group.members]
        for member in progress.bar("Scoring", "run", members, delay=2):
            score_member(member, checks, recoveries, device)
        self._groups, self._likeness = groups, Likeness(every)
        self._series = choice.find_series(groups)
        self._measure = "NPMI" if checks.reference is None else "NPMI on the reference"
        paper = [scores.shortlist(groups), scores.recoveries(groups, checks)] if recoveries else []
        self._scores = [scores.summary(every, checks), *paper]
        self._tested: list[Table] = []
        if own is not None:
            place = [group.label for group in every].index(own.label)
            self._tested = significance.tested(scores.results(every, checks), place)

    def shown(self) -> list[Table]:
        """The tables for the terminal. Its topics are the best group's that has several seeds."""
        tables = list(self._scores)
        if len(self._groups) <= _SHOWN_MATRIX:
            tables += self._likeness.matrices()
        chosen = [line.groups[line.recommended] for line in self._series] or self._groups
        if repeated := [group for group in chosen if len(group.members) > 1]:
            best = max(repeated, key=lambda group: choice.group_quality(group).mean)
            tables.append(self._likeness.stability(best))
        tables.append(choice.recommendations(self._series))
        tables += self._tested[:1]
        return [table for table in tables if table.rows]

    def save(self, folder: Path) -> None:
        from topicpiece.output import figures  # matplotlib is slow to import

        folder.mkdir(parents=True, exist_ok=True)
        tables = [*self._scores, scores.settings(self._groups), scores.corpora(self._groups)]
        tables += [*self._tested, *self._likeness.matrices()]
        tables += [self._likeness.stability(), choice.recommendations(self._series)]
        for table in tables:
            if table.rows:
                table.save(folder)
        if self._series:
            chosen = {line.label: line.recommended for line in self._series}
            figure = figures.against_topics(choice.curves(self._series), chosen)
            figures.save_figure(figure, folder, "quality")
        if pairs := dict(list(self._likeness.pairs().items())[:_SHOWN_MATRIX]):
            figures.save_figure(figures.paired_scores(pairs, self._measure), folder, "pairs")
