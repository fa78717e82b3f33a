"""Frames: what a corpus repeats around its texts, such as sign-offs, disclaimers and placeholders.

`repetition` learns them. The rules hold only their digests. This module removes and counts them.
A frame is either a passage that recurs word for word, or one of the `SHAPES` with its fixed part.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.support import mapped
from topicpiece.text import debris
from topicpiece.text.rules import Rules
from topicpiece.text.strings import bytes_of, joined

GAP = " .\n"  # in a frame's place, so that no phrase is joined across it
_NAME = r"\p{Lu}[\pL.'’-]*"
_NAMES = rf"{_NAME}(?: {_NAME}){{0,2}}"
_OPENING = r"\p{Lu}\p{Ll}+(?: \p{Ll}+){0,3}"
_SENTENCE = r"(?:[^.\n]|\.(?=\w)){0,120}(?!\w)\.?"
_COPYRIGHT = r"(?:(?:Crown )?Copyright:? )?(?:©|(?:\([Cc]\)|Copyright) (?:19|20)\d\d\b)"
_OF_OWNER = r"[ ,]+(?:[\p{Lu}\d&](?:[^\s.,]|\.(?=\w))*+|(?:and|of|the|for|by)\b)"
_COMPANY = (
    r"(?:[ ,]+(?:Ltd|Limited|Inc|LLC|Co|GmbH|AG|SAS|[BN]\.?V|S\.A|IEEE|ACM|[Aa]uthor(?:s|\(s\))?"
    r"|Society|Association|Press|Group|Nature(?= \p{Lu}))(?![\w-]| (?:of|for|and|&) )\.?)"
)
# A name ends at a word such as "Ltd", or at a full stop. Otherwise only the year is sure.
_OWNER = (
    rf"(?:(?:{_OF_OWNER}){{0,12}}?{_COMPANY}+|(?:{_OF_OWNER}){{0,12}}(?:\.(?! ?\p{{Ll}})|(?=\s*?$))"
    r"|(?:[ ,]+\d{4}\b)?)"
)
_TERMS = (
    rf"(?:,? ?(?:(?:Published by|Licensee|part of){_OWNER}|All [Rr]ights [Rr]eserved\.?"
    r"|This is an open[ -]access (?:[^.\n]|\.\d){0,120}?[Ll]icen[cs]e\b(?: \d\.\d)?"
    r"(?: ?\([^()\n]{0,100}\)| https?://\S+)*(?:, which permits[^.\n]{0,200})?\.?))*+"
)
_LINE_END = r"[ \t\r]*"
# Frames whose names and dates vary: a hint by which Arrow passes over most texts, and the pattern.
# The group that matches is the part that must recur.
SHAPES = {
    "header": (
        r"(?m)^[> ]*[^\s:]+ ?: |wrote:|schrieb|écrit ?:|escribió:",
        r"(?m)^[> ]*(?:(From|To|C[Cc]|Bcc|Sent|Date|Von|An|Gesendet|De|À|Envoyé|Para|Enviado)"
        r" ?: .{0,160}\n|(Subject|Betreff|Objet|Asunto) ?: (?:(?i:re|fwd?|aw|wg|tr) ?: )*"
        r"|(On|Am|Le|El) .{0,30}\d.{0,120}(?:wrote|schrieb.{0,80}|a écrit|escribió) ?:)",
    ),
    "salutation": (
        r"(?m)^[> ]*[^\sa-z]\S*(?: \S+){0,4},[ \t\r]*\n|\A(?:Hi|Hello|Hey|Dear)\b",
        rf"(?m)^[> ]*({_OPENING})(?: {_NAMES})?,{_LINE_END}\n(?:\s*{_NAMES}{_LINE_END}$)?"
        rf"|\A(Hi|Hello|Hey|Dear)(?: {_NAMES}| \pL+)?,",
    ),
    "sign-off": (
        r", [^\sa-z]\S*(?: \S+)?[^\s.]\s*$",
        rf"(?<=[.!?] )({_OPENING}), {_NAME}(?: {_NAME})?\pL\s*\Z",
    ),
    "copyright": (
        r"©|(?:\([Cc]\)|Copyright) [12]",
        # Only a line that closes a paragraph is sure to hold nothing else.
        rf"(?m)(?<=\S[ \t]+){_COPYRIGHT}{_SENTENCE}{_TERMS}(?={_LINE_END}$)"
        rf"|(?<!\w){_COPYRIGHT}{_OWNER}{_TERMS}",
    ),
    "dateline": (
        r"\) ?[-–—]|^[^a-z(]*\(|[电電讯訊][\s(（:：]",
        r"(?m)^ *(?:\p{Lu}[\pL\d .,'/-]{0,40})?\((\pL[\pL /-]{1,24})\) ?[-–—]+"
        r"|\A(?:\p{Lu}[\p{Lu} .,]{2,30})?\((\p{Lu}[\pL ]{1,24})\)"
        r"|^ *(?:(\p{Han}{2,3}社)\p{Han}{2,8}|(\p{Han}{2,4}?[社网網报報])\p{Han}{0,8}\d+月\d+日"
        r"|(本[报報]))[电電讯訊](?=[\s(（:：])(?: *[(（][记記]者[^()（）\n]{0,30}[)）])?",
    ),
}
_SHOWN_WORDS, _SHOWN_LETTERS = 8, 60


@dataclass(frozen=True)
class Passages:
    """Texts cut into sentences, lines and labels. Nothing is lost between them."""

    strings: pa.Array
    digests: np.ndarray
    words: np.ndarray  # how many each has
    offsets: np.ndarray  # where each text's passages begin

    @classmethod
    def of(cls, texts: pa.Array) -> Passages:
        from topicpiece.kernels import passages  # numba is slow to import

        data, bounds = bytes_of(texts)
        ends, digests, words = passages.cut(data, bounds)
        cuts = np.append(bounds[0], ends)
        buffers = [None, pa.py_buffer(cuts), pa.py_buffer(data)]
        strings = pa.Array.from_buffers(pa.large_string(), len(ends), buffers)
        return cls(strings, digests, words, np.searchsorted(cuts, bounds))

    @property
    def texts(self) -> np.ndarray:
        """The text that each is in."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def without(self, gone: np.ndarray) -> pa.Array:
        gap, nothing = (pa.scalar(string, pa.large_string()) for string in (GAP, ""))
        kept = pc.if_else(gone, gap, self.strings)
        return pc.binary_join(pa.LargeListArray.from_arrays(self.offsets, kept), nothing)


@dataclass
class Removed:
    """By frame: how often it went, and how it was first written."""

    counts: Counter[str] = field(default_factory=Counter)
    written: dict[str, str] = field(default_factory=dict)

    def add(self, frame: str, written: str, count: int = 1) -> None:
        self.counts[frame] += count
        self.written.setdefault(frame, written)


def removed(texts: pa.ChunkedArray, rules: Rules) -> pa.ChunkedArray:
    """Without the rules' frames. The texts are free of debris."""
    if not rules.frames:
        return texts
    return pa.chunked_array([_removed(joined(texts), rules, Removed())])


def counted(
    texts: pa.ChunkedArray,
    rules: Rules,
    readable: bool,
    collected: Callable[[Iterable[Any]], Iterable[Any]] = iter,
) -> dict[str, Any]:
    """For `metrics.json`: the frames that went, the texts that were nothing else, and duplicates.

    Unless they may be `readable`, a frame is shown only by its kind. `collected` may add what other
    processes find in later texts.
    """
    from topicpiece.kernels import passages

    def found_in(part: pa.Array) -> tuple[np.ndarray, Removed, int]:
        own, lost = Removed(), 0
        if rules.frames:
            mended = joined(debris.mended(pa.chunked_array([part]), rules))
            lost = _with_letters(mended) - _with_letters(_removed(mended, rules, own))
        return passages.whole(*bytes_of(part)), own, lost

    went, emptied, digests = Removed(), 0, []
    for some, own, lost in collected(map(found_in, map(joined, mapped.parts_of(texts)))):
        digests.append(some)
        emptied += lost
        for frame, count in own.counts.items():
            went.add(frame, own.written[frame], count)
    ordered = np.concatenate(digests or [np.zeros(0)])
    ordered.sort()
    shown = {f: _opening(w) if readable else _kind(f) for f, w in went.written.items()}
    frames = [{"frame": f, "shown": shown[f], "count": n} for f, n in went.counts.items()]
    duplicates = int((ordered[1:] == ordered[:-1]).sum())
    return {"duplicates": duplicates, "only_frames": emptied, "frames": _by_count(frames)}


def added(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Two results of `counted` as one."""
    frames = {frame["frame"]: dict(frame) for frame in old["frames"]}
    for frame in new["frames"]:
        frames.setdefault(frame["frame"], frame | {"count": 0})["count"] += frame["count"]
    sums = {name: old[name] + new[name] for name in ("duplicates", "only_frames")}
    return sums | {"frames": _by_count(list(frames.values()))}


def concealed(repeats: dict[str, Any]) -> dict[str, Any]:
    """A result of `counted` with no word of the texts."""
    return repeats | {"frames": [f | {"shown": _kind(f["frame"])} for f in repeats["frames"]]}


def shape_frame(shape: str, match: regex.Match[str]) -> str:
    """As the rules name it."""
    fixed = "".join(filter(None, match.groups())).lower()
    return f"{shape}:{hashlib.sha256(fixed.encode()).hexdigest()[:16]}"


def passage_frame(digest: int) -> str:
    return f"passage:{digest:016x}"


def rewritten(texts: pa.Array, shape: str, new: Callable[[regex.Match[str]], str]) -> pa.Array:
    """With `new` in place of each match of the shape."""
    hint, pattern = SHAPES[shape]
    having = pc.match_substring_regex(texts, hint)
    if not having.true_count:
        return texts
    sub = regex.compile(pattern).sub
    changed = [sub(new, text) for text in texts.filter(having).to_pylist()]
    return pc.replace_with_mask(texts, having, pa.array(changed, texts.type))


def keeper(rules: Rules) -> Callable[[str], bool]:
    """Whether a string has one of the user's words to keep, or phrases."""
    entries = [
        *(_entry(entry, any_case=entry == entry.lower()) for entry in rules.listed_words),
        *(_entry(entry, any_case=True) for entry in rules.listed_phrases),
    ]
    if not entries:
        return lambda _: False
    any_of = "|".join(entries)
    pattern = regex.compile(any_of if rules.is_segmented else rf"(?<!\w)(?:{any_of})(?!\w)")
    return lambda string: bool(pattern.search(string))


def _entry(entry: str, any_case: bool) -> str:
    words = r"\s+".join(map(regex.escape, entry.split()))
    return f"(?i:{words})" if any_case else words


def _removed(texts: pa.Array, rules: Rules, went: Removed) -> pa.Array:
    frames, is_kept = frozenset(rules.frames), keeper(rules)

    def replaced(shape: str, match: regex.Match[str]) -> str:
        frame = shape_frame(shape, match)
        if frame not in frames or is_kept(match[0]):
            return match[0]
        went.add(frame, match[0])
        return GAP

    named = [frame.split(":") for frame in rules.frames]
    for shape in SHAPES:
        if any(kind == shape for kind, _ in named):
            texts = rewritten(texts, shape, partial(replaced, shape))
    digests = [int(digest, 16) for kind, digest in named if kind == "passage"]
    if not digests:
        return texts
    passages = Passages.of(texts)
    gone = np.isin(passages.digests, np.array(digests, np.uint64))
    places = np.flatnonzero(gone)
    found = np.unique(passages.digests[places], return_index=True, return_counts=True)
    for digest, first, count in zip(*(values.tolist() for values in found), strict=True):
        went.add(passage_frame(digest), passages.strings[places[first]].as_py(), count)
    return passages.without(gone) if len(places) else texts


def _with_letters(texts: pa.Array) -> int:
    return int(pc.match_substring_regex(texts, r"\pL").true_count)


def _by_count(frames: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(frames, key=lambda frame: (-frame["count"], frame["frame"]))


def _opening(written: str) -> str:
    whole = " ".join(regex.sub(r"\p{C}", " ", written).lstrip(".!?> ").split())
    opening = " ".join(whole.split()[:_SHOWN_WORDS])[:_SHOWN_LETTERS]
    return whole if opening == whole else f"{opening}…"


def _kind(frame: str) -> str:
    return f"({frame.partition(':')[0]})"
