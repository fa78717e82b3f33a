"""The options that commands share. One for a setting is stored under the setting's dotted key."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from topicpiece.cli.help import Command
from topicpiece.models.registry import model_names
from topicpiece.settings import (
    AUTO,
    DATASETS,
    DEVICES,
    KERNELS,
    MEASURES,
    PRECISIONS,
    PRUNINGS,
    RECOVERIES,
    SHARES,
    SHORTCUTS,
    SPLITS,
    STARTS,
    Settings,
    option_key,
)
from topicpiece.support.spelling import flag

Options = argparse._ActionsContainer


def add_commands(
    commands: argparse._SubParsersAction, module: str, *grammars: Callable[[Any], None]
) -> None:
    """`_study_make` is the command `make`, and runs the function `study_make` of `module`."""
    for grammar in grammars:
        command = add_command(
            commands, grammar.__name__.rpartition("_")[2], grammar.__doc__, grammar
        )
        command.set_defaults(module=module, command=grammar.__name__.lstrip("_"))


def add_command(
    commands: argparse._SubParsersAction,
    name: str,
    summary: str | None,
    grammar: Callable[[Any], None],
) -> Command:
    # An abbreviation that works today could become ambiguous when an option is added.
    command: Command = commands.add_parser(
        name, help=summary, description=summary, allow_abbrev=False
    )
    command.grammar = grammar
    return command


def given_settings(options: argparse.Namespace, fallback: dict[str, Any] | None = None) -> Settings:
    given = {key: value for key, value in vars(options).items() if "." in key or key == "seed"}
    return Settings.from_keys((fallback or {}) | given)


def add_run_folder(command: Options, required: bool) -> None:
    command.add_argument("--out", type=Path, required=required, metavar="RUN", help="run folder")
    command.add_argument("--resume", action="store_true", help="go on with an interrupted run")
    command.add_argument("--overwrite", action="store_true", help="replace the run in --out")
    add_excel(command)


def add_excel(command: Options) -> None:
    """For every command that writes a CSV file."""
    text = "mark CSV files as UTF-8, so that Excel shows their accents"
    command.add_argument("--excel", action="store_true", help=text)


def add_measures(command: Options, of_runs: bool) -> None:
    add = command.add_argument_group("measures").add_argument
    text = "for NPMI: texts, a .counts file from `topicpiece reference`, or a .npy matrix"
    add(
        "--reference", dest="data.path", nargs="+", required=not of_runs, metavar="INPUT", help=text
    )
    add("--reference-words", type=Path, metavar="FILE", help="the matrix's word-to-index table")
    add("--within-reference", action="store_true", help="show only words that the reference has")
    add("--measures", nargs="+", choices=MEASURES, default=(), help="coherence beside NPMI")
    if of_runs:
        add("--labels", metavar="COLUMN", help="give purity and NMI against this column")
        add("--held-out", nargs="+", metavar="INPUT", help="give the perplexity of these texts")


def add_reading(command: Options, split: str | None = None) -> Options:
    group = command.add_argument_group("reading")
    add_decoding(group)
    setting(group, "--split", "data", "make each paragraph a document", split, choices=SPLITS)
    setting(group, "--dataset", "data", "read its publisher's files", choices=DATASETS)
    return group


def add_decoding(group: Options) -> None:
    setting(group, "--text-column", "data", "numbers count from 1", metavar="NAME|NUMBER")
    setting(group, "--no-header", "data.header", "the first row is data", action="store_false")
    setting(group, "--encoding", "data", "of text files", metavar="NAME")


def add_documents(group: Options) -> None:
    """For the commands that give each document its shares."""
    setting(group, "--id-column", "data", "comes first in the output", metavar="NAME")
    setting(group, "--embeddings", "data", "your own, one row a document", metavar="FILE.npy")


def add_cleaning(command: Options) -> Options:
    group = command.add_argument_group("cleaning")
    setting(group, "--language", "cleaning", "for stop words and lemmas", metavar="CODE")
    text = "split on white space; change or drop nothing"
    setting(group, "--pretokenized", "cleaning", text, action="store_true")
    setting(group, "--no-lemmatize", "cleaning.lemmatize", "keep inflections", action="store_false")
    text = "do not join frequent phrases such as united_nations"
    setting(group, "--no-phrases", "cleaning.phrases", text, action="store_false")
    setting(group, "--extra-stop-words", "cleaning", "drop these too", nargs="+", metavar="WORD")
    for name, text in (
        ("--stop-words", "drop this file's words and phrases too"),
        ("--keep-words", "keep this file's words as they are"),
        ("--phrase-list", "make each of this file's phrases one word"),
    ):
        setting(group, name, "cleaning", text, "none", metavar="FILE")
    text = "1 is the BPE paper's cleaning, which keeps no terms"
    setting(group, "--cleaning-rules", "cleaning.rules", text, type=int, metavar="VERSION")
    setting(
        group,
        "--min-word-length",
        "cleaning",
        "drop shorter words",
        "3, or 2 in some languages",
        type=int,
        metavar="N",
    )
    text = "make two words of a compound that the dictionary lacks"
    setting(group, "--split-compounds", "cleaning", text, action="store_true")
    setting(group, "--spacy-model", "cleaning", "lemmatise with it", "none", metavar="NAME")
    return group


def add_modelling(command: Options) -> None:
    group = command.add_argument_group("model")
    usual = "auto, which is admixture unless you set a neural model's option"
    setting(group, "--model", "model.name", ", ".join(model_names()), usual, metavar="NAME")
    setting(group, "--topics", "model", "how many, or auto", type=_count, metavar="K")
    text = "labels and words, for topics on the subjects that you name"
    setting(group, "--keywords", "model", text, "none", metavar="TABLE")
    text, usual = "fits on samples, for each topic's stability", "3 for admixture, else 0"
    setting(group, "--refits", "model", text, usual, type=int, metavar="N")
    text, usual = "a neural model's: fitted to the words, or its own", "the model's usual"
    setting(group, "--shares", "model", text, usual, choices=SHARES)
    text = "one of the model's own; it can be repeated"
    given = {"type": _assignment, "action": "append", "metavar": "NAME=VALUE"}
    group.add_argument("--option", default=[], help=text, **given)  # type: ignore[arg-type]
    for key in map(option_key, SHORTCUTS):  # `--help-all` asks the models what these are
        group.add_argument(flag(key), dest=key, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    text, kinds = "bpe is trained on your texts", "bpe|word|llama|FILE|HUB_ID"
    setting(group, "--tokenizer", "tokenizer.name", text, "the model's usual", metavar=kinds)
    setting(group, "--pieces", "tokenizer", "the most that bpe learns", type=int, metavar="N")
    setting(group, "--embedding-model", "model", "hub id or folder", metavar="NAME")
    text = "give admixture embeddings too; --embedding-model implies it"
    setting(group, "--embed", "model", text, action="store_true")
    setting(group, "--metadata", "model", "the columns that it reads", nargs="+", metavar="COLUMN")
    add_recovery(command, (AUTO, *RECOVERIES), "attribution for admixture, else hmean")
    add_knowledge(command)

    group = command.add_argument_group("training")
    setting(group, "--seed", "", "same seed and device, same result", type=int, metavar="N")
    text = "where a neural model's weights begin"
    setting(group, "--start", "trainer", text, "random", choices=STARTS)
    setting(
        group,
        "--epochs",
        "trainer",
        "at most this many passes; for a Gibbs model, sweeps",
        type=int,
        metavar="N",
    )
    setting(group, "--patience", "trainer", "epochs without gain to stop", type=int, metavar="N")
    setting(group, "--batch-size", "trainer", "documents a step", type=int, metavar="N")
    setting(group, "--learning-rate", "trainer", "Adam's peak rate", type=float, metavar="RATE")
    setting(group, "--validation-share", "trainer", "held out", type=float, metavar="P")
    setting(group, "--score-epochs", "trainer", "log NPMI and TU after each", action="store_true")
    text, shown = "sweeps between estimates of alpha; 0 fixes it", "10, or 100 for dmr"
    setting(group, "--prior-interval", "trainer", text, shown, type=int, metavar="N")
    setting(group, "--workers", "trainer", "threads", "up to one a core", type=int, metavar="N")

    group = command.add_argument_group("hardware")
    setting(group, "--precision", "trainer", "of the decoder's products", choices=PRECISIONS)
    setting(group, "--kernel", "trainer", "of a training step on a GPU", choices=KERNELS)
    setting(group, "--compile", "trainer", "use torch.compile", action="store_true")
    add_device(group)
    setting(group, "--devices", "trainer", "to train on, a node", type=int, metavar="N")
    setting(group, "--nodes", "trainer", "each runs this command", type=int, metavar="N")


def _count(text: str) -> int | str:
    """The settings say what is wrong with any other text."""
    with suppress(ValueError):
        return int(text)
    return text


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, such as width=32, and not {text!r}")
    return name.replace("-", "_"), value


def add_recovery(command: Options, methods: tuple[str, ...], default: str) -> None:
    group = command.add_argument_group("recovery")
    setting(
        group, "--recovery", "recovery.method", "how words are ranked", default, choices=methods
    )
    text = "for the means: a word's pieces must be among the topic's top N; 0 for all"
    setting(group, "--shortlist", "recovery", text, type=int, metavar="N")
    setting(group, "--prune", "recovery", "for the means: drop parts of words", choices=PRUNINGS)


def add_knowledge(command: Options) -> Options:
    group = command.add_argument_group("names")
    text = "a built source, articles with titles, or wikipedia"
    setting(group, "--knowledge", "knowledge.source", text, "none", metavar="SOURCE")
    setting(
        group, "--articles", "knowledge", "keep the N most like the corpus", type=int, metavar="N"
    )
    setting(group, "--candidates", "knowledge", "articles a topic", type=int, metavar="N")
    text = "leave a topic unnamed below this cosine"
    setting(group, "--min-confidence", "knowledge", text, type=float, metavar="C")
    return group


def add_device(group: Options) -> None:
    setting(group, "--device", "trainer", "auto takes a GPU if there is one", choices=DEVICES)


def setting(
    group: Options, name: str, key: str, text: str, shown: str | None = None, **kwargs: Any
) -> None:
    """Add the option for a setting. `key` may stop at the group if its name spells the rest.

    The option is absent from the result unless given, so that the default stands in one place.
    """
    if "." not in key:
        key = f"{key}.{name.lstrip('-').replace('-', '_')}".lstrip(".")
    default: Any = shown or Settings().to_keys()[key]
    if default is None and not key.startswith(("data.", "knowledge.")):
        default = "scaled to the corpus"
    if default not in (None, []) and "action" not in kwargs:
        text = f"{text} (default: {default})"
    group.add_argument(name, dest=key, default=argparse.SUPPRESS, help=text, **kwargs)
