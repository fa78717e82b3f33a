"""Fits on samples of the corpus, which show what is in the texts and what was chance."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np
import torch

from topicpiece import progress
from topicpiece.analyses.shares import document_topic, with_fitted_topics
from topicpiece.errors import TopicWarning
from topicpiece.evaluation.similarity import matched_overlap
from topicpiece.knowledge.matching import Matcher
from topicpiece.pipeline.prepare import Words
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import Record
from topicpiece.spelling import spelled
from topicpiece.training.job import Job
from topicpiece.training.plan import sample_size

SHARE = 0.8
_DOCUMENTS_A_TOPIC = 5


@dataclass(frozen=True)
class Refits:
    words: Words
    inputs: Inputs
    device: torch.device
    matcher: Matcher | None = None  # for a model that reads knowledge

    def topics(self, record: Record, number: int) -> list[list[str]]:
        """Each topic's words in the refit with this number, which has its own sample and seed."""
        settings, vocabulary = record.settings, self.words.vocabulary
        generator = np.random.default_rng([settings.seed, number + 1])
        rows, topics = self.words.rows, settings.model.topics
        size = max(min(int(SHARE * len(rows)), sample_size(topics)), 2)
        sample = self.inputs.take(np.sort(generator.permutation(rows)[:size]))
        known = sample.corpus.restrict(vocabulary.words)

        # The user's arguments may name what only the real fit has, such as its devices.
        trainer = replace(settings.trainer, devices=1, nodes=1, score_epochs=False, arguments={})
        settings = replace(settings, trainer=trainer, seed=int(generator.integers(2**31)))
        model = Model.untrained(replace(record, settings=settings), self.words.cleaner, vocabulary)
        trained_by = model.network.trained_by
        job = Job(
            *(model.network, settings, trained_by.plan(settings, len(known), self.device)),
            device=self.device,
            corpus=known,
            word_token=vocabulary.word_token,
            rows=np.arange(len(known)),
            embeddings=sample.embeddings,
            metadata=sample.metadata,
            matcher=self.matcher,
            is_refit=True,
        )
        with progress.hushed():
            trained_by.train(job)
        model = with_fitted_topics(model, sample, self.device)
        shares = document_topic(model, sample, self.device)
        recoverer = Recoverer(model.topic_token(), vocabulary, known, shares, self.device)
        return recoverer.words(settings.recovery)

    def can_differ(self, record: Record) -> bool:
        """Whether a sample has a document for each topic. Warns if it has few."""
        documents = len(self.words.rows)
        topics = 2 if record.traits.finds_topics else record.settings.model.topics
        if documents < _DOCUMENTS_A_TOPIC * topics:
            warnings.warn(
                f"{documents} documents are too few for {topics} topics: a topic can be one text, "
                f"and then seems stable. Lower {spelled('model.topics')}, or use "
                f"{spelled('data.split', 'paragraphs')} on long texts.",
                TopicWarning,
                stacklevel=2,
            )
        return int(SHARE * documents) >= topics

    def stability(self, record: Record, topics: list[list[str]]) -> list[float]:
        """The share of each topic's first 10 words that its partner in a refit has, on average."""
        numbers = progress.bar("Refitting", "fit", range(record.settings.model.refits or 0))
        overlaps = [matched_overlap(topics, self.topics(record, number)) for number in numbers]
        return np.mean(overlaps, 0).round(4).tolist()
