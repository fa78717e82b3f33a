"""Scoring without training: a stored model's topics, or anyone's."""

from __future__ import annotations

import warnings
from dataclasses import replace
from statistics import fmean
from typing import Any

import torch

from topicpiece.evaluation import protocol
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.evaluation.measuring import measured
from topicpiece.evaluation.references import TextReference, window_for
from topicpiece.evaluation.references.counted import CountedReference
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.metadata import Columns
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.run.sources import Sources
from topicpiece.settings import CleaningSettings, RecoverySettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.support.stopwatch import Stopwatch
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.phrases import JOINER
from topicpiece.topics import text_scores
from topicpiece.topics.checks import Checks, cleaned
from topicpiece.topics.summary import analyse, missing_words_warning


def evaluate_model(
    model: Model,
    data: Inputs,
    recovery: RecoverySettings,
    device: torch.device,
    checks: Checks,
    columns: Columns | None = None,
    sources: Sources | None = None,
) -> Results:
    """`columns` and `sources` are the run's, for its labels, its test rows and its texts."""
    results, recoverer = analyse(model, data, recovery, device, Stopwatch(), checks)
    shown = [topic["shown"] for topic in results.topics]
    kept = columns or {}, sources or Sources()
    results.metrics.update(text_scores.of_run(checks, model, data, recoverer, *kept, shown))
    return results


def score_topics(
    topics: list[list[str]],
    checks: Checks,
    cleaning: CleaningSettings,
    device: torch.device,
    top_words: int | None = None,
    window: int | None = None,
) -> dict[str, Any]:
    """Scores for lists of words, as `topicpiece coherence --json` prints them."""
    if top_words is not None and top_words < 2:
        raise InputError(f"{spelled('top_words')} must be at least 2, not {top_words}.")
    reference = checks.reference
    assert reference is not None
    if isinstance(reference, CountedReference):
        cleaner = reference.cleaner
    else:
        texts = reference.texts if isinstance(reference, Documents) and cleaning.rules > 1 else None
        cleaner = Cleaner.from_settings(replace(cleaning, phrases=False), texts)
        if cleaning.phrases and not cleaning.pretokenized:  # the topics say which there are
            joined = (word.lower() for topic in topics for word in topic if JOINER in word)
            cleaner = replace(cleaner, phrases=list(dict.fromkeys(joined)))
    if isinstance(reference, Documents):
        reference = TextReference(cleaned(reference, cleaner), window_for(reference, window))
    elif window not in (None, reference.window):
        raise InputError(
            f"A stored reference keeps the window of its count. Leave out {spelled('window')}."
        )
    known, words_of = set(reference.words), cleaner.splitter()

    def as_in_reference(word: str) -> str:
        """As the reference spells it: "Nations" is "nation" there."""
        if word in known:
            return word
        forms = [word.lower()] if JOINER in word else words_of(word)
        return forms[0] if len(forms) == 1 and forms[0] in known else word

    topics = [[as_in_reference(word) for word in topic] for topic in topics]
    if checks.within_reference:
        topics = [[word for word in topic if word in known] for topic in topics]
    by_topic, overall = measured(checks.asked, topics, reference, device, top_words)
    topics = [topic[:top_words] for topic in topics]
    scores = reference.score(WordPairs(topics, None), device)
    if scores.missing_words:
        warnings.warn(missing_words_warning(scores.missing_words), TopicWarning, stacklevel=2)
    by_topic["npmi"] = scores.npmi
    return {
        **protocol.summary(topics, scores.npmi, top_words=None),
        **overall,
        **by_topic,
        **{f"{name}_mean": fmean(values) for name, values in by_topic.items()},
        **text_scores.of_intrusion(checks, topics, None, Sources()),
        "words": topics,
        "missing_words": scores.missing_words,
        "window": reference.window,
        "whole_documents": reference.by_documents,
        **checks.parameters,
    }


def held_out_quality(run: Run, documents: Documents, device: torch.device) -> float:
    """The run's NPMI on other documents, times its Topic Uniqueness."""
    corpus = run.model.cleaner.clean(documents.texts).restrict(run.model.vocabulary.words)
    reference = TextReference(corpus, window_for(documents))
    words = [topic["words"] for topic in run.results.topics]
    scores = protocol.summary(words, reference.score(WordPairs(words, SCORED_WORDS), device).npmi)
    return protocol.quality(scores["npmi"], scores["topic_uniqueness"])
