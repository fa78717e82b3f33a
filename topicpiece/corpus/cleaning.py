"""Texts to words: lower-case, lemmatise, drop stop words (the BPE paper's Appendix A.1).

Arrow cuts the texts at white space and numbers the distinct strings. Everything that needs Python
then runs once for each distinct string, not once for each occurrence.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
import simplemma
import stopwordsiso
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from topicpiece.corpus import ragged, spacy_lemmas
from topicpiece.corpus.compounds import split_compound
from topicpiece.corpus.corpus import Corpus
from topicpiece.corpus.stop_words import stop_words
from topicpiece.errors import InputError
from topicpiece.settings import CleaningSettings

_BLOCK_BYTES = 1 << 25
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}[\p{L}\p{M}]*)*")
_ADDRESS = regex.compile(r"(?:https?://|\bwww\.).*")
_UNSPACED_LANGUAGES = ("zh", "ja", "th")
# Longer runs of letters are encoded data or text that lost its spaces.
_MAX_WORD_LENGTH = 64


@dataclass(frozen=True)
class Cleaner:
    """The rules in full, stop list included, so that a stored run cleans new texts the same way."""

    language: str
    pretokenized: bool
    lemmatize: bool
    min_word_length: int
    stop_words: list[str]
    split_compounds: bool = False
    spacy_model: str | None = None  # in place of `lemmatize`

    @classmethod
    def from_settings(cls, settings: CleaningSettings) -> Cleaner:
        language = settings.language
        if settings.pretokenized:
            return cls(language, True, False, 1, [])
        if language in _UNSPACED_LANGUAGES:
            raise InputError(
                f"Texts in {language!r} need segmenting first: put spaces between the words and "
                "pass --pretokenized."
            )
        known = (SUPPORTED_LANGUAGES | stopwordsiso.langs()) - set(_UNSPACED_LANGUAGES)
        if language not in known:
            raise InputError(
                f"Unknown language {language!r}. Choose from {', '.join(sorted(known))}."
            )
        stops = {_normalize(word) for word in (*stop_words(language), *settings.extra_stop_words)}
        if settings.split_compounds and language not in SUPPORTED_LANGUAGES:
            raise InputError(f"There is no dictionary of {language!r} to split compounds by.")
        spacy_model = settings.spacy_model if settings.lemmatize else None
        return cls(
            language,
            pretokenized=False,
            lemmatize=settings.lemmatize and language in SUPPORTED_LANGUAGES and not spacy_model,
            min_word_length=settings.min_word_length,
            stop_words=sorted(stops),
            split_compounds=settings.split_compounds,
            spacy_model=spacy_model,
        )

    def clean(self, texts: pa.ChunkedArray) -> Corpus:
        """One document for each text, with words numbered in order of first appearance."""
        if self.spacy_model:
            stops = frozenset(self.stop_words)
            is_stop = cache(lambda token: _normalize(token) in stops)
            texts = spacy_lemmas.lemmatized(texts, self.spacy_model, is_stop)
        words_of = self.splitter()
        numbers: dict[str, int] = {}

        @cache
        def numbers_of(string: str) -> list[int]:
            return [numbers.setdefault(word, len(numbers)) for word in words_of(string)]

        parts = []
        for strings, ids, offsets in _split_at_spaces(texts):
            table = pa.array(map(numbers_of, strings), pa.list_(pa.int32()), size=len(strings))
            found = table.take(ids)
            parts.append((found.values.to_numpy(), np.diff(found.offsets.to_numpy()[offsets])))
        return Corpus.join(list(numbers), parts)

    def splitter(self) -> Callable[[str], list[str]]:
        """A function from a string without ASCII white space to the words that it holds."""
        if self.pretokenized:
            return str.split
        stops = frozenset(self.stop_words)
        lemmatizer = simplemma.Lemmatizer(cache_max_size=0)

        def usable(word: str) -> bool:
            return self.min_word_length <= len(word) <= _MAX_WORD_LENGTH and word not in stops

        @cache
        def lemmas(token: str) -> list[str]:
            # Stop words go first, or "us" would come back as "we", and "won't" as "won".
            words = [] if token in stops else list(filter(usable, token.split("'")))
            if self.split_compounds:
                words = [part for word in words for part in split_compound(word, self.language)]
            if self.lemmatize:
                words = [_lemma(lemmatizer, word, self.language) for word in words]
            return list(filter(usable, words))

        def words_of(string: str) -> list[str]:
            string = _normalize(string)
            if string.isalpha():
                return lemmas(string)
            tokens = _WORD.findall(_ADDRESS.sub("", string))
            return [lemma for token in tokens for lemma in lemmas(token)]

        return words_of


def _normalize(string: str) -> str:
    if string.isascii():
        return string.lower()
    return unicodedata.normalize("NFKC", string).lower().replace("’", "'").replace("\xad", "")


def _lemma(lemmatizer: simplemma.Lemmatizer, word: str, language: str) -> str:
    lemma = lemmatizer.lemmatize(word, language).lower()
    # A few dictionary entries expand to phrases or abbreviations with full stops.
    return lemma if _WORD.fullmatch(lemma) else word


def _split_at_spaces(texts: pa.ChunkedArray) -> Iterator[tuple[list[str], pa.Array, np.ndarray]]:
    """For each block of texts: its distinct strings, their numbers in order, the texts' offsets."""
    sizes = ragged.offsets_of(pc.binary_length(texts).to_numpy())
    for start, stop in ragged.blocks(sizes, _BLOCK_BYTES):
        split = pc.ascii_split_whitespace(texts[start:stop].combine_chunks())
        encoded = pc.dictionary_encode(split.values)
        yield encoded.dictionary.to_pylist(), encoded.indices, split.offsets.to_numpy()
