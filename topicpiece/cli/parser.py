"""The command line's grammar."""

from __future__ import annotations

import argparse
from pathlib import Path

from topicpiece.cli import runs_parser
from topicpiece.cli.help import Command
from topicpiece.cli.options import (
    DECODING,
    Options,
    add_cleaning,
    add_commands,
    add_device,
    add_documents,
    add_excel,
    add_groups,
    add_measures,
    add_modelling,
    add_reading,
    add_recovery,
    add_run_folder,
    add_settings,
)
from topicpiece.settings import MEANS, RECOVERIES
from topicpiece.support.version import __version__

_INPUT = (
    "a table (CSV, TSV, xlsx, JSON, Parquet), one document a line, or a folder of text, PDF, Word "
    "or HTML files"
)
_MAIN_OPTIONS = (
    "--out", "--topics", "--model", "--text-column", "--split", "--language",
    "--extra-stop-words", "--keywords", "--knowledge", "--seed", "--resume", "--overwrite",
)  # fmt: skip


def build_parser() -> argparse.ArgumentParser:
    parser = Command(
        prog="topicpiece",
        description="From a file of texts to readable, scored topics.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"topicpiece {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add_commands(commands, "modelling", _demo, _fit, _transform, _update)
    runs_parser.add_to(commands)
    add_commands(commands, "modelling", _evaluate, _compare, _coherence, _reference, _recover)
    add_commands(commands, "modelling", _knowledge, _cache)
    return parser


def _demo(command: Command) -> None:
    """Find topics in the State of the Union addresses."""
    add_run_folder(command, required=False)
    add_modelling(command)
    command.shorten_help("[OPTION ...]", _MAIN_OPTIONS)


def _fit(command: Command) -> None:
    """Find topics in your texts."""
    command.add_argument("data.path", nargs="+", metavar="INPUT", help=_INPUT)
    add_run_folder(command, required=True)
    add_groups(command, "data", "cleaning")
    add_modelling(command)
    command.shorten_help("INPUT [INPUT ...] --out RUN [OPTION ...]", _MAIN_OPTIONS)


def _transform(command: Options) -> None:
    """Give a run's topics to new texts."""
    command.add_argument("run", type=Path, metavar="RUN")
    command.add_argument("data.path", nargs="+", metavar="INPUT", help=_INPUT)
    command.add_argument("--out", type=Path, required=True, metavar="FILE", help=".csv or .parquet")
    command.add_argument("--with-text", action="store_true", help="put each text in the table")
    add_excel(command)
    add_documents(add_reading(command, split="as in the run"))
    add_device(command)


def _update(command: Options) -> None:
    """Add new texts to an admixture run. New themes become new topics."""
    add = command.add_argument
    add("run", type=Path, metavar="RUN")
    add("data.path", nargs="+", metavar="INPUT", help=_INPUT)
    add("--out", type=Path, required=True, metavar="RUN2", help="the folder of the updated run")
    add("--overwrite", action="store_true", help="replace the run in --out, which may be RUN")
    add_excel(command)
    add_documents(add_reading(command, split="as in the run"))
    add_device(command)


def _evaluate(command: Options) -> None:
    """Recover and score the topics of a run or a checkpoint, without training."""
    command.add_argument("run", type=Path, metavar="RUN|CHECKPOINT")
    add_measures(command, of_runs=True)
    text = "instead, score the prediction of these codes, or a column's; two give their agreement"
    command.add_argument("--codes", type=Path, nargs="+", metavar="SHEET", help=text)
    command.add_argument("--out", type=Path, metavar="DIR", help="write topics and metrics here")
    add_excel(command)
    command.add_argument("--json", action="store_true", help="print JSON")
    add_recovery(command, RECOVERIES, "as in the run")
    add_reading(command, split="as in the run")
    add_device(command)


def _compare(command: Options) -> None:
    """Compare runs: means over seeds, similarity, stability, the number of topics, and a map."""
    command.add_argument("runs", type=Path, nargs="+", metavar="RUN|SWEEP")
    text = "write every table as CSV, Markdown and LaTeX, and the figures"
    command.add_argument("--out", type=Path, metavar="DIR", help=text)
    add_excel(command)
    text = "score each run under every recovery, with and without the shortlist"
    command.add_argument("--recoveries", action="store_true", help=text)
    text = "score other tools' topics and shares too: a folder for each, with one for each seed"
    command.add_argument("--others", type=Path, nargs="+", default=[], metavar="DIR", help=text)
    text = "add a paper's table, with each row tested against this model's"
    command.add_argument("--against", metavar="MODEL", help=text)
    add_measures(command, of_runs=True)
    add_reading(command, split="as in the first run")
    add_device(command)


def _knowledge(command: argparse.ArgumentParser) -> None:
    """Work with knowledge sources."""
    commands = command.add_subparsers(required=True, metavar="COMMAND")
    add_commands(commands, "modelling", _knowledge_build)


def _knowledge_build(command: Options) -> None:
    """Index titled articles once, for --knowledge to reuse."""
    text = "a table of titles and texts, a folder of articles, a Wikipedia dump, or word counts"
    command.add_argument("data.path", nargs="+", metavar="INPUT", help=text)
    command.add_argument("--out", type=Path, required=True, metavar="SOURCE", help="a file")
    command.add_argument("--title-column", metavar="COLUMN", help="(default: title, label or name)")
    text = "keep only the titles that Wikimedia's page-view files list"
    command.add_argument("--page-views", type=Path, nargs="+", metavar="FILE", help=text)
    text = "in those files together (default: %(default)s)"
    command.add_argument("--min-views", type=int, default=1, metavar="N", help=text)
    add_settings(command.add_argument_group("reading"), *DECODING)
    add_cleaning(command)


def _cache(command: argparse.ArgumentParser) -> None:
    """List or clear the cache of cleaned texts, embeddings and articles."""
    commands = command.add_subparsers(required=True, metavar="COMMAND")
    add_commands(commands, "cache", _cache_list, _cache_clear)


def _cache_list(command: Options) -> None:
    """Show what the cache holds, its folder and its limit."""


def _cache_clear(command: Options) -> None:
    """Empty the cache. No run needs it."""
    text = "corpus, embeddings, knowledge or names (default: all)"
    command.add_argument("kinds", nargs="*", metavar="KIND", help=text)


def _coherence(command: Options) -> None:
    """Score any model's topics against a reference corpus."""
    command.add_argument("topics", type=Path, metavar="TOPICS", help="text file, one topic a line")
    add_measures(command, of_runs=False)
    command.add_argument("--top-words", type=int, metavar="N", help="score each line's first N")
    command.add_argument("--window", type=int, metavar="N", help="words a window (default: 10)")
    command.add_argument("--json", action="store_true", help="print JSON")
    add_reading(command)
    add_cleaning(command)
    add_device(command)


def _reference(command: Options) -> None:
    """Count a reference corpus once, for --reference to reuse."""
    command.add_argument("data.path", nargs="+", metavar="INPUT", help=_INPUT)
    command.add_argument("--out", type=Path, required=True, metavar="FILE.counts")
    text = "count the N most frequent (default: 40000)"
    command.add_argument("--max-words", type=int, metavar="N", help=text)
    command.add_argument("--window", type=int, metavar="N", help="words a window (default: 10)")
    add_reading(command)
    add_cleaning(command)
    add_device(command)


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
    add_recovery(command, MEANS, MEANS[0])
    add_device(command)
