"""All that decides which words a text gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from topicpiece.text.lemmas import dictionary_of
from topicpiece.text.segmenters import FIRST_SEGMENTED

MAX_WORD_LENGTH = 64  # a longer run of letters is encoded data, or text that lost its spaces
MARK = "^"  # ends a term that the corpus also has as an ordinary word: "turkey^" is the country
DROPPED = " "  # in a sequence, begins a stop word. Alone it is any other token that gave no word


@dataclass(frozen=True)
class Rules:
    """The field names are stored in runs, references and knowledge sources, so they never change.

    A default is what a file without that key means.
    """

    language: str
    pretokenized: bool
    lemmatize: bool
    min_word_length: int
    stop_words: list[str]
    split_compounds: bool = False
    spacy_model: str | None = None  # in place of `lemmatize`
    phrases: list[str] = field(default_factory=list)
    rules: int = 1  # the version. The first has none of the fields below
    segmented: bool = False
    min_term_length: int = 2
    drops_foreign: bool = False  # a text in another language gives no words
    negates: bool = False  # "not work" is a word. See `negation`
    # The user's lists.
    listed_stops: list[str] = field(default_factory=list)
    listed_words: list[str] = field(default_factory=list)
    listed_phrases: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)  # digests, from version 3 on. See `frames`
    # What `terms.learn` found. With no corpus to learn from, `terms` is None.
    terms: dict[str, str] | None = None  # each as it is written, and its word
    usual: dict[str, str] = field(default_factory=dict)  # the term meant where case says nothing
    lemmas: dict[str, str] = field(default_factory=dict)  # the word for a form or a lemma: `forms`
    compounds: list[str] = field(default_factory=list)  # frequent enough to stay whole
    spellings: dict[str, str] = field(default_factory=dict)  # by `Script.skeleton`, the usual one

    marks_dropped: ClassVar[bool] = False  # see `sequences`

    @property
    def dictionary(self) -> str:
        """The language, as simplemma is asked for it."""
        return dictionary_of(self.language) if self.rules > 2 else self.language

    @property
    def is_segmented(self) -> bool:
        return not self.pretokenized and (self.segmented or self.language in FIRST_SEGMENTED)
