"""From the shares of a model's own topics to those after the user's edits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from topicpiece.kernels import csr
from topicpiece.run.documents import Shares
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.moves import found_again
from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus

_LEAST_REST = 0.1  # beside dropped topics. Less is mostly chance, and is not scaled up
_LEAST_SHORT_REST = 0.5  # a short text seldom has a second subject


def arranged(
    model: Model, theta: np.ndarray, corpus: Corpus, rows: np.ndarray | None = None
) -> Shares:
    """Of the run's own documents, or of those in `rows`. `corpus` has the same ones as `theta`.

    For other texts, give it `for_texts(model, inputs)`.
    """
    curation = model.curation
    if not any(curation.changes):  # torch wants an array that it could write to
        return Shares(theta if theta.flags.writeable else _copy(theta))
    adders = [model.adders[added["new"]] for added in curation.added]
    halves = _halves(model, corpus, keeps=rows is None)
    moved, places = curation.destinations(theta.shape[1])
    size = len(curation.numbers(theta.shape[1]))
    least = _LEAST_SHORT_REST if model.record.data.short else _LEAST_REST
    kept, dropped = mapped.Spool(theta.dtype, (size,)), mapped.Spool(theta.dtype)
    for some in mapped.blocks(len(theta), theta[:1].nbytes):
        own = np.arange(some.start, some.stop) if rows is None else rows[some]
        fractions = [*(adder.of_rows(own) for adder in adders), *(half[some] for half in halves)]
        block = curation.arranged(theta[some], fractions)
        here = np.flatnonzero(np.isin(own, moved))
        block[here] = 0
        block[here, places[moved.searchsorted(own[here])]] = 1
        if curation.dropped:
            dropped.append(block[:, -1])
            rest = block[:, :-1].sum(1, keepdims=True)
            block = block[:, :-1] / np.where(rest < least, np.nan, rest)
        kept.append(block)
    return Shares(kept.array(), dropped.array() if curation.dropped else None, theta)


def for_texts(model: Model, inputs: Inputs) -> Model:
    """The model with the rows that its added topics and its moves have among these texts."""
    words, corpus, adders = model.vocabulary.words, inputs.corpus, {}
    for number, adder in model.adders.items():
        counts = corpus.restrict(words[: len(adder.idf)]).counts()
        adders[number] = adder.of_texts(counts, inputs.vectors)
    moves = [move.copy() for move in model.curation.moves]
    for move, rows in zip(moves, found_again(moves, corpus, inputs.vectors, words), strict=True):
        move["rows"] = rows
    return replace(model, adders=adders, curation=replace(model.curation, moves=moves))


def with_further_texts(model: Model, inputs: Inputs, first: int) -> Model:
    """The same for an update, whose texts follow the run's own from the row `first`."""
    further, adders = for_texts(model, inputs), {}
    for number, old in model.adders.items():
        new = further.adders[number]
        rows, shares = np.r_[old.rows, first + new.rows], np.r_[old.shares, new.shares]
        adders[number] = replace(old, rows=rows, shares=shares)
    for move, earlier in zip(further.curation.moves, model.curation.moves, strict=True):
        move["rows"] = [*earlier["rows"], *(first + row for row in move["rows"])]
    return replace(further, adders=adders)


def _halves(model: Model, corpus: Corpus, keeps: bool) -> list[np.ndarray]:
    """For each split, the new half's part in each document. A later edit need not seek it again."""
    splitters = [model.splitters[split["new"]] for split in model.curation.splits]
    counts, found = None, []
    for splitter in splitters:
        if (parts := splitter.known_parts(corpus)) is None:
            if counts is None:
                counts = corpus.counts(model.vocabulary.tokenize(corpus.words))
            parts = mapped.joined(map(splitter.of_documents, csr.blocks(counts)), np.float32)
            if keeps:
                splitter.keep_parts(corpus, parts)
        found.append(parts)
    return found


def _copy(array: np.ndarray) -> np.ndarray:
    return mapped.joined([array], array.dtype, array.shape[1:])
