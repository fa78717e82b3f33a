"""Negation: "doesn't even work" gives the word `not_work`, in place of `work`.

Each string of a text gets a letter for its role, and `PATTERN` finds the negations in those
letters. The report's page does the same, with the same tables. They are model-written.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.kernels import ragged
from topicpiece.text import patterns
from topicpiece.text.phrases import JOINER
from topicpiece.text.strings import NEGATED, Block, key

# By language, the words of each role, without their apostrophes.
#   N  negates a verb or an adjective. The first one begins the negated word
#   O  negates a noun, and likewise
#   b  may stand between N and its word
#   -  is never negated: "couldn't be happier"
# Only English has the other roles. The first of N, "not", is also the only one that takes "the",
# because "Why isn't the card working?" denies no card.
_ROLES = {
    "en": {
        "N": """not never cannot nt aint arent cant couldnt didnt doesnt dont hadnt hasnt havent
            isnt mightnt mustnt neednt shant shouldnt wasnt werent wont wouldnt dosent doesent""",
        "O": "no",
        "b": """be been being have had get got getting a an i it you we they even ever yet always
            really very too so that as all at quite much actually currently able seem""",
        "-": "happier easier simpler better prouder longer",
        "n": "not",
        "t": "to",
        "h": "the",
        "a": "any",
        "l": "longer",
        "S": "stop stops stopped quit quits",
        "F": "fail fails failed failing unable",
    },
    "es": {
        "N": "no nunca jamás tampoco",
        "b": """me te se le les lo la nos es son era fue está están estoy he ha han hay muy tan nada
            un una puedo puede pude""",
        "-": "solo sólo solamente obstante",
    },
    "pt": {
        "N": "não nao nunca jamais",
        "b": "me te se lhe é são era foi está estão estou há muito tão nada mais um uma posso pode",
        "-": "só apenas somente obstante",
    },
    "it": {
        "N": "non",
        "b": """mi ti si ci lo la è sono era ho ha hanno stato stata molto mai più ancora così
            un una posso può""",
        "-": "solo soltanto",
    },
    "fr": {
        "N": "pas jamais",
        "b": "très trop si assez vraiment encore toujours du tout été de un une",
        "-": "seulement",
    },
    "de": {
        "N": "nicht nie niemals",
        "O": "kein keine keinen keinem keiner",
        "b": "sehr so ganz mehr wirklich besonders immer einmal zu",
        "-": "nur",
    },
    "nl": {"N": "niet nooit", "O": "geen", "b": "erg zo heel echt meer altijd te", "-": "alleen"},
    "sv": {"N": "inte aldrig", "O": "ingen inget inga", "b": "så alls särskilt", "-": "bara"},
    "pl": {"N": "nie", "b": "jest są był była było się bardzo zbyt mogę można ma", "-": "tylko"},
    "ru": {"N": "не", "b": "очень совсем так слишком был была было могу может", "-": "только"},
    "uk": {"N": "не", "b": "дуже зовсім так був була було можу може", "-": "тільки лише"},
}
# `w` is any other word, `g` one that ends in "ing", and `.` all else. A match ends with the word
# that it negates. It has the group if that is a noun.
PATTERN = r"(?:(O|[Nn][bt]{0,4}a)|nh|(?:[Nn]|Ol|Ft)[bt]{0,4}|S(?=g))[wgSF]"
OPENERS = "NnOSF"  # the roles that may follow punctuation
BEFORE = r"""^.*[.,;:!?…—(]|^["“«¿¡\[*-]+"""  # an opener, in its string
AROUND = f"{BEFORE}|['’‘ʼ´`]"  # what an opener is looked up without

# One of these begins a string of a negation: of its word, by the kind, or one that came before.
SIGNS = VERB, NOUN, SPENT = "\t", "\v", "\f"

_SHORT = 30  # strings, in the median text
_OFTEN = 0.012  # negations for each string. Reviews have 0.02, and news and speeches under 0.008
_pattern = re.compile(PATTERN.encode())
_before = re.compile(BEFORE)


@cache
def prefixes(language: str) -> dict[str, str]:
    """What begins a negated word, by its sign. A language without a table has none."""
    own = _ROLES.get(language, {})
    roles = {VERB: "N", NOUN: "O"}
    return {sign: own[role].split()[0] + JOINER for sign, role in roles.items() if role in own}


def negated(word: str, language: str) -> str | None:
    """The plain word of a negated one: "work" for "not_work". None for any other word."""
    for prefix in prefixes(language).values():
        if word.startswith(prefix):
            return word.removeprefix(prefix) or None
    return None


@cache
def roles(language: str) -> dict[str, str]:
    """Each word's role. The last one that lists it wins."""
    own = _ROLES.get(language, {})
    return {word: role for role, words in own.items() for word in words.split()}


def spared(language: str) -> list[str]:
    """The words that are never negated."""
    return _ROLES.get(language, {}).get("-", "").split()


def for_page(language: str) -> dict[str, Any]:
    """What the report needs to find the same negations."""
    return {
        "roles": roles(language),
        "spared": spared(language),
        "prefixes": list(prefixes(language).values()),
        "pattern": PATTERN,
        "openers": OPENERS,
        "before": BEFORE,
        "around": AROUND,
    }


def matters(sample: Block, language: str) -> bool:
    """Whether the texts are short, or often negate. In others a word tells its subject anyway."""
    lengths = sample.lengths[sample.lengths > 0]
    if language not in _ROLES or not len(lengths):
        return False
    if np.median(lengths) <= _SHORT:
        return True
    return len(_found(sample, language)) >= _OFTEN * len(sample.ids)


def marked(block: Block, language: str, may_negate: Callable[[str], bool]) -> Block:
    """With a sign before each string of a negation. `may_negate` is asked of its last one."""
    starts, lasts, kinds = _found(block, language).T
    size, ids = len(block.words), block.ids.copy()

    def signed(numbers: np.ndarray) -> list[str]:
        return [SIGNS[number // size] + block.words[number % size] for number in numbers.tolist()]

    distinct, of_negation = np.unique(kinds * size + ids[lasts], return_inverse=True)
    holds = np.array([may_negate(string) for string in signed(distinct)], bool)[of_negation]
    starts, lasts, kinds = starts[holds], lasts[holds], kinds[holds]
    offsets = ragged.offsets_of(lasts - starts)
    spent = np.repeat(starts - offsets[:-1], lasts - starts) + np.arange(offsets[-1])
    places = np.concatenate([lasts, spent])
    kinds = np.concatenate([kinds, np.full(len(spent), SIGNS.index(SPENT))])
    new, of_place = np.unique(kinds * size + ids[places], return_inverse=True)
    ids[places] = size + of_place
    keys = key(NEGATED, new // size, block.keys.take(new % size))
    return block.extended(signed(new), keys, ids, block.offsets)


def parts_of_spent(string: str) -> tuple[str, str]:
    """What is no part of the negation, and what is: "Bad.Doesn't" has a word before its negator."""
    string = string.removeprefix(SPENT)
    cut = found.end() if (found := _before.match(string)) else 0
    return string[:cut], string[cut:]


def of_entry(entry: str, language: str, stop_words: Sequence[str]) -> str | None:
    """The last string, with its sign, of a user's entry that is one negation and no more."""
    strings = entry.split()
    if language not in _ROLES or len(strings) < 2 or strings[-1].lower() in stop_words:
        return None
    found = _pattern.fullmatch(_letters(pa.array(strings), language).tobytes())
    return (NOUN if found[1] else VERB) + strings[-1] if found else None


def _found(block: Block, language: str) -> np.ndarray:
    """A row for each negation: its first place, its last, and its sign's number."""
    ends = block.offsets[1:]
    letters = np.insert(_letters(block.strings, language)[block.ids], ends, ord("."))
    matches = _pattern.finditer(letters.tobytes())
    rows = np.array([(m.start(), m.end() - 1, bool(m[1])) for m in matches], np.int64)
    rows = rows.reshape(-1, 3)
    rows[:, :2] -= np.searchsorted(ends + np.arange(len(ends)), rows[:, :1])  # less the full stops
    return rows


def _letters(strings: pa.Array, language: str) -> np.ndarray:
    """Each string's role, as a byte."""
    known, lower = roles(language), pc.utf8_lower(strings)
    listed = pa.array(known, strings.type)
    codes = np.frombuffer(f"{''.join(known.values())}.".encode(), np.uint8)

    def role_of(words: pa.Array) -> np.ndarray:
        return codes[pc.index_in(words, listed).fill_null(-1).to_numpy()]

    def having(pattern: str) -> np.ndarray:
        return patterns.having(lower, pattern)

    letters = np.full(len(strings), ord("."), np.uint8)
    letters[having(r"^\pL")] = ord("w")
    letters[having(r"^\pL+ing(?:$|\PL)")] = ord("g")
    letters[having(rf"^(?:{'|'.join(spared(language))})(?:$|\PL)")] = ord(".")
    letters = np.where((whole := role_of(lower)) != ord("."), whole, letters)
    others = np.flatnonzero(~pc.utf8_is_alpha(lower).to_numpy(False) | having("ʼ"))
    bare = patterns.replaced(lower.take(others), AROUND, "")
    opens = np.isin(last := role_of(bare), list(OPENERS.encode()))
    letters[others[opens]] = last[opens]
    return letters
