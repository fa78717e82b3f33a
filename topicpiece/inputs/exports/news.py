"""A news search as Nexis exports it, with its articles one after another."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from topicpiece.inputs.tables import Records

_END = re.compile(r"^[^\S\n]*End of Document[^\S\n]*$", re.M)
_BODY = re.compile(r"^[^\S\n]*Body[^\S\n]*$", re.M)
_LENGTH = re.compile(r"^\s*(?:Length|Load-Date):\s", re.M)
_FIELD = re.compile(r"(Section|Length|Byline|Dateline|Highlight|Language|Load-Date):\s*(.*)")
_AFTER_BODY = re.compile(r"Classification|Graphic|Load-Date:.*")
_COPYRIGHT = re.compile(r"(?i)copyright\b|©")
_DATE = re.compile(
    r"\b[^\W\d]{3,}\.? \d\d?,? \d{4}|\b\d\d?(?:\.|er)? (?:de )?[^\W\d]{3,}\.?,? (?:de )?\d{4}"
    r"|\b\d{4}-\d\d-\d\d|^[^\W\d]{3,},? \d{4}$"
)
_EDITIONS = 4  # lines between the date and the copyright, at most


def is_nexis(text: str) -> bool:
    return "End of Document" in text and all(mark.search(text) for mark in (_END, _BODY, _LENGTH))


def is_nexis_word(path: Path) -> bool:
    """The same for a Word file, without the cost of converting it."""
    try:
        with zipfile.ZipFile(path) as archive:
            xml = archive.read("word/document.xml")
    except (zipfile.BadZipFile, KeyError):
        return False
    return all(mark in xml for mark in (b">End of Document<", b">Body<"))


def read_nexis(text: str, path: Path) -> Records:
    """A row an article, whose text is its headline and body."""
    *parts, rest = _END.split(text)
    if _BODY.search(rest):
        parts.append(rest)
    articles: list[dict[str, Any]] = []
    for part in filter(str.strip, parts):
        lines = [" ".join(line.split()) for line in part.split("\n") if line.strip()]
        articles.append(_article(lines, is_first=not articles))
    return Records.of(articles, range(1, len(articles) + 1), always=("text",))


def _article(lines: Sequence[str], is_first: bool) -> dict[str, Any]:
    start = lines.index("Body") if "Body" in lines else len(lines)
    after = (at for at in range(start, len(lines)) if _AFTER_BODY.fullmatch(lines[at]))
    end = next(after, len(lines))
    head, body = lines[:start], lines[start + 1 : end]
    fields = {found[1]: found[2] for found in map(_FIELD.match, [*head, *lines[end:]]) if found}
    # The head has the headline, the source, the date, the edition, the copyright and the fields.
    last = next((at for at, line in enumerate(head) if at and _FIELD.match(line)), len(head))
    last = next((at for at in range(last - 1, 1, -1) if _COPYRIGHT.match(head[at])), last)
    places = range(last - 1, max(0, last - 2 - _EDITIONS), -1)
    dated = next((at for at in places if _day(head[at])), None)
    day = _day(fields.get("Load-Date", "") if dated is None else head[dated])
    names = head[: last if dated is None else dated]
    source = names[-1] if len(names) > 1 else None
    titles = names[:-1] or names
    title = " ".join(titles[-1:] if is_first else titles)  # a cover page may list the search
    return {
        "text": "\n\n".join(filter(None, [title, *body])),
        "title": title,
        "date": day,
        "year": day and day[:4],
        "source": source,
        "section": fields.get("Section", "").partition(";")[0],
        "byline": fields.get("Byline"),
        "language": fields.get("Language"),
    }


@lru_cache(maxsize=4096)
def _day(line: str) -> str | None:
    """As 2023-01-31, from a line such as "January 31, 2023 Tuesday" in any language."""
    import dateparser  # slow to import

    if (found := _DATE.search(line)) is None:
        return None
    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["year", "month"]}
    day = dateparser.parse(found[0], settings=settings | {"PREFER_DAY_OF_MONTH": "first"})
    return day.date().isoformat() if day else None
