"""Which languages there are, and saying that texts are in another."""

from __future__ import annotations

import warnings
from collections import Counter

import stopwordsiso

from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.text import segmenters
from topicpiece.text.lemmas import with_dictionaries

# Those of ISO 639-1 that put spaces between words, and have neither stop words nor lemmas here.
_PLAIN = """
    aa ab ak am an as av ay az ba be bi bm bs ce ch co cv dv ee ff fj fo fy gn ht ia ig ik iu jv kg
    ki kk kl kn kr ks kv kw ky lg li ln lu mg mh mi mn mt na nd ne nr nv ny oc oj om or os pa ps qu
    rm rn rw sa sc sd sg si sm sn sr ss su ta te tg ti tk tn to ts tt tw ty ug uz ve wa wo xh yi
"""
_UNSPACED = {"th": "Thai", "lo": "Lao", "km": "Khmer", "my": "Burmese", "bo": "Tibetan"}
_SHORT_WORDS = "zh ja ko th hi mr bn gu vi ne pa or as ta te kn si am ti"
_MIXED, _NEARLY_ALL = 1 / 3, 0.75
_CURE = "Fit each language apart, or translate first."


def codes() -> frozenset[str]:
    return with_dictionaries() | stopwordsiso.langs() | {*_PLAIN.split(), *_UNSPACED}


def check_known(language: str, rules: int) -> None:
    if language in _UNSPACED and (language != "th" or rules == 1):
        raise InputError(
            f"{_UNSPACED[language]} needs segmenting first: put spaces between the words and pass "
            f"{spelled('cleaning.pretokenized', True)}."
        )
    if language not in (known := codes() - _UNSPACED.keys() | {"th"}):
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


def warn_of_others(others: Counter[str], texts: int, language: str, are_kept: bool) -> bool:
    """`others` counts the foreign ones among some texts. True if `language` is a mistake."""
    if others.total() <= _MIXED * texts:
        return False
    likely, count = others.most_common(1)[0]
    if is_wrong := others.total() > _NEARLY_ALL * texts:
        _warn(
            f"The texts do not look like the language {language!r}, so stop words and lemmas will "
            f"be wrong. Try {spelled('cleaning.language', likely)}."
        )
    elif are_kept:
        named = ", ".join(repr(code) for code, n in others.most_common(3) if n > count / 5)
        _warn(
            f"About {others.total() / texts:.0%} of the texts are not in {language!r}, but in "
            f"{named} or the like. Topics will follow the languages, and not the subjects. {_CURE}"
        )
    return is_wrong


def warn_of_foreign(foreign: int, texts: int, language: str) -> None:
    if foreign:
        _warn(
            f"{foreign:,} of the {texts:,} texts {'is' if foreign == 1 else 'are'} not in "
            f"{language!r}. Such a text gets no shares, and counts under no topic. {_CURE}"
        )


def _warn(message: str) -> None:
    warnings.warn(message, TopicWarning, stacklevel=3)
