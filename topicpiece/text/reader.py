"""Cleaning one piece of a corpus after another, with a memory of the strings that came before."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.kernels import ragged
from topicpiece.text import (
    debris,
    detection,
    first_rules,
    frames,
    negation,
    phrases,
    spacy_lemmas,
    strings,
)
from topicpiece.text.capitals import Capitals
from topicpiece.text.lexicon import Found, Lexicon
from topicpiece.text.rules import DROPPED, Rules
from topicpiece.text.sections import Piece
from topicpiece.text.strings import TWIN, Block, key
from topicpiece.text.tally import FORMS, WORDS, Tally

Read = Callable[[str, bool], Found]  # of a string, and whether its case says nothing

MEMO_BYTES = 1 << 27  # past which all is forgotten, since a real corpus never runs out of strings
_STRING_BYTES, _LETTER_BYTES = 150, 4  # roughly, with what `read` keeps of its tokens
# `written` is null unless it has a capital or, from version 3, is another form than the word.
_FOUND = pa.large_list(pa.struct({"word": pa.string(), "written": pa.string()}))
_AROUND = regex.compile(r"^\W+|\W+$")


@dataclass(frozen=True)
class Cleaned:
    ids: np.ndarray  # rows of the tally's words
    lengths: np.ndarray
    tally: Tally


class _Memo:
    """What each string has given, so that Python reads it only once.

    It is in Arrow, which looks up a block's strings without the interpreter's lock.
    """

    def __init__(self, read: Read, blind: bool, inflections: bool) -> None:
        self._read, self._blind, self._inflections = read, blind, inflections
        self._lock = threading.Lock()
        self._strings = pa.array([], pa.large_string())
        self._found = pa.array([], _FOUND)

    @property
    def nbytes(self) -> int:
        return _STRING_BYTES * len(self._strings) + _LETTER_BYTES * self._strings.nbytes

    def __call__(self, strings: pa.Array) -> pa.LargeListArray:
        with self._lock:
            places = pc.index_in(strings, self._strings).fill_null(-1)
            rows = places.to_numpy(writable=True, zero_copy_only=False)
            unknown = rows < 0
            new = strings.filter(unknown)
            rows[unknown] = len(self._strings) + np.arange(len(new))
            self._found = known = pa.concat_arrays([self._found, self._of(new)])
            self._strings = pa.concat_arrays([self._strings, new])
        return known.take(rows)

    def _of(self, strings: pa.Array) -> pa.LargeListArray:
        found = list(map(self._read, strings.to_numpy(False), repeat(self._blind)))
        pairs = list(chain.from_iterable(found))
        words = pa.array([word for word, _ in pairs], pa.string())
        if self._inflections:
            forms = pa.array([w if w and w != word else None for word, w in pairs], pa.string())
        else:
            forms = pa.array([w if w != w.lower() else None for _, w in pairs], pa.string())
        starts = ragged.offsets_of(np.fromiter(map(len, found), np.int64, len(found)))
        values = pa.StructArray.from_arrays([words, forms], ["word", "written"])
        return pa.LargeListArray.from_arrays(starts, values)


class Reader:
    """Threads may share one, unless the rules need a segmenter or spaCy."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._reading = rules, _Reading(rules)

    def __call__(self, piece: Piece) -> Cleaned:
        if self._reading.nbytes > MEMO_BYTES:
            self._reading = _Reading(self._rules)
            gc.collect()  # a lexicon's caches refer back to it
        return self._reading.cleaned(piece)


class _Reading:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._lexicon = Lexicon(rules) if rules.rules > 1 else None
        self._parts = self._lexicon.parts if self._lexicon else cache(first_rules.parts)
        read = self._lexicon.found if self._lexicon else _by_first_rules(rules)
        if rules.marks_dropped:
            read = _marking_dropped(read, rules, self._lexicon)
        self._telling, self._blind = (_Memo(read, b, rules.rules > 2) for b in (False, True))

    @property
    def nbytes(self) -> int:
        return self._telling.nbytes + self._blind.nbytes

    def cleaned(self, piece: Piece) -> Cleaned:
        from topicpiece.kernels import lookups  # numba is slow to import

        lexicon = self._lexicon
        block, foreign = self._split(self._rewritten(piece.texts), piece.first)
        block = lexicon.lists.joined(block) if lexicon else block
        block = phrases.joined(block, self._rules.phrases, self._parts)
        block = lexicon.with_negations(block) if lexicon else block
        found, forms = self._found(block.strings, self._telling), FORMS.empty_table()
        if lexicon:
            capitals = Capitals.of(block, lexicon)
            block = self._with_twins(block, capitals)
            twins = block.strings[len(found) :]
            found = pa.concat_arrays([found, self._found(twins, self._blind)])
        uses = lookups.counts(block.ids, len(found))
        if lexicon:
            is_third = self._rules.rules > 2
            told = uses if is_third else lookups.counts(block.ids[capitals.places], len(found))
            forms = _forms(piece.section, block, found, told, len(found) - len(twins))

        starts, words = found.offsets.to_numpy(), found.values.field("word").dictionary_encode()
        numbers = words.indices.to_numpy()
        ids, lengths = lookups.expanded(block.ids, block.offsets, numbers, starts, uses)
        firsts = np.unique(numbers, return_index=True)[1]
        owners = np.searchsorted(starts, firsts, "right") - 1
        keys = key(piece.section, block.keys.take(owners), firsts - starts[owners])
        counts = lookups.counts(ids, len(firsts))
        table = pa.table([words.dictionary, keys, counts], schema=WORDS)
        matched = frozenset(lexicon.lists.matched if lexicon else ())
        return Cleaned(ids, lengths, Tally(table, forms, matched, foreign))

    def _found(self, strings: pa.Array, memo: _Memo) -> pa.LargeListArray:
        if not self._lexicon:
            return memo(strings)
        fewer = self._lexicon.tokens.trimmed(strings).dictionary_encode()
        return memo(fewer.dictionary).take(fewer.indices)

    def _split(self, texts: pa.ChunkedArray, first: int) -> tuple[Block, int]:
        """With no strings for the texts in another language, and how many those are."""
        if not self._rules.drops_foreign:
            return strings.split_at_spaces(texts, first), 0
        block = strings.split_at_spaces(texts)  # the earlier ones too, which number the strings
        is_foreign = np.zeros(len(texts), bool)
        is_foreign[list(detection.foreign(block, texts, self._rules.language))] = True
        if first or is_foreign.any():
            block = strings.split_at_spaces(pc.if_else(is_foreign, "", texts), first)
        return block, int(is_foreign[first:].sum())

    def _rewritten(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        rules, pipeline = self._rules, self._rules.spacy_model
        if self._lexicon:
            texts = frames.removed(debris.mended(texts, rules), rules)
            if not pipeline:
                return texts
            texts = spacy_lemmas.lemmatized_around_terms(texts, pipeline, self._lexicon)
            return debris.mended(texts, rules)
        if not pipeline:
            return texts
        stops = frozenset(rules.stop_words)
        is_stop = cache(lambda token: first_rules.normalize(token) in stops)
        return spacy_lemmas.lemmatized(texts, pipeline, is_stop)

    def _with_twins(self, block: Block, capitals: Capitals) -> Block:
        """Where its case says nothing, a string gives way to its twin. `block` is used up."""
        places, size, ids = capitals.places[capitals.blind], len(block.words), block.ids
        if self._rules.usual and capitals.caseless.any():
            caseless = np.flatnonzero(np.repeat(capitals.caseless, block.lengths))
            places = np.concatenate([places, caseless])
        met = np.flatnonzero(is_met := np.bincount(ids[places], minlength=size) > 0)
        ids[places] = (size - 1 + np.cumsum(is_met))[ids[places]]
        twins = [block.words[number] for number in met.tolist()]
        return block.extended(twins, key(TWIN, block.keys.take(met)), ids, block.offsets)


def _by_first_rules(rules: Rules) -> Read:
    words_of = str.split if rules.pretokenized else first_rules.splitter(rules)
    return lambda string, _: tuple([(word, "") for word in words_of(string)])


def _forms(
    section: int, block: Block, found: pa.LargeListArray, uses: np.ndarray, first_twin: int
) -> pa.Table:
    starts = found.offsets.to_numpy()
    owners = np.repeat(np.arange(len(found)), np.diff(starts))
    differs = found.values.field("written").is_valid().to_numpy(False)
    rows = np.flatnonzero(differs & (uses[owners] > 0))
    owners, (words, written) = owners[rows], found.values.take(rows).flatten()
    blind, counts = owners >= first_twin, uses[owners]
    keys = key(blind, section, block.keys.take(owners), rows - starts[owners])
    return pa.table([words, keys, counts, written, counts * ~blind], schema=FORMS)


def _marking_dropped(read: Read, rules: Rules, lexicon: Lexicon | None) -> Read:
    """`read`, with a mark in place of each token that cleaning drops.

    The first rules have no `lexicon`, and drop a string only as a whole.
    """
    stops = frozenset(rules.stop_words)

    def mark_of(token: str) -> Found:
        word = lexicon.spelling(token) if lexicon else first_rules.normalize(token)
        return ((DROPPED + word if word in stops else DROPPED, ""),)

    def marked(string: str, blind: bool) -> Found:
        if lexicon and string.startswith(negation.SPENT):
            before, spent = negation.parts_of_spent(string)
            return marked(before, blind) + (
                lexicon.if_kept(spent) or mark_of(lexicon.script.plain(spent))
            )
        if lexicon and " " not in string and not string.startswith(negation.SIGNS):
            found = (lexicon.of_token(t, blind) or mark_of(t) for t in lexicon.tokens(string))
            return tuple(pair for pairs in found for pair in pairs)
        bare = _AROUND.sub("", string)
        return read(string, blind) or (mark_of(bare) if bare else ())

    return marked
