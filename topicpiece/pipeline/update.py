"""From a run and new documents to a run of them all."""

from __future__ import annotations

import hashlib
import logging
import uuid
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from topicpiece.analyses import changes
from topicpiece.analyses.groups import split_columns
from topicpiece.inputs.copies import without_copies, without_whole_texts
from topicpiece.inputs.documents import Documents, Placed, places_of
from topicpiece.inputs.partition import marked_in, scored_part
from topicpiece.pipeline.publish import draw_report
from topicpiece.pipeline.textless import without_texts
from topicpiece.pipeline.transform import read_as_fitted
from topicpiece.run import joining
from topicpiece.run.arranging import arranged, with_further_texts
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.origin import check_run_folder, origin_of
from topicpiece.run.record import Record
from topicpiece.run.run import Run, load_model
from topicpiece.run.writer import claim
from topicpiece.settings import Settings
from topicpiece.support import limits, mapped
from topicpiece.support.devices import choose_device, device_name
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.support.stopwatch import Stopwatch
from topicpiece.text import cache, concealing, frames, keywords, order
from topicpiece.topics.checks import Checks
from topicpiece.topics.growing import Grower
from topicpiece.topics.inputs import inputs_of, with_vectors
from topicpiece.topics.scoping import widened_scope
from topicpiece.topics.shares import document_topic, shares_of
from topicpiece.topics.summary import analyse
from topicpiece.training.network import Growing, Network

log = logging.getLogger(__name__)


def update_files(
    folder: Path, settings_for: Callable[[Model], Settings], out: Path, overwrite: bool
) -> Run:
    """The settings name the new files, and say how to read them for the run's model."""
    settings = settings_for(load_model(folder))
    device = choose_device(settings.trainer.device)
    check_run_folder(out, settings)
    with claim(out, overwrite=overwrite) as writer:
        old = (Run.load_to_replace if out.samefile(folder) else Run.load)(folder, device)
        settings = settings_for(old.model)  # another command may have replaced the run by now
        check_updates(old.model.record.settings.model.name, old.model.record.traits)
        documents = read_as_fitted(settings.data, old.model.record)
        run = update(old, documents, settings.data.embeddings, device, settings.data.paths)
        origin = origin_of(settings, out)
        origin["inputs"] = [*old.model.record.origin.get("inputs", ()), *origin["inputs"]]
        record = replace(run.model.record, origin=origin)
        run = replace(run, model=replace(run.model, record=record))
        writer.begin(run.model, run.data)
        writer.finish(run)
        draw_report(run, writer)
    return run


def check_updates(name: str, network: type[Network]) -> None:
    if not issubclass(network, Growing):
        raise InputError(
            f"A run of {name} cannot be updated: only admixture can. "
            "Use transform to give new texts its topics, or fit old and new texts together."
        )


def update(
    run: Run,
    documents: Documents,
    embeddings: Any,
    device: torch.device,
    paths: list[str] | None = None,
) -> Run:
    old, watch, paths = run.model, Stopwatch(), paths or []
    new = _prepared(run, documents, embeddings, device)
    keeps_text, shared = old.record.settings.data.keep_text, set[str]()
    if not keeps_text:
        shared.update(concealing.shared_words(run.data.corpus))
        shared.update(concealing.shared_words(new.corpus, concealing.records_of(documents)))
        shown = concealing.shared_forms(new.corpus, old.cleaner, documents)
        new = replace(new, corpus=replace(new.corpus, shown=shown))
        documents = without_copies(documents, run.columns)
        left = without_whole_texts(run.columns, documents.texts)
        run = replace(run, columns=Placed(left, places_of(run.columns)))
    before = shares_of(old, new, device)
    arriving = old.novelty(old.recoverer(new.corpus, before, device), new.vectors, before.own)
    record = _record(old.record, documents, paths, device)
    is_hidden = run.data.unordered and record.data.has_order
    data = replace(joining.joined_inputs(run.data, new), unordered=is_hidden)
    candidates = data.corpus if keeps_text else concealing.only(data.corpus, shared)
    # Of one kind for old and new, or all the new would stand out.
    data = replace(data, vectors=with_vectors(old, replace(data, corpus=candidates)).vectors)
    vocabulary = joining.widened(old.vocabulary, candidates, record.data.min_word_count)
    if sought := record.settings.model.keywords:  # the new texts may have those that were lacking
        found = keywords.found_in(sought, vocabulary.words, old.cleaner)
        record = replace(record, data=replace(record.data, keywords=found))
    limits.check_topics(old.topics, len(vocabulary.words), len(data.corpus))
    watch.lap("prepare")

    grower = Grower(run, Model(record, old.cleaner, vocabulary, old.networks), data, device)
    model = grower.model()
    watch.lap("train")
    edited = with_further_texts(old, new, len(run.data.corpus))
    curation, tokens = replace(edited.curation, npmi=[]), len(vocabulary.piece_ids)
    model = replace(
        model,
        curation=curation.with_topics(old.topics, grower.shares(model), grower.stability(model)),
        splitters={number: each.widened(tokens) for number, each in old.splitters.items()},
        adders=edited.adders,
    )
    watch.lap("refit")

    # The new texts have their own vectors, which serve for their shares.
    if not (keeps_text or data.vectors is None or new.vectors is None):
        own = data.vectors[: len(run.data.corpus)], new.vectors
        data = replace(data, vectors=mapped.joined(own, np.int8, data.vectors.shape[1:]))
    unedited = document_topic(model.unedited(), data, device)
    data = replace(data, shares=unedited if any(curation.changes) else None)
    shares = arranged(model, unedited, data.corpus)
    model = replace(model, scope=widened_scope(old, model, new, shares, documents, device))
    recovery = record.settings.recovery
    results, recoverer = analyse(model, data, recovery, device, watch, Checks(), shares)
    kept = {name: value for name, value in run.results.metrics.items() if name != "topic_choice"}
    if "repeats" in kept and documents.vocabulary is None:
        repeats = frames.counted(documents.texts, old.cleaner, record.settings.data.keep_text)
        kept["repeats"] = frames.added(kept["repeats"], repeats)
    results = replace(results, metrics=kept | results.metrics)
    split = split_columns(run.columns) if record.settings.data.split == "paragraphs" else []
    sources = joining.joined_sources(run, documents, paths)
    columns = joining.joined_columns(run, documents, next(iter(split), None), sources)
    first_novelty = mapped.joined([run.novelty, arriving], np.float32)
    updated = Run(model, data, results, recoverer, columns, sources, first_novelty, run.refits)
    change = changes.between(run, updated)
    results.metrics["updates"] = [*results.metrics.get("updates", ()), change]
    if moved := changes.drifted(change):
        noun = "topics" if len(moved) > 1 else "topic"
        warnings.warn(
            f"New texts have replaced most of the first ten words of {noun} "
            f"{', '.join(map(str, moved))} since it was made or named. Check that each is still "
            "what you took it for. A new name starts the count again.",
            TopicWarning,
            stacklevel=3,
        )
    return updated if keeps_text else without_texts(updated, shared)


def _prepared(run: Run, documents: Documents, embeddings: Any, device: torch.device) -> Inputs:
    model, data = run.model, run.model.record.data
    check_updates(model.record.settings.model.name, model.record.traits)
    run.data.require_whole()
    if data.own_embeddings and embeddings is None:
        raise InputError(
            "This run was fitted on your own embeddings. Give the new texts' too, with "
            f"{spelled('data.embeddings')}, or in Python give embedding_model your encoder."
        )
    if documents.vocabulary is not None and not data.counted:
        raise InputError("This run was fitted on texts, and counts have no order. Give it texts.")
    if part := scored_part(marked_in(documents, model.record.settings.data.partition_column)):
        raise InputError(
            f"An update learns from every row, and these have {part} rows. Take those out."
        )
    log.info("Cleaning %s new documents", f"{len(documents):,}")
    new = inputs_of(model, documents, embeddings, device, kept=True)
    if not len(new.corpus.ids):
        raise InputError("The new documents have no usable word. Check that they are the texts.")
    if repeated := changes.repeated(run.data.corpus, new.corpus):
        warnings.warn(
            f"{repeated:,} of the {len(documents):,} new documents have the words of one that the "
            "run holds already, and now count twice. Give an update only the new texts.",
            TopicWarning,
            stacklevel=3,
        )
    return new


def _record(old: Record, documents: Documents, paths: list[str], device: torch.device) -> Record:
    """The updated run's record. Its new key keeps the old run's checkpoints and edits apart."""
    both = old.data.fingerprint + cache.fingerprint(documents.texts)
    fingerprint = hashlib.sha256(both.encode()).hexdigest()
    size = old.data.documents + len(documents)
    read = replace(old.settings.data, path=[*old.settings.data.paths, *paths] or None)
    are_sorted = old.data.sorted_words or (old.data.has_order and not order.has_order(documents))
    return replace(
        old,
        settings=replace(old.settings, data=read),
        data=replace(old.data, fingerprint=fingerprint, documents=size, sorted_words=are_sorted),
        device=device_name(device),
        key=uuid.uuid4().hex,
        topic_choice=None,
    )
