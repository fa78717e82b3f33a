"""Before training: documents become words, and then what a model reads."""

from __future__ import annotations

import hashlib
import json
import logging
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc
import torch

from topicpiece.distributed.group import Group
from topicpiece.distributed.parts import Parts
from topicpiece.inputs.covariates import Covariates
from topicpiece.inputs.documents import Documents
from topicpiece.pipeline.request import Request
from topicpiece.run.held_out import HeldOut
from topicpiece.run.inputs import Inputs
from topicpiece.run.record import DataRecord, acting
from topicpiece.settings import AUTO, Settings
from topicpiece.support import limits, mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled, the_texts
from topicpiece.text import (
    cache,
    concealing,
    keywords,
    languages,
    lists,
    meaning,
    order,
    sequences,
    spacy_lemmas,
)
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary, min_document_words, min_word_count
from topicpiece.topics.held_out import set_aside
from topicpiece.topics.inputs import Reading

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    """The documents that a process holds, and the rules that they were prepared by."""

    documents: Documents  # those to train on, in the first process
    held_out: HeldOut | None
    cleaner: Cleaner
    vocabulary: Vocabulary
    inputs: Inputs
    learned: Inputs  # the same for training. Weights would give away a rare word of a vector
    known: Corpus  # the inputs' corpus over the vocabulary's words
    rows: np.ndarray  # the documents that are long enough to train on
    record: DataRecord
    parts: Parts
    shared: list[str]  # for a run that keeps no text, the words that it may keep


def prepare(
    documents: Documents,
    start: int,
    request: Request,
    embeddings: Any,
    group: Group,
    device: torch.device,
    conceals: bool,
) -> Prepared:
    """The first process has all the `documents`, and another has some from the row `start` on.

    `embeddings` is the user's own array, path or encoder, or None.
    """
    settings, network = request.settings, request.spec.network
    # The input may have another path on each machine.
    paths = {"data.path": None, "data.embeddings": embeddings is not None}
    group.require_same(acting(settings) | paths)
    divided = group.on_first(partial(set_aside, documents, embeddings, settings.data))
    documents, embeddings, held_out, recorded = divided or (documents, embeddings, None, {})
    covariates = _covariates(documents, settings) if network.reads_metadata else Covariates({})
    group.on_first(lambda: limits.check_texts(documents.texts))
    fingerprint = group.from_first(lambda: cache.fingerprint(documents.texts))
    is_renumbered = group.broadcast(held_out is not None) and not group.is_first
    parts = Parts.of(documents.texts[:0] if is_renumbered else documents.texts, start, group)

    cleaner = group.from_first(lambda: _rules(documents, settings, conceals))
    if not network.reads_counts:  # its encoder may know every language
        cleaner = replace(cleaner, drops_foreign=False)
    caches = settings.data.keep_text
    cache_key = fingerprint if caches else None
    corpus = parts.cleaned(cache_key, cleaner)
    if conceals:
        shown = group.from_first(lambda: concealing.shared_forms(corpus, cleaner, documents))
        corpus = replace(corpus, shown=shown)
    sought = keywords.phrases_of(settings.model.keywords)  # which get their own warning
    listed = {*corpus.listed, *(lists.word_of(phrase, cleaner.language) for phrase in sought)}
    lists.warn_of_unmatched(cleaner, listed)
    languages.warn_of_foreign(corpus.foreign, parts.documents, cleaner.language)
    if documents.vocabulary is not None:  # so that the run keeps the matrix's columns in order
        corpus = corpus.restrict(documents.vocabulary)

    least_count = group.from_first(lambda: min_word_count(corpus, settings.cleaning))
    shared = group.from_first(lambda: _shared_words(corpus, documents)) if conceals else []
    candidates = concealing.only(corpus, shared) if conceals else corpus
    vocabulary = group.from_first(
        lambda: Vocabulary.build(candidates, least_count, settings.tokenizer)
    )
    known = corpus.restrict(vocabulary.words)
    if conceals:  # a sampler's checkpoint follows the words' order
        known = concealing.in_no_order(known)
    least_words = group.from_first(lambda: min_document_words(known, settings.cleaning))
    rows = known.rows_with_at_least(least_words)
    sizes = len(rows), vocabulary, least_words, least_count
    group.on_first(lambda: _check_sizes(documents, request, *sizes))

    offered = embeddings is not None or settings.model.embed
    embeds = network.reads_embeddings or (network.takes_embeddings and offered)
    in_order = network.reads_sequences
    wanted = settings.model.options.get("meaning") if network.takes_vectors else 0
    weight = group.from_first(lambda: meaning.weight_for(corpus, cleaner, wanted))
    reads = embeds, in_order, caches, weight > 0
    reading = Reading(settings.model, cleaner, vocabulary, covariates, *reads)
    inputs, trace = reading.inputs(documents, corpus, embeddings, device, parts, cache_key)

    own_embeddings = inputs.embeddings is not None and embeddings is not None
    if own_embeddings:
        fingerprint = _extended(fingerprint, np.asarray(inputs.embeddings))
    if inputs.metadata is not None:
        fingerprint = _extended(fingerprint + json.dumps(covariates.values), inputs.metadata)
    record = DataRecord(
        fingerprint=fingerprint,
        documents=parts.documents,
        text_column=documents.text_column,
        min_word_count=least_count,
        min_document_words=least_words,
        embedding_size=0 if inputs.embeddings is None else inputs.embeddings.shape[1],
        own_embeddings=own_embeddings,
        metadata=covariates.values,
        metadata_numbers=covariates.numbers,
        metadata_lists=covariates.lists,
        metadata_commas=covariates.commas,
        counted=documents.vocabulary is not None,
        sorted_words=documents.vocabulary is None
        and group.from_first(lambda: order.are_sorted(documents.texts)),
        spacy_pipeline=spacy_lemmas.digest(cleaner.spacy_model),
        encoder_probe=trace.probe,
        encoder_prefix=trace.prefix,
        keywords=group.from_first(lambda: _keywords(settings, cleaner, known, rows)),
        stop_words=len(sequences.stop_words_of(cleaner)) if in_order else 0,
        concealed=conceals,
        language=cleaner.language,
        short=weight > 0 or group.from_first(lambda: meaning.is_short(corpus)),
        meaning=weight,
        vectors=meaning.digest() if weight else "",
        **recorded,
    )
    learned = inputs
    if conceals and weight:
        learned = replace(inputs, vectors=reading.vectors(corpus, parts, shared))
    return Prepared(
        documents,
        held_out,
        cleaner,
        vocabulary,
        inputs,
        learned,
        known,
        rows,
        record,
        parts,
        shared,
    )


def _rules(documents: Documents, settings: Settings, conceals: bool) -> Cleaner:
    log.info(f"Cleaning {len(documents):,} documents")
    sought = keywords.phrases_of(settings.model.keywords)
    cleaner = Cleaner.from_settings(settings.cleaning, documents.texts, sought)
    if not conceals or cleaner.pretokenized:
        return cleaner
    return concealing.without_rare_entries(cleaner, documents)


def _shared_words(corpus: Corpus, documents: Documents) -> list[str]:
    shared = concealing.shared_words(corpus, concealing.records_of(documents))
    if len(shared) < 2 <= len(corpus.words):
        raise InputError(
            f"With {spelled('data.keep_text', False)} a run keeps only words that two different "
            f"texts have, and there are {len(shared)}. Give it more texts, or let it keep them."
        )
    return shared


def _check_sizes(
    documents: Documents,
    request: Request,
    rows: int,
    vocabulary: Vocabulary,
    least_words: int,
    least_count: int,
) -> None:
    """Refuse a corpus that is too small or too large for its topics, and say what is left of it."""
    settings = request.settings
    open_ended = request.spec.network.finds_topics or settings.model.topics == AUTO
    topics = 2 if open_ended else settings.model.topics
    limits.check_topics(topics, len(vocabulary.words), len(documents))
    if rows < topics:
        raise InputError(
            f"{topics} topics need at least as many documents, and cleaning left {rows} with "
            f"{least_words} or more words. Lower {spelled('model.topics')} or "
            f"{spelled('cleaning.min_document_words')}, or use "
            f"{spelled('data.split', 'paragraphs')} on long texts."
        )
    _warn_of_copies(documents, topics)
    on_words = settings.tokenizer.name == "word"
    pieces = "" if on_words else f", in {len(vocabulary.piece_ids):,} pieces"
    log.info(
        f"Training on {rows:,} documents of {least_words}+ words: {len(vocabulary.words):,} words "
        f"seen {least_count}+ times{pieces}"
    )


def _keywords(
    settings: Settings, cleaner: Cleaner, known: Corpus, rows: np.ndarray
) -> keywords.Keywords:
    if not settings.model.keywords:
        return {}
    found = keywords.found_in(settings.model.keywords, known.words, cleaner)
    if settings.model.topics == len(found):
        having = known.restrict([word for some in found.values() for word in some]).lengths
        if (share := (having[rows] > 0).mean()) < 0.5:
            warnings.warn(
                f"Only {share:.0%} of the documents have a keyword, and no topic is free, so the "
                f"keyword topics must take in all the others. Raise {spelled('model.topics')}.",
                TopicWarning,
                stacklevel=2,
            )
    return found


def _covariates(documents: Documents, settings: Settings) -> Covariates:
    kinds = map(settings.model.options.get, ("numbers", "lists"))
    return Covariates.of(documents.columns, settings.model.metadata, *kinds)


def _warn_of_copies(documents: Documents, topics: int) -> None:
    distinct: set[str] = set()
    for part in mapped.parts_of(documents.texts):
        distinct.update(pc.unique(part)[:topics].to_pylist())
        if len(distinct) >= topics:
            return
    message = f"There are only {len(distinct)} distinct texts, too few for {topics} topics."
    warnings.warn(f"{message} Check {the_texts()}.", TopicWarning, stacklevel=2)


def _extended(fingerprint: str, array: np.ndarray) -> str:
    digest = hashlib.sha256(fingerprint.encode())
    for block in mapped.blocks_of(array):
        digest.update(np.ascontiguousarray(block).data)
    return digest.hexdigest()
