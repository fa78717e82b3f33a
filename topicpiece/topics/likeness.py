"""Which of a run's texts are like each other."""

from __future__ import annotations

import numpy as np

from topicpiece.kernels import csr
from topicpiece.run.adders import Points
from topicpiece.run.moves import keys_of
from topicpiece.run.run import Run
from topicpiece.topics.inputs import with_vectors
from topicpiece.topics.moving import checked_rows

MEANING = 0.75  # the weight of static vectors beside the words, in a run that has them


def points_of(run: Run, rows: np.ndarray | None = None) -> Points:
    """Of the run's texts, or of those in `rows`."""
    counts, scope = run.recoverer.counts, run.model.scope
    holders = sum(np.bincount(b.indices, minlength=counts.shape[1]) for b in csr.blocks(counts))
    idf = np.log((counts.shape[0] + 2) / (np.asarray(holders) + 1)).astype(np.float32)
    vectors, centre = None, np.zeros(0, np.float32)
    if run.model.record.data.meaning and scope:
        inputs = run.data if rows is None else run.data.take(rows)
        vectors, centre = with_vectors(run.model, inputs).vectors, scope.centre
    return Points(counts if rows is None else csr.take(counts, rows), idf, vectors, centre)


def like(run: Run, row: int, count: int) -> list[int]:
    """The texts most like this one that are still in the topic that it came from, best first.

    For a text that was not moved, that is its main topic. A text that was moved is not offered,
    and nor is a copy, since that moves with its text.
    """
    (row,), curation, numbers = checked_rows(run, [row]), run.model.curation, run.results.numbers
    place = run.main_topics[row]
    for move in (move for move in curation.moves if row in move["rows"]):
        source = move["source"]
        number = None if source is None else curation.merged_into.get(source, source)
        place = numbers.index(number) if number in numbers else -1
    moved = [row, *(other for move in curation.moves for other in move["rows"])]
    others = np.setdiff1d(np.flatnonzero(run.main_topics == place), moved)
    points = points_of(run, rows := np.r_[row, others])
    words = points.words(csr.between(points.counts, 0, 1)).toarray()[0]
    if points.vectors is None:
        scores = points.along(words, points.centre)
    else:
        meaning = points.meanings(points.vectors[:1])[0]
        scores = points.along((1 - MEANING) * words, MEANING * meaning)
    keys = keys_of(run.data.corpus.take(rows), run.model.vocabulary.words)
    marks = np.c_[keys, (1e5 * scores).round().astype(np.int64)]
    distinct = np.sort(np.unique(marks, axis=0, return_index=True)[1])[1:]  # the first is its own
    best = distinct[np.argsort(-scores[distinct], kind="stable")[: max(count, 0)]]
    return rows[best[scores[best] > 0]].tolist()
