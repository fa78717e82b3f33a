"""The options that commands share. One for a setting is stored under the setting's dotted key."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from topicpiece.cli.help import Command
from topicpiece.models.registry import model_names, option_uses, shortcuts
from topicpiece.settings import SETTINGS, Settings
from topicpiece.support.options import Option
from topicpiece.support.spelling import flag

Options = argparse._ActionsContainer

DECODING = ("data.text_column", "data.header", "data.encoding")
_OF_TRAINING = ("cleaning.min_word_count", "cleaning.min_document_words")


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


def given_device(options: argparse.Namespace) -> str:
    """Its name, for a run that may never need it. A GPU that is asked for is checked at once."""
    if (name := given_settings(options).trainer.device) == "cuda":
        from topicpiece.support.devices import choose_device

        choose_device(name)
    return name


def add_run_folder(command: Options, required: bool) -> None:
    command.add_argument("--out", type=Path, required=required, metavar="RUN", help="run folder")
    command.add_argument("--resume", action="store_true", help="go on with an interrupted run")
    command.add_argument("--overwrite", action="store_true", help="replace the run in --out")
    add_excel(command)


def add_excel(command: Options) -> None:
    """So that commands which give it still run."""
    text = "does nothing: every CSV file opens rightly in Excel"
    command.add_argument("--excel", action="store_true", help=text)


def add_measures(command: Options, of_runs: bool) -> None:
    group = command.add_argument_group("measures")
    add = group.add_argument
    text = "for NPMI: texts, a .counts file from `topicpiece reference`, or a .npy matrix"
    add(
        "--reference", dest="data.path", nargs="+", required=not of_runs, metavar="INPUT", help=text
    )
    add("--reference-words", type=Path, metavar="FILE", help="the matrix's word-to-index table")
    add("--within-reference", action="store_true", help="show only words that the reference has")
    text = "npmi, c_v, umass, td or irbo, of N words as in td@25; word_intrusion, topic_intrusion"
    add("--measures", nargs="+", default=(), metavar="NAME[@N]", help=text)
    add("--llm", metavar="MODEL", help="for intrusion: a hub id, a folder, or a server's model")
    text = "send the questions, and any texts of theirs, to this server; key: $TOPICPIECE_LLM_KEY"
    add("--llm-url", metavar="URL", help=text)
    if of_runs:
        add("--labels", metavar="COLUMN", help="give purity, NMI and F1 against this column")
        add("--held-out", nargs="+", metavar="INPUT", help="score these texts, not the test rows")
        text = "your own, for a run that needs them: a row for each row of the held-out input"
        add_setting(group, "data.embeddings", help=text)


def add_reading(command: Options, split: str | None = None) -> Options:
    group = command.add_argument_group("reading")
    add_settings(group, *DECODING)
    add_setting(group, "data.split", split)
    add_setting(group, "data.dataset")
    return group


def add_documents(group: Options) -> None:
    """For the commands that give each document its shares."""
    add_settings(group, "data.id_column", "data.embeddings")


def add_cleaning(command: Options) -> None:
    """For the commands that train nothing."""
    keys = (key for key in SETTINGS if key.startswith("cleaning.") and key not in _OF_TRAINING)
    add_settings(command.add_argument_group("cleaning"), *keys)


def add_groups(command: Options, *names: str) -> Options:
    """The flags of these groups of settings, each under its heading. Gives the last group."""
    for name in names:
        group = command.add_argument_group(name)
        add_settings(group, *(key for key in SETTINGS if key.startswith(f"{name}.")))
    return group


def add_modelling(command: Command) -> None:
    add_setting(command, "seed")
    add_groups(command, "model", "tokenizer", "recovery", "knowledge", "trainer")
    text = "one of the model's own options; it can be repeated"
    given: dict[str, Any] = {"type": _assignment, "action": "append", "metavar": "NAME=VALUE"}
    command.add_argument("--option", default=[], help=text, **given)
    command.slow_grammar = _add_model_options


def add_recovery(command: Options, methods: tuple[str, ...], usual: str) -> None:
    group = command.add_argument_group("recovery")
    add_setting(group, "recovery.method", usual, choices=methods)
    add_settings(group, "recovery.shortlist", "recovery.prune")


def add_device(group: Options) -> None:
    add_setting(group, "trainer.device")


def add_settings(group: Options, *keys: str) -> None:
    for key in keys:
        if key != "data.path" and not isinstance(SETTINGS[key].default, dict):
            add_setting(group, key)


def add_setting(group: Options, key: str, usual: str | None = None, **changes: Any) -> None:
    """Add a setting's flag. Its key is in the result only if the flag was given."""
    option = SETTINGS[key]
    name, text = flag(key), option.about.text
    # Listing the models reads every installed package's metadata.
    text = text.format(models=", ".join(model_names()) if "{models}" in text else "")
    given: dict[str, Any] = {"dest": key, "default": argparse.SUPPRESS}
    if option.default is True:
        name, text, given["action"] = flag(key, False), f"do not {text}", "store_false"
    elif option.default is False:
        given["action"] = "store_true"
    else:
        given |= _values(option)
        if (usual := usual or option.about.usual or option.default) not in (None, []):
            text += f" (default: {usual})"
    given["help"] = text
    group.add_argument(name, **given | changes)


def _values(option: Option) -> dict[str, Any]:
    """What argparse must know of a setting's values."""
    kind = option.kind if option.kind in (int, float) else str
    if option.kind is Any and isinstance(option.default, int):
        kind = _count
    return {
        "type": kind,
        "nargs": "+" if option.many else None,
        "choices": option.choices or None,
        "metavar": option.about.metavar or ("N" if kind is int else None),
    }


def _add_model_options(command: Command) -> None:
    """The flags of the models' shortcuts, and a line of help for each of their other options."""
    group = command.add_argument_group("the models' own options")
    for name, uses in option_uses(model_names()).items():
        text = "; ".join(uses).replace("%", "%%")
        if name in shortcuts():
            given: dict[str, Any] = {"default": argparse.SUPPRESS, "metavar": "VALUE"}
            group.add_argument(flag(name), dest=f"model.{name}", help=text, **given)
        else:
            line = argparse.Action([f"--option {name}=VALUE"], name, nargs=0, help=text)
            group._group_actions.append(line)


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
