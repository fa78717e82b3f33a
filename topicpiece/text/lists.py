"""The user's own stop words, words to keep and phrases, which overrule every other rule."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import regex

from topicpiece.settings import CleaningSettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled
from topicpiece.text import negation
from topicpiece.text.lemmas import lemma_of
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK, MAX_WORD_LENGTH, Rules
from topicpiece.text.scripts import Script
from topicpiece.text.strings import LISTED, Block, key

R = TypeVar("R", bound=Rules)
_SETTINGS = ("stop_words", "extra_stop_words", "keep_words", "phrase_list")
_LIST_FILE = regex.compile(r"(?i).+\.(txt|csv|tsv|lst|list)")
_BETWEEN = regex.compile(r"[,;\t，、،]")
_IN_PHRASE = regex.compile(r"\s+|(?<=\w)_(?=\w)")
# What comes before a phrase's word, the word, and what comes after.
_AROUND = regex.compile(r"([^\w@#]*(?:[ldLD]')?)(.*?)((?:'s)?[^\w+#]*)", regex.DOTALL)
_PUNCTUATED = regex.compile(r"[^\w ] | [^\w ]")
_LISTED = "\n"  # begins a string that `joined` made. No other holds white space but " "
_NAMED = 10


def with_lists(rules: R, settings: CleaningSettings, more_phrases: Sequence[str]) -> R:
    stops, extra, words, phrases = (
        _entries(getattr(settings, name), f"cleaning.{name}") for name in _SETTINGS
    )
    if not (rules.stop_words or stops or extra):
        message = f"There is no list of stop words for {rules.language!r}, so topics will hold them"
        cure = f"Give one with {spelled('cleaning.stop_words')}."
        warnings.warn(f"{message}. {cure}", TopicWarning, stacklevel=2)
    stops, phrases = sorted({*stops, *extra}), sorted({*phrases, *more_phrases})
    return replace(rules, listed_stops=stops, listed_words=words, listed_phrases=phrases)


def warn_of_unread(settings: CleaningSettings) -> None:
    if given := [spelled(f"cleaning.{name}") for name in _SETTINGS if getattr(settings, name)]:
        message = f"Tokens and counts are taken as they are, so {' and '.join(given)} can match"
        warnings.warn(f"{message} nothing. Change the tokens instead.", TopicWarning, stacklevel=2)


def _entries(value: Any, setting: str) -> list[str]:
    """Of a file, with one on a line or with commas between; or of a list, which may name files."""
    lines = []
    for item in [value] if isinstance(value, str) else value or []:
        if isinstance(value, str) or _LIST_FILE.fullmatch(item):
            from topicpiece.inputs.reading import read_list  # and so every format's reader

            if not expanded(item).is_file():
                cure = "Give a file with one entry a line, or a list."
                raise InputError(f"{spelled(setting)} names {item}, which is no file. {cure}")
            lines += [s for s in read_list(expanded(item)) if not s.startswith("# ")]
        else:
            lines.append(item)
    return sorted(split_entries(lines))


def split_entries(lines: Iterable[str]) -> list[str]:
    """At commas and the like. A phrase gets single spaces."""
    found = (entry.strip().strip('"') for line in lines for entry in _BETWEEN.split(line))
    return list(dict.fromkeys(" ".join(_IN_PHRASE.split(e.strip())) for e in found if e.strip()))


def warn_of_unmatched(rules: Rules, matched: Set[str]) -> None:
    stops = frozenset(rules.stop_words)
    for name, listed in (
        ("stop words", [entry for entry in rules.listed_stops if entry not in stops]),
        ("words to keep", rules.listed_words),
        ("phrases", rules.listed_phrases),
    ):
        if idle := [entry for entry in listed if word_of(entry, rules.language) not in matched]:
            shown = ", ".join(map(repr, idle[:_NAMED])) + (", ..." if len(idle) > _NAMED else "")
            message = f"{len(idle)} of your {len(listed)} {name} match nothing in the texts"
            warnings.warn(f"{message}: {shown}. Check their spelling.", TopicWarning, stacklevel=2)


class Lists:
    """An entry matches in any case. A word to keep that has capitals matches only with them."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._script = script = Script(rules.language)
        self._stops = {word_of(entry, rules.language) for entry in rules.listed_stops}
        self._kept = {script.plain(entry) for entry in rules.listed_words if " " not in entry}
        every = [*rules.listed_stops, *rules.listed_words, *rules.listed_phrases]
        self.negations: dict[str, str] = {}  # such as "not work", which has many spellings
        for entry in every if rules.negates else ():
            if string := negation.of_entry(entry, rules.language, rules.stop_words):
                self.negations[entry] = string
        phrases = {e: _words(e, script) for e in every if " " in e and e not in self.negations}
        self._phrases = set(phrases.values())
        self.phrases = {word_of(entry, rules.language) for entry in phrases}
        # Such as "St. Louis". Any other ends at punctuation.
        self._punctuated = {words for entry, words in phrases.items() if _PUNCTUATED.search(entry)}
        self.single = [
            script.plain(entry).removesuffix(MARK) for entry in every if " " not in entry
        ]
        self._whole = {script.lower(script.plain(e)) for e in rules.listed_phrases if " " not in e}
        self.matched: set[str] = set()  # the entries that a text has had, as their words

    def has(self, word: str) -> bool:
        return word in self._stops

    def drops(self, word: str) -> bool:
        if dropped := word in self._stops:
            self.matched.add(word)
        return dropped

    def kept(self, token: str) -> str | None:
        """The token's word, if it is to stay as it is."""
        if not (self._kept or self._whole):
            return None
        word = self._script.lower(token)
        if not (token in self._kept or word in self._kept or word in self._whole):
            return None
        self.matched.add(word)
        return word

    def phrase_in(self, string: str) -> tuple[str, str] | None:
        """The word of a string that `joined` made, and what was written for it."""
        if not string.startswith(_LISTED):
            return None
        _, word, written = string.split(_LISTED)
        self.matched.add(word)
        return word, written

    def joined(self, block: Block) -> Block:
        """The strings of each phrase as one. The longest wins, and its last word may inflect."""
        if not self._phrases:
            return block
        wanted = {word: n for n, word in enumerate({w for p in self._phrases for w in p})}
        around = [_around(string, self._script) for string in block.words]
        lower = [self._script.lower(word) for _, word, _ in around]
        numbers = np.array([wanted.get(word, -1) for word in lower], np.int32)
        starts = np.isin(numbers, [wanted[phrase[0]] for phrase in self._phrases])
        places = np.flatnonzero(starts[block.ids])
        ends = block.offsets[np.searchsorted(block.offsets, places, side="right")]
        ids, gone = block.ids.copy(), np.zeros(len(block.ids), bool)
        new: dict[str, int] = {}
        longest = max(map(len, self._phrases))
        for place, end in zip(places.tolist(), ends.tolist(), strict=True):
            row = [] if gone[place] else block.ids[place : min(place + longest, end)].tolist()
            if phrase := self._longest([around[n] for n in row], [lower[n] for n in row]):
                pieces = [piece for n in row[: len(phrase)] for piece in (" ", *around[n])]
                written = "".join(pieces[2:-1])  # from its first word to its last
                string = _LISTED.join(("", JOINER.join(filter(None, phrase)), written))
                ids[place] = new.setdefault(string, len(block.words) + len(new))
                gone[place + 1 : place + len(phrase)] = True
        offsets = block.offsets - np.searchsorted(np.flatnonzero(gone), block.offsets)
        keys = key(LISTED, block.first, np.arange(len(new)))
        return block.extended([*new], keys, ids[~gone], offsets)

    def _longest(self, around: Sequence[Sequence[str]], words: list[str]) -> tuple[str, ...]:
        for length in range(len(words), 1, -1):
            parted = any(
                around[n][2] not in ("", "'s") or around[n + 1][0] for n in range(length - 1)
            )
            for last in self._forms(words[length - 1]):
                phrase = (*words[: length - 1], last)
                if phrase in (self._punctuated if parted else self._phrases):
                    return phrase
        return ()

    def _forms(self, word: str) -> Iterable[str]:
        yield word
        if self._rules.lemmatize and word:
            yield lemma_of(word, self._rules.dictionary)


def word_of(entry: str, language: str) -> str:
    script = Script(language)
    if " " not in entry:
        return script.lower(script.plain(entry))
    return JOINER.join(filter(None, _words(entry, script)))


def _words(phrase: str, script: Script) -> tuple[str, ...]:
    return tuple(script.lower(_around(string, script)[1]) for string in phrase.split())


def _around(string: str, script: Script) -> Sequence[str]:
    if string.isascii() and string.isalpha():
        return "", string, ""
    return _AROUND.fullmatch(script.plain(string[: 2 * MAX_WORD_LENGTH])).groups()
