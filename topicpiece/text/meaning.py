"""Static vectors for short English texts, whose few words say too little of their subject.

A text's vector is the sum of its tokens', which come with the wordllama package. It has length
`LENGTH` and whole numbers as its parts, so it takes a byte a dimension.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from safetensors.numpy import load
from scipy import sparse

from topicpiece.kernels import ragged
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.text import patterns, strings
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.lexicon import Lexicon
from topicpiece.text.negation import negated
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK

if TYPE_CHECKING:
    from tokenizers import Tokenizer

WIDTH, LENGTH = 256, 400
PACKAGE = "wordllama"
_FILES = "weights/l2_supercat_256.safetensors", "tokenizers/l2_supercat_tokenizer_config.json"
SHORT, _HELPED = 15, 25  # cleaned words, below which a text is short, and gains by its vector
_LONGEST = 255
_LENGTHS, _WEIGHTS = (6, _HELPED), (0.85, 0.5)  # by the length of a text
_BLOCK = 1 << 14  # texts
_FLATTENING = 0.4  # of the tokens' lengths, so that "why" and "when" count for something
_ACRONYM = 4  # letters, at most
_NEGATED, _NEGATOR = 1.2, 0.8  # times their vectors
# Numbers and punctuation would gather topics. "C#" and "C++" keep their signs.
_NO_WORD = r"\S*\pN\S*\pN\S*\pN\S*|[^\p{Latin}'#+.-]+"
_NO_LETTERS = regex.compile(r"\d|[^\P{L}\p{Latin}]")  # that the vectors know: codes, other scripts
_LOOSE_SIGNS = r"(?:^|\s)['#+.-]+|['.-]+(?:\s|$)|\.\.+"


@dataclass(frozen=True)
class _Table:
    tokenizer: Tokenizer
    vectors: np.ndarray
    digest: str


@cache
def _table() -> _Table:
    from tokenizers import Tokenizer

    folder = Path(str(distribution(PACKAGE).locate_file(PACKAGE)))
    weights, pieces = ((folder / name).read_bytes() for name in _FILES)
    vectors = load(weights)["embedding.weight"].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) ** _FLATTENING
    # A wheel for Windows may have other line ends.
    found = hashlib.sha256(weights + b"".join(pieces.split())).hexdigest()[:16]
    return _Table(Tokenizer.from_buffer(pieces), vectors, found)


def digest() -> str:
    """Of the installed vectors and their tokenizer."""
    return _table().digest


def require(wanted: str, version: str) -> None:
    if digest() != wanted:
        raise InputError(
            f"The installed {PACKAGE} has other vectors than this run was fitted with, and would "
            f"give other shares. Run `pip install --force-reinstall {PACKAGE}=={version}`."
        )


def is_short(corpus: Corpus, words: int = SHORT) -> bool:
    """Whether most texts have fewer words, of those that have any."""
    texts = _by_length(corpus)[1:]
    return bool(texts[: words - 1].sum() > texts.sum() / 2)


def _by_length(corpus: Corpus) -> np.ndarray:
    lengths = (block.lengths.clip(max=_LONGEST) for block in corpus.blocks())
    return np.sum([np.bincount(some, minlength=_LONGEST + 1) for some in lengths], 0)


def weight_for(corpus: Corpus, cleaner: Cleaner, wanted: float | None) -> float:
    """The vectors' part beside the words. Longer texts' words say more than these vectors do."""
    if cleaner.pretokenized or cleaner.language != "en" or cleaner.rules < 3:
        if wanted:
            raise InputError(
                f"{spelled('model.options.meaning')} needs English texts, and today's cleaning."
            )
        return 0.0
    if wanted is not None:
        return wanted
    are_words = np.array([not _NO_LETTERS.search(word) for word in corpus.words], bool)
    if not is_short(corpus, _HELPED) or corpus.frequencies() @ are_words < len(corpus.ids) / 2:
        return 0.0
    # Of the text that the middle word is in. Reviews are mostly short, but say most in the others.
    words = (_by_length(corpus) * np.arange(_LONGEST + 1)).cumsum()
    return round(float(np.interp(words.searchsorted(words[-1] / 2), _LENGTHS, _WEIGHTS)), 2)


def of_texts(
    texts: pa.ChunkedArray, corpus: Corpus, cleaner: Cleaner, only: Collection[str] | None = None
) -> np.ndarray:
    """A row of int8 for each text, of which `corpus` has the words. Without a word it is 0.

    With `only`, the vectors hold nothing but those words and the function words.
    """
    lexicon = Lexicon(cleaner)
    if only is not None:
        only = set(only)
        corpus = corpus.restrict([word for word in corpus.words if word in only])

    def is_read(string: str) -> bool:
        if (word := lexicon.spelling(string)) in lexicon.stops:
            return not lexicon.lists.has(word)
        words = lexicon.words(string)
        return (only is None or only.issuperset(words)) and (
            bool(words) or (only is None and bool(word) and not lexicon.is_dropped(word))
        )

    def blocks() -> Iterator[np.ndarray]:
        for start in range(0, len(texts), _BLOCK):
            block = _strings(cleaner.for_encoder(texts[start : start + _BLOCK]))
            if only is not None or cleaner.listed_stops:
                block = block.restrict(list(filter(is_read, block.words)))
            sums = block.counts().sqrt() @ _of_strings(block.words)
            words = corpus.between(start, start + len(block))
            yield _packed((sums + _negations(words)) * (words.lengths > 0)[:, None])
            mapped.release()

    return mapped.joined(blocks(), np.int8, (WIDTH,))


def vectors_of(corpus: Corpus) -> np.ndarray:
    """From the cleaned words alone. Each row has length 1, or is 0."""

    def blocks() -> Iterator[np.ndarray]:
        for start in range(0, len(corpus), _BLOCK):
            block = _used(corpus.between(start, min(start + _BLOCK, len(corpus))))
            yield _unit(block.counts().sqrt() @ of_words(block.words) + _negations(block))
            mapped.release()

    return mapped.joined(blocks(), np.float32, (WIDTH,))


def vectors_over(words: list[str]) -> Callable[[Corpus], np.ndarray]:
    """`vectors_of`, for many parts of one corpus. It reads each of its `words` only once."""

    def blocks() -> Iterator[np.ndarray]:
        for start in range(0, len(words), _BLOCK):
            some = words[start : start + _BLOCK]
            yield of_words(some) + _negations(Corpus.from_words([word] for word in some))

    table = mapped.joined(blocks(), np.float32, (WIDTH,))

    def vectors(part: Corpus) -> np.ndarray:
        counts = part.counts()
        used = np.flatnonzero(np.bincount(counts.indices))
        return _unit(counts[:, used].sqrt() @ mapped.take(table, used))

    return vectors


def stand_ins(corpus: Corpus, centre: np.ndarray | None) -> np.ndarray:
    """For `of_texts`, where the texts are gone. `centre` was their vectors' mean."""
    found = vectors_of(corpus)
    sums = np.sum([block.sum(0) for block in mapped.blocks_of(found)], 0)
    mean = sums / max(sum(int(block.any(1).sum()) for block in mapped.blocks_of(found)), 1)
    shift = 0 if centre is None else centre / LENGTH - mean
    blocks = (
        (block + shift) * np.any(block, 1, keepdims=True) for block in mapped.blocks_of(found)
    )
    return mapped.joined(map(_packed, blocks), np.int8, (WIDTH,))


def of_words(words: list[str]) -> np.ndarray:
    """Of cleaned words. One without a letter, as a hidden one is, has 0."""
    plain = [word.removesuffix(MARK).replace(JOINER, " ") for word in words]
    return _of_strings([word if any(map(str.isalpha, word)) else "" for word in plain])


def _strings(texts: pa.ChunkedArray) -> Corpus:
    plain = patterns.replaced(pc.utf8_normalize(strings.joined(texts), "NFKC"), "[’‘ʼ]", "'")
    for pattern in (_NO_WORD, _LOOSE_SIGNS, _LOOSE_SIGNS):
        plain = patterns.replaced(plain, pattern, " ")
    return strings.split_at_spaces(pa.chunked_array([plain]))


def _of_strings(written: list[str]) -> np.ndarray:
    """As written and in lower case. A word in capitals is cut into letters that mean nothing."""
    own = [
        text.capitalize() if text.isupper() and len(text) > _ACRONYM else text for text in written
    ]
    table, both = _table(), [*own, *map(str.lower, written)]
    encoded = table.tokenizer.encode_batch_fast(both, add_special_tokens=False)
    ids, offsets = ragged.flatten([each.ids for each in encoded])
    shape = len(both), len(table.vectors)
    tokens = sparse.csr_array((np.ones(len(ids), np.float32), ids, offsets), shape)
    return (tokens[: len(own)] + tokens[len(own) :]) @ table.vectors


def _negations(corpus: Corpus) -> np.ndarray:
    """What puts a direction of its own in the place of each negated word and its negator.

    The word's dimensions move on by one, so "not work" is like "not function", and unlike both
    "work" and "not know".
    """
    corpus = _used(corpus)
    if not (plain := {word: found for word in corpus.words if (found := negated(word, "en"))}):
        return np.zeros((len(corpus), WIDTH), np.float32)
    vectors = of_words(list(plain.values()))
    change = _NEGATED * np.roll(vectors, 1, axis=1) - vectors - _NEGATOR * of_words(["not"])
    return corpus.restrict(list(plain)).counts().sqrt() @ change


def _used(block: Corpus) -> Corpus:
    numbers, ids = np.unique(block.ids, return_inverse=True)
    return Corpus([block.words[n] for n in numbers.tolist()], ids.astype(np.int32), block.offsets)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)


def _packed(vectors: np.ndarray) -> np.ndarray:
    return (LENGTH * _unit(vectors)).round().clip(-127, 127).astype(np.int8)
