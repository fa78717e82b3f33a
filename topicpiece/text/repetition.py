"""Which of the things that a corpus repeats are frames, and which are what its writers had to say.

A frame is worded by a machine or a habit: it keeps its place at a text's edge, and says nothing
about the rest. People's own words also stand alone, move about, or go with a subject. Counts
cannot tell a common remark from a frame, so one in a minority of texts must also look like a frame.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse

from topicpiece.text import frames, strings
from topicpiece.text.frames import Passages
from topicpiece.text.rules import Rules

_SAMPLE_TEXTS, _SAMPLE_BYTES = 2500, 1 << 20  # whichever is more
_GOLDEN = 0.6180339887498949
_FEWEST = 5  # texts that have a frame
_RARE, _SOME, _MANY, _MOST = 0.002, 0.01, 0.1, 0.5  # shares of the texts
# In words. People do not write _LONG ones alike, and more than _COPIED are a copy of an article.
_SIGNATURE, _SHORT, _LONG, _COPIED = 4, 6, 18, 200
_ALWAYS = 0.9
_ALIKE = 2  # texts with one subject are this many times as like each other as like the rest
_QUOTED = "\ufdd0"  # a noncharacter, which marks where a quoted message begins
_PLACEHOLDER = regex.compile(
    r"(?i)\W*(?:[\[<][\pL ]{3,50}[\]>]|(?:image|video|audio|sticker|gif|document) omitted"
    r"|no abstract\b[\pL ]{0,40}|no (?:summary|description|text) (?:available|provided)"
    r"|(?:abstract|summary|description) (?:is )?(?:not |un)available|résum[eé]n? non? disponible"
    r"|this (?:message|post|comment|tweet) (?:was|has been|is) (?:deleted|removed|unavailable))\W*"
)
_AUTOMATIC = regex.compile(
    r"(?i)\b(?:am|by) a bot\b|\bauto(?:mated|matic|matically generated) (?:message|reply|notice)"
    r"|\b(?:sent|generated|performed) automatically"
)
_SPEAKS = regex.compile(r"(?i)^RT\b|\b(?:I|my|me|ich|mein\w*|je|j|mon|yo|mi)\b")
# The rest are for Arrow. How notices and disclaimers are worded, and stock lines and headings.
_OFFICIAL = (
    r"(?i)\b(?:your (?:post|submission|comment|request|ticket) (?:has|was|is|will|lacks)"
    r"|(?:intended|named) recipient|addressee|(?:is|are|be|contains?) confidential"
    r"|privileged (?:and|or|information)\b|to unsubscribe|vertrauliche|destinataire|destinatario)"
)
_STOCK = (
    r"(?i)^\W*(?:sent from (?:my|mail)|get outlook|von meinem .* gesendet|envoyé de mon"
    r"|enviado desde mi|all rights reserved)|^[> ]*[-_=]{3,}.*[-_=]{3}\s*$|禁止转载|版权所有"
)
_SECTION = (
    r"(?i)^\W*(?:(?:abstract|background|context|introduction|importance|objective|aim|purpose"
    r"|design|setting|participant|material|method|methodology|approach|main|outcome|measure"
    r"|result|finding|discussion|conclusion|interpretation|implication|keyword|and)s?\W+)+$"
)
_CAPITALS = r"^[^\pL]*(?:\p{Lu}\pL*[^\pL]*(?:(?:of|and|for|the) )*)+$"


def frames_of(sample: pa.ChunkedArray, rules: Rules) -> list[str]:
    """From a sample of the corpus, free of debris."""
    if len(sample) < _FEWEST:
        return []
    texts = strings.joined(sample)
    size = pc.sum(pc.binary_length(texts)).as_py()
    if len(texts) > (enough := max(_SAMPLE_TEXTS, len(texts) * _SAMPLE_BYTES // (size + 1))):
        # Not at even steps, which a bot that answers every post could fall between.
        texts = texts.take(np.argsort(np.arange(len(texts)) * _GOLDEN % 1, kind="stable")[:enough])
    found: list[str] = []
    for shape in frames.SHAPES:
        texts, own = _without_shape(texts, shape)
        found += own
    repeats, is_kept = _Repeats(Passages.of(texts), rules), frames.keeper(rules)
    groups = [*repeats.placeholders(), *repeats.notices(), *repeats.borders()]
    for kinds in groups:
        if not any(is_kept(repeats.written(kind)) for kind in kinds):
            found += [frames.passage_frame(int(repeats.digests[kind])) for kind in kinds]
    return sorted(set(found))


def _without_shape(texts: pa.Array, shape: str) -> tuple[pa.Array, list[str]]:
    """The texts without a shape's frames, and those frames."""
    least = max(_FEWEST, _SOME * len(texts))
    hint, pattern = frames.SHAPES[shape]
    having = texts.filter(pc.match_substring_regex(texts, hint)).unique()
    if len(having) < least:
        return texts, []
    matches, counts = regex.compile(pattern).finditer, Counter[str]()
    for text in having.to_pylist():
        counts.update({frames.shape_frame(shape, match) for match in matches(text)})
    found = {frame for frame, count in counts.items() if count >= least}
    if not found:
        return texts, []
    gap = f"{frames.GAP}{_QUOTED}\n\n" if shape == "header" else frames.GAP
    name = partial(frames.shape_frame, shape)
    return frames.rewritten(texts, shape, lambda m: gap if name(m) in found else m[0]), [*found]


class _Repeats:
    """A sample's passages. Those with one digest are of one kind, and a text's copies count once.

    Each public method gives groups of kinds. A word to keep spares its whole group.
    """

    def __init__(self, passages: Passages, rules: Rules) -> None:
        self._rules = rules
        rows = np.flatnonzero(passages.words)
        sums = np.zeros(len(passages.offsets) - 1, np.uint64)
        np.add.at(sums, passages.texts[rows], passages.digests[rows])
        _, firsts, copies = np.unique(sums, return_index=True, return_counts=True)
        every = np.zeros(len(sums), np.int64)
        every[firsts] = copies
        rows = rows[every[passages.texts[rows]] > 0]
        kept, self._texts = np.unique(passages.texts[rows], return_inverse=True)
        self._passages, self._rows, self._words = passages, rows, passages.words[rows]
        self._copies, self._size = every[kept], len(kept)
        self._lengths = np.bincount(self._texts, self._words)
        self.digests, self._firsts, self._kinds = np.unique(
            passages.digests[rows], return_index=True, return_inverse=True
        )
        # Where every text comes many times, its copies say nothing.
        self._usual = float(np.median(self._copies)) if self._size else 1.0

    def written(self, kind: int) -> str:
        return str(self._passages.strings[self._rows[self._firsts[kind]]].as_py())

    def placeholders(self) -> list[list[int]]:
        """Such as "[deleted]", wherever they stand."""
        uses = np.bincount(self._kinds, self._copies[self._texts]) / self._usual
        often = np.flatnonzero(uses >= max(2, _RARE / 2 * self._size)).tolist()
        return [[kind] for kind in often if _PLACEHOLDER.fullmatch(self.written(kind))]

    def notices(self) -> list[list[int]]:
        """Whole texts that come again and again, and that no one would have written alike."""
        often = self._copies / self._usual >= max(_FEWEST, _RARE * self._size)
        if (~often).sum() < _FEWEST:
            return []
        found = []
        for text in np.flatnonzero(often & (self._lengths > _SHORT) & (self._lengths <= _COPIED)):
            own = self._texts == text
            kinds = self._kinds[own].tolist()
            written = "".join(map(self.written, kinds))
            if _AUTOMATIC.search(written) or (
                self._lengths[text] >= _LONG
                and self._official[own].any()
                and not _SPEAKS.search(written)
            ):
                found.append(kinds)
        return found

    def borders(self) -> list[list[int]]:
        """Passages that different texts have before or after their own, and labels."""
        pairs = np.unique(self._kinds * self._size + self._texts)
        holders = np.bincount(pairs // max(self._size, 1), minlength=len(self.digests))
        often = holders >= max(_FEWEST, _RARE * self._size)
        if not often.any():
            return []
        kinds, shares = self._kinds, holders / self._size
        is_label = self._mean(self._matching(r"(?::| --?)\s*$")) >= _ALWAYS
        is_label &= (shares >= _MANY) & (self._words[self._firsts] <= 3)
        opens, closes, body = self._at_edges(often, is_label)
        # A disclaimer is as long as its sentences together, which are in about as many texts.
        at_edge, starts = (opens | closes)[kinds], np.diff(self._texts, prepend=-1) > 0
        differs = np.abs(np.diff(holders[kinds], prepend=0)) > (1 - _ALWAYS) * holders[kinds]
        runs = np.cumsum(starts | differs | ~at_edge | ~np.roll(at_edge, 1))
        stretch = self._mean(np.bincount(runs, self._words)[runs])
        is_long = stretch >= _LONG
        is_official = self._mean(np.bincount(runs, self._official)[runs] > 0) >= _ALWAYS
        # A signature is a name and more, in lines whose words have capitals.
        capitals = self._matching(_CAPITALS)
        signing = capitals & self._lines & closes[kinds]
        blocks = np.cumsum(starts | ~signing)
        signs = self._mean(np.bincount(blocks, self._words * signing)[blocks] * signing)
        is_name, is_stock, is_section, is_dashed, is_sentence = (
            self._mean(values) >= _ALWAYS
            for values in (
                capitals,
                self._matching(_STOCK),
                self._matching(_SECTION),
                self._matching(r"-\s*$"),
                self._lines | self._matching(r"^\PL*\p{Lu}|[.!?。)\]]\s*$"),
            )
        )
        is_alone = np.bincount(self._texts)[self._texts] == 1
        alone = np.bincount(kinds, is_alone * self._copies[self._texts])

        def is_frame(kind: int) -> bool:
            own = kinds == kind
            if stretch[kind] > _COPIED or _QUOTED in self.written(kind):
                return False
            if is_stock[kind] or (is_long[kind] and is_official[kind]):
                return True
            if is_label[kind]:
                if is_section[kind]:
                    return True
                fits = is_name[kind] and (is_dashed[kind] or shares[kind] >= _MOST)
            elif alone[kind] > (1 - _ALWAYS) * holders[kind]:  # it is a whole answer too
                return False
            elif signs[kind] >= _SIGNATURE:  # whose writer may well keep to one subject
                return shares[kind] >= _SOME and self._is_foreign(own, body, holders[kind] / 3)
            else:
                fits = is_sentence[kind] and shares[kind] >= (_MANY if is_long[kind] else _MOST)
            common = holders[kind] / (10 if is_label[kind] else 3)
            is_apart = fits and self._is_foreign(own, body, common)
            return is_apart and not self._tells_subject(own, body)

        candidates = np.flatnonzero(often & (opens | closes | is_label)).tolist()
        return [[kind] for kind in candidates if is_frame(kind)]

    def _at_edges(
        self, often: np.ndarray, is_label: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The kinds that always open a message, those that close it, and the passages between.

        They are peeled from the outside in. Short lines, such as a name, are in no one's way.
        """
        kinds, quoted = self._kinds, self._matching(f"^{_QUOTED}")
        starts = quoted | (np.diff(self._texts, prepend=-1) > 0)
        messages = np.cumsum(starts) - 1
        slight = self._lines & (self._words <= _SHORT) & ~self._matching(r"[.!?。！？]\s*$")
        slight |= quoted | is_label[kinds]
        opens, closes = np.zeros((2, len(often)), bool)
        while True:
            body = ~slight & ~(opens | closes)[kinds]
            earlier = np.cumsum(body) - body
            before = earlier - earlier[starts][messages]
            after = np.bincount(messages, body)[messages] - before - body
            undecided = often & ~opens & ~closes
            first = undecided & (self._mean(before == 0) >= _ALWAYS) & (self._mean(after > 0) > 0.5)
            last = undecided & (self._mean(after == 0) >= _ALWAYS) & (self._mean(before > 0) > 0.5)
            if not (first | last).any():
                break
            opens, closes = opens | first, closes | last
        # Texts that are put together from stock sentences would be all frame, so they have none.
        framing = self._mean(np.bincount(self._texts, body)[self._texts] > 0) > 0.5
        return opens & framing, closes & framing, body

    def _tells_subject(self, own: np.ndarray, body: np.ndarray) -> bool:
        """Whether the texts that have these passages are alike in the rest of their words."""
        present = self._present(body)
        weights = present * np.log((self._size + 1) / (present.sum(0) + 1))
        norms = np.sqrt((weights * weights).sum(1))
        scales, holds = 1 / np.maximum(norms, 1e-9), np.bincount(self._texts, own) > 0
        inside, outside = holds & (norms > 0), ~holds & (norms > 0)
        size, rest = inside.sum(), outside.sum()
        if size < 2 or rest < _FEWEST:
            return False
        ours, theirs = (scales * inside) @ weights, (scales * outside) @ weights
        within = (ours @ ours - size) / (size * (size - 1))
        return bool(within > 1e-9 + _ALIKE * (ours @ theirs) / (size * rest))

    def _is_foreign(self, own: np.ndarray, body: np.ndarray, common: float) -> bool:
        """Whether most words of these passages are in the `body` of under `common` texts."""
        words = np.flatnonzero(own @ self._counts)
        return bool(2 * (self._present(body).sum(0)[words] >= common).sum() < max(len(words), 1))

    def _present(self, chosen: np.ndarray) -> sparse.csr_array:
        """Texts by words: 1 where one of the text's chosen passages has the word."""
        places = np.flatnonzero(chosen)
        shape = self._size, len(chosen)
        of_texts = sparse.csr_array((np.ones(len(places)), (self._texts[places], places)), shape)
        return (of_texts @ self._counts).sign()

    @cached_property
    def _official(self) -> np.ndarray:
        return self._matching(_OFFICIAL)

    @cached_property
    def _counts(self) -> sparse.csr_array:
        """Passages by their words, roughly cut and without stop words."""
        texts = self._strings
        if self._rules.is_segmented:
            texts = pc.replace_substring_regex(texts, r"([^\x00-\x7f])", r" \1 ")
        block = strings.split_at_spaces(pa.chunked_array([texts]))
        bare = pc.replace_substring_regex(pc.utf8_lower(block.strings), r"^\PL+|\PL+$", "")
        words = bare.dictionary_encode()
        stops = pa.array(["", *self._rules.stop_words], bare.type)
        counted = ~pc.is_in(words.dictionary, stops).to_numpy(False)
        ids = words.indices.to_numpy()[block.ids]
        shape = len(block), len(counted)
        counts = sparse.csr_array((counted[ids] * 1.0, ids, block.offsets), shape)
        counts.eliminate_zeros()
        return counts

    @cached_property
    def _strings(self) -> pa.Array:
        return self._passages.strings.take(self._rows)

    @cached_property
    def _lines(self) -> np.ndarray:
        """Whether each passage is a line of its own."""
        passages = self._passages
        ends = pc.match_substring_regex(passages.strings, r"\n\s*$").to_numpy(False)
        ends[passages.offsets[1:] - 1] = True
        return (ends & np.roll(ends, 1))[self._rows]

    def _matching(self, pattern: str) -> np.ndarray:
        return pc.match_substring_regex(self._strings, pattern).to_numpy(False)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        """Over the passages of each kind."""
        return np.bincount(self._kinds, values) / np.bincount(self._kinds)
