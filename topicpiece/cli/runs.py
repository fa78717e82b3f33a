"""The commands that change a finished run: its topics, or its report."""

from __future__ import annotations

import logging
from argparse import Namespace
from collections.abc import Callable

from topicpiece.cli.options import given_device, given_settings
from topicpiece.cli.paths import check_suffixes
from topicpiece.output.topics import print_results
from topicpiece.pipeline.curate import with_report
from topicpiece.pipeline.edit import Editing
from topicpiece.pipeline.publish import redraw, report_page, revise, undo
from topicpiece.report.notebook import Report
from topicpiece.run import layout
from topicpiece.run.edits import read_edits
from topicpiece.run.run import Run, load_topics
from topicpiece.support.characters import harmless_line
from topicpiece.support.errors import InputError

log = logging.getLogger(__name__)

_PRINTED_CHARACTERS = 200
_OFFERED = 10  # texts, after a move


def name(options: Namespace) -> None:
    from topicpiece.pipeline.name import renamed

    settings = given_settings(options)
    knowledge, llm, url = settings.knowledge, options.llm, options.llm_url
    reset = options.reset
    _revise(options, lambda run: renamed(run, knowledge, llm, url, reset, run.recoverer.device))


def edit(options: Namespace) -> None:
    if wrong := [number for number, _ in options.rename if not number.isdecimal()]:
        raise InputError(f"--rename takes a topic's number and then its label, not {wrong[0]!r}.")
    labels = {int(number): label for number, label in options.rename}
    _check_edits(options)
    if options.undo:
        _print_topics(undo(options.run, given_device(options)))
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
    from topicpiece.topics.likeness import like

    rows = [row, *like(run, row, _OFFERED)]
    texts = [""] * len(rows) if run.excerpts is None else run.sources.texts(rows)
    cut = (harmless_line(text)[:_PRINTED_CHARACTERS] for text in texts)
    moved, *others = (f"{at:9}  {text}".rstrip() for at, text in zip(rows, cut, strict=True))
    print(f"\nMoved to topic {number}:\n{moved}")
    if others:
        print("Most like it, and still where it was:", *others, sep="\n")


def report(options: Namespace) -> None:
    out = options.out or options.run / layout.REPORT
    check_suffixes([out], (".html",))
    names = "by", "period", "date_format", "cluster", "formula"
    chosen = {name: vars(options)[name] for name in names}
    reset = options.reset
    if options.out:
        run = Run.load(options.run, given_device(options))
        Report(report_page(with_report(run, chosen, reset))).save(out)
    else:
        redraw(options.run, chosen, reset, given_device(options))
    log.info("The report is %s", out)


def _revise(options: Namespace, change: Callable[[Run], Run]) -> Run:
    run = revise(options.run, change, given_device(options))
    _print_topics(run)
    return run


def _print_topics(run: Run) -> None:
    print_results(run.results.topics, run.results.metrics, run.model.record.settings.model.name)
