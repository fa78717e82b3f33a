"""Users' text, made harmless wherever it is shown."""

from __future__ import annotations

import re

_BLANK = re.compile(r"[\r\v\f\x85\u2028\u2029]")
# These turn the direction of whatever follows them, beyond the text that they are in.
_DIRECTIONS = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
# A terminal obeys these, and XML or TeX refuses them.
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def harmless(text: str) -> str:
    r"""Control characters are spelled out, as in `\x1b`. Tabs and line feeds stay."""
    if text.isprintable():
        return text
    text = _DIRECTIONS.sub("", _BLANK.sub(" ", text))
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def harmless_line(text: str) -> str:
    """The same, on one line."""
    if text.isprintable() and "  " not in text:
        return text
    return re.sub(r"\s+", " ", harmless(text))
