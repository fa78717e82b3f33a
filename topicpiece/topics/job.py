"""The job that trains a model, in a fit or in a refit."""

from __future__ import annotations

from typing import Any

import torch

from topicpiece.models.registry import keys_of
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.text.corpus import Corpus
from topicpiece.training.job import Job


def job_of(model: Model, inputs: Inputs, known: Corpus, device: torch.device, **more: Any) -> Job:
    """`known` is the inputs' corpus over the model's words. `more` are further fields of `Job`."""
    record = model.record
    return Job(
        settings=record.settings,
        plan=record.plan,
        device=device,
        corpus=known,
        word_token=model.vocabulary.word_token,
        rows=known.rows_with_at_least(record.data.min_document_words),
        tokens=model.vocabulary.tokens,
        embeddings=inputs.dense,
        meaning=record.data.meaning,
        short=record.data.short,
        metadata=inputs.metadata,
        sequences=inputs.sequences,
        key=record.key,
        hyperparameters=keys_of(record.settings),
        **more,
    )
