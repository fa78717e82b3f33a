"""The commands that fit, apply and score models."""

from __future__ import annotations

import json
import logging
import shlex
from argparse import Namespace
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from topicpiece.analyses import changes
from topicpiece.analyses.compare import mapping
from topicpiece.analyses.compare.comparison import Comparison
from topicpiece.analyses.compare.groups import Group, grouped, read_members
from topicpiece.cli import codes
from topicpiece.cli.options import given_settings
from topicpiece.distributed.places import as_launched, is_first
from topicpiece.evaluation.references import Reference, counted, is_by_documents, matrix, window_for
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.reading import read_documents, read_lines
from topicpiece.inputs.sources import check_named_once
from topicpiece.knowledge.articles import cleaner_for, read_parts
from topicpiece.knowledge.llm.asking import open_llm
from topicpiece.knowledge.source import is_built, write_source
from topicpiece.knowledge.wikipedia import popular_titles
from topicpiece.models.registry import model_spec
from topicpiece.output.topics import print_results, print_scores
from topicpiece.pipeline.evaluate import evaluate_model, score_topics
from topicpiece.pipeline.fit import fit_files
from topicpiece.pipeline.request import Request
from topicpiece.pipeline.transform import transform_files
from topicpiece.pipeline.update import update_files
from topicpiece.recovery.words import checked_matrix, recover_words
from topicpiece.run import layout
from topicpiece.run.model import Model
from topicpiece.run.run import load_for_evaluation, load_topics
from topicpiece.settings import MEANS, DataSettings, Settings
from topicpiece.support.characters import harmless
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError
from topicpiece.support.files import cache_folder, expanded
from topicpiece.support.options import Option
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.topics.checks import Checks

log = logging.getLogger(__name__)


def fit(options: Namespace) -> None:
    settings = given_settings(options, {"model.options": dict(options.option)})
    declared = model_spec(settings.model.name).options
    typed = settings.model.options
    settings.model.options = {n: declared.get(n, Option(n)).parsed(v) for n, v in typed.items()}
    request = Request.of(as_launched(settings))
    results = fit_files(request, options.out, options.resume, options.overwrite)
    if not is_first(request.settings):
        return
    print_results(results.topics, results.metrics, results.metrics["model"])
    if options.out and (report := options.out / layout.REPORT).exists():
        print(f"To read, mend and code the texts: topicpiece open {shlex.quote(str(options.out))}")
        print(f"The report to send to others: {report}")


def demo(options: Namespace) -> None:
    """With no input, a fit takes the demo corpus."""
    if options.out is None:
        options.out, options.overwrite = cache_folder("demo") / "run", not options.resume
    fit(options)


def transform(options: Namespace) -> None:
    model, results = load_topics(options.run)
    layout.check_not_stored([options.out], options.run)
    settings = given_settings(options, _inherited(model))
    transform_files(model, results, settings, options.out, options.with_text)


def update(options: Namespace) -> None:
    def settings_for(model: Model) -> Settings:
        return given_settings(options, _inherited(model))

    run = update_files(options.run, settings_for, options.out, options.overwrite)
    topics, metrics = run.results.topics, run.results.metrics
    print_results(topics, metrics, metrics["model"])
    print(f"\n{changes.table(metrics['updates'][-1]).as_text()}")


def evaluate(options: Namespace) -> None:
    out = options.out
    if out and any((out / name).exists() for name in (layout.RECORD, layout.UNFINISHED_RECORD)):
        raise InputError(f"{out} is a run, and its own topics would be lost. Choose another --out.")
    if options.codes:
        codes.evaluate(options)
        return
    model, data, columns, sources = load_for_evaluation(options.run, options.labels is not None)
    settings = given_settings(options, _inherited(model))
    device = choose_device(settings.trainer.device)
    checks = _checks(options, settings.data, device, model.record.data.text_column)
    results = evaluate_model(model, data, settings.recovery, device, checks, columns, sources)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        results.save(out)
    if options.json:
        print(json.dumps({**results.metrics, "topics": results.topics}))
    else:
        print_results(results.topics, results.metrics, model.record.settings.model.name)


def compare(options: Namespace) -> None:
    out = options.out
    if out and out.is_file():
        raise InputError(f"{out} is a file. Name a folder for the tables and figures.")
    members = read_members(options.runs)
    named = [m for run in options.runs for m in members if m.folder.samefile(run)]
    is_pair = len(named) == len(options.runs) == 2
    if not (is_pair and all(member.is_edited for member in named)):
        _compare_scores(grouped(members), options)
    if is_pair:
        table = mapping.table(named[0].results.topics, named[1].results.topics)
        print(f"\n{table.as_text()}")
        if out:
            out.mkdir(parents=True, exist_ok=True)
            table.save(out)


def _compare_scores(groups: list[Group], options: Namespace) -> None:
    first, out = groups[0].members[0].record, options.out
    settings = given_settings(options, {"data.split": first.settings.data.split})
    device = choose_device(settings.trainer.device)
    checks = _checks(options, settings.data, device, first.data.text_column)
    comparison = Comparison(
        groups, checks, options.recoveries, device, options.others, options.against
    )
    print("\n\n".join(table.as_text() for table in comparison.shown()))
    if out:
        comparison.save(out)
        log.info("The tables and figures are in %s", out)


def knowledge_build(options: Namespace) -> None:
    settings, out = given_settings(options), options.out
    if out.exists() and not is_built(out):
        raise InputError(f"{out} exists and is not a knowledge source. Choose another --out.")
    paths = [expanded(path) for path in settings.data.paths]
    cleaner = cleaner_for(paths[0], settings.cleaning, settings.data)
    titles = None
    if options.page_views:
        titles = popular_titles(options.page_views, cleaner.language, options.min_views)
    parts = read_parts(paths, cleaner, settings.data, options.title_column, titles)
    out.parent.mkdir(parents=True, exist_ok=True)
    log.info(f"Wrote {write_source(parts, cleaner, out):,} articles to {out}")


def coherence(options: Namespace) -> None:
    settings = given_settings(options)
    device = choose_device(settings.trainer.device)
    topics = [line.split() for line in read_lines(options.topics)]
    checks = _checks(options, settings.data, device)
    scores = score_topics(
        topics, checks, settings.cleaning, device, options.top_words, options.window
    )
    if options.json:
        print(json.dumps(scores))
        return
    for value, words in zip(scores["npmi"], scores["words"], strict=True):
        print(f"{value:6.3f}  {harmless(' '.join(words))}")
    means = {name: scores[f"{name}_mean"] for name in scores if f"{name}_mean" in scores}
    print_scores(scores | means, len(topics))


def reference(options: Namespace) -> None:
    settings, out = given_settings(options), options.out
    if out.suffix != counted.SUFFIX or out.is_dir():
        raise InputError(f"Name a file that ends in {counted.SUFFIX} with --out, not {out}.")
    device = choose_device(settings.trainer.device)
    check_named_once(settings.data.paths, settings.data.encoding)
    inputs = (read_documents([path], settings.data) for path in settings.data.paths)
    first = next(inputs)
    cleaner = Cleaner.from_settings(settings.cleaning, first.texts)
    window = window_for(first, options.window)

    def cleaned(documents: Documents) -> Corpus:
        if window and not options.window and is_by_documents(documents):
            raise InputError("Only some of these inputs have sorted words. Count those apart.")
        return cleaner.clean(documents.texts)

    parts = map(cleaned, chain([first], inputs))
    words = counted.WORDS if options.max_words is None else options.max_words
    out.parent.mkdir(parents=True, exist_ok=True)
    counted.count_reference(parts, cleaner, out, words, window, device)
    log.info("The counts%s are in %s", "" if window else ", over whole documents,", out)


def recover(options: Namespace) -> None:
    settings = given_settings(options, {"recovery.method": MEANS[0]})
    try:
        weights = np.load(options.matrix, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{options.matrix} is not a matrix saved with numpy.save.") from error
    topics = recover_words(
        checked_matrix(weights).to(choose_device(settings.trainer.device)),
        options.tokenizer,
        read_lines(options.words),
        **asdict(settings.recovery),
    )
    print(json.dumps(topics) if options.json else harmless("\n".join(map(" ".join, topics))))


def _inherited(model: Model) -> dict[str, Any]:
    """The settings that a command takes from the run unless told otherwise."""
    settings = model.record.settings
    recovery = {f"recovery.{name}": value for name, value in asdict(settings.recovery).items()}
    return {"data.split": settings.data.split, **recovery}


def _checks(
    options: Namespace, data: DataSettings, device: torch.device, usual_column: str | None = None
) -> Checks:
    held_out = getattr(options, "held_out", None)
    return Checks(
        _reference(data, options.reference_words, usual_column),
        options.within_reference,
        options.measures,
        getattr(options, "labels", None),
        held_out and read_documents(held_out, data, usual_column),
        open_llm(options.llm, options.llm_url, device),
        data.embeddings,
    )


def _reference(
    data: DataSettings, index: Path | None, usual_column: str | None
) -> Documents | Reference | None:
    paths = [expanded(path) for path in data.paths]
    suffixes = [path.suffix.lower() for path in paths]
    if (matrix.SUFFIX in suffixes) != (index is not None):
        raise InputError("A .npy --reference and its table, --reference-words, need each other.")
    if not {matrix.SUFFIX, counted.SUFFIX}.intersection(suffixes):
        return read_documents(paths, data, usual_column) if paths else None
    if len(paths) > 1:
        raise InputError("Give --reference either texts or one stored reference.")
    return matrix.MatrixReference(paths[0], index) if index else counted.CountedReference(paths[0])
