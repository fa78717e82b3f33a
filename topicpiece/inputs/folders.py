"""A folder of files that are one document each, or of tables that are one corpus.

Spark, Arrow and the Hugging Face hub write a corpus as such tables, or *shards*.
"""

from __future__ import annotations

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from topicpiece.inputs.batching import batches
from topicpiece.inputs.columns import as_string, key, strings
from topicpiece.inputs.documents import Documents, origins_of, repeated
from topicpiece.inputs.exports import unreadable
from topicpiece.inputs.exports.chats import is_named_as_chat
from topicpiece.inputs.formats import TABLES, WHOLE_FILES, is_export, warn_of_no_text
from topicpiece.inputs.opening import explained, is_binary, open_text, start_of, suffix
from topicpiece.support import mapped, progress
from topicpiece.support.errors import InputError, TopicWarning

_PAGES = (".html", ".htm", ".xhtml")
_NAMED = 50  # files that a warning names, of those that the user will want to repair
# What may lie beside shards, and the name of a partition whose value is null.
_NOTE = re.compile(
    r"(?i)(read_?me|licen[cs]e|citation|notice|change(log|s))\b.*|.*(\.md5|\.sha\d+|_doclist\.docx)"
)
_MARKER = re.compile(r"_(SUCCESS|(common_)?metadata|(started|committed)_\d+)|\..*\.crc")
_LOGS = {"a Delta": "_delta_log", "an Iceberg": "metadata/*.metadata.json*", "a Hudi": ".hoodie"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_folder(folder: Path, encoding: str, named_from: Path) -> Documents:
    """The origins give each file's path inside the folder, after `named_from`."""
    skipped: list[str] = []
    empty: list[str] = []
    faults: list[str] = []
    kinds = Counter(map(suffix, _walk(folder)))
    # A site's styles and scripts are plain text, but no one's writing.
    assets = (".css", ".js") if kinds.keys() & _PAGES else ()

    def texts() -> Iterator[tuple[str, str]]:
        for path in progress.bar("Reading", "file", _walk(folder), total=kinds.total(), delay=2):
            kind, name = suffix(path), path.relative_to(folder)
            if kind in assets or not _is_document(path, encoding):
                skipped.append(name.as_posix())
                continue
            try:
                text = _text(path, encoding)
            except InputError as error:
                if kind not in WHOLE_FILES:  # a wrong encoding is wrong for the other files too
                    raise
                faults.append(str(error))
                continue
            if not text and kind in WHOLE_FILES:
                empty.append(name.as_posix())
            yield text, (named_from / name).as_posix()

    some = (zip(*batch, strict=True) for batch in batches(texts(), lambda pair: len(pair[0])))
    found = mapped.tables(pa.table([*map(strings, pair)], ["text", "file"]) for pair in some)
    if not found and faults:
        raise InputError(f"No file in {folder} could be read. {faults[0]}")
    if not found:
        only = f", only {_some_of(skipped, 5)}" if skipped else ""
        raise InputError(
            f"{folder} holds no text files{only}. A folder is read as one document a text, PDF, "
            "Word (.docx) or HTML file, or else as the rows of its tables."
        )
    messages = [f"Skipped a file: {fault}" for fault in faults[:_NAMED]]
    if len(faults) > _NAMED:
        messages.append(f"Skipped {len(faults) - _NAMED} more files that could not be read.")
    if skipped:
        messages.append(
            f"Skipped what is hidden or no document in {folder}: {_some_of(skipped, 5)}."
        )
        if any(
            path.is_file() and _is_table(path, encoding) for path in map(folder.joinpath, skipped)
        ):
            messages[-1] += " To read tables or exports, give them by name, such as FOLDER/*.csv."
    for message in messages:
        warnings.warn(message, TopicWarning, stacklevel=3)
    if empty:
        warn_of_no_text(f"these files of {folder}: {_some_of(empty, _NAMED)}")
    (table,) = found
    return Documents(table["text"], {}, origins=origins_of(len(table), files=table["file"]))


def _is_document(path: Path, encoding: str) -> bool:
    kind = suffix(path)
    with explained(path, encoding):
        # Word keeps a file called ~$name beside each one that is open.
        if path.name.startswith((".", "~$")) or not path.is_file():
            return False
        if kind in TABLES or unreadable.has_foreign_suffix(kind):
            return False
        if kind in WHOLE_FILES:
            return not is_export(path, "")
        start = start_of(path, encoding)
        if is_export(path, start) or unreadable.format_of(kind, start):
            return False
        return kind == ".txt" or not is_binary(path, encoding)


def _is_table(path: Path, encoding: str) -> bool:
    with explained(path, encoding):
        kind = suffix(path)
        return kind in TABLES or is_export(
            path, "" if kind in WHOLE_FILES else start_of(path, encoding)
        )


def is_read_with(path: Path, folder: Path, encoding: str) -> bool:
    """Whether reading the folder takes in this entry of it."""
    if path.is_dir() or _is_document(path, encoding):
        return True
    with warnings.catch_warnings(action="ignore", category=TopicWarning):
        return any(map(path.samefile, shards_in(folder, encoding)))


def _text(path: Path, encoding: str) -> str:
    with explained(path, encoding):
        if read := WHOLE_FILES.get(suffix(path)):
            return read(path, encoding)
        with open_text(path, encoding) as stream:
            return stream.read().strip()


def _walk(folder: Path) -> Iterator[Path]:
    """Entries in order, without entering hidden folders, or links, which can form a loop."""
    _refuse_versioned(folder)
    names = sorted(os.listdir(folder))  # noqa: PTH208 (a million paths would take far more room)
    # A browser saves a page's scripts, pictures and advertisements in a folder beside it.
    saved = {f"{path.stem}_files" for path in map(Path, names) if suffix(path) in _PAGES}
    for path in map(folder.joinpath, names):
        hidden = path.name.startswith(".") or path.name in saved
        if path.is_dir() and not path.is_symlink() and not hidden:
            yield from _walk(path)
        else:
            yield path


def _refuse_versioned(folder: Path) -> None:
    """Such a table keeps the files of its earlier versions, which only its log tells apart."""
    for name, log in _LOGS.items():
        if any(folder.glob(log)):
            raise InputError(
                f"Cannot read {folder}: it is {name} table, whose files hold its earlier versions "
                "too. Export the table to Parquet or CSV."
            )


def _some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def shards_in(folder: Path, encoding: str) -> list[Path]:
    """Its tables. There are none if it also holds documents, other than a README and the like."""
    for above in folder.resolve().parents[:2]:  # it may be a partition, or the table's `data`
        _refuse_versioned(above)
    # The documents beside a chat are its attachments.
    chats = filter(is_named_as_chat, folder.glob("*.txt"))
    attached = any(_is_table(path, encoding) for path in chats)
    tables, others = [], []
    for path in _walk(folder):
        # Those programs keep their own records under such names.
        own = any(part[0] == "_" and "=" not in part for part in path.relative_to(folder).parts)
        own = own and not is_named_as_chat(path)
        hidden = own or path.name.startswith((".", "~$")) or not path.is_file()
        if not hidden and _is_table(path, encoding):
            tables.append(path)
        elif not (hidden or attached or _NOTE.fullmatch(path.name)) and _is_document(
            path, encoding
        ):
            return []
        elif not _MARKER.fullmatch(path.name):
            others.append(path)
    if shards := [path for path in tables if suffix(path) != ".json"]:  # which describes the rest
        others += [path for path in tables if suffix(path) == ".json"]
        tables = shards
    if tables and others:
        names = _some_of([path.relative_to(folder).as_posix() for path in others], 5)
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
