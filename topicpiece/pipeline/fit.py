"""From documents to a run."""

from __future__ import annotations

import hashlib
import json
import logging
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from topicpiece import limits
from topicpiece.analyses.checks import Checks
from topicpiece.analyses.summary import analyse
from topicpiece.devices import device_name, node_rank, training_device
from topicpiece.errors import InputError, TopicWarning
from topicpiece.inputs import metadata
from topicpiece.inputs.demo import demo_documents
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_documents
from topicpiece.knowledge.matching import Matcher
from topicpiece.knowledge.naming import Name
from topicpiece.knowledge.opening import check_exists
from topicpiece.models import NETWORKS
from topicpiece.models.autoencoder import TopicAutoencoder
from topicpiece.models.hdp import HDP
from topicpiece.models.lda import LDA
from topicpiece.pipeline.curate import matcher_for, named, with_names
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.record import DataRecord, Record
from topicpiece.run.run import EXCERPT_CHARACTERS, Run
from topicpiece.run.writer import RunWriter, claim
from topicpiece.settings import SOURCE_MODELS, ModelSettings, Settings
from topicpiece.stopwatch import Stopwatch
from topicpiece.text import cache, vocabulary
from topicpiece.text import embeddings as embedding
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.training.plan import plan_for

log = logging.getLogger(__name__)


def fit_files(
    settings: Settings, out: Path | None, resume: bool = False, overwrite: bool = False
) -> Run:
    """Fit the files that the settings name, or the demo corpus if they name none."""
    with warnings.catch_warnings(action="ignore", category=TopicWarning):  # `fit` gives them
        _check(settings)  # fail before the reading, not after it
    if node_rank(settings.trainer):
        out = None
    with claim(out, resume, overwrite) if out else nullcontext() as writer:
        data = settings.data
        documents = read_documents(data.paths, data) if data.paths else demo_documents()
        return fit(documents, settings, data.embeddings, writer)


def fit(
    documents: Documents,
    settings: Settings,
    embeddings: Any = None,
    writer: RunWriter | None = None,
) -> Run:
    """Prepare, train, recover and score. `embeddings` is the user's own array or path."""
    device = _check(settings)
    watch = Stopwatch()
    model, data, known = _prepare(documents, settings, embeddings, device)
    matcher = None
    if settings.knowledge.source is not None:
        matcher = matcher_for(settings.knowledge, known, model.cleaner)
        if settings.model.name in SOURCE_MODELS:
            described = replace(model.record.data, knowledge=matcher.library.fingerprint)
            model = replace(model, record=replace(model.record, data=described))
    if writer:
        record = writer.resumed(model.record)
        if writer.finished:
            log.info("This run is already finished")
            return Run.load(writer.folder)
        model = replace(model, record=record)
        writer.begin(model, data)
    watch.lap("prepare")

    training, names = _train(model, data, known, matcher, device, writer.folder if writer else None)
    del known  # a large corpus's arrays should not outlive their use
    watch.lap("train")

    results, recoverer = analyse(model, data, settings.recovery, device, watch, Checks())
    results.metrics["training"] = training
    excerpts = None
    if settings.data.keep_text:
        excerpts = pa.table(
            {"text": pc.utf8_slice_codeunits(documents.texts, 0, EXCERPT_CHARACTERS)}
        )
    run = Run(model, data, results, recoverer, documents.columns, excerpts)
    if names:
        run = with_names(run, names, sampled=True)
    elif matcher and settings.model.name not in SOURCE_MODELS:
        run = named(run, settings.knowledge, matcher)
    if writer:
        writer.finish(run)
    return run


def _check(settings: Settings) -> torch.device:
    if settings.knowledge.source is not None:
        check_exists(settings.knowledge.source)
    elif settings.model.name in SOURCE_MODELS:
        raise InputError(
            f"{settings.model.name} needs articles to name its topics after. Give --knowledge a "
            "table of titles and texts, or `wikipedia`. The model `hdp` needs none."
        )
    return training_device(settings)


def _train(
    model: Model,
    data: Inputs,
    known: Corpus,
    matcher: Matcher | None,
    device: torch.device,
    folder: Path | None,
) -> tuple[dict[str, Any], list[Name] | None]:
    """The trace, and the topics' names if the model gives them."""
    network, record, word_token = model.network, model.record, model.vocabulary.word_token
    rows = np.flatnonzero(known.lengths >= record.data.min_document_words)
    if isinstance(network, HDP):
        from topicpiece.models.hdp import trainer as hdp  # which imports numba

        matcher = matcher if record.settings.model.name in SOURCE_MODELS else None
        return hdp.sample(network, known, rows, word_token, matcher, record, folder)

    counts = known.counts(word_token)
    if isinstance(network, LDA):
        from topicpiece.training.gibbs import sample

        values = None if data.metadata is None else data.metadata[rows]
        return sample(network, counts[rows], values, record, folder), None

    from topicpiece.training.loop import (
        Job,
        train,  # Lightning takes seconds to import
    )

    assert isinstance(network, TopicAutoencoder)
    training = train(Job(network, counts, data.embeddings, rows, record, device, folder))
    log.info("Kept epoch %d of %d", training["best_epoch"], len(training["history"]))
    return training, None


def _prepare(
    documents: Documents, settings: Settings, own_embeddings: Any, device: torch.device
) -> tuple[Model, Inputs, Corpus]:
    """An untrained model, its data, and the corpus cut down to the model's vocabulary."""
    values = _metadata_values(documents, settings.model)
    numbers = metadata.encode(documents.columns, values) if values else None
    limits.check_texts(documents.texts)
    log.info("Cleaning %s documents", f"{len(documents):,}")
    cleaner = Cleaner.from_settings(settings.cleaning, documents.texts)
    fingerprint = cache.fingerprint(documents.texts)
    corpus = cache.cleaned(documents.texts, fingerprint, cleaner)
    min_word_count = vocabulary.min_word_count(corpus, settings.cleaning)
    words = Vocabulary.build(corpus, min_word_count, settings.tokenizer)
    limits.check_model(settings.model, len(words.words), len(words.piece_ids), len(corpus))
    known = corpus.restrict(words.words)
    min_words = vocabulary.min_document_words(known, settings.cleaning)
    usable = int((known.lengths >= min_words).sum())
    topics = 2 if settings.model.finds_topics else settings.model.topics
    if settings.model.finds_topics and settings.model.topics != ModelSettings.topics:
        message = f"{settings.model.name} finds its own number of topics, so --topics is not used."
        warnings.warn(message, TopicWarning, stacklevel=2)
    if usable < topics:
        raise InputError(
            f"{topics} topics need at least as many documents, and cleaning left "
            f"{usable} with {min_words} or more words. Ask for fewer --topics, lower "
            "--min-document-words, or use --split paragraphs on long texts."
        )
    _warn_of_copies(documents, topics)
    log.info(
        f"Training on {usable:,} documents of {min_words}+ words: {len(words.words):,} words "
        f"seen {min_word_count}+ times, in {len(words.piece_ids):,} pieces"
    )

    wanted = NETWORKS[settings.model.name].reads_embeddings
    vectors = embedding.for_model(documents.texts, own_embeddings, settings.model, wanted, device)
    if vectors is not None and own_embeddings is not None:
        fingerprint = _extended(fingerprint, vectors)
    if numbers is not None:
        fingerprint = _extended(fingerprint + json.dumps(values), numbers)
    data = DataRecord(
        fingerprint=fingerprint,
        documents=len(documents),
        text_column=documents.text_column,
        min_word_count=min_word_count,
        min_document_words=min_words,
        embedding_size=0 if vectors is None else vectors.shape[1],
        own_embeddings=vectors is not None and own_embeddings is not None,
        metadata=values,
    )
    record = Record(settings, data, plan_for(settings, usable, device), device_name(device))
    return Model.untrained(record, cleaner, words), Inputs(corpus, vectors, numbers), known


def _warn_of_copies(documents: Documents, topics: int) -> None:
    if pc.count_distinct(pc.binary_length(documents.texts)).as_py() >= topics:
        return  # which spares a large corpus the hashing
    if (distinct := pc.count_distinct(documents.texts).as_py()) < topics:
        message = f"There are only {distinct} distinct texts, too few for {topics} topics."
        warnings.warn(f"{message} Check --text-column.", TopicWarning, stacklevel=2)


def _metadata_values(documents: Documents, model: ModelSettings) -> dict[str, list[str]]:
    if NETWORKS[model.name].reads_metadata:
        return metadata.distinct_values(documents.columns, model.metadata)
    if model.metadata:
        message = f"{model.name} reads no metadata, so the columns given are not used. dmr does."
        warnings.warn(message, TopicWarning, stacklevel=2)
    return {}


def _extended(fingerprint: str, array: np.ndarray) -> str:
    digest = hashlib.sha256(fingerprint.encode())
    digest.update(array.data)
    return digest.hexdigest()
