"""Reading a string with a mark in place of each token that cleaning drops."""

from __future__ import annotations

from collections.abc import Callable

import regex

from topicpiece.text import first_rules
from topicpiece.text.lexicon import Found, Lexicon
from topicpiece.text.rules import DROPPED, Rules

Read = Callable[[str, bool], Found]  # of a string, and whether its case says nothing

_AROUND = regex.compile(r"^\W+|\W+$")


def keeping_dropped(read: Read, rules: Rules, lexicon: Lexicon | None) -> Read:
    """The first rules have no `lexicon`, and drop a string only as a whole."""
    stops = frozenset(rules.stop_words)

    def mark_of(token: str) -> Found:
        word = lexicon.spelling(token) if lexicon else first_rules.normalize(token)
        return ((DROPPED + word if word in stops else DROPPED, ""),)

    def marked(string: str, blind: bool) -> Found:
        if lexicon and " " not in string:
            found = (lexicon.of_token(t, blind) or mark_of(t) for t in lexicon.tokens(string))
            return tuple(pair for pairs in found for pair in pairs)
        bare = _AROUND.sub("", string)
        return read(string, blind) or (mark_of(bare) if bare else ())

    return marked
