"""What a text holds that nobody wrote as a word: markup, addresses and a page's line breaks."""

from __future__ import annotations

import html
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.inputs.markup import without_tags
from topicpiece.text import latex, strings
from topicpiece.text.function_words import AS_VERBS
from topicpiece.text.lemmas import is_word
from topicpiece.text.rules import Rules

_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
# Only what is plainly a tag: "a<b and c>d" and a ticker such as <XON> are text.
_OPENING = (
    "br|hr|p|li|div|span|[uo]l|t[dhr]|table|h[1-6]|blockquote|strong|em|b|i|pre|code|body|html"
)
_TAG = (
    rf"</[A-Za-z][A-Za-z0-9:]*>|<(?i:{_OPENING})\s*/?>|<!--[^<]*-->|<!(?i:doctype)"
    r"|<[A-Za-z][A-Za-z0-9]*\s+[A-Za-z:-]+=[^<>]*>|<(?i:img|a|font|p|div|span)\s+[a-z]+="
)
# Among tags, a "<" that opens none. A browser would drop the text from there on.
_STRAY = re.compile(
    r"<(?!/?[A-Za-z][\w:-]*(?:\s*/?>|\s[^<>=]{0,40}=[^<>]*>|\s+[a-z]+=[\"'])|![^<]*>)"
)
_BREAK = re.compile(r"([-\xad‐])([ \t]*[\r\n\f]\s*| )(?=(\w+))")
_HEAD = regex.compile(r"(?r)\p{L}[\p{L}\p{M}]*")
_SUSPECT = rf"{_ENTITY}|{_TAG}|[^\s-][-\xad‐]\s"  # `kernels.marks` knows their signs
_ESCAPINGS = 3  # feeds and exports escape what was escaped already

_REST = r"[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}，。]*"
_SPACED = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Devanagari}\d_"
_HOST = r"(?:[A-Za-z0-9-]{1,63}\.){1,8}"
ADDRESS = regex.compile(
    rf"(?i:(?:https?|ftp)://|\bwww\.|\bmailto:|\bdoi:|\b10\.\d{{4,9}}/){_REST}"
    rf"|(?<![{_SPACED}.+-])[{_SPACED}.+'-]{{1,64}}@[{_SPACED}-]+(?:\.[{_SPACED}-]+)+"
    rf"|(?<![{_SPACED}])@(?:[{_SPACED}]+(?:[.@-][{_SPACED}]+)*|\w{{1,12}}\b)"
    rf"|(?<![A-Za-z0-9.-]){_HOST}[a-z]{{2,6}}/{_REST}"
    # "Booking.com" is a name, and "good.it" lacks a space.
    rf"|(?<![A-Za-z0-9.-])(?=[a-z0-9]){_HOST}(?:com|org|net|gov|edu|int|io|ac|co)(?:\.[a-z]{{2}})?\b"
    r"|(?<![\w/])/?u/[\w-]{3,}|\(cid:\d+\)"
)
MAY_BE_ADDRESS = re.compile(r"[@/]|[.:]\S\S")
_is_entity, _is_tag = re.compile(_ENTITY), re.compile(_TAG)


def mended(texts: pa.ChunkedArray, rules: Rules) -> pa.ChunkedArray:
    """Without markup, and without the verbs that would be taken for nouns."""
    if rules.rules > 2 and (verbs := AS_VERBS.get(rules.language)):
        texts = pc.replace_substring_regex(texts, verbs, r"\1")
    return without_markup(texts, rules)


def without_markup(texts: pa.ChunkedArray, rules: Rules) -> pa.ChunkedArray:
    """And with the words whole that a line's end had broken."""
    from topicpiece.kernels import marks  # numba is slow to import

    is_third = rules.rules > 2
    whole, suspect = strings.joined(texts), np.empty(len(texts), bool)
    marks.mark(*strings.bytes_of(whole), suspect)
    pattern = rf"{_SUSPECT}|\\|\$_" if is_third else _SUSPECT
    if suspect.any():
        found = pc.match_substring_regex(whole.filter(suspect), pattern)
        suspect[suspect.copy()] = found.to_numpy(False)
    if not suspect.any():
        return texts
    some = [_mended(text, rules.dictionary) for text in whole.filter(suspect).to_pylist()]
    new = pa.array(map(latex.without_commands, some) if is_third else some, whole.type)
    return pa.chunked_array([pc.replace_with_mask(whole, suspect, new).cast(texts.type)])


def without_addresses(string: str) -> str:
    """Links, e-mail addresses, handles, and a PDF's marks for the glyphs that it cannot name."""
    return ADDRESS.sub(" ", string) if MAY_BE_ADDRESS.search(string) else string


def _mended(text: str, language: str) -> str:
    tagged = False  # once there were tags, those that were escaped among them are text
    for _ in range(_ESCAPINGS):
        if not tagged and _is_tag.search(text):
            text, tagged = without_tags(_STRAY.sub("&lt;", text)), True
        elif _is_entity.search(text):
            text = _is_entity.sub(lambda entity: html.unescape(entity[0]), text)
        else:
            break

    def between(found: re.Match[str]) -> str:
        head = _HEAD.match(text, max(found.start() - 64, 0), found.start())
        return _between(head[0], found[1], found[2], found[3], language) if head else found[0]

    return _BREAK.sub(between, text)


def _between(head: str, hyphen: str, gap: str, tail: str, language: str) -> str:
    """What joins the two: nothing for "govern-" and "ment", a hyphen for "oil-" and "rich"."""
    halves = is_word(head.lower(), language), is_word(tail.lower(), language)
    whole = is_word((head + tail).lower(), language)
    # Before a space or a blank line it is more often a dash, or stands for a word left out.
    if hyphen != "\xad" and (gap == " " or gap.count("\n") > 1):
        return "" if whole and tail.islower() else hyphen + gap
    continues = tail.islower() or (head + tail).isupper()
    broken = tail.isalpha() and continues and (whole or not all(halves))
    return "" if broken or hyphen == "\xad" else "-"
