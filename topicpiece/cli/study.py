"""The `study` commands."""

from __future__ import annotations

import logging
import re
from argparse import Namespace

from topicpiece.cli.options import given_settings
from topicpiece.inputs.reading import read_lines
from topicpiece.knowledge.llm.asking import open_llm
from topicpiece.studies import key, statistics
from topicpiece.studies.answers import read_answers
from topicpiece.studies.make import make_key, write_study
from topicpiece.studies.model_answers import write_model_answers
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError

log = logging.getLogger(__name__)


def study_make(options: Namespace) -> None:
    out, dictionary = options.out, None
    if options.upload_url and not re.match(r"https?://\S+$", options.upload_url):
        raise InputError("Give --upload-url a web address that begins with https://.")
    if options.dictionary:
        dictionary = {word.lower() for word in read_lines(options.dictionary)}
    made = make_key(
        options.runs, options.tasks, options.questions, options.seed, dictionary, options.discovered
    )
    write_study(made, out, options.completion_code, options.upload_url)


def study_answer(options: Namespace) -> None:
    settings, out = given_settings(options), options.out
    if out.suffix.lower() != ".json" or out.exists():
        raise InputError(f"Name a new file that ends in .json with --out, not {out}.")
    made = key.Key.load(options.study)
    device = choose_device(settings.trainer.device)
    llm = open_llm(options.llm, options.llm_url, device)
    if llm and "model.embedding_model" in options:
        raise InputError("One model answers at a time. Leave out --llm or --embedding-model.")
    out.parent.mkdir(parents=True, exist_ok=True)
    count = write_model_answers(
        made, llm or settings.model.encoder, str(device), out, options.tasks
    )
    log.info("Wrote %d model-labelled answers to %s", count, out)


def study_score(options: Namespace) -> None:
    made, out = key.Key.load(options.study), options.out
    tables = statistics.tables(made, read_answers(options.answers, made))
    print("\n\n".join(table.as_text() for table in tables.values()))
    if not out:
        return
    from topicpiece.output import figures  # matplotlib is slow to import
    from topicpiece.studies.xi_figure import xi_figure

    out.mkdir(parents=True, exist_ok=True)
    for table in tables.values():
        table.save(out)
    if "tukey" in tables:
        panels: dict[str, dict[str, list[float]]] = {}
        for task, who, models, *interval, _ in tables["tukey"].rows:
            panels.setdefault(f"{task} intrusion, {who}", {})[models] = interval
        figures.save_figure(figures.differences(panels), out, "tukey")
    if "xi" in tables:
        figures.save_figure(xi_figure(tables["xi"], tables["xi_groups"]), out, "xi")
    log.info("The tables and figures are in %s", out)
