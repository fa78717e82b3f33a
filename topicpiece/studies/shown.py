"""A run's topics as people are shown them, and which of them are fit to ask about."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass

import numpy as np
import simplemma
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from topicpiece.run.run import Run
from topicpiece.studies.key import Question
from topicpiece.text.phrases import JOINER

_OBSCURE = 3  # such words rule a topic out

Option = tuple[list[str], int]  # its words, and the number of their topic


@dataclass(frozen=True)
class Shown:
    """A topic is known by its place `k` in the results, which need not be its number."""

    run: Run
    subject: int
    dictionary: Set[str] | None

    def spelling(self, word: str) -> str:
        return self.run.model.vocabulary.show(word)

    def words(self, k: int, count: int) -> list[str]:
        return [*map(self.spelling, self.run.results.topics[k]["words"][:count])]

    def number(self, k: int) -> int:
        return self.run.results.topics[k]["topic"]

    def is_common(self, spelling: str) -> bool:
        """A word is common if it has no digit, and is in the dictionary where there is one."""
        parts = re.split(f"[ {JOINER}]", spelling)
        return not any(map(str.isdigit, spelling)) and all(p and self._known(p) for p in parts)

    def readable(self, count: int) -> list[int]:
        """The topics that have `count` words, few of them obscure."""
        firsts = (self.words(k, count) for k in range(len(self.run.results.topics)))
        return [
            k
            for k, words in enumerate(firsts)
            if len(words) == count and count - sum(map(self.is_common, words)) < _OBSCURE
        ]

    def intrusion(
        self,
        task: str,
        options: list[Option],
        rng: np.random.Generator,
        row: int | None = None,
        text: str = "",
    ) -> Question:
        """The intruder is the last of the options, until they are shuffled here."""
        order = rng.permutation(len(options))
        words, topics = zip(*(options[place] for place in order), strict=True)
        intruder = int(order.argmax())
        return Question(task, list(words), [self.subject], list(topics), intruder, row, text)

    def _known(self, word: str) -> bool:
        if self.dictionary is not None:
            return word.lower() in self.dictionary
        language = self.run.model.cleaner.dictionary
        return language not in SUPPORTED_LANGUAGES or simplemma.is_known(word, language)


def folded(words: list[str]) -> set[str]:
    """For comparing the words of runs that may spell them differently."""
    return {word.casefold() for word in words}
