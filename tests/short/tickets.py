"""Texts of a few words on known subjects."""

from typing import NamedTuple

import numpy as np

from tests.planted import THEMES

COOKING = "oven flour butter recipe dough pastry sugar garlic onion soup sauce cheese"
_OPENINGS = "What about the", "Tell me of the", "We saw the", "Is this the", "Why the", "The"


class Tickets(NamedTuple):
    texts: list
    classes: np.ndarray


def tickets(count=320, seed=0, themes=THEMES, words=3):
    rng = np.random.default_rng(seed)
    classes = rng.permutation(count) % len(themes)
    drawn = (rng.choice(themes[k].split(), words, replace=False) for k in classes)
    return Tickets([f"{rng.choice(_OPENINGS)} {' and '.join(own)}" for own in drawn], classes)


def shuffled(texts, seed=0):
    words = np.random.default_rng(seed).permutation(" ".join(texts).split())
    ends = np.cumsum([len(text.split()) for text in texts])
    return [" ".join(own) for own in np.split(words, ends[:-1])]


def topic_of(model, word):
    return next(k for k, words in enumerate(model.topics_) if word in words[:12])
