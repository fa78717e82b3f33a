"""LaTeX in a text: its commands go, and the words of their arguments stay whole."""

from __future__ import annotations

import re
import unicodedata

_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`'^~=u.\"rHvck", _MARKS, strict=True))
_LETTERS = {"ss": "ß", "o": "ø", "O": "Ø", "l": "ł", "L": "Ł", "ae": "æ", "oe": "œ", "aa": "å"}
_SYMBOLS = """
    alpha beta gamma delta epsilon lambda sigma theta omega mu pi leq geq approx sim times pm infty
    cdot ldots dots item noindent newline rightarrow textbackslash
"""
# A backslash alone is no sign: paths have them, and some exports put one for a line's end.
_SIGN = re.compile(
    r"\\[A-Za-z]+\*?(?:\[[^\[\]]*\])?\{|\{\\[A-Za-z'\"`^~]|[A-Za-z]\\[\"`^~][aeinouAEINOU{]"
    r"|[A-Za-z]\\'[aeiou{]|\$[^$\s]*\\[A-Za-z]|\\[A-Za-z][^$\s]*\$|\\[(\[]|\$_"
    rf"|(?<![\w:])\\(?:{'|'.join(_SYMBOLS.split())})\b"
)
_ACCENT = re.compile(r"\\(?:([`'^~=.\"])|([urHvck])(?=[{ ]) ?)(?:\{\\?([A-Za-z])\}|\\?([A-Za-z]))")
_LETTER = re.compile(rf"\\({'|'.join(_LETTERS)})(?:\{{\}}|(?![A-Za-z]) ?)")
# Their first argument is a key, a file or a measure.
_UNREAD = re.compile(
    r"\\(?:[a-z]*cite[a-z]*|(?:eq|page|auto|[cC]|h)?ref|label|url|begin|end|input|include[a-z]*"
    r"|usepackage|documentclass|bibliography[a-z]*|(?:text)?color|[hv]space|setlength)"
    r"\*?(?:\[[^\[\]]*\])*\{[^{}]*\}"
)
# These may stand within a word, as in "\textbf{B}idirectional" and "na{ï}ve".
_STYLED = re.compile(
    r"\\(?:text[a-z]{2}|emph|underline|mbox)\{([^{}]*)\}"
    r"|\{\\(?:bf|it|em|sc|tt|rm|sf|sl)\b ?([^{}]*)\}"
)
_ARGUMENT = re.compile(r"\\[A-Za-z]+\*?\{([^{}]*)\}")
_GROUPED = re.compile(r"(?<![_^}])\{([^\W\d_]+)\}")
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z])\$_\{?(\d+)\}?\$")  # "CO$_2$"
_COMMAND = re.compile(r"\\[A-Za-z]+\*?")
_SPACE = re.compile(r"\\[\\,;:! ]|~")
_ESCAPED = re.compile(r"\\(?:-|([&%#$_]))")
_DEEPEST = 3


def without_commands(text: str) -> str:
    if not (("\\" in text or "$_" in text) and _SIGN.search(text)):
        return text
    text = _LETTER.sub(lambda found: _LETTERS[found[1]], _ACCENT.sub(_accented, text))
    text = _UNREAD.sub(" ", _SPACE.sub(" ", text))
    for _ in range(_DEEPEST):
        text = _STYLED.sub(r"\1\2", text)
    text = _COMMAND.sub(" ", _GROUPED.sub(r"\1", _ARGUMENT.sub(r" \1 ", text)))
    return _ESCAPED.sub(r"\1", _SUBSCRIPT.sub(r"\1", text))


def _accented(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", (found[3] or found[4]) + _ACCENTS[found[1] or found[2]])
