"""Fits on samples of the corpus, which show what is in the texts and what was chance."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
import torch

from topicpiece.evaluation import matching
from topicpiece.knowledge.matching import Matcher
from topicpiece.run.inputs import Inputs
from topicpiece.run.record import Record
from topicpiece.support import progress
from topicpiece.support.errors import TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.topics.refitting import SHARE, refitted

_DOCUMENTS_A_TOPIC = 5


@dataclass(frozen=True)
class Refits:
    cleaner: Cleaner
    vocabulary: Vocabulary
    inputs: Inputs
    rows: np.ndarray  # the documents that are long enough to train on
    device: torch.device
    matcher: Matcher | None = None  # for a model that reads knowledge

    def topics(self, record: Record, number: int) -> list[list[str]]:
        """Each topic's words in the refit with this number, which has its own sample and seed."""
        corpus = self.cleaner, self.vocabulary, self.inputs, self.rows
        _, recoverer = refitted(record, *corpus, number, self.device, self.matcher)
        return recoverer.words(record.settings.recovery)

    def can_differ(self, record: Record) -> bool:
        """Whether a sample has a document for each topic. Warns if it has few."""
        documents = len(self.rows)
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
        fits = (self.topics(record, number) for number in numbers)
        return matching.stability(topics, fits).round(4).tolist()
