"""Cleaning one piece of a corpus after another, with a memory of the strings that came before."""

from __future__ import annotations

import gc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from topicpiece.kernels import ragged
from topicpiece.text import debris, dropped, first_rules, phrases, spacy_lemmas, strings
from topicpiece.text.capitals import Capitals
from topicpiece.text.lexicon import Found, Lexicon
from topicpiece.text.memo import Memo
from topicpiece.text.rules import Rules
from topicpiece.text.sections import Piece
from topicpiece.text.strings import TWIN, Block, key
from topicpiece.text.tally import FORMS, WORDS, Tally

MEMO_BYTES = 1 << 27  # past which all is forgotten, since a real corpus never runs out of strings


@dataclass(frozen=True)
class Cleaned:
    ids: np.ndarray  # rows of the tally's words
    lengths: np.ndarray
    tally: Tally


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
        self._rules, self._lexicon = rules, Lexicon(rules) if rules.rules > 1 else None
        self._parts = self._lexicon.parts if self._lexicon else cache(first_rules.parts)
        read = self._lexicon.found if self._lexicon else _by_first_rules(rules)
        if rules.marks_dropped:
            read = dropped.keeping_dropped(read, rules, self._lexicon)
        self._telling, self._blind = Memo(read, blind=False), Memo(read, blind=True)

    @property
    def nbytes(self) -> int:
        return self._telling.nbytes + self._blind.nbytes

    def cleaned(self, piece: Piece) -> Cleaned:
        lexicon = self._lexicon
        block = strings.split_at_spaces(self._rewritten(piece.texts), piece.first)
        block = lexicon.lists.joined(block) if lexicon else block
        block = phrases.joined(block, self._rules.phrases, self._parts)
        found, forms = self._telling(block.strings), FORMS.empty_table()
        if lexicon:
            capitals = Capitals.of(block, lexicon)
            block = self._with_twins(block, capitals)
            twins = block.strings[len(found) :]
            found = pa.concat_arrays([found, self._blind(twins)])
            forms = _forms(piece.section, block, found, capitals, len(found) - len(twins))

        starts, words = found.offsets.to_numpy(), found.values.field("word").dictionary_encode()
        ids, lengths = ragged.expanded(block.ids, block.offsets, words.indices.to_numpy(), starts)
        firsts = np.unique(words.indices, return_index=True)[1]
        owners = np.searchsorted(starts, firsts, "right") - 1
        keys = key(piece.section, block.keys.take(owners), firsts - starts[owners])
        counts = np.bincount(ids, minlength=len(firsts))
        table = pa.table([words.dictionary, keys, counts], schema=WORDS)
        matched = frozenset(lexicon.lists.matched if lexicon else ())
        return Cleaned(ids, lengths, Tally(table, forms, matched))

    def _rewritten(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        rules, pipeline = self._rules, self._rules.spacy_model
        if self._lexicon:
            if pipeline:
                texts = debris.mended(texts, rules.language)
                texts = spacy_lemmas.lemmatized_around_terms(texts, pipeline, self._lexicon)
            return debris.mended(texts, rules.language)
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


def _by_first_rules(rules: Rules) -> Callable[[str, bool], Found]:
    words_of = str.split if rules.pretokenized else first_rules.splitter(rules)
    return lambda string, _: tuple([(word, "") for word in words_of(string)])


def _forms(
    section: int, block: Block, found: pa.LargeListArray, capitals: Capitals, first_twin: int
) -> pa.Table:
    uses = np.bincount(block.ids[capitals.places], minlength=len(found))
    starts = found.offsets.to_numpy()
    owners = np.repeat(np.arange(len(found)), np.diff(starts))
    capital = found.values.field("written").is_valid().to_numpy(False)
    rows = np.flatnonzero(capital & (uses[owners] > 0))
    owners, (words, written) = owners[rows], found.values.take(rows).flatten()
    blind, counts = owners >= first_twin, uses[owners]
    keys = key(blind, section, block.keys.take(owners), rows - starts[owners])
    return pa.table([words, keys, counts, written, counts * ~blind], schema=FORMS)
