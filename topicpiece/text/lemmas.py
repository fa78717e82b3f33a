"""A word's lemma, by simplemma."""

from __future__ import annotations

import simplemma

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


def lemma_of(lemmatizer: simplemma.Lemmatizer, word: str, language: str) -> str:
    lemma = lemmatizer.lemmatize(word, language).lower()
    if language != "en":
        return lemma
    return _MISTAKEN.get(word) or (word if lemma == word else _RESPELT.get(lemma, lemma))
