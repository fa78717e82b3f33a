"""What a model may know of its corpus before training."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from topicpiece.kernels import csr
from topicpiece.support import mapped
from topicpiece.text.word_vectors import token_vectors
from topicpiece.training.job import Job


@dataclass(frozen=True)
class TrainingData:
    """The documents come shuffled, and of a large corpus they are a sample."""

    # The built-in models also read these two, which are not public.
    job: Job
    rows: np.ndarray

    @property
    def tokens(self) -> list[str]:
        return list(self.job.tokens)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Shape (documents, tokens)."""
        return csr.take(self.job.counts, self.rows)

    @cached_property
    def embeddings(self) -> np.ndarray | None:
        given = self.job.embeddings
        return None if given is None else mapped.take(given, self.rows)

    def word_vectors(self, source: str, width: int) -> Tensor:
        """Shape (tokens, width), with a mean squared length of 1.

        A narrower source is padded with zeros. A token that the source lacks gets a random vector.
        """
        job = self.job
        places, known = token_vectors(source, job.corpus, job.word_token, width)
        if job.settings.tokenizer.name != "word":
            # A common piece's mean is near 0, and no topic could make such a piece likely.
            lengths = np.linalg.norm(known, axis=1, keepdims=True).clip(min=1e-9)
            known = known / lengths * known.shape[1] ** 0.5
        shape = job.word_token.shape[1], known.shape[1]
        vectors = np.random.default_rng(job.settings.seed).standard_normal(shape, np.float32)
        vectors[places] = known
        vectors /= shape[1] ** 0.5
        return torch.from_numpy(np.pad(vectors, ((0, 0), (0, width - shape[1]))))
