"""Installed fonts for the letters that matplotlib's own lacks."""

from __future__ import annotations

import unicodedata
from collections.abc import Set
from contextlib import suppress

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_CJK = "CJK JP"
# By the first word of a letter's name in Unicode, where that is not the name of Noto's font.
_NOTO = {"CJK": _CJK, "HIRAGANA": _CJK, "KATAKANA": _CJK, "HANGUL": _CJK, "FULLWIDTH": _CJK}


def fonts_for(letters: Set[str]) -> tuple[list[str], set[str]]:
    """The families to fall back on, and the letters that none has."""
    usual = font_manager.findfont(font_manager.FontProperties())
    lacking = {c for c in letters if c.isprintable() and not c.isspace()}
    lacking, families = lacking - _among(lacking, usual), []
    upright = (f for f in font_manager.fontManager.ttflist if f.style == "normal")
    for font in sorted(upright, key=lambda f: ("Noto Sans" not in f.name, "Sans" not in f.name)):
        # Last Resort has a box for every letter.
        if lacking and "Last Resort" not in font.name and (found := _among(lacking, font.fname)):
            lacking -= found
            families.append(font.name)
    return families, lacking


def advice(lacking: Set[str]) -> str:
    fonts = (_font_with(letter) for letter in sorted(lacking) if letter.isalpha())
    named = " and ".join(dict.fromkeys(fonts)) or "Noto Emoji or Noto Sans Symbols"
    return (
        f"No installed font has {' '.join(sorted(lacking)[:5])}, so the figure shows boxes. "
        f"Install {named}, and delete the fontlist files in {matplotlib.get_cachedir()}."
    )


def _font_with(letter: str) -> str:
    script = unicodedata.name(letter, "CJK").split()[0].partition("-")[0]
    return f"Noto Sans {_NOTO.get(script, script.title())}"


def _among(letters: Set[str], path: str) -> set[str]:
    with suppress(OSError, RuntimeError):  # removed since matplotlib listed it, or only bitmaps
        font = FT2Font(path)
        return {letter for letter in letters if font.scalable and font.get_char_index(ord(letter))}
    return set()
