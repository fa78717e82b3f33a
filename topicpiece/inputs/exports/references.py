"""A literature search: RIS, Web of Science, PubMed, BibTeX, and tables of titles and abstracts."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.inputs import columns
from topicpiece.inputs.documents import as_texts
from topicpiece.inputs.tables import Records
from topicpiece.support import mapped
from topicpiece.support.errors import InputError

SUFFIXES = (".ris", ".nbib", ".ciw", ".bib", ".bibtex")
_END = "ER  - "  # PubMed has no such line, and a second one does no harm
_PREFACE = 12  # lines that a database may put above its records
_YEAR = re.compile(r"(?<!\d)(1[5-9]|2[01])\d\d")
_DOI = re.compile(r"10\.\d{4,}/[^\s;]+")
_BIBTEX_ENTRY = re.compile(r"\s*@\w+\s*[{(]\s*(?:[^\s,]*\s*,\s*(?:$|\w+\s*=)|\w+\s*=|jabref)")
_TITLES = ("title", "article title", "document title", "primary title")
_ABSTRACTS = ("abstract", "abstract note")
_YEARS = ("publication year", "pubyear")


@dataclass(frozen=True)
class Style:
    """A format whose lines each begin with a tag, or continue the line above."""

    name: str
    line: str  # a pattern for the tag and its value
    first: str  # the tag that begins a record
    ended: bool  # whether the tag ER ends one
    tags: dict[str, str]  # for each column, the tags to try
    lists: tuple[str, ...]  # the columns that have an item a line

    @property
    def _wanted(self) -> list[str]:
        return [self.first, *" ".join(self.tags.values()).split()]

    def opens(self, start: str) -> bool:
        if self.first not in start:
            return False
        lines = filter(str.strip, start.split("\n"))
        tags = [self._parsed(line)[0] for line in islice(lines, _PREFACE)]
        if self.first not in tags:
            return False
        tags += [self._parsed(line)[0] for line in lines]
        # A line of prose may begin as a tag does, but no prose has several of them.
        return len(set(tags).intersection([*self._wanted, "ER"]) - {self.first}) > 1

    def read(self, text: str, path: Path) -> Records:
        import rispy

        lines, rows, ends = [], [], 0
        for number, line in enumerate(text.split("\n"), 1):
            line = line.lstrip("\ufeff")  # where files were joined
            tag, _ = self._parsed(line)
            if tag == self.first:
                rows.append(number)
                lines.append(_END)
            ends += tag == "ER"
            if line.strip():
                lines.append(line)
        if self.ended and ends < len(rows):
            raise InputError(
                f"{path} is cut short or damaged: {len(rows):,} {self.name} records begin, but "
                f"{ends:,} end with the line ER. Export it again."
            )
        parser: Any = rispy.RisParser(
            mapping={tag: tag for tag in self._wanted},
            list_tags=self._wanted,
            delimiter_tags_mapping={},
            skip_unknown_tags=True,
        )
        parser.START_TAG, parser.parse_line = self.first, self._parsed
        records = parser.parse_lines(iter([*lines, _END]))
        return _table([_fields(record, self.tags, self.lists) for record in records], rows)

    def _parsed(self, line: str) -> tuple[str | None, str]:
        found = re.match(self.line, line)
        return (found[1], line[found.end() :].strip()) if found else (None, line.strip())


_RIS = Style(
    "RIS",
    r"([A-Z][A-Z\d])\s{1,2}[-–](?:\s|$)",
    "TY",
    True,
    {"title": "TI T1", "abstract": "AB N2", "year": "PY Y1 DA", "authors": "AU A1"}
    | {"journal": "JF T2 JO JA J2", "keywords": "KW", "type": "TY", "language": "LA"}
    | {"doi": "DO", "id": "AN ID"},
    ("authors", "keywords"),
)
_WEB_OF_SCIENCE = Style(
    "Web of Science",
    r"([A-Z][A-Z\d])(?:[ \xa0]|$)",
    "PT",
    True,
    {"title": "TI", "abstract": "AB", "year": "PY EA", "authors": "AU", "journal": "SO"}
    | {"keywords": "DE", "type": "DT", "language": "LA", "doi": "DI", "id": "UT"}
    | {"citations": "TC", "areas": "SC"},
    ("authors",),
)
_PUBMED = Style(
    "PubMed",
    r"([A-Z][A-Z\d]{1,3})\s{0,2}[-–](?:\s|$)",
    "PMID",
    False,
    {"title": "TI BTI", "abstract": "AB OAB", "year": "DP", "authors": "AU", "journal": "JT TA"}
    | {"keywords": "OT MH", "type": "PT", "language": "LA", "doi": "AID LID", "id": "PMID"},
    ("authors", "keywords", "type", "language"),
)
STYLES = (_RIS, _PUBMED, _WEB_OF_SCIENCE)
_BIBTEX = (
    {"title": "title", "abstract": "abstract", "year": "year date", "authors": "author"}
    | {"journal": "journal journaltitle booktitle", "keywords": "author_keywords keywords"}
    | {"type": "@type", "language": "language langid", "doi": "doi", "id": "@key"}
)


def is_bibtex(start: str) -> bool:
    lines = (line for line in start.split("\n") if line.strip() and not line.startswith("%"))
    return any(map(_BIBTEX_ENTRY.match, islice(lines, 4)))


def read_bibtex(text: str, path: Path) -> Records:
    import bibtexparser
    from bibtexparser.middlewares import RemoveEnclosingMiddleware
    from bibtexparser.model import DuplicateBlockKeyBlock, DuplicateFieldKeyBlock, Entry
    from pylatexenc.latex2text import LatexNodes2Text

    for library in ("bibtexparser", "pylatexenc"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    decoder = LatexNodes2Text()

    def plain(value: str) -> str:
        if not re.search(r"[\\{]", value):
            return value
        value = re.sub(r"\\href\s*\{[^{}]*\}", "", value)  # which leaves the link's text
        try:
            # Databases leave these bare, and LaTeX would take all after "5%" for a comment.
            return decoder.latex_to_text(re.sub(r"(?<!\\)[%&#$]", r"\\\g<0>", value))
        except Exception:  # of any kind, where a command lacks the arguments that it expects
            return re.sub(r"\\[a-zA-Z]+|\}\{", " ", value).translate(dict.fromkeys(b"\\{}"))

    parsed = bibtexparser.parse_string(text)
    wanted = " ".join(_BIBTEX.values()).split()
    records, rows = [], []
    for block in parsed.blocks:
        entry: Any = block
        line = (block.start_line or 0) + 1
        if isinstance(block, DuplicateBlockKeyBlock | DuplicateFieldKeyBlock):
            entry = block.ignore_error_block  # databases give two papers one key
            entry = RemoveEnclosingMiddleware().transform_block(entry, parsed)
        elif isinstance(block, bibtexparser.model.ParsingFailedBlock):
            raise InputError(
                f"The BibTeX entry at line {line} of {path} is cut short, or lacks a brace or a "
                "comma. Correct it, or export the file again."
            )
        if isinstance(entry, Entry):
            values = {field.key.lower(): str(field.value) for field in entry.fields}
            record = {name: [plain(values[name])] for name in wanted if name in values}
            record |= {"@type": [entry.entry_type], "@key": [entry.key]}
            records.append(_fields(record, _BIBTEX))
            rows.append(line)
    return _table(records, rows)


def _fields(
    record: Mapping[str, Any], tags: Mapping[str, str], lists: Sequence[str] = ()
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for column, choices in tags.items():
        parts = [record[tag] for tag in choices.split() if tag in record]
        joint = "; " if column in lists else " "
        values = (part if isinstance(part, str) else joint.join(part) for part in parts)
        pattern = {"year": _YEAR, "doi": _DOI}.get(column, re.compile(".+"))
        found = (pattern.search(" ".join(value.split())) for value in values)
        fields[column] = next((match[0] for match in found if match), None)
    return fields


def _table(records: list[dict[str, Any]], rows: list[int]) -> Records:
    return Records.of(records, rows, always=("title", "abstract"))


def is_web_of_science(header: Sequence[str]) -> bool:
    return "TI" in header and len({"PT", "AU", "SO", "AB", "PY", "UT"}.intersection(header)) > 1


def with_plain_names(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Web of Science's tags as the other formats' columns, unless the user goes by the tags."""
    header = table.column_names
    if not is_web_of_science(header) or any(columns.named(name, header) for name in names):
        return table
    plain = {tags.split()[0]: name for name, tags in _WEB_OF_SCIENCE.tags.items()}
    table = table.rename_columns(columns.tidy_names(plain.get(tag, tag) for tag in header))
    return table if "AB" in header else table.append_column("abstract", pa.nulls(len(table)))


def with_text(table: pa.Table) -> pa.Table:
    """A table of titles and abstracts, with both as `text` in place of the abstracts."""
    header = table.column_names
    title, abstract, year = (
        next(filter(None, (columns.named(name, header) for name in names)), None)
        for names in (_TITLES, _ABSTRACTS, _YEARS)
    )
    if title is None or abstract is None:
        return table
    titles, abstracts = as_texts(table[title]), as_texts(table[abstract])
    if titles is None or abstracts is None:
        return table
    gap = pa.scalar("\n\n", pa.large_string())
    pairs = mapped.parts_of(mapped.beside({"title": titles, "abstract": abstracts}))
    texts = (pc.utf8_trim_whitespace(pc.binary_join_element_wise(*p.columns, gap)) for p in pairs)
    cells = {name: table[name] for name in header if name != abstract}
    if year and not columns.named("year", header):
        cells["year"] = table[year]
    return mapped.beside({"text": mapped.column(texts, pa.large_string()), **cells})
