"""Breaking up coined compounds, such as "supermatrices" (the BPE paper's Appendix A.1)."""

from __future__ import annotations

import simplemma

_MIN_PART = 4  # shorter words turn up inside others by chance
_PREFIXES = ("non", "neo", "bio", "geo", "eco", "sub", "pre", "tri")


def split_compound(word: str, language: str) -> list[str]:
    """Two dictionary words that make up a word which the dictionary lacks; else the word.

    Of several splits, the most even one wins.
    """
    if simplemma.is_known(word, language):
        return [word]

    def known(part: str) -> bool:
        return len(part) >= _MIN_PART and simplemma.is_known(part, language)

    for cut in sorted(range(3, len(word)), key=lambda cut: abs(2 * cut - len(word))):
        head, tail = word[:cut], word[cut:]
        if known(tail) and (known(head) or head in _PREFIXES):
            return [head, tail]
    return [word]
