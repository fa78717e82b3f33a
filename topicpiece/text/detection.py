"""Which language a corpus is in, and which of its texts are in another.

py3langid names a language. It takes a second to load and guesses on short texts, so the words
themselves must speak for another language, both before it is asked and after.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.support import mapped
from topicpiece.text import languages, segmenters, strings
from topicpiece.text.corpus import Corpus
from topicpiece.text.debris import without_addresses
from topicpiece.text.function_words import function_words, listed_languages
from topicpiece.text.lemmas import dictionary_of, is_word
from topicpiece.text.strings import Block

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 500, 30_000
_TEXT_CHARACTERS = 1000
_SHORT_TEXT = 30  # characters
_PLAINLY_ENGLISH = 0.85  # the share of known words that settles it
_LEAD, _LEAD_WORDS = 0.05, 5  # by which another language must know more words than English does
# A text with this share of the language's stop words is in it. Others share many with neighbours.
_ENOUGH_STOPS, _ENOUGH_ENGLISH_STOPS = 0.4, 0.25
_UNKNOWN = 0.25  # the least share of a foreign text's words that the language lacks
_FEWEST_SIGNS = 2
_LIKELY, _UNLIKELY = 0.3, 0.01  # the detector's probabilities of the other language and the own
_TOO_CLOSE = ({"no", "nb", "nn"}, {"hr", "bs", "sr", "hbs"}, {"id", "ms"})

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Two characters of a script without spaces stand for a word.
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]{{1,2}}|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]{{2,}}")
# Of another script, or with an accent and no name.
_STRANGE = regex.compile(r"(?V1)[\p{L}--\p{Latin}]|^\p{Ll}*[\p{Ll}--[a-z]]")


def sample_of(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Few enough texts to judge each."""
    rows = np.unique(np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLE_TEXTS), dtype=int))
    cut = pc.utf8_slice_codeunits(mapped.rows_of(texts, rows), 0, _TEXT_CHARACTERS)
    return strings.sample(cut, _SAMPLE_CHARACTERS)


def language_of(texts: pa.ChunkedArray) -> str:
    """That of most of the texts, however long each is. In doubt it is English."""
    some = [text for text in sample_of(texts).to_pylist() if _words(text)]
    words, english = defaultdict[str, float](float), _Language("en")
    for own in map(_words, some):
        for word in own:
            words[word] += 1 / len(own)
    known = [word for word in words if english.knows(word.lower())]
    uses = sum(map(words.__getitem__, known))
    if uses >= _PLAINLY_ENGLISH * len(some):
        return "en"
    other = _Language(Counter(_votes(some)).most_common(1)[0][0])
    theirs = [word for word in words if other.knows(word.lower()) or _STRANGE.search(word)]
    leads = sum(map(words.__getitem__, theirs)) - uses >= _LEAD * len(some)
    return other.code if leads and len({*theirs} - {*known}) >= _LEAD_WORDS else "en"


def _votes(texts: list[str]) -> Iterator[str]:
    """One for each text. Short ones are judged ten at a time."""
    short = [text for text in texts if len(text) < _SHORT_TEXT]
    groups = [[text] for text in texts if len(text) >= _SHORT_TEXT]
    for group in groups + [short[start : start + 10] for start in range(0, len(short), 10)]:
        yield from [_detector().classify(" ".join(group))[0]] * len(group)


def foreign(block: Block, texts: pa.ChunkedArray, language: str) -> dict[int, str]:
    """The texts that are plainly in another language, and which. `block` has them as strings."""
    own = _Language(language)
    bare = pc.utf8_lower(pc.ascii_trim(block.strings, '.,;:!?"()[]'))
    is_stop = pc.is_in(bare, pa.array(own.stops, pa.large_string())).to_numpy(False)
    enough = _ENOUGH_ENGLISH_STOPS if language == "en" else _ENOUGH_STOPS
    rows = np.flatnonzero(_by_text(is_stop, block) < enough * block.lengths)
    if not len(rows):
        return {}
    suspects = block.take(rows)
    known, unknown = np.zeros((2, len(block.words)), np.int32)
    for number in np.flatnonzero(np.bincount(suspects.ids)).tolist():
        known[number], unknown[number] = own.counts(block.words[number])
    known, unknown = _by_text(known, suspects), _by_text(unknown, suspects)
    rows = rows[unknown >= np.maximum(_FEWEST_SIGNS, _UNKNOWN * (known + unknown))]
    left = pc.utf8_slice_codeunits(texts.take(rows), 0, 2 * _TEXT_CHARACTERS).to_pylist()
    found = zip(rows.tolist(), map(own.other_in, left), strict=True)
    return {row: other for row, other in found if other}


def _by_text(values: np.ndarray, texts: Corpus) -> np.ndarray:
    """The sum of its strings' values."""
    from topicpiece.kernels import lookups  # numba is slow to import

    return lookups.sums(values, texts.ids, texts.offsets)


def _words(text: str) -> list[str]:
    return _WORD.findall(" ".join(map(without_addresses, text.split())))


class _Language:
    def __init__(self, code: str) -> None:
        self.code, self.stops, self._dictionary = code, _stops(code), dictionary_of(code)
        letters = segmenters.SCRIPTS.get(code)
        self._script = regex.compile(f"[{letters}]+") if letters else None
        self._kin = next((kin for kin in _TOO_CLOSE if code in kin), {code})

    def knows(self, word: str) -> bool:
        return word in self.stops or self._in_script(word) or is_word(word, self._dictionary)

    def _in_script(self, word: str) -> bool:
        return bool(self._script and self._script.fullmatch(word))

    def counts(self, string: str) -> tuple[int, int]:
        """How many of its words the language has, and lacks. A name is neither."""
        words = [string] if string.isascii() and string.isalpha() else _words(string)
        known = [self.knows(word.lower()) for word in words if not word.istitle()]
        return sum(known), len(known) - sum(known)

    def other_in(self, text: str) -> str | None:
        words = [word.lower() for word in _words(text) if not word.istitle()]
        # The signs of another language are its stop words, and strange words beyond ASCII.
        strange = sum(not (word.isascii() or self.knows(word)) for word in words)
        signs = Counter(code for w in set(words) - self.stops for code in _listing().get(w, ()))
        if strange + max(signs.values(), default=0) < _FEWEST_SIGNS:
            return None
        ranked = _detector().rank(text)
        (other, chance), own = ranked[0], [p for code, p in ranked if code in self._kin]
        if not own or chance < _LIKELY or sum(own) > _UNLIKELY:
            return None
        theirs = _Language(other)
        pro = strange + sum(word in theirs.stops and word not in self.stops for word in words)
        ours = (word for word in words if word in self.stops or self._in_script(word))
        contra = sum(word not in theirs.stops and not theirs._in_script(word) for word in ours)
        return other if pro > 2 * contra else None


@cache
def _stops(language: str) -> frozenset[str]:
    return frozenset(function_words(language))


@cache
def _listing() -> dict[str, list[str]]:
    """The languages that have each stop word."""
    codes = defaultdict(list)
    for code in listed_languages():
        for word in _stops(code):
            codes[word].append(code)
    return codes


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages([code for code in detector.labels if code in languages.codes()])
    return detector
