"""How a topic's words differ between groups or periods."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import torch
from scipy import sparse

from topicpiece.analyses.cells import with_shares
from topicpiece.analyses.distinctive_words import marked
from topicpiece.analyses.finding import Chosen, Finding, Topics, chosen, title_of
from topicpiece.analyses.groups import DateFormat, Period, crossed, groupings_of
from topicpiece.analyses.sample import sample_of
from topicpiece.kernels.choice import mixer
from topicpiece.kernels.sparse import SparseRows
from topicpiece.output import plots
from topicpiece.output.tables import Table, styled
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

_MOST_GROUPS, _MOST_PANELS, _ACROSS = 1000, 60, 4


@dataclass(frozen=True)
class Marked:
    """The words that mark one group's use of one topic, the clearest first."""

    place: int
    group: str
    words: list[str]
    here: np.ndarray  # each word's part of the topic's words in this group
    elsewhere: np.ndarray
    z: np.ndarray


def wording(
    run: Run,
    by: Annotated[Any, About("of groups or of dates", metavar="COLUMN", repeats=True)],
    *,
    topics: Topics = None,
    top: Annotated[int, About("words for each topic and group", metavar="N")] = 8,
    period: Period = None,
    date_format: DateFormat = None,
) -> Finding:
    """The words that each group or period uses more than the others do, within a topic.

    Args:
        by: the name of one of the run's columns, or one value for each fitted text.
        topics: only those with these numbers or labels.
        top: the most words for each topic and group.
        period: for dates: `day`, `week`, `month`, `quarter`, `year`, `decade` or `none`.
        date_format: such as `%d/%m/%Y`, where dates are ambiguous.
    """
    shown, sample = chosen(run, topics), sample_of(run)
    groups, _ = crossed(groupings_of(*sample.named(by, "group"), period, date_format))
    if top < 1:
        raise InputError(f"{spelled('top')} must be 1 or more, not {top}.")
    if not 1 < len(groups.labels) <= _MOST_GROUPS:
        raise InputError(
            f"{groups.name!r} makes {len(groups.labels):,} groups, and from 2 to {_MOST_GROUPS:,} "
            f"can be compared. Choose another column or {spelled('period')}."
        )
    members = np.where(with_shares(sample.shares), groups.members, -1)
    # With any dropped topics, whose words would otherwise go to the others.
    known, theta = run.recoverer.known, run.recoverer.every_share()
    topic_word = run.recoverer.attribution.occurrences
    word_topic = (topic_word / topic_word.sum(1, keepdim=True).clamp(min=1e-30)).T.contiguous()
    mixture, vocabulary, found = mixer(word_topic), run.model.vocabulary, []

    def read(places: list[int], rows: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """As in recovery: each occurrence is divided among the topics that could have made it."""
        counts = known.take(rows).counts()
        shares = mapped.take(theta, rows)
        ratios = mixture.ratios(SparseRows.from_scipy(counts), torch.from_numpy(shares))
        arrays = ratios.numpy(), counts.indices, counts.indptr
        return sparse.csr_array(arrays, counts.shape), shares[:, places]

    words = np.array(list(map(vocabulary.show, vocabulary.words)), object)
    for some in mapped.blocks(len(shown), 8 * len(words)):
        places = list(shown)[some]
        own = np.ascontiguousarray(word_topic.numpy()[:, places], np.float64)
        for at, group, best, *numbers in marked(partial(read, places), own, members, top):
            found.append(Marked(places[at], groups.labels[group], words[best].tolist(), *numbers))
    title = f"Words that mark each group's use of a topic, by {groups.name}"
    return Finding(partial(_table, found, shown, title), partial(_figure, found, shown, title))


def _table(found: list[Marked], shown: Chosen, title: str) -> Table:
    rows = [
        [shown[one.place]["topic"], title_of(shown[one.place]), one.group, word, *numbers]
        for one in found
        for word, *numbers in zip(
            one.words, one.here.tolist(), one.elsewhere.tolist(), one.z.tolist(), strict=True
        )
    ]
    styles = {"topic": "d", "label": "", "group": "", "word": ""}
    styles |= {"here": ".2%", "elsewhere": ".2%", "z": ".1f"}
    return Table("wording", title, styled(styles), rows, headed=2)


def _figure(found: list[Marked], shown: Chosen, title: str) -> Figure:
    from matplotlib.ticker import PercentFormatter

    from topicpiece.output.figures import Figure

    if not found:
        raise InputError("No word marks any group in these topics, so there is nothing to draw.")
    if len(found) > _MOST_PANELS:
        cure = f"Choose some {spelled('topics')} or a longer {spelled('period')}, or write a table."
        raise InputError(
            f"A figure holds up to {_MOST_PANELS} panels, and this has {len(found):,}. {cure}"
        )
    by_topic = [some for place in shown if (some := [f for f in found if f.place == place])]
    across = min(max(map(len, by_topic)), _ACROSS)
    heights = [math.ceil(len(some) / across) for some in by_topic]
    height = max(plots.height_of(one.words) for one in found)
    figure = Figure((max(3 * across, 5), 0.4 + height * sum(heights)), layout="constrained")
    for number, some in enumerate(by_topic):
        for at, one in enumerate(some):
            axes = figure.add_subplot(sum(heights), across, across * sum(heights[:number]) + at + 1)
            lines = np.arange(len(one.words))
            topic = shown[one.place]
            axes.barh(lines, one.here, 0.8)
            axes.barh(lines, one.elsewhere, 0.35, color="0.15")
            axes.set_yticks(lines, plots.fitted(one.words, 24), parse_math=False, fontsize="small")
            axes.set_ylim(max(len(f.words) for f in found) - 0.4, -0.6)
            names = plots.fitted([f"{topic['topic']}  {title_of(topic)}", one.group], 26)
            axes.set_title("\n".join(names), loc="left", fontsize="small", parse_math=False)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.locator_params(axis="x", nbins=3)
            axes.spines[["top", "right"]].set_visible(False)
    note = "Wide bars are a word's part of the topic in the group, and thin bars in all the others"
    return plots.finish(figure, f"{title}. {note}")
