"""A folder of tables that are one corpus, as Spark, Arrow and the Hugging Face hub write it."""

from __future__ import annotations

import re
import warnings
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from topicpiece.inputs.columns import as_string, key
from topicpiece.inputs.documents import Documents, repeated
from topicpiece.inputs.folders import is_document, some_of, walk
from topicpiece.inputs.formats import TABLES
from topicpiece.inputs.opening import suffix
from topicpiece.support.errors import TopicWarning

_NOTE = re.compile(r"(?i)(read_?me|licen[cs]e|citation|notice|change(log|s))\b.*|.*\.(md5|sha\d+)")
_MARKER = re.compile(r"_(SUCCESS|(common_)?metadata|(started|committed)_\d+)|\..*\.crc")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def shards_in(folder: Path, encoding: str) -> list[Path]:
    """Its tables. There are none if it also holds documents, other than a README and the like."""
    tables, others = [], []
    for path in walk(folder):
        # Those programs keep their own records under such names.
        own = any(part[0] == "_" and "=" not in part for part in path.relative_to(folder).parts)
        hidden = own or path.name.startswith((".", "~$")) or not path.is_file()
        if not hidden and suffix(path) in TABLES:
            tables.append(path)
        elif not (hidden or _NOTE.fullmatch(path.name)) and is_document(path, encoding):
            return []
        elif not _MARKER.fullmatch(path.name):
            others.append(path)
    if shards := [path for path in tables if suffix(path) != ".json"]:  # which describes the rest
        tables, others = shards, others + [path for path in tables if suffix(path) == ".json"]
    if tables and others:
        names = some_of([path.relative_to(folder).as_posix() for path in others], 5)
        message = f"Read the tables in {folder}, and skipped {names}."
        warnings.warn(message, TopicWarning, stacklevel=2)
    return tables


def with_partitions(documents: Documents, inside: Path) -> Documents:
    """A folder such as `year=2020` gives a column, unless the table has that one."""
    columns = dict(documents.columns)
    for name, is_pair, value in (part.partition("=") for part in inside.parent.parts):
        name = " ".join((as_string(unquote(name)) or "").split())
        if name and is_pair and key(name) not in map(key, columns):
            cell = None if value == _NO_VALUE else as_string(unquote(value))
            columns[name] = repeated(cell, pa.large_string(), len(documents))
    return replace(documents, columns=columns)
