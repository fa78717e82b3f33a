"""What an analysis gives, and what analyses of single topics share."""

from __future__ import annotations

import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from topicpiece.inputs.columns import key, named
from topicpiece.output.tables import Table
from topicpiece.output.topics import is_weak, title_of
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.output.figures import Figure
    from topicpiece.run.run import Run

Topics = Annotated[list[int | str] | None, About("only these numbers or labels", metavar="TOPIC")]
Confidence = Annotated[float, About("of the intervals", metavar="P")]
Chosen = dict[int, dict[str, Any]]  # topics as in topics.json, by their place among the run's

_MOST_PANELS = 60


@dataclass(frozen=True)
class Finding:
    """An analysis's table and figure. Each is made when it is asked for."""

    table: Callable[[], Table]
    figure: Callable[[], Figure]
    drawn: Callable[[], Table] | None = None  # the figure's numbers, if the table lacks them


def chosen(run: Run, wanted: Sequence[int | str] | None) -> Chosen:
    """The topics with these numbers or labels, or else all."""
    if isinstance(wanted, int | str):
        wanted = [wanted]
    given = [] if wanted is None else list(wanted)
    places = run.results.places([_number(topic, run.results.topics) for topic in given])
    return {place: run.results.topics[place] for place in places or range(len(run.results.topics))}


def _number(wanted: int | str, topics: Sequence[Mapping[str, Any]]) -> int:
    """The number of the topic with this number or title, or of the one with these words."""
    if not isinstance(wanted, str):
        return wanted
    if re.fullmatch(r"-?\d+", wanted):
        return int(wanted)
    titles = {topic["topic"]: title_of(topic) for topic in topics}
    part = re.compile(rf"(?<!\w){re.escape(key(wanted))}(?!\w)")
    found = [number for number, title in titles.items() if key(title) == key(wanted)]
    found = found or [number for number, title in titles.items() if part.search(key(title))]
    if len(found) != 1:
        listed = "; ".join(f"{number} {titles[number]}" for number in (found or list(titles))[:40])
        cause = "Several topics are" if found else "No topic is"
        raise InputError(f"{cause} labelled {wanted!r}. Give a number or a label: {listed}.")
    return found[0]


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"The confidence must be between 0 and 1, such as 0.95, not {confidence}.")


def given_to_model(run: Run, names: Iterable[str]) -> list[str]:
    """Those of the columns that the model read, and so built into the shares."""
    read = run.model.record.data.metadata
    return [name for name in names if named(name, read) or name.removeprefix("input_") in read]


def check_not_given(run: Run, names: Iterable[str]) -> None:
    if given := given_to_model(run, names):
        raise InputError(
            f"The model was given {given[0]!r} and has built it into the shares, so a test would "
            "often find an effect where there is none. Fit the default model, which does not read "
            f"the column, and test it there. `effects` without a {spelled('formula')} gives what "
            "this model learned, untested."
        )


def warn_of_weak(shown: Chosen) -> None:
    if weak := [str(topic["topic"]) for topic in shown.values() if is_weak(topic)]:
        message = f"Weak topics: {', '.join(weak)}. They are unstable or no better than chance"
        warnings.warn(f"{message}, so quote their shares with care.", TopicWarning, stacklevel=3)


def panels(topics: Chosen, width: float, height: float, columns: int) -> tuple[Figure, list[Any]]:
    """A figure with titled axes for each topic."""
    from topicpiece.output.figures import Figure  # slow to import

    if len(topics) > _MOST_PANELS:
        raise InputError(
            f"A figure holds up to {_MOST_PANELS} topics. Choose some with {spelled('topics')}."
        )
    rows = math.ceil(len(topics) / columns)
    columns = math.ceil(len(topics) / rows)  # so that four topics are two by two
    figure = Figure((width * columns, height * rows + 0.4), layout="constrained")
    made = [figure.add_subplot(rows, columns, n + 1) for n in range(len(topics))]
    for axes, topic in zip(made, topics.values(), strict=True):
        title = textwrap.fill(f"{topic['topic']}  {title_of(topic)}"[:110], int(10 * width))
        axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, made
