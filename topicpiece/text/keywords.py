"""The user's keywords: reading their table, and finding them among a corpus's words."""

from __future__ import annotations

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd

from topicpiece.inputs.columns import is_filler
from topicpiece.inputs.formats import TABLES
from topicpiece.inputs.opening import explained, suffix
from topicpiece.settings import DataSettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled
from topicpiece.text import lists, negation
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK
from topicpiece.text.scripts import Script

Keywords = dict[str, list[str]]  # by each topic's label
_SHAPE = "a table with the columns label and words, or a dict of labels and their words"
WHY_LACKING = "A stop word, or a word too rare for the vocabulary, is lacking too."


def read(given: Any) -> Keywords:
    """From a file, a DataFrame or a dict. Rows with one label add up."""
    found: Keywords = defaultdict(list)
    for number, (label, words) in enumerate(_rows(given), 1):
        label, entries = _label(label), _entries(words)
        if label and not entries:
            raise InputError(f"The keyword topic {label!r} has no words. Give it some.")
        if entries and not label:
            raise InputError(f"Keyword topic {number} has no label. Give it some.")
        if label:
            found[label] = list(dict.fromkeys([*found[label], *entries]))
    if not found:
        raise InputError(f"{spelled('model.keywords')} has no topic. It takes {_SHAPE}.")
    return dict(found)


def _label(cell: Any) -> str:
    if isinstance(cell, str):
        return " ".join(cell.split())
    return "" if pd.isna(cell) else str(cell)


def _entries(cell: Any) -> list[str]:
    if isinstance(cell, str):
        cell = [cell]
    return lists.split_entries(map(str, cell)) if isinstance(cell, Iterable) else []


def _rows(given: Any) -> Iterable[tuple[Any, Any]]:
    source, wanted = "The table", spelled("model.keywords")
    if isinstance(given, str):
        source, given = given, _opened(expanded(given))
    if isinstance(given, Mapping):
        return given.items()
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"{wanted} takes {_SHAPE}, not {type(given).__name__}.")
    names = [str(name).strip().lower() for name in given.columns]
    if not {"label", "words"} <= set(names):
        raise InputError(f"{source} has the columns {', '.join(names)}. {wanted} takes {_SHAPE}.")
    more = [name for name in names if re.match(r"words?\b|words?[_\d]|column_", name)]
    if len(more) > 1:
        raise InputError(f"{source} has words in {more[1]} too. Put each topic's in one cell.")
    return zip(*(given.iloc[:, names.index(name)] for name in ("label", "words")), strict=True)


def _opened(path: Path) -> Any:
    with explained(path):
        path.stat()
        if suffix(path) == ".json":
            with suppress(ValueError):  # which the table's reader explains
                found = json.loads(path.read_bytes())
                if isinstance(found, dict) and "label" not in found:
                    return found
        reader = TABLES.get(suffix(path), TABLES[".csv"])
        table = reader(path, DataSettings(), ["label", "words"]).table
    if not len(table):
        return {}  # and so it has no topic
    return table.select([n for n in table.column_names if not is_filler(table, n)]).to_pandas()


def phrases_of(keywords: Keywords | None) -> list[str]:
    """Those that cleaning must join."""
    return [
        entry
        for entries in (keywords or {}).values()
        for entry in entries
        if " " in entry and "*" not in entry
    ]


def finder(words: list[str], cleaner: Cleaner) -> Callable[[str], list[str]]:
    """What finds a keyword among a vocabulary's words. "climate" finds `climate_change` too.

    "work" does not find `not_work`.
    """
    words_of, lower, known = cleaner.splitter(), Script(cleaner.language).lower, set(words)
    plain = [w for w in words if not (cleaner.negates and negation.negated(w, cleaner.language))]
    phrases = {} if cleaner.pretokenized else _phrases_by_part(plain, words_of)

    def with_phrases(found: list[str]) -> list[str]:
        return [*found, *(phrase for word in found for phrase in phrases.get(word, ()))]

    def forms(entry: str) -> list[str]:
        if "*" in entry:
            pattern = lower(entry).replace(" ", JOINER).replace("[", "[[]")
            every = dict.fromkeys([*words, *phrases])
            return with_phrases([word for word in every if fnmatchcase(lower(word), pattern)])
        if cleaner.pretokenized:
            return [entry, entry.replace(" ", JOINER)]
        if cleaner.negates and (
            string := negation.of_entry(entry, cleaner.language, cleaner.stop_words)
        ):
            return words_of(string)
        if " " in entry:  # which a longer phrase may hold
            whole = lists.word_of(entry, cleaner.language)
            longer = phrases.get(whole.split(JOINER)[0], ())
            return [whole, *(w for w in longer if f"_{whole}_" in f"_{w.replace('-', JOINER)}_")]
        # "aids" is AIDS where the corpus has that, though a text's "aids" is "aid".
        found = []
        for part in [entry] if lower(entry) in known else entry.split("/"):
            word, usual = lower(part), words_of(part)
            if word != part and any(w.endswith(MARK) for w in usual):
                found += usual
            else:
                found += [w for w in (word, word + MARK) if w in known][:1] or usual
        return with_phrases(found)

    return lambda entry: [word for word in forms(entry) if word in known]


def found_in(keywords: Keywords, words: list[str], cleaner: Cleaner) -> Keywords:
    """Each topic's among a vocabulary's words."""
    find, matched, lacking = finder(words, cleaner), {}, []
    for label, entries in keywords.items():
        each = {entry: find(entry) for entry in entries}
        matched[label] = list(dict.fromkeys(word for found in each.values() for word in found))
        lacking += [f"{entry!r} of {label!r}" for entry, found in each.items() if not found]
        if not matched[label]:
            raise InputError(
                f"The corpus has none of the keywords of {label!r}: {', '.join(entries)}. "
                f"{WHY_LACKING} Put commas between them, change them, or leave the topic out."
            )
    if lacking:
        noun = "keywords" if len(lacking) > 1 else "keyword"
        message = f"The corpus lacks the {noun} {', '.join(lacking)}. {WHY_LACKING}"
        warnings.warn(message, TopicWarning, stacklevel=2)
    return matched


def _phrases_by_part(
    words: list[str], words_of: Callable[[str], list[str]]
) -> dict[str, list[str]]:
    """The phrases and hyphenated words that hold each word, as it is written or as its lemma."""
    phrases = defaultdict(list)
    for word in words:
        if len(parts := re.split("[_-]", word)) > 1:
            for part in parts:
                for form in {part, *words_of(part)}:
                    phrases[form].append(word)
    return phrases
