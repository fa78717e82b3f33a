"""Frequent phrases, joined before lemmatising so that "United States" is not "unite state".

A phrase is two or three words with only white space between them, none of them a stop word.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.text import patterns
from topicpiece.text.strings import PAIRED, Block, key

# A string's one word, if it has just one, between whether each end is free of punctuation.
Parts = Callable[[str], tuple[bool, str, bool]]

JOINER = "_"
_MOST = 2000  # in each round
_ROUNDS = 2  # the second adds a word to a pair
_NPMI, _NPMI_OF_NAMES = 0.65, 0.4
_NPMI_OF_LONGER = 0.8


def learn(block: Block, parts: Parts, is_stop: Callable[[str], bool]) -> list[str]:
    """Neighbours that all but need each other, by NPMI; less so if they are written as a name."""
    found: list[str] = []
    is_stop = cache(is_stop)
    for number in range(_ROUNDS):
        words, ids, places = _neighbours(block, parts, is_stop, range(len(block.words)))
        ids = ids[block.ids]
        total, first, second = len(ids), ids[places], ids[places + 1]
        singles = np.bincount(ids[ids >= 0], minlength=len(words))
        pairs, of_place, counts = np.unique(
            first * np.int64(len(singles)) + second, return_inverse=True, return_counts=True
        )
        first, second = np.divmod(pairs, max(len(singles), 1))
        npmi = np.log(counts * total / singles[first] / singles[second]) / np.log(total / counts)
        capital = np.array([string != string.lower() for string in block.words])[block.ids]
        is_name = np.bincount(of_place, capital[places] & capital[places + 1]) >= 0.9 * counts
        needed = _NPMI_OF_LONGER if number else np.where(is_name, _NPMI_OF_NAMES, _NPMI)
        passed = (npmi >= needed) & (counts >= max(5, total**0.25 / 2)) & (first != second)
        best = np.flatnonzero(passed)[np.argsort(-counts[passed], kind="stable")][:_MOST]
        new = [f"{words[first[p]]}{JOINER}{words[second[p]]}" for p in best]
        found += [phrase for phrase in new if phrase.count(JOINER) == number + 1]
        if number + 1 < _ROUNDS:
            block = _joined_once(block, _Halves.of(tuple(found)), parts, number)
    return list(dict.fromkeys(found))


def joined(block: Block, phrases: Sequence[str], parts: Parts) -> Block:
    """The strings of each phrase as one, with a space between. Earlier phrases win an overlap."""
    halves = _Halves.of(tuple(phrases))
    for number in range(halves.rounds):
        block = _joined_once(block, halves, parts, number)
    return block


@dataclass(frozen=True)
class _Halves:
    """Each way to make the phrases of two parts."""

    ranks: dict[tuple[str, str], int]
    unranked: int
    wanted: frozenset[str]
    solid: pa.Array  # the same, without hyphens
    rounds: int

    @staticmethod
    @lru_cache(8)
    def of(phrases: tuple[str, ...]) -> _Halves:
        ranks = {}
        for rank, phrase in enumerate(phrases):
            for cut in (place for place, letter in enumerate(phrase) if letter == JOINER):
                ranks[phrase[:cut], phrase[cut + 1 :]] = rank
        wanted = frozenset(half for pair in ranks for half in pair)
        solid = pa.array([word.replace("-", "") for word in wanted], pa.large_string())
        rounds = max((phrase.count(JOINER) for phrase in phrases), default=0)
        return _Halves(ranks, len(phrases), wanted, solid, rounds)


def _joined_once(block: Block, halves: _Halves, parts: Parts, round_: int) -> Block:
    likely = _candidates(block.strings, halves.solid)
    words, ids, places = _neighbours(block, parts, lambda word: word not in halves.wanted, likely)
    size, unranked = len(words), halves.unranked
    first, second = ids[block.ids[places]], ids[block.ids[places + 1]]
    met = pa.array(first * np.int64(size) + second).dictionary_encode()
    named = (
        (words[pair // size], words[pair % size]) for pair in met.dictionary.to_numpy().tolist()
    )
    ranks = np.array([halves.ranks.get(pair, unranked) for pair in named], int)
    ranks = ranks[met.indices.to_numpy()]
    places, ranks = places[ranks < unranked], ranks[ranks < unranked]
    if not len(places):
        return block
    touching, lost = np.diff(places) == 1, np.zeros(len(places), bool)
    lost[1:] |= touching & (ranks[:-1] <= ranks[1:])
    lost[:-1] |= touching & (ranks[:-1] > ranks[1:])
    places = places[~lost]

    ids, size = block.ids, len(block.words)
    pairs, of_place = np.unique(ids[places] * np.int64(size) + ids[places + 1], return_inverse=True)
    ids = np.delete(ids, places + 1)
    ids[places - np.arange(len(places))] = size + of_place
    new = [f"{block.words[pair // size]} {block.words[pair % size]}" for pair in pairs.tolist()]
    offsets = block.offsets - np.searchsorted(places, block.offsets)
    keys = key(PAIRED + round_, *map(block.keys.take, np.divmod(pairs, size)))
    return block.extended(new, keys, ids, offsets)


def _candidates(strings: pa.Array, solid: pa.Array) -> list[int]:
    """The numbers of the strings that may be among those. Arrow rules out nearly all the others."""
    bare = pc.ascii_trim(strings, '.,;:!?"()[]')
    # "I" has another lower case in Turkish.
    plain = pc.and_not(pc.ascii_is_alpha(bare), pc.match_substring(bare, "I"))
    possible, others = pc.is_in(pc.ascii_lower(bare), solid).to_numpy(False), ~plain.to_numpy(False)
    possible[others] = ~patterns.having(bare.filter(others), r"[0-9]|\pL-\pL")
    return np.flatnonzero(possible).tolist()


def _neighbours(
    block: Block, parts: Parts, is_barred: Callable[[str], bool], strings: Iterable[int]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words, each string's number among them or -1, and the places where a pair can start."""
    from topicpiece.kernels import lookups  # numba is slow to import

    numbers: dict[str, int] = {}
    ids = np.full(len(block.words), -1, np.int32)
    opens, closes = np.zeros((2, len(ids)), bool)
    for number in strings:
        bare_start, word, bare_end = parts(block.words[number])
        if word and not is_barred(word):
            ids[number] = numbers.setdefault(word, len(numbers))
            closes[number], opens[number] = bare_start, bare_end
    return list(numbers), ids, lookups.pairs(opens, closes, block.ids, block.offsets)
