"""Finding words in all of a run's texts, exactly as a scan of them would.

A text is kept as the numbers of its strings between white space. A search reads the distinct
strings, which are few, and then makes one pass over the numbers. `explorer/query.js` has the same
rule of what matches, for marking and for `report.html`.
"""

from __future__ import annotations

import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.support import mapped
from topicpiece.text.lemmas import lemma_of, with_dictionaries

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_BLOCK_WORDS = 1 << 18  # of the model's, in the texts that are read at a time
_LONGEST_WORD = 40
_UNSPACED = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
# What carries a word on. In a script without spaces, a word may end anywhere.
_LETTER = r"[[\p{L}\p{M}\p{N}]--[" + "".join(rf"\p{{scx={name}}}" for name in _UNSPACED) + "]]"


@dataclass(frozen=True)
class Word:
    """One place of a query. Any of its `forms` fills it, and the first was typed."""

    forms: tuple[str, ...]
    cased: bool = False
    inflected: bool = False


Term = tuple[Word, ...]  # words that follow each other. A text must have every term of a query


@dataclass(frozen=True)
class Matches:
    rows: np.ndarray  # those with the densest matches first
    as_typed: np.ndarray  # for each of them, whether it needs no other form
    as_phrase: np.ndarray  # and whether it has all the terms in a row
    forms: list[list[list[str]]]  # for each word of each term, those that occur


class Index:
    def __init__(self, run: Run, closing: threading.Event) -> None:
        """It gives up, and is then of no use, once `closing` is set."""
        ids, lengths, parts, start = mapped.Spool(np.int32), [np.zeros(1, np.int64)], [], 0
        self.cut = 0  # texts of which an early release stored only the beginning
        for block in run.data.corpus.blocks(_BLOCK_WORDS):
            if closing.is_set():
                return
            texts, cuts = zip(
                *run.sources.texts_and_cuts(np.arange(start, start + len(block))), strict=True
            )
            strings = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
            numbered = strings.flatten().dictionary_encode()
            ids.append(numbered.indices.to_numpy())
            lengths.append(pc.list_value_length(strings).to_numpy())
            parts.append((ids.rows, numbered.dictionary))
            start, self.cut = start + len(block), self.cut + sum(cuts)
        self._offsets = np.cumsum(np.concatenate(lengths))

        # Each block has numbered its own strings.
        whole = pa.concat_arrays([strings for _, strings in parts]).dictionary_encode()
        self._strings, self._ids, numbers = whole.dictionary, ids.array(), whole.indices.to_numpy()
        first = 0
        for end, strings in parts:
            self._ids[first:end] = numbers[self._ids[first:end]]
            first, numbers = end, numbers[len(strings) :]
            mapped.release()
        self._cleaner, self._stops = run.model.cleaner, frozenset(run.model.cleaner.stop_words)
        self._families = self._by_lemma()

    def find(self, terms: Sequence[Term]) -> Matches:
        terms = [tuple(map(self._with_inflections, term)) for term in terms]
        every = [word for term in terms for word in term]
        hits = self._hits(every)
        counts = [hits.counts(term) for term in terms]
        rows = np.flatnonzero(np.all(counts, axis=0))
        lengths = self._offsets[rows + 1] - self._offsets[rows]
        rows = rows[np.argsort(-np.sum(counts, axis=0)[rows] / (lengths + 80), kind="stable")]

        as_typed = np.ones(len(rows), bool)
        for term in terms:
            if any(word.forms[1:] for word in term):
                typed = [replace(word, forms=word.forms[:1]) for word in term]
                as_typed &= hits.counts(typed)[rows] > 0
        as_phrase = hits.counts(every)[rows] > 0 if terms[1:] else np.ones(len(rows), bool)
        forms = [[hits.forms(word, rows) for word in term] for term in terms]
        return Matches(rows, as_typed, as_phrase, forms)

    def _hits(self, words: Sequence[Word]) -> _Hits:
        forms = "|".join(_roughly(form) for word in words for form in word.forms)
        wanted = pc.match_substring_regex(self._strings, f"(?i){forms}")
        wanted = wanted.to_numpy(zero_copy_only=False)
        places, kinds = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        for some in mapped.blocks(len(self._ids), 32):
            found = np.flatnonzero(wanted.take(self._ids[some]))
            places.append(some.start + found)
            kinds.append(self._ids[some][found])
        numbers, at = np.flatnonzero(wanted), np.concatenate(places)
        return _Hits(
            self._strings.take(numbers).to_pylist(),
            (np.cumsum(wanted, dtype=np.int32) - 1)[np.concatenate(kinds)],
            at,
            np.repeat(np.arange(len(self._offsets) - 1), np.diff(at.searchsorted(self._offsets))),
            len(self._offsets) - 1,
        )

    def _with_inflections(self, word: Word) -> Word:
        typed = word.forms[0].lower()
        if not (word.inflected and self._families) or typed in self._stops:
            return word
        kin = (form for key in (self._lemma(typed), typed) for form in self._families.get(key, ()))
        others = (form for form in kin if form != typed)
        return replace(word, forms=tuple(dict.fromkeys([*word.forms, *others])))

    def _by_lemma(self) -> dict[str, list[str]]:
        """The texts' words, in lower case. Empty if the run has no lemmas."""
        families, cleaner = defaultdict[str, list[str]](list), self._cleaner
        if (cleaner.lemmatize or cleaner.spacy_model) and cleaner.dictionary in with_dictionaries():
            words = pc.split_pattern_regex(pc.utf8_lower(self._strings), r"[^\pL\pM\pN]+")
            for word in words.flatten().unique().to_pylist():
                if 1 < len(word) <= _LONGEST_WORD and word not in self._stops:
                    families[self._lemma(word)].append(word)
        return families

    def _lemma(self, word: str) -> str:
        return self._cleaner.lemmas.get(word) or lemma_of(word, self._cleaner.dictionary)


@dataclass(frozen=True)
class _Hits:
    """Every place that has one of the `strings`, among which are all that a query may match."""

    strings: list[str]
    kinds: np.ndarray  # which string is at each place
    places: np.ndarray
    rows: np.ndarray
    documents: int

    def counts(self, words: Sequence[Word]) -> np.ndarray:
        """How often each document has these words, with only white space between them."""
        at = np.zeros(0, np.int64)  # among the places, where the words so far end
        for n, word in enumerate(words):
            pattern = _exactly(word, opens=n > 0, closes=n < len(words) - 1)
            fits = np.array([bool(pattern.search(string)) for string in self.strings], bool)
            if n == 0:
                at = np.flatnonzero(fits.take(self.kinds))
                continue
            at = at[at < len(self.places) - 1] + 1
            at = at[fits.take(self.kinds[at]) & (self.places[at] == self.places[at - 1] + 1)]
            at = at[self.rows[at] == self.rows[at - 1]]
        return np.bincount(self.rows[at], minlength=self.documents)

    def forms(self, word: Word, rows: np.ndarray) -> list[str]:
        """The typed one, and those of the others that these documents have."""
        if not word.forms[1:]:
            return [*word.forms]
        kinds = np.bincount(self.kinds[np.isin(self.rows, rows, kind="table")])
        text = " ".join(self.strings[kind] for kind in np.flatnonzero(kinds))
        others = (f for f in word.forms[1:] if _exactly(replace(word, forms=(f,))).search(text))
        return [word.forms[0], *others]


def _exactly(word: Word, opens: bool = False, closes: bool = False) -> regex.Pattern[str]:
    """A whole word, which `opens` or `closes` its string if another one is to be beside it."""

    def bounded(form: str) -> str:
        before = f"(?<!{_LETTER})" if regex.match(f"(?V1){_LETTER}", form[0]) else ""
        after = f"(?!{_LETTER})" if regex.match(f"(?V1){_LETTER}", form[-1]) else ""
        return ("^" if opens else before) + _spellings(form) + ("$" if closes else after)

    flags = "(?V1)" if word.cased else "(?V1i-f)"
    return regex.compile(flags + "|".join(map(bounded, word.forms)))


def _roughly(form: str) -> str:
    """For Arrow, whose engine is far quicker, but cannot look around a match."""
    before, after = (end.isascii() and end.isalnum() for end in (form[0], form[-1]))
    edge = "(?-i:[^A-Za-z0-9])"
    return f"(?:^|{edge})" * before + _spellings(form) + f"(?:$|{edge})" * after


def _spellings(form: str) -> str:
    """With its accents composed or not, and with either apostrophe."""
    spelled = sorted({unicodedata.normalize(kind, form) for kind in ("NFC", "NFD")})
    choices = re.sub("['’]", "['’]", "|".join(map(re.escape, spelled)))
    return f"(?:{choices})"
