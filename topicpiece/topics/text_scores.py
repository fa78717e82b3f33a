"""The scores that need texts or their shares: labels, perplexity and intrusion."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from topicpiece.evaluation.labels import label_agreement, macro_f1
from topicpiece.evaluation.words import Topics
from topicpiece.inputs.columns import named
from topicpiece.inputs.metadata import Columns, categories, name_for
from topicpiece.inputs.partition import TRAINING
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.documents import stored_names
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.sources import Sources
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.topics import shares
from topicpiece.topics.checks import Checks
from topicpiece.topics.held_out import Unseen, unseen_of
from topicpiece.topics.inputs import inputs_of
from topicpiece.topics.intrusion import intrusion
from topicpiece.topics.perplexity import perplexity


def of_run(
    checks: Checks,
    model: Model,
    data: Inputs,
    recoverer: Recoverer,
    columns: Columns,
    sources: Sources,
    shown: Topics,
) -> dict[str, Any]:
    """All that `checks` asks for. `shown` has the topics' words as a reader sees them."""
    metrics: dict[str, Any] = {}
    unseen = unseen_of(model.record, sources.held_out, checks.held_out, checks.embeddings)
    own, new, device = None, None, recoverer.device
    if checks.labels is not None or checks.asks("topic_intrusion"):
        own = own_shares(model, data, recoverer)
    if checks.labels is not None and own is not None:
        if unseen:
            inputs = inputs_of(model, unseen.documents, unseen.embeddings, device)
            new = shares.document_topic(model.with_fitted(None), inputs, device)
        metrics |= of_labels(checks.labels, own, columns, unseen, new)
    try:
        if unseen and (found := perplexity(model, unseen.documents, device)) is not None:
            metrics |= {"perplexity": found, "scored_texts": unseen.name}
    except InputError as error:
        if checks.held_out is not None and checks.labels is None:  # nothing else was asked for
            raise
        warnings.warn(f"There is no perplexity. {error}", TopicWarning, stacklevel=2)
    return metrics | of_intrusion(checks, shown, own, sources)


def of_labels(
    column: str, own: np.ndarray, columns: Columns, unseen: Unseen | None, new: np.ndarray | None
) -> dict[str, Any]:
    """Of the unseen texts, whose shares are `new`. Only without any, of the training texts."""
    labels = categories(columns, column)
    if unseen is None or new is None:
        return {**label_agreement(own, labels), "scored_texts": TRAINING}
    theirs = stored_names(unseen.documents.columns)
    try:
        new_labels = categories(theirs, named(name_for(columns, column), theirs) or column)
    except InputError as error:
        raise InputError(f"The {unseen.name} texts need their labels too. {error}") from error
    f1 = macro_f1(own, labels, new, new_labels)
    return {**label_agreement(new, new_labels), "f1": f1, "scored_texts": unseen.name}


def of_intrusion(
    checks: Checks, topics: Topics, own: np.ndarray | None, sources: Sources
) -> dict[str, Any]:
    """Texts go to the language model only for topic intrusion."""
    if checks.llm is None:
        return {}
    texts = None
    if checks.asks("topic_intrusion"):
        if own is None or sources.excerpts is None:
            message = "There is no score for topic intrusion, which needs texts and shares."
            warnings.warn(message, TopicWarning, stacklevel=2)
        else:
            texts = sources.texts
    tasks = intrusion(checks.llm, topics, own, texts, of_words=checks.asks("word_intrusion"))
    found = {f"{name}_intrusion": task for name, task in tasks.items()}
    scores = {key: task.accuracy for key, task in found.items() if task.accuracy is not None}
    counts = {k: {"questions": t.questions, "unreadable": t.unreadable} for k, t in found.items()}
    return {**scores, "model_labelled": {"llm": checks.llm.name, **counts}}


def own_shares(model: Model, data: Inputs, recoverer: Recoverer) -> np.ndarray:
    """The documents' shares as the model itself gives them, which are what a score is of.

    Fitting them to the words would find topics for an encoder that has learned none.
    """
    if not model.record.fits_shares:
        return recoverer.document_topic
    data.require_whole()
    return shares.document_topic(model.with_fitted(None), data, recoverer.device)
