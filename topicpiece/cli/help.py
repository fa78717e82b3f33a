"""Commands whose options are added only when they are used, and whose help can be short."""

from __future__ import annotations

import argparse
import difflib
from collections.abc import Callable, Sequence
from typing import Any


class Command(argparse.ArgumentParser):
    grammar: Callable[[Command], None] | None = None
    # It imports the models, and so waits until an option is unknown or all are to be shown.
    slow_grammar: Callable[[Command], None] | None = None
    main_options: Sequence[str] = ()  # all that `--help` shows, if there is a `--help-all`
    takes_the_rest: str | None = None  # the option that `--by region year` gives its second word

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _Store)

    def complete(self, wholly: bool = True) -> None:
        if grammar := self.grammar:
            self.grammar = None
            grammar(self)
        if wholly and (grammar := self.slow_grammar):
            self.slow_grammar = None
            grammar(self)

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        self.complete(wholly=False)
        given, rest = super().parse_known_args(*arguments, **options)
        if rest and self.slow_grammar:
            self.complete()
            given, rest = super().parse_known_args(*arguments, **options)
        if rest and self.takes_the_rest and not any(word.startswith("-") for word in rest):
            vars(given)[self.takes_the_rest] += rest
            rest = []
        for unknown in (word.partition("=")[0] for word in rest if word.startswith("--")):
            like = difflib.get_close_matches(unknown, self._option_string_actions, 1)
            hint = f"Did you mean {like[0]}?" if like else f"See {self.prog} --help."
            self.exit(2, f"error: {self.prog} has no option {unknown}. {hint}\n")
        return given, rest

    def shorten_help(self, usage: str, main_options: Sequence[str]) -> None:
        self.usage, self.main_options = f"%(prog)s {usage}", (*main_options, "--help-all")
        self.add_argument("--help-all", action=_HelpAll, nargs=0, help="show every option")

    def format_help(self) -> str:
        if not self.main_options:
            return super().format_help()
        formatter = argparse.HelpFormatter(self.prog, max_help_position=30)
        by_flag = self._option_string_actions
        formatter.add_usage(self.usage, [], [])
        formatter.add_text(self.description)
        formatter.start_section(None)
        formatter.add_arguments(self._get_positional_actions())
        formatter.add_arguments([by_flag[flag] for flag in self.main_options if flag in by_flag])
        formatter.end_section()
        return formatter.format_help()


class _Store(argparse._StoreAction):
    """A repeated option of several values adds to them, where argparse would drop the first."""

    def __call__(self, parser: Any, given: Any, values: Any, flag: Any = None) -> None:
        earlier = getattr(given, self.dest, self.default)
        if flag and self.nargs in ("+", "*") and earlier is not self.default:
            values = [*earlier, *values]
        setattr(given, self.dest, values)


class _HelpAll(argparse.Action):
    def __call__(self, parser: Any, *_: Any, **__: Any) -> None:
        parser.complete()
        parser.main_options = ()
        parser.print_help()
        parser.exit()
