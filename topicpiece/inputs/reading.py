"""From the user's files and folders to `Documents`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from topicpiece.inputs import columns, datasets
from topicpiece.inputs.delimited import SEPARATORS, read_delimited
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.folders import is_read_with, read_folder, shards_in, with_partitions
from topicpiece.inputs.formats import TABLES, is_export, read_file
from topicpiece.inputs.joining import Part, joined
from topicpiece.inputs.opening import explained, open_text, start_of, suffix
from topicpiece.inputs.plain import table_separator
from topicpiece.settings import DataSettings
from topicpiece.support import progress
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled

_WORDS = re.compile(r"(stop ?)?words?|terms?|phrases?")


def read_documents(
    paths: Sequence[str | Path], settings: DataSettings, usual_column: str | None = None
) -> Documents:
    """Read files and folders, and join their records in order.

    `usual_column` is the column that a model was trained on. It is used where a file has it and
    `settings.text_column` is None.
    """
    if not paths:
        raise InputError("There is no input. Name a file or a folder of documents.")
    try:
        "".encode(settings.encoding)
    except LookupError:
        raise InputError(
            f"Unknown encoding {settings.encoding!r}. "
            f"Give {spelled('data.encoding')} a name such as utf-8, cp1252 or utf-16."
        ) from None
    check_named_once(paths, settings.encoding)
    return joined(_parts(paths, settings, usual_column), settings.id_column)


def check_named_once(paths: Sequence[str | Path], encoding: str) -> None:
    """Refuse an input that is also given by another name, or as part of a folder."""
    given: dict[object, Path] = {}
    for path in filter(Path.exists, map(expanded, paths)):
        if (other := given.get(_identity(path))) is not None:
            also = "" if other == path else f", also as {other}"
            raise InputError(f"{path} is named twice{also}, and would count twice. Name it once.")
        given[_identity(path)] = path
    for path in given.values() if any(map(Path.is_dir, given.values())) else ():
        for folder in filter(None, map(given.get, map(_identity, path.resolve().parents))):
            with explained(path, encoding):
                if is_read_with(path, folder, encoding):
                    raise InputError(
                        f"{path} is named twice, also as part of {folder}, and would count twice. "
                        "Name only one of them."
                    )


def _identity(path: Path) -> object:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _parts(
    paths: Sequence[str | Path], settings: DataSettings, usual_column: str | None
) -> Iterator[Part]:
    usual = [usual_column, "text"] if usual_column else ["text"]
    first = True
    for given in map(expanded, paths):
        found = False
        for path, part, file in _read(given, settings, usual, several=len(paths) > 1):
            if not len(part):  # a program that writes shards may leave some empty
                continue
            if settings.text_column is None and not columns.named(part.text_column or "", usual):
                _refuse_ids(part, path)
            if first and part.text_column:
                usual.insert(-1, part.text_column)
            whole = settings.split != "paragraphs" or part.record_column
            found, first = True, False
            yield path, part if whole else part.paragraphs(), file
        if not found:
            raise InputError(f"{given} holds no documents. Check that it is the file you meant.")


def _refuse_ids(part: Documents, path: Path) -> None:
    if not path.is_dir() and columns.are_ids(part.texts, part.text_column):
        raise InputError(
            f"{path} holds ids or numbers, such as {part.texts[-1].as_py()[:40]!r}, and no texts. "
            "Give the file that has the texts."
        )


def _read(path: Path, settings: DataSettings, usual: list[str], several: bool) -> Iterator[Part]:
    """One part, or one for each table of a folder."""
    name = path.as_posix() if several else None
    named_from = path if several else Path()
    shards: list[Path] = []
    with explained(path, settings.encoding):
        if datasets.is_published(settings.dataset, path):
            yield path, datasets.read_dataset(settings.dataset, path), name
        elif not path.is_dir():
            yield path, read_file(path, settings, usual), name
        elif not (shards := shards_in(path, settings.encoding)):
            yield path, read_folder(path, settings.encoding, named_from), None
    if not shards:
        return
    for shard in progress.bar("Reading", "file", shards, delay=2):
        inside = shard.relative_to(path)
        with explained(shard, settings.encoding):
            part = with_partitions(read_file(shard, settings, usual), inside)
        yield shard, part, (named_from / inside).as_posix()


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
