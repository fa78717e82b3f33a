"""Documents as a model reads them, for a fit and for new texts alike."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from topicpiece.distributed.parts import Parts
from topicpiece.inputs.covariates import Covariates
from topicpiece.inputs.documents import Documents
from topicpiece.run.changed_tools import warn_of_changes
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.networks import Uninstalled
from topicpiece.settings import ModelSettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import embeddings as embedding
from topicpiece.text import languages, meaning, sequences
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Reading:
    """What a model reads of a document beside its words, and the rules by which it does."""

    settings: ModelSettings
    cleaner: Cleaner
    vocabulary: Vocabulary
    covariates: Covariates  # with no columns, for a model that reads no metadata
    embeds: bool
    in_order: bool
    caches: bool  # the embeddings
    static: bool  # whether it reads static vectors
    prefix: str | None = None  # for the encoder. A new run takes the one that it needs

    def inputs(
        self,
        documents: Documents,
        corpus: Corpus,
        embeddings: Any,
        device: torch.device,
        parts: Parts,
        fingerprint: str | None = None,
    ) -> tuple[Inputs, embedding.Trace]:
        """The inputs of the documents that this process holds, and the encoder's trace.

        `corpus` is those documents' words. `embeddings` is the user's array, path or `Encoder`, or
        None. With the texts' fingerprint, their words in order are cached. Only the first process
        needs all the `documents`.
        """
        vectors, trace = self._embedded(documents, embeddings, device, parts)
        metadata = self.covariates.encode(documents.columns) if self.covariates.values else None
        ordered = None
        if self.in_order:
            if parts.group.is_first:
                in_order = sequences.in_order(documents, self.cleaner, fingerprint)
            else:
                in_order = sequences.in_order(replace(documents, texts=parts.texts), self.cleaner)
            ordered = sequences.numbered(in_order, self.cleaner, self.vocabulary)
        static = self.vectors(corpus, parts) if self.static else None
        return Inputs(corpus, vectors, metadata, ordered, vectors=static), trace

    def vectors(self, corpus: Corpus, parts: Parts, only: list[str] | None = None) -> np.ndarray:
        """The static ones, of all the words or `only` of these."""
        words = corpus.between(0, len(parts.own))
        return parts.joined(meaning.of_texts(parts.texts, words, self.cleaner, only))

    def _embedded(
        self, documents: Documents, own: Any, device: torch.device, parts: Parts
    ) -> tuple[np.ndarray | None, embedding.Trace]:
        name = self.settings.name
        is_array = not isinstance(own, embedding.Encoder | None)
        if not self.embeds:
            if is_array:
                message = f"This {name} run reads no embeddings, so the ones given are not used."
                warnings.warn(message, TopicWarning, stacklevel=2)
            return None, embedding.Trace([])
        if is_array:
            whole = parts.group.on_first(lambda: embedding.checked(own, parts.documents))
            return parts.held(whole), embedding.Trace([])
        if documents.vocabulary is not None:
            raise InputError(
                f"{name} reads embeddings, and a matrix of counts has no text to make them from. "
                f"Give your own {spelled('data.embeddings')}."
            )
        texts = self.cleaner.for_encoder(parts.texts)
        encoder = own or self.settings.encoder
        with parts.announced("embeds"):
            words = self.vocabulary.words
            vectors, trace = embedding.with_probe(
                texts, encoder, device, words, self.prefix, self.caches
            )
        return parts.joined(vectors), trace


def inputs_of(
    model: Model, documents: Documents, embeddings: Any, device: torch.device, kept: bool = False
) -> Inputs:
    """New documents, prepared as the run's were. Those to be `kept` tell how words are written."""
    data = model.record.data
    if isinstance(model.network, Uninstalled):
        raise InputError(model.network.reason)
    if lacking := data.own_embeddings and embeddings is None:
        message = (
            "This model was trained on your own embeddings. Give the new texts' too, with "
            f"{spelled('data.embeddings')}, or in Python give embedding_model your encoder."
        )
        if model.network.reads_embeddings:
            raise InputError(message)
        warnings.warn(f"{message} These shares rest on the texts alone.", TopicWarning, 2)
    reading = Reading(
        model.record.settings.model,
        model.cleaner,
        model.vocabulary,
        data.covariates,
        embeds=bool(data.embedding_size) and not lacking,
        in_order=bool(data.stop_words),
        caches=model.record.settings.data.keep_text,
        static=_has_vectors(model),
        prefix=data.encoder_prefix,
    )
    corpus = (model.cleaner.clean if kept else model.cleaner.words)(documents.texts)
    languages.warn_of_foreign(corpus.foreign, len(documents), model.cleaner.language)
    parts = Parts.one(documents.texts)
    inputs, trace = reading.inputs(documents, corpus, embeddings, device, parts)
    if inputs.embeddings is not None and inputs.embeddings.shape[1] != data.embedding_size:
        raise InputError(
            f"The embeddings have {inputs.embeddings.shape[1]} columns, but the model was trained "
            f"on {data.embedding_size}. Use the same embedding model."
        )
    warn_of_changes(model, trace.probe)
    return inputs


def with_vectors(model: Model, inputs: Inputs) -> Inputs:
    """A run without texts keeps no static vectors. Those of its words then stand in for them."""
    if inputs.vectors is not None or not _has_vectors(model):
        return inputs
    centre = model.scope.centre if model.scope else None
    return replace(inputs, vectors=meaning.stand_ins(inputs.corpus, centre))


def _has_vectors(model: Model) -> bool:
    record = model.record
    if record.data.meaning:
        meaning.require(record.data.vectors, record.versions[meaning.PACKAGE])
    return bool(record.data.meaning)
