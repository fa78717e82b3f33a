"""The grammar of the commands in `runs.py`, `findings.py`, `page.py` and `study.py`."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from topicpiece.analyses import ANALYSES, analysis
from topicpiece.cli.help import Command
from topicpiece.cli.options import (
    Options,
    add_command,
    add_commands,
    add_device,
    add_excel,
    add_groups,
    add_setting,
)
from topicpiece.settings import TASKS
from topicpiece.support.options import REQUIRED, Option, options_of
from topicpiece.support.spelling import flag


def add_to(commands: argparse._SubParsersAction) -> None:
    add_commands(commands, "runs", _name, _edit)
    for name, summary in ANALYSES.items():
        command = add_command(commands, name, summary, partial(_analysis, name))
        command.set_defaults(module="findings", command="analyse", analysis=name)
    add_commands(commands, "findings", _documents, _methods)
    add_commands(commands, "runs", _report)
    add_commands(commands, "page", _open)
    add_commands(commands, "study", _study)


def _name(command: Options) -> None:
    """Name the topics of a run from a knowledge source, or with a language model."""
    _add_run(command)
    add_excel(command)
    add = add_groups(command, "knowledge").add_argument
    text = "name and describe the topics with this model: a hub id, a folder, or a server's"
    add("--llm", metavar="MODEL", help=text)
    text = "send words and typical texts to this OpenAI-compatible server; key: $TOPICPIECE_LLM_KEY"
    add("--llm-url", metavar="URL", help=text)
    add("--reset", action="store_true", help="first take away all names but your own")


def _edit(command: Options) -> None:
    """Rename, merge, split, drop and add the topics of a run, and move texts between them."""
    _add_run(command)
    add = command.add_argument
    text = "an empty label takes yours away"
    add("--rename", nargs=2, action="append", default=[], metavar=("TOPIC", "LABEL"), help=text)
    text = "they keep the lowest of their numbers"
    add("--merge", nargs="+", type=int, action="append", default=[], metavar="TOPIC", help=text)
    for name, text in (
        ("--split", "make two of it; the smaller half gets a new number"),
        ("--drop", "leave it out as junk; each document's other shares are scaled up"),
        ("--restore", "undo its drop, its split or its addition"),
    ):
        add(name, nargs="+", type=int, action="extend", default=[], metavar="TOPIC", help=text)
    text = "a new topic, with the texts on the theme of these words"
    add("--add", nargs="+", action="append", default=[], metavar=("LABEL", "WORD"), help=text)
    text = "texts on the theme of --add, by their row in documents.parquet"
    add("--rows", nargs="+", type=int, default=[], metavar="ROW", help=text)
    text = "put the texts in these rows in the topic whose number comes last"
    add(
        "--move",
        nargs="+",
        type=int,
        action="append",
        default=[],
        metavar=("ROW", "TOPIC"),
        help=text,
    )
    text = "take the names of its topics that `compare` finds the same"
    add("--names-from", type=Path, metavar="OTHER_RUN", help=text)
    add("--apply", type=Path, metavar="EDITS.json", help="make the edits in this file, in order")
    add("--undo", action="store_true", help="take back the latest change, of any command or page")
    add("--reset", action="store_true", help="first undo all earlier edits")
    add_excel(command)


def _analysis(name: str, command: Command) -> None:
    _add_run(command)
    options = options_of(analysis(name), after=1).values()
    _add_options(command, options)
    command.takes_the_rest = next((o.name for o in options if o.about.repeats), None)
    text = "tables (.csv, .md, .tex) and figures (.svg, .pdf, .png)"
    command.add_argument("--out", type=Path, nargs="+", default=[], metavar="FILE", help=text)
    add_excel(command)


def _documents(command: Options) -> None:
    """Give each topic's most typical distinct texts, and their rows in your files."""
    from topicpiece.analyses.documents import documents

    _add_run(command)
    add = command.add_argument
    add("--topic", type=topic_number, metavar="N", help="or none: those that fit no topic")
    add("--where", metavar="CONDITION", help='only those that meet it, such as "rating <= 2"')
    _add_options(command, [options_of(documents, after=1)["date_format"]])
    add("--top", type=int, default=20, metavar="N", help="for each topic (default: %(default)s)")
    add("--out", type=Path, metavar="FILE", help=".csv, .parquet, .md or .tex")
    add_excel(command)
    add = command.add_argument_group("coding").add_argument
    add("--random", type=int, metavar="N", help="write a sheet of N random texts to code")
    add("--seed", dest="draw_seed", type=int, metavar="N", help="of that draw (default: 0)")
    text = "with --random, extend this sheet; alone, predict each text's code from it or a column"
    add("--codes", type=Path, metavar="SHEET", help=text)


def _methods(command: Options) -> None:
    """Write a paper's paragraph on a run, its references, and the command that repeats it."""
    command.add_argument("run", type=Path, metavar="RUN")


def _report(command: Options) -> None:
    """Rebuild a run's report.html."""
    _add_run(command)
    command.add_argument("--out", type=Path, metavar="FILE.html", help="(default: in the run)")
    text = "show shares by these; the date options apply to the first with dates (default: found)"
    command.add_argument("--by", nargs="+", metavar="COLUMN", help=text)
    grouping = options_of(analysis("prevalence"), after=1)
    _add_options(command, (grouping[name] for name in ("period", "date_format", "cluster")))
    command.add_argument("--formula", help='show its effects, such as "region + year"')
    text = "first forget the options that the run has kept"
    command.add_argument("--reset", action="store_true", help=text)


def _open(command: Options) -> None:
    """Read, search, mend and code a run's texts in the browser."""
    _add_run(command)
    add = command.add_argument
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")


def _study(command: argparse.ArgumentParser) -> None:
    """Ask people whether they can read the topics."""
    commands = command.add_subparsers(required=True, metavar="COMMAND")
    add_commands(commands, "study", _study_make, _study_answer, _study_score)


def _study_make(command: Options) -> None:
    """Write a blind questionnaire, a batch for Mechanical Turk, and their key."""
    add = command.add_argument
    add("runs", type=Path, nargs="+", metavar="RUN")
    add("--out", type=Path, required=True, metavar="STUDY", help="a folder")
    add("--tasks", nargs="+", choices=TASKS, help="(default: all that the runs allow)")
    text = "for each run and intrusion task, and of real pairs (default: %(default)s)"
    add("--questions", type=int, default=20, metavar="N", help=text)
    add("--seed", type=int, default=0, metavar="N", help="(default: %(default)s)")
    add("--dictionary", type=Path, metavar="FILE", help="the words in common use, one a line")
    text = "the runs' general knowledge source; their others then count as one, provided"
    add("--discovered", metavar="SOURCE", help=text)
    add("--completion-code", metavar="CODE", help="a panel's, shown to those who finish and save")
    add("--upload-url", metavar="URL", help="a page of yours where participants hand in their file")


def _study_answer(command: Options) -> None:
    """Let a model take the study. Its answers are marked model-labelled."""
    command.add_argument("study", type=Path, metavar="STUDY")
    command.add_argument("--out", type=Path, required=True, metavar="FILE.json")
    add = command.add_argument
    add("--tasks", nargs="+", choices=TASKS, default=TASKS, help="(default: all that it can take)")
    add("--llm", metavar="MODEL", help="the language model: a hub id, a folder, or a server's")
    text = "send the questions, and their texts, to this server; key: $TOPICPIECE_LLM_KEY"
    add("--llm-url", metavar="URL", help=text)
    text = "the hub id or folder of the one that answers without --llm"
    add_setting(command, "model.embedding_model", help=text)
    add_device(command)


def _study_score(command: Options) -> None:
    """Give the statistics of a study's answers."""
    add = command.add_argument
    add("study", type=Path, metavar="STUDY", help="its folder, or its key.json")
    add("answers", type=Path, nargs="+", metavar="ANSWERS", help=".json, or Mechanical Turk's .csv")
    add("--out", type=Path, metavar="DIR", help="write the tables and the figure")
    add_excel(command)


def _add_run(command: Options) -> None:
    command.add_argument("run", type=Path, metavar="RUN")
    add_device(command)


def _add_options(command: Options, options: Iterable[Option]) -> None:
    for option in options:
        required = option.default is REQUIRED
        text = option.about.text.replace("%", "%%")
        values: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if option.kind is not bool:
            values = {"nargs": "+" if option.many else None, "choices": option.choices or None}
            values["type"] = option.kind if option.kind in (int, float, Path) else str
            values["metavar"] = option.about.metavar
            values["action"] = "append" if option.about.repeats else None
        if not required and option.default is not None:
            text += " (default: %(default)s)"
        name = flag(option.name)
        default = None if required else option.default
        command.add_argument(name, required=required, default=default, help=text, **values)


def topic_number(text: str) -> int | str:
    """argparse names this function where it refuses a value."""
    return text if text == "none" else int(text)
