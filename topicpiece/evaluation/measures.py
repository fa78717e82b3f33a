"""The names of the measures that a user can ask for, such as `td@25`: TD of the first 25 words."""

from __future__ import annotations

from typing import NamedTuple

from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

COHERENCES = {"npmi": "NPMI", "c_v": "C_V", "umass": "UMass"}
DIVERSITIES = {"td": "TD", "irbo": "IRBO"}
INTRUSIONS = {"word_intrusion": "word intrusion", "topic_intrusion": "topic intrusion"}
OF_LABELS = {"purity": "purity", "nmi": "NMI", "f1": "F1"}
_HEADINGS = COHERENCES | DIVERSITIES | INTRUSIONS
_USUAL_WORDS = {"npmi": SCORED_WORDS, "td": 25, "irbo": SCORED_WORDS}  # TD's is Dieng et al.'s
_MOST_WORDS = 1000


class Measure(NamedTuple):
    name: str
    words: int | None  # None for as many as the usual scores take

    @classmethod
    def of(cls, text: str) -> Measure:
        name, at, number = str(text).lower().partition("@")
        is_count = number.isdecimal() and 2 <= int(number) <= _MOST_WORDS
        if name not in _HEADINGS or (at and (name in INTRUSIONS or not is_count)):
            raise InputError(
                f"There is no measure {text!r}. Give {spelled('measures')} some of "
                f"{', '.join(_HEADINGS)}. All but the last two take a number of words from 2 to "
                f"{_MOST_WORDS:,}, as in td@25."
            )
        return cls(name, int(number) if at else _USUAL_WORDS.get(name))

    @property
    def key(self) -> str:
        """In JSON."""
        return self.name if self.words is None else f"{self.name}@{self.words}"

    @property
    def heading(self) -> str:
        if self.name in INTRUSIONS:
            return f"{INTRUSIONS[self.name]} (model-labelled)"
        return _HEADINGS[self.name] + self.key.removeprefix(self.name)
