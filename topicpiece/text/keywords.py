"""The user's keywords: reading their table, and finding them among a corpus's words."""

from __future__ import annotations

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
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
from topicpiece.text import lists
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK
from topicpiece.text.scripts import Script

Keywords = dict[str, list[str]]  # by each topic's label
_SHAPE = "a table with the columns label and words, or a dict of labels and their words"
_WHY = "A stop word, or a word too rare for the vocabulary, is lacking too."


def read(given: Any) -> Keywords:
    """From a file, a DataFrame or a dict. Rows with one label add up."""
    found: Keywords = defaultdict(list)
    for number, (label, words) in enumerate(_rows(given), 1):
        label = " ".join(label.split()) if isinstance(label, str) else _name(label)
        listed = [words] if isinstance(words, str) else words if isinstance(words, Iterable) else ()
        entries = lists.split_entries(map(str, listed))
        if bool(label) != bool(entries):
            lacking = f"The keyword topic {label!r} has no words" if label else ""
            raise InputError(f"{lacking or f'Keyword topic {number} has no label'}. Give it some.")
        if label:
            found[label] = list(dict.fromkeys([*found[label], *entries]))
    if not found:
        raise InputError(f"{spelled('model.keywords')} has no topic. It takes {_SHAPE}.")
    return dict(found)


def _name(label: Any) -> str:
    return "" if pd.isna(label) else str(label)


def _rows(given: Any) -> Iterable[tuple[Any, Any]]:
    source, wanted = given if isinstance(given, str) else "The table", spelled("model.keywords")
    given = _opened(expanded(given)) if isinstance(given, str) else given
    if isinstance(given, Mapping):
        return given.items()
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"{wanted} takes {_SHAPE}, not {type(given).__name__}.")
    names = [str(name).strip().lower() for name in given.columns]
    if not {"label", "words"} <= set(names):
        raise InputError(f"{source} has the columns {', '.join(names)}. {wanted} takes {_SHAPE}.")
    if len(more := [name for name in names if re.match(r"words?\b|words?[_\d]|column_", name)]) > 1:
        raise InputError(f"{source} has words in {more[1]} too. Put each topic's in one cell.")
    return zip(*(given.iloc[:, names.index(name)] for name in ("label", "words")), strict=True)


def _opened(path: Path) -> Any:
    with explained(path):
        path.stat()
        if suffix(path) == ".json":
            with suppress(ValueError):  # which the table's reader explains
                if (
                    isinstance(found := json.loads(path.read_bytes()), dict)
                    and "label" not in found
                ):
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


def found_in(keywords: Keywords, words: list[str], cleaner: Cleaner) -> Keywords:
    """Each topic's among a vocabulary's words. "climate" finds `climate_change` too."""
    words_of, lower, known = cleaner.splitter(), Script(cleaner.language).lower, set(words)
    phrases = defaultdict(list)
    for word in () if cleaner.pretokenized else words:
        for part in parts if len(parts := re.split("[_-]", word)) > 1 else ():
            for form in {part, *words_of(part)}:
                phrases[form].append(word)

    def forms(entry: str) -> list[str]:
        if "*" in entry:
            pattern = lower(entry).replace(" ", JOINER).replace("[", "[[]")
            found = [w for w in dict.fromkeys([*words, *phrases]) if fnmatchcase(lower(w), pattern)]
            return [*found, *(phrase for word in found for phrase in phrases.get(word, ()))]
        if cleaner.pretokenized:
            return [entry, entry.replace(" ", JOINER)]
        if " " in entry:  # which a longer phrase may hold
            whole = lists.word_of(entry, cleaner.language)
            return [
                whole,
                *(
                    w
                    for w in phrases[whole.split(JOINER)[0]]
                    if f"_{whole}_" in f"_{w.replace('-', JOINER)}_"
                ),
            ]
        # "aids" is AIDS where the corpus has that, though a text's "aids" is "aid".
        found = []
        for part in [entry] if lower(entry) in known else entry.split("/"):
            word, usual = lower(part), words_of(part)
            if word != part and any(w.endswith(MARK) for w in usual):
                found += usual
            else:
                found += [w for w in (word, word + MARK) if w in known][:1] or usual
        return [*found, *(phrase for word in found for phrase in phrases.get(word, ()))]

    matched, lacking = {}, []
    for label, entries in keywords.items():
        each = {entry: [word for word in forms(entry) if word in known] for entry in entries}
        matched[label] = list(dict.fromkeys(word for found in each.values() for word in found))
        lacking += [f"{entry!r} of {label!r}" for entry, found in each.items() if not found]
        if not matched[label]:
            raise InputError(
                f"The corpus has none of the keywords of {label!r}: {', '.join(entries)}. "
                f"{_WHY} Put commas between them, change them, or leave the topic out."
            )
    if lacking:
        message = f"The corpus lacks the keyword{'s' * (len(lacking) > 1)} {', '.join(lacking)}."
        warnings.warn(f"{message} {_WHY}", TopicWarning, stacklevel=2)
    return matched
