"""The `topicpiece` command."""

from __future__ import annotations

from collections.abc import Sequence

from topicpiece import console
from topicpiece.cli.parser import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    with console.command():
        from topicpiece.cli import commands  # slow to import, and `--help` has answered by now

        getattr(commands, options.command)(options)
    return 0
