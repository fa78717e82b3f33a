"""The passes over numbered strings, beside plain Python."""

from itertools import pairwise

import numpy as np

from topicpiece.kernels import lookups, ragged

STRINGS = 12
_random = np.random.default_rng(0)
TEXTS = [[], *(_random.integers(STRINGS, size=n % 7).tolist() for n in range(60)), []]
IDS, OFFSETS = ragged.flatten(TEXTS)


def test_counts_and_sums():
    assert lookups.counts(IDS, 15).tolist() == np.bincount(IDS, minlength=15).tolist()
    sums = lookups.sums(np.arange(STRINGS) ** 2, IDS, OFFSETS)
    assert sums.tolist() == [sum(n**2 for n in text) for text in TEXTS]


def test_a_string_gives_no_word_one_or_several():
    words = [list(range(n, n + (n + 1) % 4)) for n in range(STRINGS)]
    uses = lookups.counts(IDS, STRINGS)
    ids, lengths = lookups.expanded(IDS, OFFSETS, *ragged.flatten(words), uses)
    assert ids.tolist() == [word for n in IDS for word in words[n]]
    assert lengths.tolist() == [sum(len(words[n]) for n in text) for text in TEXTS]


def test_a_pair_is_within_one_text():
    opens, closes = np.arange(STRINGS) % 2 > 0, np.arange(STRINGS) % 3 > 0
    expected = [
        start + place
        for start, text in zip(OFFSETS, TEXTS, strict=False)
        for place, (one, other) in enumerate(pairwise(text))
        if opens[one] and closes[other]
    ]
    assert lookups.pairs(opens, closes, IDS, OFFSETS).tolist() == expected != []
