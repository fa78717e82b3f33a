"""The two stages before training: documents become words, and then what a model reads."""

from __future__ import annotations

import hashlib
import json
import logging
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
import torch

from topicpiece.inputs.covariates import Covariates
from topicpiece.inputs.documents import Documents
from topicpiece.models.spec import ModelSpec
from topicpiece.pipeline.crew import Crew
from topicpiece.run.inputs import Inputs
from topicpiece.run.record import DataRecord
from topicpiece.settings import AUTO, Settings
from topicpiece.support import limits, mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled, the_texts
from topicpiece.text import cache, keywords, lists, sequences, spacy_lemmas, vocabulary
from topicpiece.text import embeddings as embedding
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Words:
    """A corpus that is cleaned, and the rules and thresholds that it was cleaned by."""

    documents: Documents
    fingerprint: str
    cleaner: Cleaner
    vocabulary: Vocabulary
    corpus: Corpus
    known: Corpus  # the same, over the vocabulary's words
    rows: np.ndarray  # the documents that are long enough to train on
    min_word_count: int
    min_document_words: int


def clean(
    documents: Documents, settings: Settings, spec: ModelSpec, crew: Crew | None = None
) -> Words:
    if spec.network.reads_metadata:  # fail before the work, not after it
        with warnings.catch_warnings(action="ignore", category=TopicWarning):  # they come later
            _covariates(documents, settings)
    limits.check_texts(documents.texts)
    log.info("Cleaning %s documents", f"{len(documents):,}")
    sought = keywords.phrases_of(settings.model.keywords)
    cleaner = Cleaner.from_settings(settings.cleaning, documents.texts, sought)
    fingerprint = cache.fingerprint(documents.texts)
    corpus = (crew or cache).cleaned(documents.texts, fingerprint, cleaner)
    warned_later = (lists.word_of(phrase, cleaner.language) for phrase in sought)
    lists.warn_of_unmatched(cleaner, {*corpus.listed, *warned_later})
    if documents.vocabulary is not None:  # so that the run keeps the matrix's columns in order
        corpus = corpus.restrict(documents.vocabulary)
    min_word_count = vocabulary.min_word_count(corpus, settings.cleaning)
    words = Vocabulary.build(corpus, min_word_count, settings.tokenizer)
    open_ended = spec.network.finds_topics or settings.model.topics == AUTO
    topics = 2 if open_ended else settings.model.topics
    limits.check_topics(topics, len(words.words), len(corpus))
    known = corpus.restrict(words.words)
    min_words = vocabulary.min_document_words(known, settings.cleaning)
    rows = known.rows_with_at_least(min_words)
    if len(rows) < topics:
        raise InputError(
            f"{topics} topics need at least as many documents, and cleaning left {len(rows)} with "
            f"{min_words} or more words. Lower {spelled('model.topics')} or "
            f"{spelled('cleaning.min_document_words')}, or use "
            f"{spelled('data.split', 'paragraphs')} on long texts."
        )
    _warn_of_copies(documents, topics)
    pieces = f", in {len(words.piece_ids):,} pieces" * (settings.tokenizer.name != "word")
    log.info(
        f"Training on {len(rows):,} documents of {min_words}+ words: {len(words.words):,} words "
        f"seen {min_word_count}+ times{pieces}"
    )
    return Words(
        documents, fingerprint, cleaner, words, corpus, known, rows, min_word_count, min_words
    )


def model_inputs(
    words: Words,
    own_embeddings: Any,
    settings: Settings,
    spec: ModelSpec,
    device: torch.device,
    crew: Crew | None = None,
) -> tuple[Inputs, DataRecord]:
    documents, fingerprint, network = words.documents, words.fingerprint, spec.network
    offered = own_embeddings is not None or settings.model.embed
    wanted = network.reads_embeddings or (network.takes_embeddings and offered)
    vectors, probe = (crew or embedding).for_model(
        documents, own_embeddings, settings.model, wanted, device, words.vocabulary.words
    )
    if own := vectors is not None and own_embeddings is not None:
        fingerprint = _extended(fingerprint, np.asarray(vectors))
    covariates, numbers = Covariates({}), None
    if spec.network.reads_metadata:
        covariates = _covariates(documents, settings)
        numbers = covariates.encode(documents.columns)
        fingerprint = _extended(fingerprint + json.dumps(covariates.values), numbers)
    ordered, stops = None, 0
    if network.reads_sequences:
        texts = sequences.in_order(documents, words.cleaner, words.fingerprint)
        ordered = sequences.numbered(texts, words.cleaner, words.vocabulary)
        stops = len(sequences.stop_words_of(words.cleaner))
    return Inputs(words.corpus, vectors, numbers, ordered), DataRecord(
        fingerprint=fingerprint,
        documents=len(documents),
        text_column=documents.text_column,
        min_word_count=words.min_word_count,
        min_document_words=words.min_document_words,
        embedding_size=0 if vectors is None else vectors.shape[1],
        own_embeddings=own,
        metadata=covariates.values,
        metadata_numbers=covariates.numbers,
        metadata_lists=covariates.lists,
        counted=documents.vocabulary is not None,
        spacy_pipeline=spacy_lemmas.digest(words.cleaner.spacy_model),
        encoder_probe=probe,
        keywords=_keywords(words, settings),
        stop_words=stops,
    )


def _keywords(words: Words, settings: Settings) -> keywords.Keywords:
    if not settings.model.keywords:
        return {}
    found = keywords.found_in(settings.model.keywords, words.vocabulary.words, words.cleaner)
    if settings.model.topics == len(found):
        having = words.known.restrict([word for some in found.values() for word in some]).lengths
        if (share := (having[words.rows] > 0).mean()) < 0.5:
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
