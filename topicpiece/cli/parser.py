"""The command line's grammar. An option for a setting is stored under the setting's dotted key."""

from __future__ import annotations

import argparse
from functools import reduce
from pathlib import Path
from typing import Any

from topicpiece import __version__
from topicpiece.settings import (
    DEVICES,
    KERNELS,
    MEANS,
    MODELS,
    PRECISIONS,
    PRUNINGS,
    RECOVERIES,
    SPLITS,
    STARTS,
    Settings,
)

Options = argparse._ActionsContainer
_INPUT = "CSV, TSV, JSON Lines, Parquet, xlsx, one document a line, or a folder of text files"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="topicpiece",
        description="From a file of texts to readable, scored topics.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"topicpiece {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_demo, _fit, _transform, _evaluate, _coherence, _recover):
        name, summary = add.__name__.lstrip("_"), add.__doc__
        # An abbreviation that works today could become ambiguous when an option is added.
        add(commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    return parser


def _demo(command: Options) -> None:
    """Find topics in the State of the Union addresses."""
    _run_folder(command, required=False)
    _modelling(command)


def _fit(command: Options) -> None:
    """Find topics in your texts."""
    command.add_argument("data.path", nargs="+", metavar="INPUT", help=_INPUT)
    _run_folder(command, required=True)
    _setting(command, "--no-text", "data.keep_text", "store no excerpts", action="store_false")
    _embeddings(_reading(command))
    cleaning = _cleaning(command)
    for flag, text in (
        ("--min-word-count", "drop words that are rarer than this"),
        ("--min-document-words", "train only on documents of this many words"),
    ):
        _setting(cleaning, flag, "cleaning", text, type=int, metavar="N")
    _modelling(command)


def _transform(command: Options) -> None:
    """Give a run's topics to new texts."""
    command.add_argument("run", type=Path, metavar="RUN")
    command.add_argument("data.path", nargs="+", metavar="INPUT", help=_INPUT)
    command.add_argument("--out", type=Path, required=True, metavar="FILE", help=".csv or .parquet")
    _embeddings(_reading(command, split="as in the run"))
    _device(command)


def _evaluate(command: Options) -> None:
    """Recover and score the topics of a run or a checkpoint, without training."""
    command.add_argument("run", type=Path, metavar="RUN|CHECKPOINT")
    _reference(command, "count NPMI on these texts, not the training corpus", required=False)
    command.add_argument("--out", type=Path, metavar="DIR", help="write topics and metrics here")
    command.add_argument("--json", action="store_true", help="print JSON")
    _recovery(command, RECOVERIES, "as in the run")
    _reading(command, split="as in the run")
    _device(command)


def _coherence(command: Options) -> None:
    """Score any model's topics against a reference corpus."""
    command.add_argument("topics", type=Path, metavar="TOPICS", help="text file, one topic a line")
    _reference(command, _INPUT, required=True)
    command.add_argument("--top-words", type=int, metavar="N", help="score each line's first N")
    command.add_argument("--window", type=int, metavar="N", help="words a window (default: 10)")
    command.add_argument("--json", action="store_true", help="print JSON")
    _reading(command)
    _cleaning(command)
    _device(command)


def _recover(command: Options) -> None:
    """Turn any model's topics over pieces into topics over words."""
    command.add_argument(
        "matrix", type=Path, metavar="MATRIX.npy", help="one row a topic, one column a piece"
    )
    command.add_argument("--tokenizer", required=True, metavar="llama|word|FILE|HUB_ID")
    command.add_argument(
        "--words", type=Path, required=True, metavar="FILE", help="the candidates, one a line"
    )
    command.add_argument("--json", action="store_true", help="print JSON")
    _recovery(command, MEANS, MEANS[0])
    _device(command)


def _run_folder(command: Options, required: bool) -> None:
    command.add_argument("--out", type=Path, required=required, metavar="RUN", help="run folder")
    command.add_argument("--resume", action="store_true", help="go on with an interrupted run")
    command.add_argument("--overwrite", action="store_true", help="replace the run in --out")


def _reference(command: Options, text: str, required: bool) -> None:
    command.add_argument(
        "--reference", dest="data.path", nargs="+", required=required, metavar="INPUT", help=text
    )


def _reading(command: Options, split: str | None = None) -> Options:
    group = command.add_argument_group("reading")
    _setting(group, "--text-column", "data", "numbers count from 1", metavar="NAME|NUMBER")
    _setting(group, "--id-column", "data", "comes first in the output", metavar="NAME")
    _setting(group, "--no-header", "data.header", "the first row is data", action="store_false")
    _setting(group, "--encoding", "data", "of text files", metavar="NAME")
    _setting(group, "--split", "data", "make each paragraph a document", split, choices=SPLITS)
    return group


def _embeddings(group: Options) -> None:
    _setting(group, "--embeddings", "data", "your own, one row a document", metavar="FILE.npy")


def _cleaning(command: Options) -> Options:
    group = command.add_argument_group("cleaning")
    _setting(group, "--language", "cleaning", "for stop words and lemmas", metavar="CODE")
    text = "split on white space; change or drop nothing"
    _setting(group, "--pretokenized", "cleaning", text, action="store_true")
    _setting(
        group, "--no-lemmatize", "cleaning.lemmatize", "keep inflections", action="store_false"
    )
    _setting(group, "--extra-stop-words", "cleaning", "drop these too", nargs="+", metavar="WORD")
    _setting(group, "--min-word-length", "cleaning", "drop shorter words", type=int, metavar="N")
    return group


def _modelling(command: Options) -> None:
    group = command.add_argument_group("model")
    _setting(group, "--model", "model.name", "the topic model", choices=MODELS)
    _setting(group, "--topics", "model", "how many", type=int, metavar="K")
    kinds = "bpe|word|llama|FILE|HUB_ID"
    _setting(group, "--tokenizer", "tokenizer.name", "bpe is trained on your texts", metavar=kinds)
    _setting(group, "--pieces", "tokenizer", "the most that bpe learns", type=int, metavar="N")
    _setting(group, "--embedding-model", "model", "hub id or folder", metavar="NAME")
    _setting(group, "--hidden-units", "model", "a layer", type=int, metavar="N")
    _setting(group, "--layers", "model", "in the encoder", type=int, metavar="N")
    _setting(group, "--dropout", "model", "on the encoder and theta", type=float, metavar="P")
    _recovery(command, RECOVERIES, None)

    group = command.add_argument_group("training")
    _setting(group, "--seed", "", "same seed and device, same result", type=int, metavar="N")
    _setting(group, "--start", "trainer", "where the weights begin", choices=STARTS)
    _setting(group, "--epochs", "trainer", "at most this many", type=int, metavar="N")
    _setting(group, "--patience", "trainer", "epochs without gain to stop", type=int, metavar="N")
    _setting(group, "--batch-size", "trainer", "documents a step", type=int, metavar="N")
    _setting(group, "--learning-rate", "trainer", "Adam's peak rate", type=float, metavar="RATE")
    _setting(group, "--validation-share", "trainer", "held out", type=float, metavar="P")

    group = command.add_argument_group("hardware")
    _setting(group, "--precision", "trainer", "of the decoder's products", choices=PRECISIONS)
    _setting(group, "--kernel", "trainer", "of the decoder's loss", choices=KERNELS)
    _setting(group, "--compile", "trainer", "use torch.compile", action="store_true")
    _device(group)
    _setting(group, "--devices", "trainer", "to train on, a node", type=int, metavar="N")
    _setting(group, "--nodes", "trainer", "each runs this command", type=int, metavar="N")


def _recovery(command: Options, methods: tuple[str, ...], default: str | None) -> None:
    group = command.add_argument_group("recovery")
    _setting(
        group, "--recovery", "recovery.method", "how words are ranked", default, choices=methods
    )
    text = "for the means: a word's pieces must be among the topic's top N; 0 for all"
    _setting(group, "--shortlist", "recovery", text, type=int, metavar="N")
    _setting(group, "--prune", "recovery", "for the means: drop parts of words", choices=PRUNINGS)


def _device(group: Options) -> None:
    _setting(group, "--device", "trainer", "auto takes a GPU if there is one", choices=DEVICES)


def _setting(
    group: Options, flag: str, key: str, text: str, shown: str | None = None, **kwargs: Any
) -> None:
    """Add the option for a setting. `key` may stop at the group if the flag spells the rest.

    The option is absent from the result unless given, so that the default stands in one place.
    """
    if "." not in key:
        key = f"{key}.{flag.lstrip('-').replace('-', '_')}".lstrip(".")
    default: Any = shown or reduce(getattr, key.split("."), Settings())
    if default is None and not key.startswith("data."):
        default = "scaled to the corpus"
    if default not in (None, []) and "action" not in kwargs:
        text = f"{text} (default: {default})"
    group.add_argument(flag, dest=key, default=argparse.SUPPRESS, help=text, **kwargs)
