"""Which export a file is. Most are saved as `.txt`, so their first lines decide."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from topicpiece.inputs.exports import chats, news, references
from topicpiece.inputs.opening import suffix
from topicpiece.inputs.tables import Records

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # a terminal's, which would hide how a line begins

Reader = Callable[[str, Path], Records]  # of the file's whole text


def reader_of(path: Path, start: str) -> Reader | None:
    """`start` is the beginning of a text file."""
    reader = _reader_of(path, _COLOUR.sub("", start))
    if reader is None:
        return None
    return lambda text, path: reader(_COLOUR.sub("", text), path)


def _reader_of(path: Path, start: str) -> Reader | None:
    for style in references.STYLES:
        if style.opens(start):
            return style.read
    if references.is_bibtex(start) or suffix(path) in (".bib", ".bibtex"):
        return references.read_bibtex
    if chats.is_chat(start, path):
        return chats.read_chat
    return news.read_nexis if news.is_nexis(start) else None
