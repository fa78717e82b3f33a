"""Pretrained word vectors as VRTM's first embeddings."""

from __future__ import annotations

import logging
import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.text.word_vectors import vectors_of
from topicpiece.training.job import Job

log = logging.getLogger(__name__)


def starting_vectors(source: str, job: Job, width: int) -> tuple[Tensor, Tensor]:
    """The numbers of the tokens and stop words that have a vector, and those vectors.

    They keep their `width` main directions, so that the network's shape does not depend on the
    source, and have a mean square of 1. A piece has the mean of the words that it is in.
    """
    from sklearn.preprocessing import normalize  # slow to import

    assert job.sequences is not None
    words = job.corpus.words
    stops = job.sequences.words[job.word_token.shape[1] : -1]
    found = vectors_of(source, [*words, *stops])
    having = np.array([word in found for word in (*words, *stops)])
    known = int(having[: len(words)].sum())
    told = f"{source} has vectors for {known:,} of the {len(words):,} words"
    if known < 2:
        raise InputError(f"{told}. Check that they are word vectors of the texts' language.")
    if known < len(words) / 2:
        warnings.warn(f"{told}. The others start at random.", TopicWarning, stacklevel=2)
    else:
        log.info(told)

    word_row = sparse.block_diag([job.word_token, sparse.eye_array(len(stops))], "csr")
    row_word = word_row[having].T.tocsr()
    places = np.flatnonzero(np.diff(row_word.indptr))
    given = normalize(np.array([found[word] for word in (*words, *stops) if word in found]))
    vectors = normalize(row_word[places], "l1") @ given
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, : -width - 1 : -1]
    vectors /= max(vectors.std(), 1e-12)
    return torch.from_numpy(places), torch.from_numpy(vectors).float()
