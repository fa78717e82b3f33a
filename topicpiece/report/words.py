"""What the page needs to find words, and to mark them in texts."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.text import negation
from topicpiece.text.lemmas import entries_of, with_dictionaries

if TYPE_CHECKING:
    from topicpiece.run.run import Run

# The page cuts texts by the same patterns, so they keep to what both languages read alike.
_TOKEN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*(?:[-&.'’][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*"
_GIVEN_TOKEN = r"\S+"
_WORDS, _TOPICS_A_WORD, _LEAST_PART = 20_000, 3, 0.1
_FORMS, _INFLECTED, _SMALL_DICTIONARY = 40_000, 5000, 300_000
_COMMON = 10  # without texts, a word in fewer documents could tell whose they were


def reading(run: Run) -> dict[str, Any]:
    """How the page cuts a text into the model's words."""
    cleaner = run.model.cleaner
    return {
        "pattern": _GIVEN_TOKEN if cleaner.pretokenized else _TOKEN,
        "unspaced": cleaner.is_segmented,
        "negation": negation.for_page(cleaner.language) if cleaner.negates else None,
    }


def words(run: Run, texts: Sequence[str]) -> dict[str, Any]:
    """`index` has a word's occurrences and its main topics. `forms` lead to the model's words."""
    cleaner, vocabulary, counts = run.model.cleaner, run.model.vocabulary, run.recoverer.topic_word
    totals = counts.sum(0)
    allowed = np.flatnonzero(totals > 0)
    if not run.model.record.settings.data.keep_text:
        held = (block.counts().indices for block in run.recoverer.known.blocks())
        documents = sum((np.bincount(ids, minlength=len(totals)) for ids in held), 0 * totals)
        allowed = allowed[documents[allowed] >= _COMMON]
    kept = allowed[np.argsort(-totals[allowed], kind="stable")[:_WORDS]]
    parts = np.ascontiguousarray(counts.T[kept]) / totals[kept, None]
    index: dict[str, list[int]] = {
        vocabulary.words[word]: [round(total)]
        for word, total in zip(kept.tolist(), totals[kept].tolist(), strict=True)
    }
    entries, every = list(index.values()), np.arange(len(kept))
    for rank in range(_TOPICS_A_WORD):
        best = parts.argmax(1)
        found = zip(entries, best.tolist(), parts[every, best].tolist(), strict=True)
        for entry, topic, part in found:
            if rank == 0 or part >= _LEAST_PART:
                entry += [topic, round(100 * part)]
        parts[every, best] = 0

    listed = {word for topic in run.results.topics for word in topic["words"]}
    forms: dict[str, list[str]] = {}
    if (cleaner.lemmatize or cleaner.spacy_model) and cleaner.dictionary in with_dictionaries():
        dictionary = entries_of(cleaner.dictionary)
        # A large one takes seconds to read, and the texts have the forms that matter.
        if len(dictionary) <= _SMALL_DICTIONARY or cleaner.spacy_model or not texts:
            every_form, lemma_of = _entries(cleaner.dictionary)
            wanted = pa.array(listed.union(islice(index, _INFLECTED)), pa.string())
            ours = pc.is_in(lemma_of, wanted)
            pairs = zip(*(a.filter(ours).to_pylist() for a in (every_form, lemma_of)), strict=True)
            own = index.keys() | cleaner.lemmas
            new = ((form, [lemma]) for form, lemma in pairs if form.lower() not in own)
            forms = dict(islice(new, _FORMS))
    if texts:
        forms |= forms_in(run, texts, cleaner.splitter(), forms)
    return {
        "index": index,
        "shown": {w: s for w in (*index, *sorted(listed)) if (s := vocabulary.show(w)) != w},
        "forms": forms,
    }


@lru_cache(1)
def _entries(language: str) -> tuple[pa.Array, pa.Array]:
    """Forms and their lemmas. Reading them takes longer than all the rest of a small run's page."""
    dictionary = entries_of(language)
    lemmas = map(str.lower, dictionary.values())
    return pa.array(iter(dictionary), pa.string()), pa.array(lemmas, pa.string())


def forms_in(
    run: Run, texts: Sequence[str], words_of: Callable[[str], list[str]], known: Container[str] = ()
) -> dict[str, list[str]]:
    """The written forms that the cleaning makes more of than their lower case.

    Reading a form is the cost, so those that are already the model's words are not read.
    """
    if run.model.cleaner.is_segmented or run.model.cleaner.pretokenized:
        return {}
    strings = pc.utf8_split_whitespace(pa.array(texts, pa.large_string())).flatten().unique()
    tokens = dict.fromkeys(regex.findall(_TOKEN, " ".join(strings.to_pylist())))
    vocabulary = run.model.vocabulary
    cased = vocabulary.shown or {}  # "US" is the word "us", and "us" is not
    plain = set(vocabulary.words)
    unread = (t for t in tokens if t in cased or not (t in plain or t in known))
    found = ((token, words_of(token)) for token in unread)
    return {
        token: words
        for token, words in islice(found, _FORMS)
        if token.lower() in cased or words not in ([], [token.lower()])
    }
