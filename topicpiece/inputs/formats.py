"""One file to `Documents`, by the reader that its suffix and its content call for."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from topicpiece.inputs import columns, delimited, markup, objects, pdf, plain, tables, workbooks
from topicpiece.inputs.batching import collect
from topicpiece.inputs.documents import Documents, as_texts, origins_of
from topicpiece.inputs.opening import is_binary, is_compressed, suffix
from topicpiece.settings import DataSettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled

TABLES = {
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
# Several of these decode as text, and would give topics made of markup.
NOT_TEXT = re.compile(
    r"\.(doc|od[tsp]|rtf|epub|pptx?|xls[mb]?|ipynb|xml|mht(ml)?|ya?ml|svg|png|jpe?g|gif"
    r"|zip|tar|tgz|7z|np[yz]|pkl|pickle|feather|arrow|sqlite|db|sav|dta|rds)"
)
_FORMATS = "CSV, TSV, xlsx, JSON, JSON Lines, Parquet, PDF, Word (.docx), HTML or plain text"


def read_file(path: Path, settings: DataSettings, usual: Sequence[str]) -> Documents:
    """`usual` are the names to try for the text column, if the settings give none."""
    path.stat()  # a mistyped name is reported as that, whatever its suffix
    if not path.is_file():
        raise InputError(
            f"{path} is a pipe or a device. Save its content as a file, and name that."
        )
    kind = suffix(path)
    packed = kind in (".parquet", ".xlsx", ".pdf", ".docx")
    if packed and is_compressed(path):
        raise InputError(f"Cannot read {path}: only text formats may be compressed. Unpack it.")
    if NOT_TEXT.fullmatch(kind):
        raise InputError(f"Cannot read {path}: {kind} is not a known format. Use {_FORMATS}.")
    if not packed and is_binary(path, settings.encoding):
        raise InputError(
            f"{path} is not {settings.encoding} text. If it is text in another encoding, such as "
            f"cp1252 or utf-16, name that with {spelled('data.encoding')}. Otherwise save it as "
            f"{_FORMATS}."
        )
    if kind in WHOLE_FILES:
        if not (text := WHOLE_FILES[kind](path, settings.encoding)):
            warn_of_no_text(str(path))
        return Documents(collect([text]), {})
    wanted = settings.text_column
    # A number is a position: it must not make a row of data pass for the header.
    names = usual if wanted is None or str(wanted).isdecimal() else [wanted]
    if kind in TABLES:
        records = TABLES[kind](path, settings, names)
    elif separator := plain.table_separator(path, settings, names):
        records = delimited.read_delimited(path, settings, names, separator)
    elif plain.is_column(path, settings, names):
        records = delimited.read_column(path, settings, names)
    else:
        return plain.read_plain(path, settings)
    return _from_records(records, wanted, usual, path)


def warn_of_no_text(files: str) -> None:
    message = f"Found no text in {files}. A scan needs OCR first, such as with OCRmyPDF."
    warnings.warn(message, TopicWarning, stacklevel=2)


def _from_records(
    records: tables.Records, wanted: str | None, usual: Sequence[str], path: Path
) -> Documents:
    table = records.table
    if not len(table):
        return Documents(collect([]), {})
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
    return Documents(texts, {other: table[other] for other in others}, name, origins=origins)
