"""Which documents one of several processes trains on.

Both functions take the whole corpus's held-out and training rows, which only the first process has.
They give a job of this process's documents, and those of its rows that are held out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus
from topicpiece.training.job import Job

T = TypeVar("T")


def kept(job: Job, held_out: np.ndarray, training: np.ndarray) -> tuple[Job, np.ndarray]:
    """Each process keeps those that it cleaned. Sums are the same whichever has a document."""
    held_out, span = job.group.broadcast(held_out), job.span
    own = replace(
        job,
        corpus=job.corpus.between(0, len(span)),
        embeddings=None if job.embeddings is None else job.embeddings[: len(span)],
        rows=job.rows[job.rows < len(span)],
    )
    return own, held_out[(span.start <= held_out) & (held_out < span.stop)] - span.start


def mixed(job: Job, held_out: np.ndarray, training: np.ndarray) -> tuple[Job, np.ndarray]:
    """An equal number from all over the corpus.

    All must take as many steps. And batch norm sees one process's documents: if the corpus is
    sorted by year or by source, it would take out the very differences that the topics should show.
    """
    group, vectors, sequences = job.group, job.embeddings, job.sequences
    size = 64 + sum(c.ids.nbytes / len(c) for c in (job.corpus, sequences) if c is not None)
    size += 0 if vectors is None else vectors[0].nbytes

    def dealt(take: Callable[[np.ndarray], T]) -> Iterator[T]:
        rounds = _rounds(held_out, training, group.size, size, job.settings.seed)
        return group.dealt([*map(take, rows)] for rows in rounds)

    def documents_of(corpus: Corpus) -> Corpus:
        def take(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            some = corpus.take(rows)
            return some.ids, some.lengths

        return Corpus.join(corpus.words, dealt(take))

    if vectors is not None:
        blocks = dealt(partial(mapped.take, vectors))
        vectors = mapped.joined(blocks, vectors.dtype, vectors.shape[1:])
    corpus = documents_of(job.corpus)
    sequences = sequences and documents_of(sequences)
    rows = np.arange(len(corpus))
    own = replace(job, corpus=corpus, embeddings=vectors, sequences=sequences, rows=rows)
    return own, rows[: len(range(group.rank, job.plan["held_out"], group.size))]


def _rounds(
    held_out: np.ndarray, training: np.ndarray, processes: int, row_bytes: float, seed: int
) -> Iterator[list[np.ndarray]]:
    """Some rows for each process."""
    generator = np.random.default_rng(seed)
    yield [held_out[rank::processes] for rank in range(processes)]
    for turns in mapped.blocks(math.ceil(len(training) / processes), processes * row_bytes):
        # Shuffled, or texts that alternate, as titles and bodies do, would fall apart.
        rows = generator.permutation(training[turns.start * processes : turns.stop * processes])
        yield [np.sort(rows[rank::processes]) for rank in range(processes)]
