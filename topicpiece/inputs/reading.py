"""From the user's files and folders to `Documents`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from topicpiece.inputs import columns, datasets
from topicpiece.inputs.delimited import SEPARATORS, read_delimited
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.folders import read_folder, with_partitions
from topicpiece.inputs.formats import TABLES, is_export, read_file
from topicpiece.inputs.joining import Part, joined
from topicpiece.inputs.opening import explained, open_text, start_of, suffix
from topicpiece.inputs.plain import table_separator
from topicpiece.inputs.sources import Source, sources_of
from topicpiece.settings import DataSettings
from topicpiece.support import progress
from topicpiece.support.errors import InputError, TopicWarning

_WORDS = re.compile(r"(stop ?)?words?|terms?|phrases?")


def read_documents(
    paths: Sequence[str | Path], settings: DataSettings, usual_column: str | None = None
) -> Documents:
    """Read files and folders, and join their records in order.

    `usual_column` is the column that a model was trained on. It is used where a file has it and
    `settings.text_column` is None.
    """
    return read_sources(sources_of(paths, settings), settings, usual_column)


def read_sources(
    sources: Sequence[Source], settings: DataSettings, usual_column: str | None
) -> Documents:
    return joined(_parts(sources, settings, usual_column), settings.id_column)


def _parts(
    sources: Sequence[Source], settings: DataSettings, usual_column: str | None
) -> Iterator[Part]:
    usual = [usual_column, "text"] if usual_column else ["text"]
    first = True
    for given, group in groupby(sources, lambda source: source.given):
        found, some = False, list(group)
        for source in progress.bar("Reading", "file", some, delay=2) if some[1:] else some:
            with explained(source.path, settings.encoding):
                part, file = _read(source, settings, usual)
            if not len(part):  # a program that writes shards may leave some empty
                continue
            if settings.text_column is None and not columns.named(part.text_column or "", usual):
                _refuse_ids(part, source.path)
            if first and part.text_column:
                usual.insert(-1, part.text_column)
            whole = settings.split != "paragraphs" or part.record_column
            found, first = True, False
            yield source.path, part if whole else part.paragraphs(), file
        if not found:
            raise InputError(f"{given} holds no documents. Check that it is the file you meant.")


def _refuse_ids(part: Documents, path: Path) -> None:
    if not path.is_dir() and columns.are_ids(part.texts, part.text_column):
        raise InputError(
            f"{path} holds ids or numbers, such as {part.texts[-1].as_py()[:40]!r}, and no texts. "
            "Give the file that has the texts."
        )


def _read(source: Source, settings: DataSettings, usual: list[str]) -> tuple[Documents, str | None]:
    """With the file's name, if there are several."""
    given, path = source.given, source.path
    name = given.as_posix() if source.is_among_others else None
    named_from = given if source.is_among_others else Path()
    if path != given:
        inside = path.relative_to(given)
        part = read_file(path, settings, usual, source.row_groups)
        return with_partitions(part, inside), (named_from / inside).as_posix()
    if datasets.is_published(settings.dataset, path):
        return datasets.read_dataset(settings.dataset, path), name
    if path.is_dir():
        return read_folder(path, settings.encoding, named_from), None
    return read_file(path, settings, usual, source.row_groups), name


def read_records(path: Path, needed: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a small UTF-8 CSV file that has these columns."""
    with explained(path), warnings.catch_warnings():
        warnings.simplefilter("ignore", TopicWarning)  # of rows that stop short of empty columns
        table = read_delimited(path, DataSettings(), needed).table
    if lacking := [name for name in needed if name not in table.column_names]:
        raise InputError(
            f"{path} has no column {lacking[0]!r}. Check that it is the file you meant."
        )
    return table.to_pylist()


def is_table(path: Path) -> bool:
    """Whether a file is a table, by its suffix or, for plain text, by its first rows."""
    with explained(path):
        if suffix(path) in TABLES or not path.is_file():
            return suffix(path) in TABLES
        exported = is_export(path, start_of(path, "utf-8"))
        return exported or bool(table_separator(path, DataSettings(), ["text"]))


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 list, such as of topics or words, without the blank ones."""
    with explained(path), open_text(path, "utf-8") as stream:
        try:
            lines = list(filter(None, map(str.strip, stream)))
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not lines:
        raise InputError(f"{path} is empty. Check that it is the file you meant.")
    return lines


def read_list(path: Path) -> list[str]:
    """The same, or the cells of one column if the file is a table whose header names its words."""
    lines = read_lines(path)
    if lines[0].startswith("sep="):  # Excel's hint
        del lines[0]
    header, *body = lines or [""]
    names = [cell.strip('" ') for cell in re.split(f"[{SEPARATORS}]", header)]
    named = [name for name in names if _WORDS.fullmatch(columns.key(name))]
    if not (named and body and suffix(path) in (".csv", ".tsv")):
        return [header, *body]
    if len(list(filter(None, names))) > 1:
        message = f"Read only the column {named[0]!r} of {path}."
        cure = "If its first line is no header, save it as .txt."
        warnings.warn(f"{message} {cure}", TopicWarning, stacklevel=2)
    return [record[named[0]] for record in read_records(path, named[:1])]
