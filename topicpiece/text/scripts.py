"""How a language writes: its letters' variants, its lower case, and its apostrophes."""

from __future__ import annotations

import unicodedata

import regex

# NFKC would glue the first three to their word as letters and digits.
_PLAIN = str.maketrans(
    dict.fromkeys("™℠¹²³⁰⁴⁵⁶⁷⁸⁹\u200b", " ")
    | dict.fromkeys("’ʼ´׳", "'")
    | dict.fromkeys("‐‑", "-")
    | {"״": '"'}
)
_UNSEEN = regex.compile(
    r"[\xad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufe00-\ufe0f\u061c]"
    r"|[\u0640\u064b-\u0652\u0670\u06d6-\u06ed]"  # Arabic stretching and vowel marks
    r"|(?<=\p{Hebrew}\p{Mn}{0,4})\p{Mn}|(?<=\p{Cyrillic})[\u0300\u0301]"  # points, and stress
    # In these scripts a joiner only chooses a shape. In others, such as Persian's, it spells.
    r"|(?<=[\p{Latin}\p{Cyrillic}\p{Greek}\p{Devanagari}])[\u200c\u200d]"
)
_LETTERS = {"ar": str.maketrans("کیٱ", "كيا")} | dict.fromkeys(
    ("fa", "ur"), str.maketrans("كيىۀ", "کییه")
)
# What writers of one word differ in.
_OPTIONAL = {"-": "", "\u200c": "", "\u200d": ""}
_SKELETONS = {
    "ar": _OPTIONAL | dict(zip("أإآىة", "ااايه", strict=True)),
    "fa": _OPTIONAL | dict(zip("أإؤ", "ااو", strict=True)),
}
_DOTLESS = ("tr", "az")
_ELIDING = ("fr", "it", "ca", "oc", "ga")
_CLITIC = regex.compile(r"(?i)(?:'(?:s|re|ve|ll|d|m)){1,3}$")


class Script:
    def __init__(self, language: str) -> None:
        self._language = language
        self._letters = _LETTERS.get(language, {})
        self._skeleton = str.maketrans(_SKELETONS.get(language, _OPTIONAL))

    def plain(self, string: str) -> str:
        """One spelling of each letter, in its own case."""
        if string.isascii():
            return string
        if (straight := string.replace("’", "'")).isascii():  # as most others are
            return straight
        string = _UNSEEN.sub("", unicodedata.normalize("NFKC", string.translate(_PLAIN)))
        # NFKC takes apart one vowel of Thai and of Lao, which their dictionaries have whole.
        string = string.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
        return string.translate(self._letters)

    def lower(self, string: str) -> str:
        if self._language in _DOTLESS:
            string = string.replace("I", "ı")
        return string.replace("İ", "i").lower()

    def skeleton(self, word: str) -> str:
        """The same for "co-operation" and "cooperation", but not for "re-sign" and "resign"."""
        if word.isascii():
            return word if word.startswith("re-") else word.replace("-", "")
        return word.translate(self._skeleton)

    def at_apostrophes(self, token: str) -> list[str]:
        """ "l'école" is two words, "Ankara'dan" has a suffix, and "O'Brien" is whole."""
        if self._language in _DOTLESS:
            return [token.partition("'")[0]]
        if self._language in _ELIDING and not token.startswith("O'"):
            return token.split("'")
        return [_CLITIC.sub("", token)]
