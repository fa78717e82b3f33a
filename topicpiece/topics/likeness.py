"""Which of a run's texts are like each other."""

from __future__ import annotations

import numpy as np

from topicpiece.run.run import Run


def like(run: Run, row: int, count: int) -> list[int]:
    """The texts most like this one that are still in the topic that it came from."""
    rows = np.flatnonzero(run.main_topics == run.main_topics[row])
    rows = rows[rows != row]
    counts = run.recoverer.known.take(np.r_[row, rows]).counts().sign()
    shared = counts[1:] @ counts[[0]].toarray()[0] / np.sqrt(counts[1:].sum(1) + 1)
    return rows[np.argsort(-shared, kind="stable")[:count]].tolist()
