"""Where a text's capitals say something.

They say nothing at the start of a sentence, among other words in capitals, or in a text with none.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from topicpiece.kernels import ragged
from topicpiece.text import patterns
from topicpiece.text.lexicon import Lexicon
from topicpiece.text.strings import Block

_ENDS_SENTENCE = r"""^\PL*$|[.!?:…"”»][\pP'"]*$|^\(?\pL\)$"""
_FIRST_CAPITAL = r"^\PL*\p{Lu}\P{Lu}*$|^\p{Lu}{4,}:$"  # or a label, such as "NOTE:"
_OPENS_QUOTE = r"""^["“‘'«„]"""


@dataclass(frozen=True)
class Capitals:
    places: np.ndarray  # of a block's strings that have a capital
    blind: np.ndarray  # for each of those places
    caseless: np.ndarray  # for each text: whether it is all in lower case

    @classmethod
    def of(cls, block: Block, lexicon: Lexicon) -> Capitals:
        strings, ids = block.strings, block.ids

        def having(pattern: str, among: np.ndarray) -> np.ndarray:
            found = np.zeros(len(strings), bool)
            found[among] = patterns.having(strings.filter(among), pattern)
            return found

        letters = pc.ascii_is_alpha(strings).to_numpy(False)
        capital = having(r"\p{Lu}", ~(letters & pc.ascii_is_lower(strings).to_numpy(False)))
        places = np.flatnonzero(ragged.looked_up(capital, ids))
        counts = np.diff(np.searchsorted(places, block.offsets))
        own, texts = ids[places], np.repeat(np.arange(len(block)), counts)
        first, last = places == block.offsets[texts], places + 1 == block.offsets[texts + 1]
        before, after = ids[places - 1], ids[(places + 1).clip(max=len(ids) - 1)]
        opening = first | having(_ENDS_SENTENCE, ~letters)[before]
        opening |= having(_OPENS_QUOTE, capital & ~letters)[own]
        blind = opening & having(_FIRST_CAPITAL, capital)[own]

        upper = pc.utf8_is_upper(strings).to_numpy(False)
        loud = np.zeros(len(upper), bool)  # an ordinary word in capitals
        loud[upper] = [_is_loud(block.words[n], lexicon) for n in np.flatnonzero(upper)]
        shouted = (loud[before] & ~first) | (loud[after] & ~last)
        # Three in a row are a headline even if they are no words, unless commas make them a list.
        run = (upper & ~having("[,;]$", upper))[own] & ~last
        run[:-1] &= (np.diff(places) == 1) & upper[own[1:]]
        run[-1:] = False
        for start in range(3):
            shouted[np.flatnonzero(run[:-1] & run[1:]) + start] = True
        louds, uppers = (np.bincount(texts, kind[own], len(block)) for kind in (loud, upper))
        shouted |= ((louds > 1) & (uppers > 0.7 * block.lengths))[texts]
        return cls(places, blind | (shouted & upper[own]), counts == 0)


def _is_loud(string: str, lexicon: Lexicon) -> bool:
    """Whether a string in capitals is an ordinary word, as in a headline, and no acronym."""
    words = [(lexicon.spelling(t), t) for part in string.split() for t in lexicon.tokens(part)]
    return any(
        len(word) > 1
        and lexicon.is_ordinary(word)
        and not lexicon.is_acronym(token)
        and (len(word) > 4 or not lexicon.may_be_acronym(word) or lexicon.rules.terms is not None)
        for word, token in words
    )
