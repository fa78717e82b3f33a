"""The tables of texts that go with codes: a sheet to code, or every text's predicted code."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from topicpiece.analyses.codes.coding import coding_of
from topicpiece.analyses.codes.prediction import chances_of, predicted
from topicpiece.analyses.codes.sheet import new_sheet, shown_texts
from topicpiece.inputs.columns import strings
from topicpiece.inputs.documents import free_name
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

if TYPE_CHECKING:
    from topicpiece.run.run import Run


def documents(
    run: Run, random: int | None, seed: int | None, codes: Any, **filters: Any
) -> Iterator[pa.Table]:
    """In parts. `filters` are the command's options that choose texts, which are refused."""
    if given := [name for name, value in filters.items() if value is not None]:
        raise InputError(f"Codes are for all of a run's texts. Leave out {spelled(given[0])}.")
    if random is not None:
        return iter([new_sheet(run, random, seed, codes)])
    if seed is not None:
        raise InputError(f"{spelled('seed')} is for a sample. Add {spelled('random', 400)}.")
    return _predictions(run, codes)


def _predictions(run: Run, codes: Any) -> Iterator[pa.Table]:
    coding = coding_of(run, codes)
    chances, labels = chances_of(run, coding), np.array(coding.labels, object)
    given = [*("; ".join(labels[mask]) for mask in coding.kinds[:-1]), None]
    corpus = run.data.corpus
    for some in mapped.blocks(len(chances), 16 * len(labels) + 64 * len(corpus.ids) / len(corpus)):
        rows = np.arange(some.start, some.stop)
        guesses = predicted(chances[some], coding.is_single)
        ours = {
            "row": pa.array(rows),
            "coded": strings(given[kind] for kind in coding.kind_of[some]),
            "predicted": strings("; ".join(labels[mask]) for mask in guesses),
            "probability": pa.array(chances[some].max(1)),
            **shown_texts(run, rows),
        }
        taken = [*ours, *run.columns]
        theirs = {
            free_name(f"input_{name}", taken) if name in ours else name: values[some]
            for name, values in run.columns.items()
        }
        yield pa.table(ours | theirs)
