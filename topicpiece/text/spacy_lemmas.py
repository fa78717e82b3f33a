"""Lemmas from a spaCy pipeline, which sees each word's sentence: "saw" may be "see" or "saw"."""

from __future__ import annotations

import hashlib
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from topicpiece.support import progress
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled
from topicpiece.text.lexicon import Lexicon

_CHUNK_CHARACTERS = 100_000  # spaCy's memory grows with a text's length


def lemmatized(
    texts: pa.ChunkedArray, name: str, is_stop: Callable[[str], bool]
) -> pa.ChunkedArray:
    """Each text as its lemmas with spaces between, less the tokens that are stop words."""
    return _rewritten(
        texts, name, lambda doc: (t.lemma_ or t.text for t in doc if not is_stop(t.text))
    )


def lemmatized_around_terms(texts: pa.ChunkedArray, name: str, lexicon: Lexicon) -> pa.ChunkedArray:
    """Each text with its plain words as lemmas. spaCy would cut up, or lower, the other strings."""

    @cache
    def is_plain(string: str) -> bool:
        tokens, terms = lexicon.tokens(string), lexicon.rules.terms or ()
        word = tokens[0] if len(tokens) == 1 else ""
        special = word in terms or lexicon.lists.kept(word) or lexicon.is_dropped(word.lower())
        return word.replace("'", "").isalpha() and word[1:].islower() and not special

    def strings(doc: Any) -> Iterator[str]:
        string: list[Any] = []
        for token in doc:
            if not token.is_space:
                string.append(token)
            if token.whitespace_ or token.is_space or token.i == len(doc) - 1:
                written = "".join(t.text for t in string)
                yield "".join(map(_cased_lemma, string)) if is_plain(written) else written
                string = []

    return _rewritten(texts, name, strings)


def _cased_lemma(token: Any) -> str:
    lemma = token.lemma_ if token.is_alpha and token.lemma_ else token.text
    return lemma[0].upper() + lemma[1:] if token.is_title else lemma


def _rewritten(
    texts: pa.ChunkedArray, name: str, strings: Callable[[Any], Iterable[str]]
) -> pa.ChunkedArray:
    def chunks() -> Iterator[tuple[str, int]]:
        for number, text in enumerate(text.as_py() for text in texts):
            is_long = len(text) > _CHUNK_CHARACTERS
            parts = textwrap.wrap(text, _CHUNK_CHARACTERS) if is_long else [text]
            yield from ((part, number) for part in parts or [""])

    parsed = groupby(_load(name).pipe(chunks(), as_tuples=True), key=lambda pair: pair[1])
    lemmas = [
        " ".join(string for part, _ in parts for string in strings(part))
        for _, parts in progress.bar("Lemmatising", "doc", parsed, total=len(texts))
    ]
    return pa.chunked_array([lemmas], pa.large_string())


def identity(name: str) -> list[Any]:
    """What the cache must know of the pipeline, whose folder may be trained again."""
    folder = _load(name).path
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [[str(p.relative_to(folder)), p.stat().st_size, p.stat().st_mtime_ns] for p in files]


def digest(name: str | None) -> str:
    """Of the pipeline's content, which a copy on another machine shares."""
    return _digest(_load(name).path, str(identity(name))) if name else ""


@cache
def _digest(folder: Path, _identity: str) -> str:
    content = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        content.update(path.read_bytes())
    return content.hexdigest()


@cache
def _load(name: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError(
            f"{spelled('cleaning.spacy_model')} needs spaCy. Run `pip install spacy`."
        ) from None
    # spacy.load imports any package that it is given, and the name may come from a run's file.
    folder = expanded(name)
    if name not in spacy.util.get_installed_models() and not (folder / "config.cfg").is_file():
        raise InputError(
            f"There is no spaCy pipeline {name!r}. Give its folder, or install it with "
            f"`python -m spacy download {name}`."
        )
    return spacy.load(folder if folder.is_dir() else name, exclude=["parser", "ner"])
