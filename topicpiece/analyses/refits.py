"""The documents' shares in other fits of the model, whose variation an interval includes.

A run keeps its refits' shares for a sample of its documents, which in most corpora is all of them.
For other documents, a refit's shares are predicted from the run's own by a linear map.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.options import About
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.analyses.sample import Sample
    from topicpiece.run.run import Run

Refits = Annotated[
    int | None,
    About("allow for the variation among N new fits (default: the run's refits)", metavar="N"),
]

_MOST_REFITS = 200
_RIDGE = 0.1  # in documents, so that a topic which the sample lacks stays as it is


@dataclass(frozen=True)
class Mapping:
    """A refit's shares are about the run's times `forward`, and `backward` goes the other way."""

    forward: np.ndarray
    backward: np.ndarray


Refit = np.ndarray | Mapping  # an array has each document's shares


def in_refit(refit: Refit, own: np.ndarray, find: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """What `find`, which is linear in the shares, gives in a refit. In the run it gave `own`."""
    return own @ refit.forward if isinstance(refit, Mapping) else find(refit)


def refits_of(run: Run, sample: Sample, count: int | None = None) -> tuple[Iterable[Refit], int]:
    """The run's own refits or `count` new ones, and their number. They can be read once."""
    if count is None and run.refits is not None:
        return _stored(run, sample), run.refits.count
    if not count:
        return (), 0
    if count not in range(2, _MOST_REFITS + 1):
        raise InputError(f"{spelled('refits')} must be 0, or from 2 to {_MOST_REFITS}: try 10.")
    if sample.corpus is None:
        raise InputError(f"{spelled('refits')} needs the run's own documents, whose words it has.")
    from topicpiece.topics.refitting import matched_shares

    return matched_shares(run, count), count


def refits_note(count: int) -> str:
    """The end of a sentence about intervals."""
    return f"include the variation among {count} refits" if count else "take the topics as given"


def _stored(run: Run, sample: Sample) -> Iterator[Refit]:
    """Each differs from the run now as it did at the fit. An update has moved the run since."""
    from topicpiece.run.arranging import arranged

    assert run.refits is not None
    rows, model = run.refits.rows, run.model
    corpus = run.data.corpus.take(rows)
    added = model.topics - run.refits.shares.shape[2]

    def edited(shares: np.ndarray) -> np.ndarray:
        shares = np.pad(shares, ((0, 0), (0, added))) if added else shares
        return arranged(model, shares.astype(np.float32), corpus, rows).topics

    then, now = edited(run.refits.shares[0]), mapped.take(run.recoverer.document_topic, rows)
    refits = (now + _filled(edited(shares) - then) for shares in run.refits.shares[1:])
    if sample.corpus is not None and len(rows) == len(sample.shares):
        yield from refits
        return
    x, ridge = _filled(now.astype(np.float64)), _RIDGE * np.eye(now.shape[1])
    own = x.T @ x + ridge
    for y in (_filled(refit.astype(np.float64)) for refit in refits):
        both = x.T @ y + ridge
        yield Mapping(np.linalg.solve(own, both), np.linalg.solve(y.T @ y + ridge, both.T))


def _filled(shares: np.ndarray) -> np.ndarray:
    """With 0, in place, for the documents that have none."""
    shares[np.isnan(shares[:, 0])] = 0
    return shares
