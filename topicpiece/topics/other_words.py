"""Another tool's words as a run's, and the run's texts as that tool saw them."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from topicpiece.evaluation.words import Topics
from topicpiece.run.model import Model
from topicpiece.text.corpus import Corpus
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK


def as_cleaned(topics: Topics, model: Model) -> list[list[str]]:
    """Each list as the run's cleaning leaves it: "Games" is "game", once, and a stop word goes.

    The run's own topics cannot have such words either. A phrase that it lacks gives its words.
    """
    known, words_of = set(model.vocabulary.words), model.cleaner.splitter()

    def forms(word: str) -> list[str]:
        joined = JOINER.join(word.split())
        if found := [form for form in (joined, joined.lower()) if form in known]:
            return found[:1]
        parts = word.split() if model.cleaner.pretokenized else joined.split(JOINER)
        return [form for part in parts for form in words_of(part)]

    return [list(dict.fromkeys(form for word in topic for form in forms(word))) for topic in topics]


def over_words(corpus: Corpus, model: Model, theirs: Collection[str] = ()) -> Corpus:
    """The corpus over the run's vocabulary, and the words of a tool that read the texts itself.

    That tool counted "minister" in `prime_minister` too, so such phrases are taken apart.
    """
    words = list(dict.fromkeys([*model.vocabulary.words, *sorted(theirs)]))
    if not theirs or model.cleaner.pretokenized:
        return corpus.restrict(words)
    words_of = cache(model.cleaner.splitter())

    def parts(word: str) -> list[str]:
        if word in theirs or not (JOINER in word or word.endswith(MARK)):
            return [word]
        pieces = word.removesuffix(MARK).split(JOINER)
        found = [
            form for piece in pieces for form in ([piece] if piece in theirs else words_of(piece))
        ]
        return found if any(form in theirs for form in found) else [word]

    return corpus.spelled(Corpus.from_words(map(parts, corpus.words)).restrict(words))
