"""Which texts fit none of a run's topics."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch

from topicpiece.datamodules import order
from topicpiece.distributed.parts import Parts
from topicpiece.inputs.documents import Documents
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.run.documents import Shares, main_topics
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.scope import LANDMARKS, Sample, Scope
from topicpiece.support import mapped
from topicpiece.text import meaning
from topicpiece.text.concealing import records_of, shared_words

_LEAST_LIMIT = 0.7  # an even mixture of all the topics has a novelty of about 2 / 3, and fits
_COPIES = 5
_FITTING = 0.99  # of the run's own texts


def with_scope(
    model: Model, inputs: Inputs, own: Recoverer, documents: Documents, parts: Parts
) -> tuple[Model, np.ndarray]:
    """A fit's model with its scope, and the documents' novelty. `own` is of this process's part.

    Only in the first process does the scope know the texts that fit no topic.
    """
    vectors = None
    if inputs.vectors is not None:
        scope = parts.group.from_first(lambda: Scope.of_vectors(_sample(model, inputs, documents)))
        model, vectors = replace(model, scope=scope), inputs.vectors[: len(parts.own)]
    novelty = parts.joined(model.novelty(own, vectors))
    if not (model.network.takes_vectors and parts.group.is_first):
        return model, novelty
    scope = model.scope or _of_words(model, inputs, novelty)
    unfit = np.flatnonzero(novelty > scope.limit)
    return replace(model, scope=replace(scope, unfit=unfit)), novelty


def widened_scope(
    old: Model,
    model: Model,
    new: Inputs,
    shares: Shares,
    documents: Documents,
    device: torch.device,
) -> Scope | None:
    """After an update with the `new` documents. `shares` are those of the old ones too."""
    if not (scope := old.scope):
        return None
    if new.vectors is not None:
        scope = scope.widened(_sample(model, new, documents))
    first = len(shares.topics) - len(documents)
    own = shares.topics if shares.own is None else shares.own
    recoverer = model.unedited().recoverer(new.corpus, Shares(own[first:]), device)
    novelty = replace(model, scope=scope).novelty(recoverer, new.vectors)
    # An old text that fitted nothing may belong to a new topic.
    places = main_topics(mapped.take(shares.topics, scope.unfit), scope.unfit[:0])
    still = scope.unfit[places < len(old.numbers)]
    return replace(scope, unfit=np.r_[still, first + np.flatnonzero(novelty > scope.limit)])


def _of_words(model: Model, inputs: Inputs, novelty: np.ndarray) -> Scope:
    limit = max(float(np.nanquantile(novelty, _FITTING)), _LEAST_LIMIT)
    # A new text has words that the run has not met, about as many as it found rare.
    counts = inputs.corpus.frequencies()
    rare = counts[counts <= model.record.data.min_word_count].sum() / counts.sum()
    return Scope.of_words(limit ** (1 - rare))


def _sample(model: Model, inputs: Inputs, documents: Documents) -> Sample:
    """A pickle and a run without texts keep landmarks too, so those hold no word of one text."""
    assert inputs.vectors is not None
    random, corpus = np.random.default_rng(model.record.settings.seed), inputs.corpus
    rows = order.sample(corpus.rows_with_at_least(1), 2 * LANDMARKS, random)
    vectors = mapped.take(inputs.vectors, rows)
    _, firsts, copies = np.unique(vectors, axis=0, return_index=True, return_counts=True)
    chosen = random.permutation(len(firsts))[:LANDMARKS]
    chosen = chosen[np.argsort(rows[firsts[chosen]])]
    rows = rows[firsts[chosen]]
    # The words of a text with many copies are in the vocabulary, unless the run hides them.
    frequent = {corpus.words[n] for n in np.flatnonzero(corpus.frequencies() >= _COPIES)}
    kept = {*shared_words(corpus, records_of(documents)), *frequent & {*model.vocabulary.words}}
    texts = mapped.rows_of(documents.texts, rows)
    shared = meaning.of_texts(texts, corpus.take(rows), model.cleaner, kept)
    return Sample(vectors[firsts[chosen]], shared, copies[chosen] >= _COPIES)
