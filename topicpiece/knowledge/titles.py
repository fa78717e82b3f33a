"""A short title for each topic, of its own key phrases."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from os.path import commonprefix
from typing import Any

_TERMS, _CHARACTERS = 3, 42
_LOOKAHEAD = 2  # a word gives way to a phrase that holds it and follows within this many places
_STEM = 4


def with_titles(topics: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each with a `title` that no other has."""
    taken: set[frozenset[str]] = set()
    return [{**topic, "title": _title(topic, taken)} for topic in topics]


def _title(topic: Mapping[str, Any], taken: set[frozenset[str]]) -> str:
    later = _key_terms(topic["shown"])  # of which most titles need no more than these
    terms = list(islice(later, _TERMS))
    count = _TERMS if len(", ".join(terms)) <= _CHARACTERS else _TERMS - 1
    first, others = terms[: count - 1], terms[count - 1 :]
    # The same terms in another order would not tell two topics apart.
    for chosen in ([*first, last] for last in chain(others, later)) if others else [first]:
        if chosen and (key := frozenset(map(str.casefold, chosen))) not in taken:
            taken.add(key)
            return _capitalised(", ".join(chosen))
    return _capitalised(", ".join([*first, f"topic {topic['topic']}"]))


def _key_terms(words: list[str]) -> Iterator[str]:
    """Best first, and each with something new to say."""
    said: list[str] = []
    for place, word in enumerate(words, 1):
        near = words[place : place + _LOOKAHEAD]
        holding = (phrase for phrase in near if " " in phrase and word.casefold() in _parts(phrase))
        term = next(holding, word)
        if not all(any(_akin(part, old) for old in said) for part in _parts(term)):
            said += _parts(term)
            yield term


def _parts(term: str) -> list[str]:
    return term.casefold().split()


def _akin(a: str, b: str) -> bool:
    """Such as "Israel" and "Israeli", or "terrorism" and "terrorist"."""
    shorter, longer = sorted((len(a), len(b)))
    shared = len(commonprefix([a, b]))  # noqa: RUF071
    return a == b or (shared >= max(_STEM, shorter - 1) and longer - shared <= 4)


def _capitalised(title: str) -> str:
    """With a first capital, but "iPod" stays as it is."""
    return title[0].title() + title[1:] if title.split()[0].islower() else title
