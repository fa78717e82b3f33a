"""Which languages there are, and telling that texts are in another."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import regex
import stopwordsiso

from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import segmenters, strings
from topicpiece.text.lemmas import LANGUAGES
from topicpiece.text.stop_words import stop_words

# Those of ISO 639-1 that put spaces between words, and have neither stop words nor lemmas here.
_PLAIN = """
    aa ab ak am an as av ay az ba be bi bm bs ce ch co cv dv ee ff fj fo fy gn ht ia ig ik iu jv kg
    ki kk kl kn kr ks kv kw ky lg li ln lu mg mh mi mn mt na nd ne nr nv ny oc oj om or os pa ps qu
    rm rn rw sa sc sd sg si sm sn sr ss su ta te tg ti tk tn to ts tt tw ty ug uz ve wa wo xh yi
"""
_UNSPACED = {"th": "Thai", "lo": "Lao", "km": "Khmer", "my": "Burmese", "bo": "Tibetan"}
_SHORT_WORDS = "zh ja ko th hi mr bn gu vi ne pa or as ta te kn si am ti"
_SAMPLE_CHARACTERS = 100_000
_TEXT_CHARACTERS = 1000  # of each text that is judged
_FEWEST_WORDS = 100  # in another language, to warn of
_MIXED = 1 / 3
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_SCRIPTS = [
    regex.compile(pattern)
    for pattern in (r"\p{Han}", r"[\p{Hiragana}\p{Katakana}]", r"\p{Thai}", r"\p{Hangul}")
]


def check_known(language: str, rules: int) -> None:
    if language in _UNSPACED and (language != "th" or rules == 1):
        raise InputError(
            f"{_UNSPACED[language]} needs segmenting first: put spaces between the words and pass "
            f"{spelled('cleaning.pretokenized', True)}."
        )
    if language not in (known := LANGUAGES | stopwordsiso.langs() | set(_PLAIN.split())):
        raise InputError(f"Unknown language {language!r}. Choose from {', '.join(sorted(known))}.")


def min_word_length(language: str) -> int:
    return 2 if language in _SHORT_WORDS.split() else 3


def is_segmented(language: str) -> bool:
    """Whether a segmenter finds its words. Korean has spaces, so it can do without one."""
    if language == "ko":
        try:
            segmenters.segmenter(language)
        except InputError as error:
            _warn(f"{error} Without it, each word and its particles count as one.")
            return False
    return language in segmenters.SCRIPTS


def warn_if_other(texts: pa.ChunkedArray, language: str) -> None:
    """Each text of a sample is judged, and weighs by its words."""
    some = strings.sample(pc.utf8_slice_codeunits(texts, 0, _TEXT_CHARACTERS), _SAMPLE_CHARACTERS)
    found = Counter[str]()
    for text in some.to_pylist():
        likely, words = _language_of(text.lower(), language)
        found[likely] += words
    total, own = found.total(), found.pop(language, 0)
    if found.total() < max(_FEWEST_WORDS, _MIXED * total):
        return
    likely, words = found.most_common(1)[0]
    if words > 0.6 * found.total() and own < 0.25 * total:
        _warn(
            f"The texts do not look like the language {language!r}, so stop words and lemmas will "
            f"be wrong. Try {spelled('cleaning.language', likely)}."
        )
    else:
        others = ", ".join(repr(code) for code, count in found.most_common(3) if count > words / 5)
        _warn(
            f"About {1 - own / total:.0%} of the texts are not in {language!r}, but in "
            f"{others} or the like. Topics will follow the languages, and not the subjects. Fit "
            f"each language apart, with its {spelled('cleaning.language')}, or translate first."
        )


def _language_of(text: str, language: str) -> tuple[str, int]:
    """Its language, by its script or its stop words, and its words. In doubt it is `language`."""
    words = _WORD.findall(text)
    han, kana, thai, hangul = (0 if text.isascii() else len(s.findall(text)) for s in _SCRIPTS)
    if (unspaced := han + kana + thai + hangul) > 0.4 * sum(map(len, words)):
        if thai > han + kana:
            likely = "th"
        elif hangul > han + kana:
            likely = "ko"
        else:
            likely = "ja" if kana > 0.2 * han or (language == "ja" and kana) else "zh"
        return likely, unspaced // 2
    found = Counter(code for word in words for code in _languages_by_stop_word().get(word, ()))
    likely = max(sorted(found), key=found.__getitem__, default=language)
    listed = stopwordsiso.has_lang(language) or likely == "en"
    plain = listed and found[likely] >= max(2 * found[language], 3, 0.2 * len(words))
    return likely if plain else language, len(words)


@cache
def _languages_by_stop_word() -> dict[str, list[str]]:
    codes = defaultdict(list)
    for code in stopwordsiso.langs():
        for word in stop_words(code):
            codes[word].append(code)
    return codes


def _warn(message: str) -> None:
    warnings.warn(message, TopicWarning, stacklevel=3)
