"""Version 1 of the cleaning rules, which is the BPE paper's Appendix A.1.

Stored runs clean new texts by it, so what it gives never changes.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import cache

import regex

from topicpiece.text import segmenters
from topicpiece.text.lemmas import lemma_of, split_compound
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MAX_WORD_LENGTH, Rules

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}[\p{L}\p{M}]*)*")
_ADDRESS = regex.compile(r"(?:https?://|\bwww\.)[^\p{Han}\p{Hiragana}\p{Katakana}]*")
# What comes before the words, the words, and what comes after. An elided article is "before".
_PARTS = regex.compile(
    r"(\W*(?:\p{L}{1,2}')?)(\p{L}[\p{L}\p{M}]+(?: \p{L}[\p{L}\p{M}]+)*)((?:'s)?\W*)"
)


def normalize(string: str) -> str:
    if string.isascii():
        return string.lower()
    string = unicodedata.normalize("NFKC", string).replace("İ", "i").lower()
    return string.replace("’", "'").replace("\xad", "")


def parts(string: str) -> tuple[bool, str, bool]:
    """As `phrases.Parts` describes."""
    if not (match := _PARTS.fullmatch(normalize(string))):
        return False, "", False
    return not match[1], match[2].replace(" ", JOINER), not match[3]


def splitter(rules: Rules) -> Callable[[str], list[str]]:
    stops, language = frozenset(rules.stop_words), rules.language

    def usable(word: str) -> bool:
        return rules.min_word_length <= len(word) <= MAX_WORD_LENGTH and word not in stops

    def lemma(word: str) -> str:
        # A few dictionary entries expand to phrases or abbreviations with full stops.
        return found if _WORD.fullmatch(found := lemma_of(word, language)) else word

    @cache
    def lemmas(token: str) -> list[str]:
        # Stop words go first, or "us" would come back as "we", and "won't" as "won".
        words = [] if token in stops else list(filter(usable, token.split("'")))
        if rules.split_compounds:
            words = [part for word in words for part in split_compound(word, language)]
        return list(filter(usable, map(lemma, words) if rules.lemmatize else words))

    segment = rules.is_segmented and segmenters.segmenter(language)

    def words_of(string: str) -> list[str]:
        if " " in string:
            return [parts(string)[1]]
        string = normalize(string)
        if string.isalpha() and not segment:
            return lemmas(string)
        string = _ADDRESS.sub("", string)
        tokens = _WORD.findall(" ".join(segment(string)) if segment else string)
        return [word for token in tokens for word in lemmas(token)]

    return words_of
