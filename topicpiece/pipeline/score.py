"""Scoring without training: a stored model's topics, or anyone's."""

from __future__ import annotations

import warnings
from typing import Any

import torch

from topicpiece.corpus import cache
from topicpiece.corpus.cleaning import Cleaner
from topicpiece.corpus.corpus import Corpus
from topicpiece.corpus.documents import Documents
from topicpiece.errors import InputError, TopicWarning
from topicpiece.evaluation import coherence, protocol
from topicpiece.pipeline.analyse import analyse, missing_words_warning
from topicpiece.pipeline.stopwatch import Stopwatch
from topicpiece.run.model import Model
from topicpiece.run.results import Results
from topicpiece.run.run import TrainingData
from topicpiece.settings import CleaningSettings, RecoverySettings


def evaluate_model(
    model: Model,
    data: TrainingData,
    recovery: RecoverySettings,
    device: torch.device,
    reference: Documents | None = None,
) -> Results:
    """A reference is cleaned by the run's own rules."""
    corpus = None if reference is None else _cleaned(reference, model.cleaner)
    return analyse(model, data, recovery, device, Stopwatch(), corpus)[0]


def score_topics(
    topics: list[list[str]],
    reference: Documents,
    cleaning: CleaningSettings,
    device: torch.device,
    top_words: int | None = None,
    window: int | None = None,
) -> dict[str, Any]:
    """Scores for lists of words, as `topicpiece coherence --json` prints them."""
    if top_words is not None and top_words < 2:
        raise InputError(f"--top-words must be at least 2, not {top_words}.")
    window = coherence.WINDOW if window is None else window
    cleaner = Cleaner.from_settings(cleaning)
    corpus = _cleaned(reference, cleaner)
    known, words_of = set(corpus.words), cleaner.splitter()

    def spelled(word: str) -> str:
        """As the reference spells it: "Nations" is "nation" there."""
        forms = [word] if word in known else words_of(word)
        return forms[0] if len(forms) == 1 and forms[0] in known else word

    topics = [[spelled(word) for word in topic[:top_words]] for topic in topics]
    scores = coherence.npmi(topics, corpus, top_words=None, window=window, device=device)
    if scores.missing_words:
        warnings.warn(missing_words_warning(scores.missing_words), TopicWarning, stacklevel=2)
    summary = protocol.summary(topics, scores.npmi, top_words=None)
    return {
        **summary,
        "npmi": scores.npmi,
        "npmi_mean": summary["npmi"],
        "missing_words": scores.missing_words,
        "window": window,
    }


def _cleaned(reference: Documents, cleaner: Cleaner) -> Corpus:
    return cache.cleaned(reference.texts, cache.fingerprint(reference.texts), cleaner)
