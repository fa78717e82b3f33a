"""A Gibbs sampler holds every token's topic, so its memory grows with the corpus."""

from __future__ import annotations

import logging

from topicpiece.support import limits, mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.training.job import Job

log = logging.getLogger(__name__)

_BESIDE = 1e9  # the libraries, the vocabulary and the other stages' blocks


def announce(job: Job, token_bytes: int, document_bytes: int) -> None:
    """Say what the sampler will need, and refuse what could only end in swapping or a kill."""
    if job.is_refit:  # on a sample of what was announced
        return
    pieces = job.word_token.sum(axis=1)
    tokens = 0
    for rows in mapped.blocks_of(job.rows):
        tokens += int(job.corpus.take(rows).frequencies() @ pieces)
    needed = tokens * token_bytes + len(job.rows) * document_bytes
    estimate = f"Sampling {tokens:,} tokens needs about {(_BESIDE + needed) / 1e9:.1f} GB of memory"
    if _BESIDE + needed <= (machine := limits.memory()):
        log.info(estimate)
        return
    documents = int(len(job.rows) * max(machine / 2 - _BESIDE, machine / 10) / needed)
    raise InputError(
        f"{estimate}, and this machine or job has {machine / 1e9:.1f} GB. Use "
        f"{spelled('model.name', 'admixture')} or a neural model, which read the corpus from disk. "
        f"Or fit a sample of up to {documents:,} documents, and give the rest their shares with "
        "transform."
    )
