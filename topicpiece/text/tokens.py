"""A string between white space, cut into tokens that keep their capitals."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.text import segmenters
from topicpiece.text.debris import without_addresses
from topicpiece.text.rules import Rules
from topicpiece.text.scripts import Script

_RUN = r"[\p{L}\p{Nd}](?:[\u200c\u200d]?[\p{L}\p{M}\p{Nd}])*"
# AT&T, Wi-Fi, col·lecció, GPT-3.5, and the mark of a Hebrew acronym.
_JOINING = r"""[-&'·]|(?<=\d)\.(?=\d)|(?<=\p{Hebrew})"(?=\p{Hebrew})"""
_ENDING = r"\.(?:js|NET|com)\b|(?<=\b\p{L})(?:\+\+|#)(?!\w)|(?<=\p{Lu}{4})\+(?!\w)"
DOTTED = regex.compile(r"(?:\p{Lu}{2}\.){2}|(?:Ph|\p{L})(?:\.\p{L}(?![\p{L}\p{M}]))+\.?")
_TOKEN = regex.compile(
    r"[$£€¥₹]\d[\d.,]*\p{Latin}{0,3}\b|"  # "$5M" is an amount, where "3M" is a name
    rf"({DOTTED.pattern}|{_RUN}(?:(?:{_JOINING}){_RUN})*(?:{_ENDING})?)"
)
_AROUND = '.,;:!?"()[]'
# What `_TOKEN` would leave whole, which the standard engine tells in a fifth of the time.
_SIMPLE = re.compile(r"""[.,;:!?"()'“”‘]*([A-Za-z0-9]+(?:['-][A-Za-z0-9]+)*)[.,;:!?"()'“”‘]*""")
_UNSPACED = "".join(segmenters.SCRIPTS.values())


class Tokens:
    """`whole` are entries of the user's lists that no rule may cut, such as "9/11" and ".NET"."""

    def __init__(self, rules: Rules, whole: Sequence[str] = ()) -> None:
        self._script = Script(rules.language)
        self._korean = rules.language == "ko"
        self._segment = None
        if rules.is_segmented:
            self._segment = segmenters.segmenter(rules.language)
            if rules.language == "zh" and rules.rules > 2:
                self._segment = segmenters.either_chinese
            self._runs = regex.compile(f"([{segmenters.SCRIPTS[rules.language]}]+)")
        self._whole = None
        if cut := [entry for entry in whole if self._cut(entry) != [entry] or self._segment]:
            letter = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
            pattern = (
                rf"(?V1i)((?:(?<!{letter})|(?!{letter}))\L<cut>(?:(?!{letter})|(?<!{letter})))"
            )
            self._whole = regex.compile(pattern, cut=cut)

    def __call__(self, string: str) -> list[str]:
        if self._whole:
            tokens: list[str] = []
            for number, part in enumerate(self._whole.split(self._script.plain(string))):
                tokens += [part] if number % 2 else self._cut(part)  # every second is an entry
            return tokens
        if (bare := string.strip(_AROUND)).isascii() and bare.isalpha():  # as nearly all are
            return [bare]
        return self._cut(self._script.plain(string))

    def trimmed(self, strings: pa.Array) -> pa.Array:
        """Strings with the same tokens, of which fewer are distinct: "ship," becomes "ship"."""
        bare = pc.ascii_trim(strings, _AROUND)
        return strings if self._whole else pc.if_else(pc.ascii_is_alpha(bare), bare, strings)

    def _cut(self, string: str) -> list[str]:
        string = without_addresses(string)
        if simple := _SIMPLE.fullmatch(string):
            return [simple[1]]
        if self._segment:
            string = self._runs.sub(self._segmented, string)
        return list(filter(None, _TOKEN.findall(string)))

    def _segmented(self, run: regex.Match[str]) -> str:
        """The run's words, with spaces around each."""
        assert self._segment
        text = run[0]
        # Alone, the particle of "EU는" would be taken for a verb. Kiwi drops the stand-in.
        if self._korean and run.start() and run.string[run.start() - 1].isalnum():
            text = "A" + text
        return f" {' '.join(self._segment(text))} "
