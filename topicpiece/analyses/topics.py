"""A run's topics, as a table and a figure for a paper."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from topicpiece.analyses.finding import Chosen, Finding, Topics, chosen, panels, title_of
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.output.plots import fitted
from topicpiece.output.tables import Column, Table, styled
from topicpiece.output.topics import first_words, has_probability, is_weak

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

_CAPTION = "Topics, with their mean share of the documents"
_ABOUT_NAMES = ("title", "probability", "description", "model_labelled", "llm")


def topics(run: Run, topics: Topics = None) -> Finding:
    """Each topic's number, label, share, NPMI, words and stability. The figure shows the words.

    Args:
        topics: only those with these numbers or labels.
    """
    shown = chosen(run, topics)
    return Finding(partial(_table, shown), partial(_figure, run, shown))


def _table(shown: Chosen) -> Table:
    styles = {"topic": "d", "label": "", "share": ".1%", "npmi": ".3f"}
    rows = [[*map(t.get, styles), " ".join(t["words"][:SCORED_WORDS])] for t in shown.values()]
    columns = styled(styles | {"words": ""})
    if all("stability" in topic for topic in shown.values()):
        columns.append(Column("stability", ".2f"))
        rows = [[*row, topic["stability"]] for row, topic in zip(rows, shown.values(), strict=True)]
    # A reader sees one name. A program gets the label as it is, and the rest in further columns.
    pairs = list(zip(rows, shown.values(), strict=True))
    added = [name for name in _ABOUT_NAMES if name in pairs[0][1]]
    whole = [
        [*row, *_about_name(t, added), first_words(t, SCORED_WORDS), is_weak(t)] for row, t in pairs
    ]
    data = Table("topics", _CAPTION, [*columns, *map(Column, [*added, "shown", "weak"])], whole)
    read = [
        [
            row[0],
            title_of(t),
            *row[2:4],
            first_words(t, SCORED_WORDS),
            *row[5:],
            "weak" if is_weak(t) else "",
        ]
        for row, t in pairs
    ]
    columns.append(Column("weak", detail=not any(map(is_weak, shown.values()))))
    return Table("topics", _CAPTION, columns, read, data)


def _about_name(topic: Mapping[str, Any], fields: list[str]) -> list[Any]:
    """An article's probability says nothing of a label that the user put in its place."""
    return [topic.get(f) if f != "probability" or has_probability(topic) else None for f in fields]


def _figure(run: Run, shown: Chosen) -> Figure:
    numbers = {word: number for number, word in enumerate(run.model.vocabulary.words)}
    figure, every = panels(shown, 3.0, 2.5, columns=4)
    for axes, (place, topic) in zip(every, shown.items(), strict=True):
        words = topic["words"][:SCORED_WORDS]
        axes.barh(range(len(words)), run.recoverer.topic_word[place, [numbers[w] for w in words]])
        written = fitted(list(map(run.model.vocabulary.show, words)), 24)
        axes.set_yticks(range(len(words)), written, parse_math=False)
        axes.invert_yaxis()
    figure.supxlabel("occurrences in the topic", fontsize="medium")
    return figure
