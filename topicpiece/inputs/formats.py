"""One file to `Documents`, by the reader that its suffix and its content call for."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa

from topicpiece.inputs import (
    archives,
    columns,
    delimited,
    markup,
    objects,
    pdf,
    plain,
    tables,
    workbooks,
)
from topicpiece.inputs.batching import collect
from topicpiece.inputs.documents import Documents, as_texts, origins_of
from topicpiece.inputs.exports import kinds, news, references, unreadable
from topicpiece.inputs.opening import is_binary, is_compressed, open_text, start_of, suffix
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

TABLES: dict[str, Callable[[Path, DataSettings, Sequence[str]], tables.Records]] = {
    ".csv": delimited.read_delimited,
    ".tsv": delimited.read_delimited,
    ".json": objects.read_json,
    ".jsonl": objects.read_json_lines,
    ".ndjson": objects.read_json_lines,
    ".parquet": tables.read_parquet,
    ".xlsx": workbooks.read_xlsx,
}
WHOLE_FILES = {  # each is one document
    ".pdf": pdf.pdf_text,
    ".docx": markup.word_text,
    ".html": markup.html_text,
    ".htm": markup.html_text,
    ".xhtml": markup.html_text,
}
_PACKED = (".parquet", ".xlsx", ".pdf", ".docx", ".zip")


def read_file(
    path: Path, settings: DataSettings, usual: Sequence[str], row_groups: range | None = None
) -> Documents:
    """`usual` are the names to try for the text column, if the settings give none."""
    path.stat()  # a mistyped name is reported as that, whatever its suffix
    if not path.is_file():
        raise InputError(
            f"{path} is a pipe or a device. Save its content as a file, and name that."
        )
    kind, wanted = suffix(path), settings.text_column
    if kind in _PACKED and is_compressed(path):
        raise InputError(f"Cannot read {path}: only text formats may be compressed. Unpack it.")
    if kind == ".zip":
        with archives.unpacked(path, settings.encoding) as inner:
            return read_file(inner, settings, usual)
    start = "" if kind in _PACKED else start_of(path, settings.encoding)
    if export := _export_reader(path, start):
        with open_text(path, settings.encoding) as stream:
            return _from_records(export(stream.read(), path), wanted, usual, path)
    # A table's cells may quote any format.
    unreadable.refuse(path, "" if kind in (".csv", ".tsv") else start)
    if kind not in _PACKED and is_binary(path, settings.encoding):
        raise InputError(
            f"{path} is not {settings.encoding} text. If it is text in another encoding, such as "
            f"cp1252 or utf-16, name that with {spelled('data.encoding')}. Otherwise save it as "
            f"{unreadable.FORMATS}."
        )
    if kind in references.SUFFIXES:
        raise InputError(f"{path} holds no references, as a {kind} file should. Export it again.")
    if kind in WHOLE_FILES:
        return _read_whole(path, settings, usual)
    # A number is a position: it must not make a row of data pass for the header.
    names = usual if wanted is None or str(wanted).isdecimal() else [wanted]
    if row_groups is not None:
        records = tables.read_parquet(path, settings, names, row_groups)
    elif kind in TABLES:
        records = TABLES[kind](path, settings, names)
    elif separator := _tagged_separator(start) or plain.table_separator(path, settings, names):
        records = delimited.read_delimited(path, settings, names, separator)
    elif plain.is_column(path, settings, names):
        records = delimited.read_column(path, settings, names)
    else:
        return plain.read_plain(path, settings)
    return _from_records(records, wanted, usual, path)


def is_export(path: Path, start: str) -> bool:
    """Whether a file whose text has this `start` holds records, though its suffix is no table's."""
    if (kind := suffix(path)) == ".docx":
        return news.is_nexis_word(path)
    tagged = kind in references.SUFFIXES or _tagged_separator(start)
    return bool(tagged or _export_reader(path, start))


def _export_reader(path: Path, start: str) -> kinds.Reader | None:
    if (kind := suffix(path)) in TABLES or kind in WHOLE_FILES:
        return None
    return kinds.reader_of(path, start)


def _tagged_separator(start: str) -> str | None:
    """A tab, under Web of Science's header."""
    header = start.lstrip().partition("\n")[0].split("\t")
    return "\t" if references.is_web_of_science(header) else None


def _read_whole(path: Path, settings: DataSettings, usual: Sequence[str]) -> Documents:
    text = WHOLE_FILES[suffix(path)](path, settings.encoding)
    unreadable.refuse_articles(path, text)
    if news.is_nexis(text):
        return _from_records(news.read_nexis(text, path), settings.text_column, usual, path)
    if not text:
        warn_of_no_text(str(path))
    return Documents(collect([text]), {})


def warn_of_no_text(files: str) -> None:
    message = f"Found no text in {files}. A scan needs OCR first, such as with OCRmyPDF."
    warnings.warn(message, TopicWarning, stacklevel=2)


def _from_records(
    records: tables.Records, wanted: str | None, usual: Sequence[str], path: Path
) -> Documents:
    table = records.table
    if not len(table):
        return Documents(collect([]), {})
    names = usual if wanted is None else [str(wanted)]
    table = references.with_plain_names(table, names)
    header = table.column_names
    if wanted in (None, "text") and not any(columns.named(n, table.column_names) for n in names):
        table = references.with_text(table)
    try:
        name = columns.choose_text(table, wanted, usual, path)
    except InputError:
        if not any(map(pa.types.is_struct, table.schema.types)):
            raise
        # An API may keep the text in an inner object, whose keys become columns such as data.body.
        flat = mapped.table(part.flatten() for part in mapped.parts_of(table))
        flat = flat.rename_columns(columns.tidy_names(flat.column_names))
        return _from_records(records._replace(table=flat), wanted, usual, path)
    if (texts := as_texts(table[name])) is None:
        raise InputError(
            f"The column {name!r} of {path} holds {table[name].type}, not texts. Choose from "
            f"{columns.listing(table.column_names)} with {spelled('data.text_column')}."
        )
    others = [n for n in table.column_names if n != name and not columns.is_filler(table, n)]
    origins = origins_of(len(table), records.rows)
    beside = {other: table[other] for other in others}
    return Documents(texts, beside, name, origins=origins, places=header)
