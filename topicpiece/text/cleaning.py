"""Texts to words: lower-case, lemmatise, drop stop words (the BPE paper's Appendix A.1)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pyarrow as pa
import regex
import simplemma
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from topicpiece import limits
from topicpiece.errors import InputError
from topicpiece.settings import CleaningSettings, differences
from topicpiece.text import languages, phrases, spacy_lemmas
from topicpiece.text.compounds import split_compound
from topicpiece.text.corpus import Corpus
from topicpiece.text.lemmas import lemma_of
from topicpiece.text.stop_words import stop_words
from topicpiece.text.strings import normalize, split_at_spaces

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}[\p{L}\p{M}]*)*")
_ADDRESS = regex.compile(r"(?:https?://|\bwww\.)[^\p{Han}\p{Hiragana}\p{Katakana}]*")
# Longer runs of letters are encoded data or text that lost its spaces.
_MAX_WORD_LENGTH = 64

# The rules that change how a word is spelled. The others only drop or divide words.
_SPELLING = ("language", "pretokenized", "lemmatize", "spacy_model")


@dataclass(frozen=True)
class Cleaner:
    """The rules in full, stop list included, so that a stored run cleans new texts the same way.

    The field names are stored in runs, references and knowledge sources, so they never change.
    """

    language: str
    pretokenized: bool
    lemmatize: bool
    min_word_length: int
    stop_words: list[str]
    split_compounds: bool = False
    spacy_model: str | None = None  # in place of `lemmatize`
    phrases: list[str] = field(default_factory=list)

    @classmethod
    def from_settings(
        cls, settings: CleaningSettings, texts: pa.ChunkedArray | None = None
    ) -> Cleaner:
        """Phrases are learned from `texts`, whose language is checked too."""
        language = settings.language
        if settings.pretokenized:
            return cls(language, True, False, 1, [])
        languages.check_known(language)
        stops = {normalize(word) for word in (*stop_words(language), *settings.extra_stop_words)}
        if settings.split_compounds and language not in SUPPORTED_LANGUAGES:
            raise InputError(f"There is no dictionary of {language!r} to split compounds by.")
        spacy_model = settings.spacy_model if settings.lemmatize else None
        cleaner = cls(
            language,
            pretokenized=False,
            lemmatize=settings.lemmatize and language in SUPPORTED_LANGUAGES and not spacy_model,
            min_word_length=settings.min_word_length or languages.min_word_length(language),
            stop_words=sorted(stops),
            split_compounds=settings.split_compounds,
            spacy_model=spacy_model,
        )
        if texts is None:
            return cleaner
        languages.warn_if_other(texts, language)
        if not settings.phrases or spacy_model or language in languages.SEGMENTED:
            return cleaner
        return replace(cleaner, phrases=[p for p in phrases.learn(texts, stops) if p not in stops])

    def spelling_differences(self, other: Cleaner) -> str:
        """The options by which the two spell a word differently, or an empty string."""
        ours, theirs = ({f"cleaning.{n}": getattr(c, n) for n in _SPELLING} for c in (self, other))
        return " and ".join(differences(ours, theirs))

    def clean(self, texts: pa.ChunkedArray) -> Corpus:
        """One document for each text, with words numbered in order of first appearance."""
        limits.check_texts(texts)
        if self.spacy_model:
            stops = frozenset(self.stop_words)
            is_stop = cache(lambda token: normalize(token) in stops)
            texts = spacy_lemmas.lemmatized(texts, self.spacy_model, is_stop)
        words_of = self.splitter()
        numbers: dict[str, int] = {}

        @cache
        def numbers_of(string: str) -> list[int]:
            return [numbers.setdefault(word, len(numbers)) for word in words_of(string)]

        parts = []
        for block in (phrases.joined(block, self.phrases) for block in split_at_spaces(texts)):
            strings = block.words
            table = pa.array(map(numbers_of, strings), pa.list_(pa.int32()), size=len(strings))
            found = table.take(block.ids)
            lengths = np.diff(found.offsets.to_numpy()[block.offsets])
            parts.append((found.values.to_numpy(), lengths))
        return Corpus.join(list(numbers), parts)

    def splitter(self) -> Callable[[str], list[str]]:
        """A function from a string between white space, or a joined phrase, to its words."""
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

        segment = self.language in languages.SEGMENTED and languages.segmenter(self.language)

        def words_of(string: str) -> list[str]:
            if " " in string:
                return [phrases.phrase_in(string)]
            string = normalize(string)
            if string.isalpha() and not segment:
                return lemmas(string)
            string = _ADDRESS.sub("", string)
            tokens = _WORD.findall(" ".join(segment(string)) if segment else string)
            return [lemma for token in tokens for lemma in lemmas(token)]

        return words_of


def _lemma(lemmatizer: simplemma.Lemmatizer, word: str, language: str) -> str:
    lemma = lemma_of(lemmatizer, word, language)
    # A few dictionary entries expand to phrases or abbreviations with full stops.
    return lemma if _WORD.fullmatch(lemma) else word
