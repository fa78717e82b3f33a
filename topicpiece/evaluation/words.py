"""What every measure assumes about lists of words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from topicpiece.support.errors import InputError

SCORED_WORDS = 10  # the paper's |r|

Topics = Sequence[Sequence[str]]  # each one's words, best first


def checked_lists(lists: Iterable[Sequence[str]], kind: str) -> Iterator[Sequence[str]]:
    """The same lists. A string among them is an error: it would be scored letter by letter."""
    for words in lists:
        if isinstance(words, str):
            raise InputError(f"Each {kind} must be a list of words, not a string: split it first.")
        yield words
