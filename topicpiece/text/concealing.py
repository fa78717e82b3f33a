"""Words and rules from which no text can be read back, for a run that keeps none."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import regex

from topicpiece.inputs.documents import Documents
from topicpiece.kernels import ragged
from topicpiece.support import mapped
from topicpiece.text import debris, strings
from topicpiece.text.cleaning import SAMPLE_CHARACTERS, Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK

HIDDEN = "\ufffc"  # stands for a word that was left out, so that a document keeps its length
_DIGITS = {ord("0") + n: 0xE000 + n for n in range(10)}  # as signs that no tokenizer reads
_GIVEN = ("stop_words", "listed_stops", "listed_words", "listed_phrases")  # and not learned
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{N}]+")
_DIGEST = regex.compile(r"[0-9a-f]{16,}")
_ACCENT = regex.compile(r"\p{M}")


def records_of(documents: Documents) -> np.ndarray:
    """A number for each document. The paragraphs of one text share theirs, unless it is alone."""
    if documents.record_column and len(documents):
        records = documents.columns[documents.record_column].to_numpy()
        if records[0] != records[-1]:
            return records
    return np.arange(len(documents))


def shared_words(corpus: Corpus, records: np.ndarray | None = None) -> list[str]:
    """Those that two different texts have, in the alphabet's order. Copies of a text are one."""
    size, start = len(corpus.words), 0
    records = np.arange(len(corpus)) if records is None else records
    marks = np.random.default_rng(0).integers(1, 2**62, size)
    last, differs = np.zeros((2, size), np.int64), np.zeros((2, size), bool)
    met = np.zeros(size, bool)
    for block in corpus.blocks():
        ids, is_new = block.ids, ~met[block.ids]
        digests = np.diff(ragged.offsets_of(marks[ids])[block.offsets])  # which may wrap around
        for kind, of_documents in enumerate((records[start : start + len(block)], digests)):
            owners = np.repeat(of_documents, block.lengths)
            last[kind, ids[is_new]] = owners[is_new]
            differs[kind, ids[last[kind, ids] != owners]] = True
        met[ids] = True
        start += len(block)
    words = (corpus.words[number] for number in np.flatnonzero(differs.all(0)))
    return sorted(word for word in words if not word.startswith(HIDDEN))


def only(corpus: Corpus, words: Collection[str]) -> Corpus:
    """To choose a vocabulary from. The usual numbering of words would tell their order."""
    return replace(corpus.restrict(sorted(words)), shown=corpus.shown)


def in_no_order(corpus: Corpus) -> Corpus:
    """Each document's words, sorted by their numbers."""
    return _renumbered(corpus, corpus.words, np.arange(len(corpus.words)))


def concealed(corpus: Corpus, kept: Collection[str], counted: bool) -> Corpus:
    """In no order, and with all but the `kept` words hidden. A matrix's columns stay in place."""
    if counted:
        known = set(kept)
        words = [
            word if word in known else HIDDEN + str(number).translate(_DIGITS)
            for number, word in enumerate(corpus.words)
        ]
        numbers = np.arange(len(words))
    else:
        words = [*sorted(kept), HIDDEN]
        numbers = corpus.numbers_in(words) % len(words)  # which takes -1 to the last
    shown = {word: corpus.shown[word] for word in words if word in corpus.shown}
    return replace(_renumbered(corpus, words, numbers), shown=shown, listed=corpus.listed)


def _renumbered(corpus: Corpus, words: list[str], numbers: np.ndarray) -> Corpus:
    def ordered(block: Corpus) -> tuple[np.ndarray, np.ndarray]:
        starts = np.repeat(np.arange(len(block), dtype=np.int64) * len(words), block.lengths)
        return np.sort(starts + numbers[block.ids]) - starts, block.lengths

    return Corpus.join(words, map(ordered, corpus.blocks()))


def without_rare_entries(cleaner: Cleaner, documents: Documents) -> Cleaner:
    """Less each term, phrase or other entry that it has learned from a single text."""
    index = _index_of(cleaner, documents)
    learned: dict[str, Any] = {}
    for name in (item.name for item in fields(cleaner) if item.name not in _GIVEN):
        match getattr(cleaner, name):
            case dict(entries):
                learned[name] = dict(pair for pair in entries.items() if not index.is_rare(pair))
            case list(entries):
                learned[name] = [entry for entry in entries if not index.is_rare(entry)]
    return replace(cleaner, **learned)


def shared_forms(corpus: Corpus, cleaner: Cleaner, documents: Documents) -> dict[str, str]:
    """Its `shown`, where a form that two texts are not seen to have gives way to the word."""
    others = {w: form for w, form in corpus.shown.items() if _tokens(form) != _tokens(w)}
    if not others:
        return corpus.shown
    index = _index_of(cleaner, documents)
    rare = (word for word, form in others.items() if not index.is_shared(form))
    return corpus.shown | {word: word.removesuffix(MARK).replace(JOINER, " ") for word in rare}


def _index_of(cleaner: Cleaner, documents: Documents) -> _Index:
    rows = strings.sample_rows(documents.texts, SAMPLE_CHARACTERS)
    texts = strings.sample(documents.texts, SAMPLE_CHARACTERS)
    return _Index(debris.mended(texts, cleaner), mapped.take(records_of(documents), rows))


class _Index:
    """Which of some texts have a token, whatever its case and accents."""

    def __init__(self, texts: pa.ChunkedArray, records: np.ndarray) -> None:
        by_record = defaultdict[int, list[str]](list)
        for record, text in zip(records.tolist(), texts.to_pylist(), strict=True):
            by_record[record] += _tokens(text)
        self._texts = list({f" {' '.join(tokens)} " for tokens in by_record.values()})
        self._having = defaultdict[str, list[int]](list)
        for number, text in enumerate(self._texts):
            for token in set(text.split()):
                self._having[token].append(number)

    def is_rare(self, entry: Any) -> bool:
        """Whether it has a word, or words in a row, that just one text has."""
        if isinstance(entry, dict | list | tuple):
            return any(map(self.is_rare, entry.items() if isinstance(entry, dict) else entry))
        if not isinstance(entry, str) or not (tokens := _tokens(entry)):
            return False
        if any(_DIGEST.fullmatch(token) and not self._having[token] for token in tokens):
            return False  # it holds no words
        if any(len(self._having[token]) == 1 for token in tokens):
            return True
        return len(list(islice(self._holders(tokens), 2))) == 1

    def is_shared(self, form: str) -> bool:
        tokens = _tokens(form)
        return bool(tokens) and len(list(islice(self._holders(tokens), 2))) == 2

    def _holders(self, tokens: list[str]) -> Iterator[int]:
        passage = f" {' '.join(tokens)} "
        fewest = min((self._having[token] for token in tokens), key=len)
        return (number for number in fewest if passage in self._texts[number])


def _tokens(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _TOKEN.findall(plain.replace("ı", "i"))
