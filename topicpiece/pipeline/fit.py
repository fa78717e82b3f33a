"""From documents to a run."""

from __future__ import annotations

import logging
import warnings
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.demo import demo_documents
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_documents
from topicpiece.pipeline import prepare
from topicpiece.pipeline.crew import Crew, crew_for
from topicpiece.pipeline.curate import matcher_for, named, with_keywords, with_names, with_stability
from topicpiece.pipeline.publish import draw_report, renewed
from topicpiece.pipeline.request import Request
from topicpiece.run import layout, packing
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.origin import check_run_folder, origin_of
from topicpiece.run.record import Record, installed_versions
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.run.sources import Sources
from topicpiece.run.writer import RunWriter, begun, claim
from topicpiece.settings import AUTO
from topicpiece.support import limits
from topicpiece.support.devices import CPU, device_name
from topicpiece.support.errors import TopicWarning
from topicpiece.support.stopwatch import Stopwatch
from topicpiece.topics.checks import Checks
from topicpiece.topics.number import choose_topics
from topicpiece.topics.shares import document_topic, fitted_and_shares
from topicpiece.topics.stability import Refits
from topicpiece.topics.summary import analyse
from topicpiece.training.job import Job
from topicpiece.training.network import Network

log = logging.getLogger(__name__)


def fit_files(
    request: Request, out: Path | None, resume: bool = False, overwrite: bool = False
) -> Results:
    """Fit the files that the settings name, or the demo corpus if they name none."""
    asked = request
    if out and resume and (earlier := begun(out)):
        request = request.going_on_from(earlier)
    data, device = request.settings.data, request.device()
    with crew_for(request, device) as crew:
        if crew and not crew.group.is_first:
            crew.give(_read(request), None, asked)
            return crew.follow()
        if out:
            check_run_folder(out, request.settings)
        with claim(out, resume, overwrite) if out else nullcontext() as writer:
            documents = _read(request)
            if crew:
                crew.give(documents, None, asked)
            run = _fit(documents, request, data.embeddings, writer, device, crew)
            if out and not (out / layout.REPORT).exists():
                draw_report(run, out)
        if crew:
            crew.dismiss(lambda: run.results)
    return run.results


def fit(documents: Documents, request: Request, embeddings: Any = None) -> Run:
    """Prepare, train, recover and score. `embeddings` is the user's own array, path or encoder."""
    with crew_for(request, device := request.device()) as crew:
        if crew:
            crew.give(documents, embeddings, request)
            if not crew.group.is_first:
                return packing.unpacked(crew.follow())
        run = _fit(documents, request, embeddings, None, device, crew)
        if crew:
            crew.dismiss(lambda: packing.packed(run))
    return run


def _read(request: Request) -> Documents:
    data, kept = request.settings.data, request.settings.model.metadata
    documents = read_documents(data.paths, data) if data.paths else demo_documents()
    return documents if data.keep_text else without_copies(documents, kept)


def _fit(
    documents: Documents,
    request: Request,
    embeddings: Any,
    writer: RunWriter | None,
    device: torch.device,
    crew: Crew | None,
) -> Run:
    settings, spec, watch = request.settings, request.spec, Stopwatch()
    trainer = spec.network.trained_by
    words = prepare.clean(documents, settings, spec, crew)
    plan = trainer.plan(settings, len(words.rows), device)
    inputs, data = prepare.model_inputs(words, embeddings, settings, spec, device, crew)
    matcher = shaping = None
    if settings.knowledge.source is not None:
        matcher = matcher_for(settings.knowledge, words.known, words.cleaner)
        if spec.network.reads_knowledge or spec.network.labelled_share(settings.model.options):
            shaping, data = matcher, replace(data, knowledge=matcher.library.fingerprint)
    record = Record(settings, data, plan, device_name(device), installed_versions(spec.package))
    record = replace(record, package=spec.package, unread=request.unread, objects=request.objects)
    record = replace(record, origin=origin_of(request.asked, writer.out if writer else None))
    refits = Refits(words.cleaner, words.vocabulary, inputs, words.rows, device, shaping)
    if settings.model.topics == AUTO:
        watch.lap("prepare")
        record = record.with_topics(
            _earlier_choice(record, writer) or choose_topics(refits, record)
        )
        settings = record.settings
        record = replace(record, plan=trainer.plan(settings, len(words.rows), device))
        limits.check_topics(settings.model.topics, len(words.vocabulary.words), len(documents))
        watch.lap("choose")
    if writer:
        record = writer.resumed(record)
        if writer.finished:
            log.info("This run is already finished")
            writer.remove_drafts()
            return renewed(writer, documents)
    model = Model.untrained(record, words.cleaner, words.vocabulary)
    if spec.package:  # a fault in someone's two matrices should show before training, not after
        document_topic(model, inputs.between(0, 2), CPU)
    if writer:
        writer.begin(model, inputs)
    watch.lap("prepare")

    job = Job(
        *(model.network, settings, record.plan, device),
        *(words.known, words.vocabulary.word_token, words.rows),
        embeddings=inputs.embeddings,
        metadata=inputs.metadata,
        sequences=inputs.sequences,
        matcher=refits.matcher,
        folder=writer.folder if writer else None,
        key=record.key,
        hooks=request.hooks,
        scorer=partial(_scores, model, inputs, device) if settings.trainer.score_epochs else None,
    )
    trained = crew.trained(model, job) if crew else trainer.train(job)
    if not trainer.uses_lightning:
        request.hooks.log(settings, trained.history)
    del words, job  # a large corpus's arrays should not outlive their use
    watch.lap("train")

    model, shares = crew.inferred(model) if crew else fitted_and_shares(model, inputs, device)
    results, recoverer = analyse(model, inputs, settings.recovery, device, watch, Checks(), shares)
    results.metrics["training"] = {"best_epoch": trained.best_epoch, "history": trained.history}
    sources = Sources.of(documents, settings.data.keep_text)
    run = Run(model, inputs, results, recoverer, documents.columns, sources)
    if record.topic_choice:
        results.metrics["topic_choice"] = record.topic_choice
    if settings.model.refits and refits.can_differ(record):
        run = with_stability(run, refits.stability(record, [t["words"] for t in results.topics]))
        watch.lap("refit")
    if data.keywords:
        run = with_keywords(run, settings.model.keywords)
    if trained.names:
        run = with_names(run, trained.names, sampled=True)
    elif matcher and not shaping:
        run = named(run, settings.knowledge, matcher)
    if writer:
        writer.finish(run)
    return run


def _earlier_choice(record: Record, writer: RunWriter | None) -> dict[str, Any] | None:
    """Of the number of topics, if the folder has one for the same data and settings."""
    earlier = begun(writer.folder) if writer and writer.resumes else None
    if not (earlier and (choice := earlier.topic_choice)):
        return None
    return None if record.with_topics(choice).differences(earlier) else choice


def _scores(
    model: Model, inputs: Inputs, device: torch.device, network: Network
) -> dict[str, float]:
    """What the run would score if training ended here."""
    model = Model.restored(model.record, model.cleaner, model.vocabulary, network.state_dict())
    recovery = model.record.settings.recovery
    with warnings.catch_warnings(action="ignore", category=TopicWarning):
        results, _ = analyse(model, inputs, recovery, device, Stopwatch(), Checks())
    return {name: results.metrics[name] for name in ("npmi", "topic_uniqueness")}
