"""The `topicpiece` command."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from topicpiece.cli.parser import build_parser
from topicpiece.support import console


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    with console.command("command"):
        # Slow to import, and `--help` has answered by now.
        module = import_module(f"topicpiece.cli.{options.module}")
        with import_module("topicpiece.cli.paths").handled(options):
            getattr(module, options.command)(options)
    return 0
