"""Texts as an encoder should read them: natural prose, less the debris and the frames."""

from __future__ import annotations

import re
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.support import mapped
from topicpiece.text import debris, frames
from topicpiece.text.lists import Lists
from topicpiece.text.rules import Rules
from topicpiece.text.strings import joined

_SUSPECT = rf"#|{debris.MAY_BE_ADDRESS.pattern}"
_SUSPECT_STRING = re.compile(rf"(?<!\S)\S*?(?:{_SUSPECT})\S*")
_HASHTAG = re.compile(r"(?<![\w&])#([^\W\d]\w*)")


def of(texts: pa.ChunkedArray, rules: Rules) -> pa.ChunkedArray:
    """A text that has neither stays exactly as it is."""
    parts = map(partial(_of_part, rules=rules, lists=Lists(rules)), mapped.parts_of(texts))
    return mapped.column((part.cast(texts.type) for part in parts), texts.type)


def _of_part(texts: pa.ChunkedArray, rules: Rules, lists: Lists) -> pa.Array:
    prose = joined(debris.without_markup(texts, rules))
    if rules.frames:  # which are known only as cleaning sees them, without a few verbs
        mended = debris.mended(texts, rules)
        unframed = joined(frames.removed(mended, rules))
        closed = pc.replace_substring(unframed, frames.GAP, "\n")
        prose = pc.if_else(pc.equal(unframed, joined(mended)), prose, closed)
    prose = _without_addresses(prose, lists)
    changed = pc.not_equal(prose, joined(texts))
    tidy = pc.replace_substring_regex(prose.filter(changed), r"[ \t]+", " ")
    tidy = pc.replace_substring_regex(tidy, r" ?\r?\n\s*", "\n")
    return pc.replace_with_mask(prose, changed, pc.utf8_trim_whitespace(tidy))


def _without_addresses(texts: pa.Array, lists: Lists) -> pa.Array:
    """And without the signs of hashtags."""

    def of_string(found: re.Match[str]) -> str:
        string = debris.ADDRESS.sub(lambda a: a[0] if lists.kept(a[0]) else " ", found[0])
        return _HASHTAG.sub(lambda tag: tag[0] if lists.kept(tag[0]) else tag[1], string)

    suspect = pc.match_substring_regex(texts, _SUSPECT)
    new = [_SUSPECT_STRING.sub(of_string, text) for text in texts.filter(suspect).to_pylist()]
    return pc.replace_with_mask(texts, suspect, pa.array(new, texts.type))
