"""What an analysis gives, and what analyses of single topics share."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from topicpiece.analyses.tables import Table
from topicpiece.errors import InputError
from topicpiece.options import About
from topicpiece.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.figures import Figure
    from topicpiece.run.run import Run

Topics = Annotated[list[int] | None, About("only these numbers", metavar="TOPIC")]
Chosen = dict[int, dict[str, Any]]  # topics as in topics.json, by their place among the run's

_MOST_PANELS = 60


@dataclass(frozen=True)
class Finding:
    """Each is made when it is asked for."""

    table: Callable[[], Table]
    figure: Callable[[], Figure]


def title_of(topic: Mapping[str, Any]) -> str:
    """Its label, or else its first words."""
    return str(topic["label"] or ", ".join(topic["words"][:3]))


def chosen(run: Run, numbers: Sequence[int] | None) -> Chosen:
    places = run.results.places([] if numbers is None else list(numbers))
    return {place: run.results.topics[place] for place in places or range(len(run.results.topics))}


def panels(topics: Chosen, width: float, height: float, columns: int) -> tuple[Figure, list[Any]]:
    """A figure with titled axes for each topic."""
    from topicpiece.analyses.figures import Figure  # slow to import

    if len(topics) > _MOST_PANELS:
        raise InputError(
            f"A figure holds up to {_MOST_PANELS} topics. Choose some with {spelled('topics')}."
        )
    columns = min(columns, len(topics))
    rows = math.ceil(len(topics) / columns)
    figure = Figure((width * columns, height * rows + 0.4), layout="constrained")
    made = [figure.add_subplot(rows, columns, n + 1) for n in range(len(topics))]
    for axes, topic in zip(made, topics.values(), strict=True):
        title = textwrap.fill(f"{topic['topic']}  {title_of(topic)}"[:90], int(10 * width))
        axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, made
