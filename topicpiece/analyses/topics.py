"""A run's topics, as a table and a figure for a paper."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from topicpiece.analyses.finding import Chosen, Finding, Topics, chosen, panels, title_of
from topicpiece.analyses.sample import sample_of
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.output.plots import fitted
from topicpiece.output.tables import Column, Table, styled
from topicpiece.output.topics import first_words, has_probability, is_weak

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

_CAPTION = "Topics, with their mean share of the documents and the texts whose main topic they are"
_ABOUT_NAMES = ("title", "probability", "description", "model_labelled", "llm")


def topics(run: Run, topics: Topics = None) -> Finding:
    """Each topic's number, label, share, texts, NPMI, words and stability. The figure has words.

    Args:
        topics: only those with these numbers or labels.
    """
    shown = chosen(run, topics)
    return Finding(partial(_table, run, shown), partial(_figure, run, shown))


def _table(run: Run, shown: Chosen) -> Table:
    sample = sample_of(run)
    texts, no_topic, left_out = sample.totals()
    caption = _CAPTION
    if no_topic:
        caption += f". Texts that fit no topic: {no_topic:,}"
    if left_out:
        caption += f". {sample.why_left_out}: {left_out:,}"
    listed: list[dict[str, Any]] = [t | {"texts": texts[place]} for place, t in shown.items()]
    styles = {"topic": "d", "label": "", "share": ".1%", "texts": ",", "npmi": ".3f", "words": ""}
    if "stability" in listed[0]:
        styles["stability"] = ".2f"
    # A reader sees one name. A program gets the label as it is, and the rest in further columns.
    added = [name for name in _ABOUT_NAMES if name in listed[0]]
    read, whole = [], []
    for topic in listed:
        words, weak = first_words(topic, SCORED_WORDS), is_weak(topic)
        seen = topic | {"label": title_of(topic), "words": words}
        plain = topic | {"words": " ".join(topic["words"][:SCORED_WORDS])}
        read.append([*map(seen.get, styles), "weak" if weak else ""])
        whole.append([*map(plain.get, styles), *_about_name(topic, added), words, weak])
    columns = styled(styles)
    data = Table("topics", caption, [*columns, *map(Column, [*added, "shown", "weak"])], whole)
    columns.append(Column("weak", detail=not any(map(is_weak, listed))))
    return Table("topics", caption, columns, read, data)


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
