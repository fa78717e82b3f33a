"""From documents to a run.

Every process of a fit goes through these functions, and one process is a group of one. Only the
first has the run folder, and holds the whole corpus: see `distributed.parts`.
"""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from topicpiece.distributed.group import Group
from topicpiece.distributed.launch import in_processes
from topicpiece.distributed.places import training_device
from topicpiece.distributed.reading import read_together
from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.demo import demo_documents
from topicpiece.inputs.documents import Documents
from topicpiece.knowledge.matching import Matcher
from topicpiece.models.registry import keys_of, register_model
from topicpiece.pipeline.curate import matcher_for, named, with_keywords, with_names, with_stability
from topicpiece.pipeline.prepare import Prepared, prepare
from topicpiece.pipeline.publish import draw_report, renewed
from topicpiece.pipeline.request import Request
from topicpiece.pipeline.textless import without_texts
from topicpiece.run import layout
from topicpiece.run.documents import Shares, stored_names
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.origin import check_run_folder, origin_of
from topicpiece.run.packing import Portable
from topicpiece.run.record import Record, installed_versions
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.run.sources import Sources
from topicpiece.run.writer import RunWriter, Writer, begun, claim
from topicpiece.settings import AUTO, DATA, differences
from topicpiece.support import limits
from topicpiece.support.devices import CPU, device_name
from topicpiece.support.errors import TopicWarning
from topicpiece.support.stopwatch import Stopwatch
from topicpiece.text import cache, frames
from topicpiece.text.concealing import records_of, shared_words
from topicpiece.topics.checks import Checks
from topicpiece.topics.job import job_of
from topicpiece.topics.number import choose_topics
from topicpiece.topics.refitting import Made, Refits
from topicpiece.topics.scoping import with_scope
from topicpiece.topics.shares import document_topic, fitted_and_shares
from topicpiece.topics.summary import Summed, analyse, summed_over
from topicpiece.training.job import Trained

T = TypeVar("T")
log = logging.getLogger(__name__)

_MANY = 1 << 30  # documents


def fit(documents: Documents, request: Request, embeddings: Any = None) -> Run:
    """Prepare, train, recover and score. `embeddings` is the user's own array, path or encoder."""

    def work(group: Group, device: torch.device) -> Portable | None:
        if group.size > 1:  # each copy of a script gets the model as one of its own texts
            group.require_same({DATA: cache.fingerprint(documents.texts)})
        run = _fit(documents, 0, request, embeddings, Writer(), group, device)
        return Portable(run) if run else None

    return _in_processes(request, work).run


def fit_files(
    request: Request, out: Path | None, resume: bool = False, overwrite: bool = False
) -> Results:
    """Fit the files that the settings name, or the demo corpus if they name none."""

    def work(group: Group, device: torch.device) -> Results | None:
        earlier = group.from_first(lambda: begun(out) if out and resume else None)
        meant = _going_on(request, earlier) if earlier else request
        with ExitStack() as stack:

            def claimed() -> RunWriter | None:
                if not out:
                    return None
                check_run_folder(out, meant.settings)
                return stack.enter_context(claim(out, resume, overwrite))

            writer = group.on_first(claimed) or Writer()
            documents, start = _read(meant, earlier.data.text_column if earlier else None, group)
            embeddings = meant.settings.data.embeddings
            run = _fit(documents, start, meant, embeddings, writer, group, device)
            if run and isinstance(writer, RunWriter) and not (writer.out / layout.REPORT).exists():
                draw_report(run, writer)
        return run.results if run else None

    return _in_processes(request, work)


def _fit(
    documents: Documents,
    start: int,
    request: Request,
    embeddings: Any,
    writer: Writer,
    group: Group,
    device: torch.device,
) -> Run | None:
    """The run, in the first process. `documents` and `start` are as `prepare` takes them."""
    watch, trainer = Stopwatch(), request.spec.trainer
    keeps_text = request.settings.data.keep_text
    conceals = not (keeps_text or group.from_first(partial(_began_unconcealed, writer)))
    data = prepare(documents, start, request, embeddings, group, device, conceals)
    documents, held_out = data.documents, data.held_out
    matcher = group.on_first(partial(_matcher, request, data))
    shaping = matcher if request.spec.is_shaped_by_knowledge(request.settings) else None
    refits = Refits(data.cleaner, data.vocabulary, data.inputs, data.rows, device, shaping)
    record = group.from_first(partial(_record, request, data, refits, writer, watch))
    if group.broadcast(writer.finished):
        return renewed(writer, documents, held_out) if isinstance(writer, RunWriter) else None

    model = Model.untrained(record, data.cleaner, data.vocabulary)
    inputs, parts, shared = data.inputs, data.parts, data.shared
    if record.package:  # a fault in someone's two matrices should show before training, not after
        document_topic(model, inputs.between(0, 2), CPU)

    def begin() -> None:
        hides = record.data.concealed and writer.folder
        writer.begin(model, inputs.concealed(shared, record.data.counted) if hides else inputs)

    group.on_first(begin)
    watch.lap("prepare")

    job = job_of(
        model,
        data.learned,
        data.known,
        device,
        matcher=shaping,
        folder=writer.folder,
        hooks=request.hooks,
        scorer=partial(_scores, model, inputs, device),
        group=group,
        span=parts.own,
    )
    trained = trainer.train(model.network, job)
    if not trainer.uses_lightning:
        request.hooks.log(job.hyperparameters, trained.history)
    del data, job  # a large corpus's arrays should not outlive their use
    watch.lap("train")

    model, shares = fitted_and_shares(model, inputs.between(0, len(parts.own)), device, group)
    held = model.recoverer(inputs.corpus, Shares(parts.joined(shares.topics)), device)
    own = held.head(len(parts.own))
    model, novelty = with_scope(model, inputs, own, documents, parts)
    summed = summed_over(group, model, held, own, watch)
    del shares, own
    if made := refits.made(model, group):
        watch.lap("refit")
    counts_repeats = model.cleaner.rules > 2 and documents.vocabulary is None
    repeats = counts_repeats and frames.counted(
        parts.texts, model.cleaner, keeps_text, group.collected
    )
    sources = Sources.of(documents, keeps_text, held_out)
    if group.broadcast(writer.folder is not None):
        sources = sources.encoded_by(group, parts.texts)

    def finished() -> Run:
        run = _scored(model, inputs, summed, novelty, documents, sources, trained, watch)
        if repeats:
            run.results.metrics["repeats"] = repeats
        run = _curated(run, trained, made, None if shaping else matcher)
        vars(run)["novelty"] = novelty  # which it would otherwise find again
        run = without_texts(run, shared) if record.data.concealed else run
        writer.finish(run)
        if not (keeps_text or record.data.concealed) and isinstance(writer, RunWriter):
            run = without_texts(run, shared_words(inputs.corpus, records_of(documents)))
            writer.revise(run)
        return run

    return group.on_first(finished)


def _in_processes(request: Request, work: Callable[[Group, torch.device], T | None]) -> T:
    spec, settings = request.spec, request.settings
    device = training_device(settings, request.wants_gpu)
    spec.trainer.plan(settings, _MANY, device)  # a mistake in the settings shows before any work

    def in_one(group: Group) -> T | None:
        if group.size == 1:
            return work(group, device)
        if spec.package:  # a process that has just been started knows no model of the user's
            register_model(spec.name, spec.network)
        own = training_device(settings, device.type == "cuda")
        if own.type == "cuda":
            torch.cuda.set_device(own)
        return work(group, own)

    return in_processes(settings.trainer, device.type == "cuda", in_one)


def _going_on(request: Request, earlier: Record) -> Request:
    meant = request.with_defaults_of(earlier)
    if kept := differences(keys_of(meant.settings), keys_of(request.settings)):
        log.info(f"This run began with other defaults, and keeps them: {', '.join(kept)}")
    return meant


def _began_unconcealed(writer: Writer) -> bool:
    """Whether there is a checkpoint to go on from, which needs every word in its place."""
    earlier = writer.earlier()
    if not (earlier and writer.folder) or earlier.data.concealed:
        return False
    folders = writer.folder, writer.folder / layout.REPLACEMENT
    return any((folder / layout.LAST_CHECKPOINT).exists() for folder in folders)


def _read(request: Request, usual_column: str | None, group: Group) -> tuple[Documents, int]:
    data, kept = request.settings.data, request.settings.model.metadata
    documents, start = (
        read_together(data, usual_column, group) if data.paths else (demo_documents(), 0)
    )
    if group.is_first and not data.keep_text:
        documents = without_copies(documents, kept)
    return documents, start


def _matcher(request: Request, data: Prepared) -> Matcher | None:
    knowledge = request.settings.knowledge
    return None if knowledge.source is None else matcher_for(knowledge, data.known, data.cleaner)


def _record(
    request: Request, data: Prepared, refits: Refits, writer: Writer, watch: Stopwatch
) -> Record:
    """With the number of topics chosen. It is the stored one, if there is work to go on with."""
    settings, spec, device = request.settings, request.spec, refits.device
    knowledge = refits.matcher.library.fingerprint if refits.matcher else ""
    record = Record(
        settings,
        replace(data.record, knowledge=knowledge),
        spec.trainer.plan(settings, len(data.rows), device),
        device_name(device),
        installed_versions(spec.package),
        package=spec.package,
        asked=request.asked.changed(),
        objects=request.objects,
        origin=origin_of(request.asked, writer.out),
    )
    if settings.model.topics == AUTO:
        watch.lap("prepare")
        choice = _earlier_choice(record, writer) or choose_topics(refits, record)
        record = record.with_topics(choice)
        record = replace(record, plan=spec.trainer.plan(record.settings, len(data.rows), device))
        limits.check_topics(choice["topics"], len(data.vocabulary.words), record.data.documents)
        watch.lap("choose")
    return writer.resumed(record)


def _earlier_choice(record: Record, writer: Writer) -> dict[str, Any] | None:
    """Of the number of topics, if the folder has one for the same data and settings."""
    earlier = writer.earlier()
    if not (earlier and (choice := earlier.topic_choice)):
        return None
    return None if record.with_topics(choice).differences(earlier) else choice


def _scores(
    model: Model, inputs: Inputs, device: torch.device, network: nn.Module
) -> dict[str, float]:
    """What the run would score if training ended here."""
    model = Model.restored(model.record, model.cleaner, model.vocabulary, network.state_dict())
    recovery = model.record.settings.recovery
    with warnings.catch_warnings(action="ignore", category=TopicWarning):
        results, _ = analyse(model, inputs, recovery, device, Stopwatch(), Checks())
    return {name: results.metrics[name] for name in ("npmi", "topic_uniqueness")}


def _scored(
    model: Model,
    inputs: Inputs,
    summed: Summed,
    novelty: np.ndarray,
    documents: Documents,
    sources: Sources,
    trained: Trained,
    watch: Stopwatch,
) -> Run:
    """The run, with its topics' words and their scores."""
    record, settings = model.record, model.record.settings
    shares, device = Shares(summed.recoverer.document_topic), summed.recoverer.device
    results, recoverer = analyse(
        model, inputs, settings.recovery, device, watch, Checks(), shares, summed=summed
    )
    results.metrics["training"] = {"best_epoch": trained.best_epoch, "history": trained.history}
    if record.topic_choice:
        results.metrics["topic_choice"] = record.topic_choice
    lasting = None if inputs.vectors is None else novelty  # no edit changes that of vectors
    return Run(model, inputs, results, recoverer, stored_names(documents.columns), sources, lasting)


def _curated(run: Run, trained: Trained, refits: Made | None, naming: Matcher | None) -> Run:
    """With its topics' stability and names."""
    record, settings = run.model.record, run.model.record.settings
    if refits:
        stability, shares = refits.beside(run)
        run = replace(with_stability(run, stability), refits=shares)
    if record.data.keywords:
        run = with_keywords(run, settings.model.keywords)
    if trained.names:
        return with_names(run, trained.names, sampled=True)
    return named(run, settings.knowledge, naming) if naming else run
