"""The commands that start from a finished run's topics."""

from __future__ import annotations

import logging
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from topicpiece.analyses import analysis
from topicpiece.analyses import documents as typical
from topicpiece.analyses import methods as described
from topicpiece.analyses.finding import Finding
from topicpiece.cli import codes
from topicpiece.cli.options import given_settings
from topicpiece.output import tables
from topicpiece.output.topics import print_results
from topicpiece.pipeline.curate import with_report
from topicpiece.pipeline.edit import Editing
from topicpiece.pipeline.name import renamed
from topicpiece.pipeline.publish import redraw, report_page, revise, undo
from topicpiece.report.notebook import Report
from topicpiece.run import layout
from topicpiece.run.edits import read_edits
from topicpiece.run.run import Run, load_topics
from topicpiece.support.characters import harmless_line
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_table
from topicpiece.support.options import options_of
from topicpiece.topics.likeness import like

log = logging.getLogger(__name__)

_PRINTED_CHARACTERS = 200
_OFFERED = 10  # texts, after a move


def name(options: Namespace) -> None:
    settings = given_settings(options)
    knowledge, llm, url = settings.knowledge, options.llm, options.llm_url
    _revise(options, lambda run: renamed(run, knowledge, llm, url, options.reset, _device(options)))


def edit(options: Namespace) -> None:
    if wrong := [number for number, _ in options.rename if not number.isdecimal()]:
        raise InputError(f"--rename takes a topic's number and then its label, not {wrong[0]!r}.")
    labels = {int(number): label for number, label in options.rename}
    _check_edits(options)
    if options.undo:
        _print_topics(undo(options.run, _device(options)))
        return

    def edited(run: Run) -> Run:
        editing = Editing(run).reset() if options.reset else Editing(run)
        if options.apply:
            editing.apply(read_edits(options.apply, run.model))
        for number in options.restore:
            editing.restore(number)
        for number in options.split:
            editing.split(number)
        for label, *words in options.add:
            editing.add(label, words, options.rows)
        for *rows, number in options.move:
            editing.move(rows, number)
        editing.rename_and_merge(labels, options.merge)
        for number in dict.fromkeys(options.drop):
            editing.drop(number)
        if options.names_from:
            editing.names_from(load_topics(options.names_from)[1])
        return editing.run

    run = _revise(options, edited)
    for *rows, number in options.move:
        _print_like(run, rows[-1], number)


def _check_edits(options: Namespace) -> None:
    names = "rename", "merge", "split", "drop", "restore", "add", "move", "reset", "names_from"
    given = [name for name in (*names, "apply", "undo") if vars(options)[name]]
    if given[1:] and given[-1] in ("apply", "undo"):
        raise InputError(f"--{given[-1]} takes no other edit beside it. Make those afterwards.")
    if options.rows and len(options.add) != 1:
        raise InputError("--rows gives the texts of one new topic. Name it with one --add.")
    if any(len(numbers) < 2 for numbers in options.move):
        raise InputError("--move takes a text's row, and then the number of its new topic.")


def _print_like(run: Run, row: int, number: int) -> None:
    """A run without texts has only their rows."""
    rows = [row, *like(run, row, _OFFERED)]
    texts = [""] * len(rows) if run.excerpts is None else run.sources.texts(rows)
    cut = (harmless_line(text)[:_PRINTED_CHARACTERS] for text in texts)
    moved, *others = (f"{at:9}  {text}".rstrip() for at, text in zip(rows, cut, strict=True))
    print(f"\nMoved to topic {number}:\n{moved}")
    if others:
        print("Most like it, and still where it was:", *others, sep="\n")


def analyse(options: Namespace) -> None:
    function = analysis(options.analysis)
    given = {name: getattr(options, name) for name in options_of(function, after=1)}
    if "documents" in given and options.run.is_file():
        raise InputError(
            f"{options.run} is a file. Name the run's folder, and give a table from transform with "
            "--documents."
        )
    _show(function(_load(options), **given), options)


def documents(options: Namespace) -> None:
    if (options.random, options.draw_seed, options.codes) != (None, None, None):
        codes.documents(options)
        return
    outs = [options.out] if options.out else []
    _check_suffixes(outs, (*tables.SUFFIXES, ".parquet"))
    layout.check_not_stored(outs, options.run)
    run, out = _load(options), options.out
    table = typical.documents(run, options.topic, options.top, options.where, options.date_format)
    if not out:
        print(typical.for_reading(run, table, _PRINTED_CHARACTERS, options.where).as_text())
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() in (".csv", ".parquet"):
        write_table(table, out)
    else:
        typical.for_reading(run, table, where=options.where).write(out)
    log.info("Wrote %s", out)


def methods(options: Namespace) -> None:
    print(described.methods(Run.load(options.run)))


def report(options: Namespace) -> None:
    out = options.out or options.run / layout.REPORT
    _check_suffixes([out], (".html",))
    names = "by", "period", "date_format", "cluster", "formula"
    chosen = {name: vars(options)[name] for name in names}
    reset = options.reset
    if options.out:
        Report(report_page(with_report(_load(options), chosen, reset))).save(out)
    else:
        redraw(options.run, chosen, reset, _device(options))
    log.info("The report is %s", out)


def _device(options: Namespace) -> torch.device:
    return choose_device(given_settings(options).trainer.device)


def _load(options: Namespace) -> Run:
    return Run.load(options.run, _device(options))


def _revise(options: Namespace, change: Callable[[Run], Run]) -> Run:
    run = revise(options.run, change, _device(options))
    _print_topics(run)
    return run


def _print_topics(run: Run) -> None:
    print_results(run.results.topics, run.results.metrics, run.model.record.settings.model.name)


def _show(finding: Finding, options: Namespace) -> None:
    """Print the table, or write it and the figure to the files of `--out`."""
    from topicpiece.output import figures  # matplotlib is slow to import

    _check_suffixes(options.out, (*tables.SUFFIXES, *figures.SUFFIXES))
    layout.check_not_stored(options.out, options.run)
    drawings = [p.with_suffix("") for p in options.out if p.suffix.lower() in figures.SUFFIXES]
    for path in options.out:
        path.parent.mkdir(parents=True, exist_ok=True)
        if finding.drawn and path.suffix.lower() == ".csv" and path.with_suffix("") in drawings:
            finding.drawn().write(path)
        elif path.suffix.lower() in tables.SUFFIXES:
            finding.table().write(path)
        else:
            figures.write_figure(finding.figure(), path)
        log.info("Wrote %s", path)
    if not options.out:
        print(finding.table().as_text())


def _check_suffixes(paths: Sequence[Path], suffixes: Sequence[str]) -> None:
    if wrong := [path for path in paths if path.suffix.lower() not in suffixes]:
        raise InputError(f"Cannot write {wrong[0]}. End its name with {', '.join(suffixes)}.")
