"""The effects that a model itself learned: what each value of its metadata adds to a log prior."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from topicpiece.analyses.effects.drawing import contrast_figure
from topicpiece.analyses.effects.estimates import Estimates, effects_table
from topicpiece.analyses.finding import Chosen, Finding
from topicpiece.settings import CONFIDENCE
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run

UNIT = "effect on the log prior"
_TITLE = (
    "The model's own effects on a topic's log prior, which have no errors: for a category against "
    "its column's mean, for a list's item against its absence, and for a number per unit"
)


def prior_effects(run: Run, shown: Chosen) -> Finding:
    if (learned := run.model.network.metadata_effects()) is None:
        raise InputError(f"Give a {spelled('formula')}, such as 'region + bs(year, df=5)'.")
    covariates = run.model.record.data.covariates
    level, *rows = learned.double().numpy()
    terms: list[str] = []
    effects = np.array(rows)
    for name, values in covariates.values.items():
        own = effects[len(terms) : len(terms) + len(values)]
        if name in covariates.numbers:
            own /= covariates.numbers[name][1]
        elif name not in covariates.lists:
            level = level + own.mean(0)
            own -= own.mean(0)
        terms += [name] if name in covariates.numbers else [f"{name}[{value}]" for value in values]

    estimate, unknown = np.full((2, len(terms), len(run.results.topics)), np.nan)
    for place, topic in enumerate(run.results.topics):
        # Merged topics' priors add up, and the halves of a split topic have the whole's effects.
        places = list(map(run.model.curation.place, [topic["topic"], *topic.get("merged", ())]))
        members = [member for member in places if member is not None]
        if members != places:  # an added topic has no prior
            continue
        moved = logsumexp(level[members] + effects[:, members], axis=1)
        estimate[:, place] = moved - logsumexp(level[members])
    given = terms, Estimates(estimate, unknown, unknown), shown, CONFIDENCE, _TITLE
    return Finding(partial(effects_table, *given), partial(contrast_figure, *given, unit=UNIT))
