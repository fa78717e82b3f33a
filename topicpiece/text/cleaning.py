"""Texts to words, by any version of the rules."""

from __future__ import annotations

import gc
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.settings import AUTO, CleaningSettings, differences
from topicpiece.support import limits, progress
from topicpiece.support.errors import InputError
from topicpiece.text import (
    debris,
    detection,
    first_rules,
    frames,
    languages,
    lists,
    negation,
    order,
    phrases,
    prose,
    repetition,
    strings,
    tally,
    terms,
    workers,
)
from topicpiece.text.corpus import Corpus
from topicpiece.text.function_words import function_words
from topicpiece.text.lemmas import dictionary_of, with_dictionaries
from topicpiece.text.lexicon import Lexicon
from topicpiece.text.reader import Cleaned
from topicpiece.text.rules import Rules
from topicpiece.text.scripts import Script
from topicpiece.text.sections import Sections
from topicpiece.text.shown import shown
from topicpiece.text.stop_words import stop_words
from topicpiece.text.strings import Block
from topicpiece.text.tally import Tally

log = logging.getLogger(__name__)

SAMPLE_CHARACTERS = 8 << 20  # to learn phrases and terms from
_FEW_CHARACTERS = 1 << 19  # of those, to see whether negation matters
# The rules that change how a word is spelled. The others only drop or divide words.
_SPELLING = ("language", "pretokenized", "lemmatize", "spacy_model")


@dataclass(frozen=True)
class Part:
    """Consecutive texts of a corpus, cleaned. Other parts need only its tally."""

    corpus: Corpus  # over its own words
    tally: Tally


@dataclass(frozen=True)
class Cleaner(Rules):
    """The rules in full, stop list included, so that a stored run cleans new texts the same way."""

    @classmethod
    def from_settings(
        cls,
        settings: CleaningSettings,
        texts: pa.ChunkedArray | None = None,
        more_phrases: Sequence[str] = (),
    ) -> Cleaner:
        """Terms and phrases are learned from `texts`, whose language is found or checked."""
        language = _language(settings, texts)
        if settings.pretokenized:
            lists.warn_of_unread(settings)
            return cls(language, True, False, 1, [])
        languages.check_known(language, settings.rules)
        is_third = settings.rules > 2
        has_dictionary = (dictionary_of(language) if is_third else language) in with_dictionaries()
        if settings.split_compounds and not has_dictionary:
            raise InputError(f"There is no dictionary of {language!r} to split compounds by.")
        spacy_model = settings.spacy_model if settings.lemmatize else None
        first = settings.rules == 1
        listed = function_words(language) if is_third else stop_words(language)
        if first:  # later rules keep the user's lists apart
            listed.update(settings.extra_stop_words)
        spelling = first_rules.normalize if first else Script(language).plain
        cleaner = cls(
            language,
            pretokenized=False,
            lemmatize=settings.lemmatize and has_dictionary and not spacy_model,
            min_word_length=settings.min_word_length or languages.min_word_length(language),
            stop_words=sorted(set(map(spelling, listed))),
            split_compounds=settings.split_compounds,
            spacy_model=spacy_model,
        )
        if not first:
            cleaner = replace(
                lists.with_lists(cleaner, settings, more_phrases),
                rules=settings.rules,
                segmented=languages.is_segmented(language),
                min_term_length=settings.min_word_length or cls.min_term_length,
            )
        if texts is None:
            return cleaner
        was_found = is_third and settings.language == AUTO
        is_right = was_found or not _is_other(texts, language, are_kept=not is_third)
        cleaner = replace(cleaner, drops_foreign=is_third and is_right)
        sample = strings.sample(texts, SAMPLE_CHARACTERS)
        # Sorted words are neighbours by accident, and make no phrase, frame or negation.
        in_order = not (is_third and order.are_sorted(texts))
        joins = in_order and settings.phrases and not spacy_model and not cleaner.is_segmented
        with _without_gc():
            sample = sample if first else debris.mended(sample, cleaner)
            if is_third and in_order:
                cleaner = replace(cleaner, frames=repetition.frames_of(sample, cleaner))
            sample = frames.removed(sample, cleaner)
            if is_third and in_order and not spacy_model:
                cleaner = replace(cleaner, negates=cleaner._should_negate(sample))
            return cleaner._learned(sample, joins)

    def _should_negate(self, sample: pa.ChunkedArray) -> bool:
        wanted = [*self.listed_words, *self.listed_phrases]
        if any(negation.of_entry(entry, self.language, self.stop_words) for entry in wanted):
            return True
        block = _first_block(strings.sample(sample, _FEW_CHARACTERS))
        return block is not None and negation.matters(block, self.language)

    def _learned(self, sample: pa.ChunkedArray, joins: bool) -> Cleaner:
        cleaner = self
        if self.rules > 1:  # a line's first word has a capital as a sentence's has
            lines = _first_block(pc.replace_substring(sample, "\n", " . "))
            cleaner = terms.learn(lines, self) if lines else self
        if not joins or not (block := _first_block(sample)):
            return cleaner
        parts: phrases.Parts = cache(first_rules.parts)
        is_stop: Callable[[str], bool] = frozenset(self.stop_words).__contains__
        if self.rules > 1:
            lexicon = Lexicon(cleaner)
            block, parts, is_stop = lexicon.lists.joined(block), lexicon.parts, lexicon.is_dropped
            block = lexicon.with_negations(block)  # so that "stopped working" is no phrase
        found = phrases.learn(block, parts, is_stop)
        return replace(cleaner, phrases=[phrase for phrase in found if not is_stop(phrase)])

    def general(self) -> Cleaner:
        """Without what it has learned from one corpus."""
        plain = replace(self, drops_foreign=False, negates=False, lemmas={}, frames=[])
        return replace(plain, phrases=[], terms=None, usual={}, compounds=[], spellings={})

    def spelling_differences(self, other: Cleaner) -> str:
        """The options by which the two spell a word differently, or an empty string."""
        ours, theirs = ({f"cleaning.{n}": getattr(c, n) for n in _SPELLING} for c in (self, other))
        if self.dictionary != other.dictionary:  # no option did: earlier rules had no lemmas for it
            theirs["cleaning.lemmatize"] = self.lemmatize
        return " and ".join(differences(ours, theirs))

    def clean(self, texts: pa.ChunkedArray) -> Corpus:
        """One document for each text."""
        part = self.part(texts, range(len(texts)))
        return self.joined(part, part.tally)

    def part(self, texts: pa.ChunkedArray, rows: range, section: int = 0) -> Part:
        """Clean only these of some texts, which begin with this section of a corpus."""
        tallies = tally.Sum()
        return Part(self._read(texts, rows, tallies.add, section), tallies.total())

    def words(self, texts: pa.ChunkedArray) -> Corpus:
        """The same documents as `clean`, for texts whose words will not be shown or stored."""
        foreign: list[int] = []
        corpus = self._read(texts, range(len(texts)), lambda found: foreign.append(found.foreign))
        return replace(corpus, foreign=sum(foreign))

    def _read(
        self, texts: pa.ChunkedArray, rows: range, note: Callable[[Tally], None], section: int = 0
    ) -> Corpus:
        limits.check_texts(texts)
        numbers: dict[str, int] = {}

        def numbered(piece: Cleaned) -> tuple[np.ndarray, np.ndarray]:
            words = piece.tally.words["word"].to_numpy()
            own = np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
            note(piece.tally)
            bar.update(len(piece.lengths))
            return own.take(piece.ids), piece.lengths

        with (
            nullcontext() if self.spacy_model else _without_gc(),
            closing(workers.cleaned(self, Sections(texts, section), rows)) as pieces,
            progress.bar("Cleaning", "doc", total=len(rows), delay=5) as bar,
        ):
            corpus = Corpus.join([], map(numbered, pieces))
        return replace(corpus, words=list(numbers))

    def joined(self, part: Part, *tallies: Tally) -> Corpus:
        """A part's documents over the whole corpus's words, from the tallies of all its parts.

        The words, their numbers, `shown` and `listed` are those that `clean` would give.
        """
        whole = tallies[0] if len(tallies) == 1 else tally.merged(tallies)
        counted, corpus = whole.words.sort_by("key"), part.corpus
        if not counted["word"].equals(pa.chunked_array([corpus.words], pa.string())):
            corpus = corpus.restrict(counted["word"].to_pylist())
        if self.pretokenized:
            return corpus
        if self.rules == 1:
            joined = (word for word in corpus.words if phrases.JOINER in word)
            return replace(corpus, shown={w: w.replace(phrases.JOINER, " ") for w in joined})
        lexicon, corpus = Lexicon(self), replace(corpus, foreign=whole.foreign)
        with _without_gc():
            forms = shown(corpus.words, counted, whole.forms, lexicon)
        return replace(corpus, shown=forms, listed=sorted(whole.matched | lexicon.lists.matched))

    def for_encoder(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """The texts as prose without debris and frames. Before version 3, as they are."""
        return texts if self.pretokenized or self.rules < 3 else prose.of(texts, self)

    def splitter(self) -> Callable[[str], list[str]]:
        """A function from a string between white space to its words."""
        if self.pretokenized:
            return str.split
        return first_rules.splitter(self) if self.rules == 1 else Lexicon(self).words


def _language(settings: CleaningSettings, texts: pa.ChunkedArray | None) -> str:
    if settings.language != AUTO:
        return settings.language
    if texts is None or settings.pretokenized or settings.rules < 3:
        return "en"
    if (found := detection.language_of(texts)) != "en":
        log.info(f"The texts are in the language {found!r}")
    return found


def _is_other(texts: pa.ChunkedArray, language: str, are_kept: bool) -> bool:
    """Whether the texts are not in the language that was given, which gets a warning."""
    some = detection.sample_of(texts)
    block = _first_block(some)
    others = Counter(detection.foreign(block, some, language).values() if block else ())
    return languages.warn_of_others(others, len(some), language, are_kept)


def _first_block(texts: pa.ChunkedArray) -> Block | None:
    piece = next(Sections(texts).pieces(range(len(texts))), None)
    return strings.split_at_spaces(piece.texts) if piece else None


@contextmanager
def _without_gc() -> Iterator[None]:
    """Pause the garbage collector, whose passes over cleaning's many tuples find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
