"""What simplemma's dictionaries say: a word's lemma, its parts, and whether it is a word at all."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it compiles the rules of every language, which reading a run does not need
    from simplemma import Lemmatizer

NOUNS_HAVE_CAPITALS = ("de", "lb")

# Its English dictionary gives these misspellings for common words: "growe" for "growing".
_MISSPELT = """
    annexe cancell crafte crosse deposite develope fixe growe guarde labell lense masse mixe modell
    playe preferr prefixe proclaime signall thinke travell unfolde winge
"""
_RESPELT = {lemma: lemma[:-1] for lemma in _MISSPELT.split()} | {"determin": "determine"}
# And for these words it gives the lemma of a rarer one.
_MISTAKEN = {"attaches": "attach", "gone": "go", "singing": "sing", "worse": "bad"} | {
    word: word for word in ("capita", "greed", "media", "nam", "opera", "reed", "span", "wales")
}
_MIN_PART = 4  # of a compound. Shorter words turn up inside others by chance
_PREFIXES = ("non", "neo", "bio", "geo", "eco", "sub", "pre", "tri")


@cache
def with_dictionaries() -> frozenset[str]:
    """The languages that have one."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return frozenset(SUPPORTED_LANGUAGES)


@lru_cache(8)
def entries_of(language: str) -> Mapping[str, str]:
    """Each form's lemma. A language without a dictionary has none."""
    from simplemma.strategies.dictionaries.dictionary_factory import DEFAULT_DICTIONARY_FACTORY

    if language not in with_dictionaries():
        return {}
    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(language)


@cache
def _lemmatizer() -> Lemmatizer:
    from simplemma import Lemmatizer

    return Lemmatizer(cache_max_size=0)


def dictionary_of(language: str) -> str:
    """simplemma's code for it."""
    return {"no": "nb", "hr": "hbs", "bs": "hbs"}.get(language, language)


@lru_cache(1 << 17)
def lemma_of(word: str, language: str) -> str:
    # simplemma would begin with the same look-up, at thrice the cost.
    entry = entry_of(word, language) if language == "en" and word.isalpha() else None
    lemma = (entry or _lemmatizer().lemmatize(word, language)).lower()
    if language != "en":
        return lemma
    return _MISTAKEN.get(word) or (word if lemma == word else _RESPELT.get(lemma, lemma))


def entry_of(form: str, language: str) -> str | None:
    """The dictionary's lemma for this very spelling, capitals and all."""
    return entries_of(language).get(form)


def is_word(word: str, language: str) -> bool:
    """Whether the dictionary has a lower-case word as an ordinary one, and not only as a name."""
    entry = entry_of(word, language)
    if language in NOUNS_HAVE_CAPITALS:
        return bool(entry or entry_of(word.capitalize(), language))
    return bool(entry and entry == entry.lower())


def split_compound(word: str, language: str) -> list[str]:
    """Two dictionary words that make up a word which the dictionary lacks; else the word.

    It is for coinages such as "supermatrices" (the BPE paper's Appendix A.1). Of several splits,
    the most even one wins.
    """
    import simplemma

    if simplemma.is_known(word, language):
        return [word]

    def known(part: str) -> bool:
        return len(part) >= _MIN_PART and simplemma.is_known(part, language)

    for cut in sorted(range(3, len(word)), key=lambda cut: abs(2 * cut - len(word))):
        head, tail = word[:cut], word[cut:]
        if known(tail) and (known(head) or head in _PREFIXES):
            return [head, tail]
    return [word]
