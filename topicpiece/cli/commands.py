"""What each command does with its parsed options."""

from __future__ import annotations

import json
import logging
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from topicpiece import console
from topicpiece.corpus.documents import Documents
from topicpiece.corpus.reading import read_documents, read_lines
from topicpiece.devices import choose_device
from topicpiece.errors import InputError
from topicpiece.export import check_table_path, write_table
from topicpiece.pipeline.fit import fit_files
from topicpiece.pipeline.score import evaluate_model, score_topics
from topicpiece.recovery.words import checked_matrix, recover_words
from topicpiece.run import layout
from topicpiece.run.model import Model
from topicpiece.run.results import document_table
from topicpiece.run.run import load_for_evaluation, load_model
from topicpiece.settings import MEANS, Settings

log = logging.getLogger(__name__)


def fit(options: Namespace) -> None:
    run = fit_files(_settings(options), options.out, options.resume, options.overwrite)
    console.print_results(run.results.topics, run.results.metrics)
    if options.out:
        log.info("The run is in %s", options.out)


demo = fit  # with no input, a fit takes the demo corpus


def transform(options: Namespace) -> None:
    check_table_path(options.out)
    model = load_model(options.run)
    settings = _settings(options, _inherited(model))
    inputs = [*map(Path, settings.data.paths), *(options.run / name for name in layout.CONTENTS)]
    if options.out.resolve() in {path.resolve() for path in inputs}:
        raise InputError(f"Writing to {options.out} would replace an input. Choose another file.")
    device = choose_device(settings.trainer.device)
    documents = _documents(settings, model)
    document_topic = model.transform(documents.texts, settings.data.embeddings, device)
    write_table(document_table(documents.columns, document_topic), options.out)
    log.info("Wrote %s rows to %s", f"{len(documents):,}", options.out)


def evaluate(options: Namespace) -> None:
    out = options.out
    if out and any((out / name).exists() for name in (layout.RECORD, layout.UNFINISHED_RECORD)):
        raise InputError(f"{out} is a run, and its own topics would be lost. Choose another --out.")
    model, data = load_for_evaluation(options.run)
    settings = _settings(options, _inherited(model))
    device = choose_device(settings.trainer.device)
    reference = _documents(settings, model) if settings.data.paths else None
    results = evaluate_model(model, data, settings.recovery, device, reference)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        results.save(out)
    if options.json:
        print(json.dumps({**results.metrics, "topics": results.topics}))
    else:
        console.print_results(results.topics, results.metrics)


def coherence(options: Namespace) -> None:
    settings = _settings(options)
    device = choose_device(settings.trainer.device)
    topics = [line.split() for line in read_lines(options.topics)]
    reference = read_documents(settings.data.paths, settings.data)
    scores = score_topics(
        topics, reference, settings.cleaning, device, options.top_words, options.window
    )
    if options.json:
        print(json.dumps(scores))
        return
    for value, words in zip(scores["npmi"], topics, strict=True):
        print(f"{value:6.3f}  {' '.join(words[: options.top_words])}")
    console.print_scores(scores | {"npmi": scores["npmi_mean"]}, len(topics))


def recover(options: Namespace) -> None:
    settings = _settings(options, {"recovery.method": MEANS[0]})
    try:
        matrix = np.load(options.matrix, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{options.matrix} is not a matrix saved with numpy.save.") from error
    topics = recover_words(
        checked_matrix(matrix).to(choose_device(settings.trainer.device)),
        options.tokenizer,
        read_lines(options.words),
        **asdict(settings.recovery),
    )
    print(json.dumps(topics) if options.json else "\n".join(map(" ".join, topics)))


def _settings(options: Namespace, fallback: dict[str, Any] | None = None) -> Settings:
    given = {key: value for key, value in vars(options).items() if "." in key or key == "seed"}
    return Settings.from_keys((fallback or {}) | given)


def _inherited(model: Model) -> dict[str, Any]:
    """The settings that a command takes from the run unless told otherwise."""
    settings = model.record.settings
    recovery = {f"recovery.{name}": value for name, value in asdict(settings.recovery).items()}
    return {"data.split": settings.data.split, **recovery}


def _documents(settings: Settings, model: Model) -> Documents:
    return read_documents(settings.data.paths, settings.data, model.record.data.text_column)
