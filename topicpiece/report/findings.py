"""A run's topics and their prevalence, as tables and figures for a paper."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.analyses.prevalence import Prevalence
from topicpiece.analyses.tables import Column, Table
from topicpiece.analyses.topics import check_topics, title_of
from topicpiece.errors import InputError
from topicpiece.evaluation.words import SCORED_WORDS

if TYPE_CHECKING:
    from topicpiece.analyses.figures import Figure
    from topicpiece.run.run import Run

_MOST_PANELS = 60
_MOST_BARS = 40


@dataclass(frozen=True)
class Findings:
    """Of some of a run's topics."""

    run: Run
    places: list[int]  # of the topics among the run's

    @classmethod
    def of(cls, run: Run, numbers: Sequence[int] | None = None) -> Findings:
        numbers = [] if numbers is None else list(numbers)
        check_topics(numbers, run.results.topics)
        return cls(run, [*map(run.results.numbers.index, numbers or run.results.numbers)])

    @property
    def topics(self) -> list[dict[str, Any]]:
        return [self.run.results.topics[place] for place in self.places]

    def topic_table(self) -> Table:
        styles = {"topic": "d", "label": "", "share": ".1%", "npmi": ".3f"}
        rows = [[*map(t.get, styles), " ".join(t["words"][:SCORED_WORDS])] for t in self.topics]
        columns = [Column(*item) for item in (styles | {"words": ""}).items()]
        return Table("topics", "Topics, with their mean share of the documents", columns, rows)

    def topic_figure(self) -> Figure:
        words = {word: number for number, word in enumerate(self.run.model.vocabulary.words)}
        figure, panels = self._panels(3.0, 2.5, columns=4)
        for axes, place, topic in zip(panels, self.places, self.topics, strict=False):
            shown = topic["words"][:SCORED_WORDS]
            counts = self.run.recoverer.topic_word[place, [words[word] for word in shown]]
            axes.barh(range(len(shown)), counts)
            axes.set_yticks(range(len(shown)), shown, parse_math=False)
            axes.invert_yaxis()
        figure.supxlabel("occurrences in the topic", fontsize="medium")
        return figure

    def prevalence_table(self, found: Prevalence) -> Table:
        low, high = (np.ma.masked_invalid(bound).tolist() for bound in found.bounds)
        styles = {"topic": "d", "label": "", "documents": ",", "clusters": ","}
        styles |= dict.fromkeys(("share", "low", "high"), ".2%")
        by = f"input_{found.by}" if found.by in styles else found.by
        rows = [
            [
                *(label, topic["topic"], title_of(topic)),
                *(int(found.documents[group]), int(found.clusters[group])),
                *(float(found.shares[group, place]), low[group][place], high[group][place]),
            ]
            for place, topic in zip(self.places, self.topics, strict=True)
            for group, label in enumerate(found.labels)
        ]
        columns = [Column(by), *(Column(*item) for item in styles.items())]
        return Table("prevalence", f"Mean share by {found.by}, {_intervals(found)}", columns, rows)

    def prevalence_figure(self, found: Prevalence) -> Figure:
        """Periods as a line with a band; other groups as points, the largest 40 of them."""
        from matplotlib.dates import ConciseDateFormatter
        from matplotlib.ticker import PercentFormatter

        largest = np.sort(np.argsort(-found.documents, kind="stable")[:_MOST_BARS])
        size = 1.5 if len(self.places) == 1 else 1
        height = 2.6 * size if found.starts else 1.2 + 0.2 * len(largest)
        figure, panels = self._panels(4.2 * size, height, columns=3)
        for axes, place in zip(panels, self.places, strict=False):
            shares, low, high = (values[:, place] for values in (found.shares, *found.bounds))
            if found.starts:
                axes.fill_between(found.starts, low, high, alpha=0.25, linewidth=0)
                axes.plot(found.starts, shares, marker="." if len(shares) < 30 else None)
                axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
                axes.set_ylim(bottom=0)
            else:
                lines = range(len(largest))
                axes.hlines(lines, low[largest], high[largest])
                axes.plot(shares[largest], lines, "o")
                labels = [f"{found.labels[g][:30]} ({found.documents[g]:,})" for g in largest]
                axes.set_yticks(lines, labels, parse_math=False)
                axes.set(xlim=(0, None), ylim=(len(lines) - 0.5, -0.5))
            (axes.yaxis if found.starts else axes.xaxis).set_major_formatter(PercentFormatter(1))
        cut = (
            "" if found.starts or len(largest) == len(found.labels) else f" (largest {_MOST_BARS})"
        )
        caption = f"Mean share by {found.by}{cut},\n{_intervals(found)}"
        figure.supxlabel(caption, fontsize="small", parse_math=False)
        return figure

    def _panels(self, width: float, height: float, columns: int) -> tuple[Figure, list[Any]]:
        from topicpiece.analyses.figures import Figure  # slow to import

        if len(topics := self.topics) > _MOST_PANELS:
            raise InputError(
                f"A figure holds up to {_MOST_PANELS} topics. Choose some with --topics."
            )
        columns = min(columns, len(topics))
        rows = math.ceil(len(topics) / columns)
        figure = Figure((width * columns, height * rows + 0.4), layout="constrained")
        panels = [figure.add_subplot(rows, columns, n + 1) for n in range(len(topics))]
        for axes, topic in zip(panels, topics, strict=True):
            title = textwrap.fill(f"{topic['topic']}  {title_of(topic)}"[:90], int(10 * width))
            axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
            axes.spines[["top", "right"]].set_visible(False)
        return figure, panels


def _intervals(found: Prevalence) -> str:
    clustered = f" clustered by {found.cluster}" if found.cluster else ""
    return f"with {100 * found.confidence:g}% confidence intervals{clustered}"
