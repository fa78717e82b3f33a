"""From the user's files and folders to `Documents`."""

from __future__ import annotations

import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tarfile import TarError
from zipfile import BadZipFile

import pyarrow as pa
from python_calamine import CalamineError

from topicpiece.errors import InputError, TopicWarning
from topicpiece.inputs import columns, datasets, tables
from topicpiece.inputs.documents import Documents, as_texts, free_name
from topicpiece.settings import DataSettings
from topicpiece.spelling import spelled

_TABLES = {
    ".csv": tables.read_delimited,
    ".tsv": tables.read_delimited,
    ".jsonl": tables.read_json_lines,
    ".ndjson": tables.read_json_lines,
    ".parquet": tables.read_parquet,
    ".xlsx": tables.read_xlsx,
}
# Several of these decode as text, and would give topics made of markup.
_NOT_TEXT = re.compile(
    r"\.(pdf|docx?|od[tsp]|rtf|epub|pptx?|xls[mb]?|json|ipynb|xml|x?html?|ya?ml|svg|png|jpe?g|gif"
    r"|zip|tar|tgz|bz2|xz|zst|7z|np[yz]|pkl|pickle|feather|arrow|sqlite|db|sav|dta|rds)"
)
_DAMAGE = (OSError, EOFError, zlib.error, pa.ArrowException, CalamineError, TarError, BadZipFile)
_FORMATS = "CSV, TSV, JSON Lines (.jsonl), Parquet, xlsx or plain text"


def read_documents(
    paths: Sequence[str | Path], settings: DataSettings, usual_column: str | None = None
) -> Documents:
    """Read files and folders, and join their records in order.

    `usual_column` is the column that a model was trained on. It is used where a file has it and
    `settings.text_column` is None.
    """
    if not paths:
        raise InputError("There is no input. Name a file or a folder of text files.")
    try:
        "".encode(settings.encoding)
    except LookupError:
        raise InputError(
            f"Unknown encoding {settings.encoding!r}. "
            f"Give {spelled('data.encoding')} a name such as utf-8, cp1252 or utf-16."
        ) from None
    parts: list[Documents] = []
    files: list[pa.Array | None] = []
    for path in (Path(path).expanduser() for path in paths):
        usual = [usual_column, *(part.text_column for part in parts[:1]), "text"]
        with _explained(path, settings):
            published = datasets.is_published(settings.dataset, path)
            if path.is_dir() and not published:
                part, names = _read_folder(path, settings)
                found = [(path / name if len(paths) > 1 else name).as_posix() for name in names]
                file = columns.typed(found)
            else:
                if published:
                    part = datasets.read_dataset(settings.dataset, path)
                else:
                    part = _read_file(path, settings, [name for name in usual if name])
                name = pa.scalar(columns.as_string(path.as_posix()), pa.large_string())
                file = pa.repeat(name, len(part)) if len(paths) > 1 else None
        if not len(part):
            raise InputError(f"{path} holds no documents. Check that it is the file you meant.")
        parts.append(part)
        files.append(file)
    documents = _join(parts, files, paths, settings.id_column)
    return documents.paragraphs() if settings.split == "paragraphs" else documents


def read_records(path: Path, needed: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a small UTF-8 CSV file that has these columns."""
    with _explained(path, DataSettings()), warnings.catch_warnings():
        warnings.simplefilter("ignore", TopicWarning)  # of rows that stop short of empty columns
        table = tables.read_delimited(path, DataSettings(), needed)
    if lacking := [name for name in needed if name not in table.column_names]:
        raise InputError(
            f"{path} has no column {lacking[0]!r}. Check that it is the file you meant."
        )
    return table.to_pylist()


def is_table(path: Path) -> bool:
    return tables.suffix(path) in _TABLES


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 list, such as of topics or words, without the blank ones."""
    with _explained(path, DataSettings()), tables.open_text(path, "utf-8") as stream:
        try:
            lines = list(filter(None, map(str.strip, stream)))
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not lines:
        raise InputError(f"{path} is empty. Check that it is the file you meant.")
    return lines


@contextmanager
def _explained(path: Path, settings: DataSettings) -> Iterator[None]:
    """Turn whatever the libraries raise about `path` into a cause and a cure."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path and its spelling.") from None
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {settings.encoding} text. Name its encoding with "
            f"{spelled('data.encoding')} (Windows programs often write cp1252 or utf-16), or save "
            "it as UTF-8."
        ) from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(
                f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
            ) from error
        raise InputError(
            f"{path} is damaged, or is not the {path.suffix} file that its name says "
            f"({str(error).strip()}). Export or copy it again."
        ) from error


def _read_file(path: Path, settings: DataSettings, usual: Sequence[str]) -> Documents:
    path.stat()  # a mistyped name is reported as that, whatever its suffix
    if not path.is_file():
        raise InputError(
            f"{path} is a pipe or a device. Save its content as a file, and name that."
        )
    kind = tables.suffix(path)
    packed = kind in (".parquet", ".xlsx")
    if _NOT_TEXT.fullmatch(kind) or (packed and path.suffix.lower() == ".gz"):
        raise InputError(f"Cannot read {path}: {kind} is not a known format. Use {_FORMATS}.")
    if not packed and _is_binary(path, settings):
        raise InputError(
            f"{path} is not {settings.encoding} text. If it is text in another encoding, such as "
            f"cp1252 or utf-16, name that with {spelled('data.encoding')}. Otherwise save it as "
            f"{_FORMATS}."
        )
    if kind not in _TABLES:
        _refuse_table(path, settings, usual)
        with tables.open_text(path, settings.encoding) as stream:
            lines = [stream.read()] if settings.split == "paragraphs" else stream
            return Documents(_collect(filter(None, map(str.strip, lines))), {})
    wanted = settings.text_column
    # A number is a position: it must not make a row of data pass for the header.
    names = usual if wanted is None or str(wanted).isdecimal() else [wanted]
    table = _TABLES[kind](path, settings, names)
    if not len(table):
        return Documents(_collect([]), {})
    name = columns.choose_text(table, wanted, usual, path)
    if (texts := as_texts(table[name])) is None:
        raise InputError(
            f"The column {name!r} of {path} holds {table[name].type}, not texts. Choose from "
            f"{columns.listing(table.column_names)} with {spelled('data.text_column')}."
        )
    others = [n for n in table.column_names if n != name and not columns.is_filler(table, n)]
    return Documents(texts, {other: table[other] for other in others}, name)


def _refuse_table(path: Path, settings: DataSettings, usual: Sequence[str]) -> None:
    """Excel calls its tab-separated files .txt."""
    with tables.open_text(path, settings.encoding) as stream:
        line = stream.readline(4096)
    wanted = settings.text_column
    cells = [cell.strip('"\n ') for cell in re.split(r"\t" if wanted is None else r"[\t,;]", line)]
    names = {columns.key(str(name)) for name in (usual if wanted is None else [wanted])}
    if len(cells) > 1 and (names.intersection(map(columns.key, cells)) or str(wanted).isdecimal()):
        raise InputError(
            f"{path} would be read as one document a line, but looks like a table. End its name "
            "with .tsv or .csv."
        )


def _is_binary(path: Path, settings: DataSettings) -> bool:
    """Whether a file opens with more than a stray NUL, which no text in this encoding does."""
    with tables.open_text(path, settings.encoding) as stream:
        stream.reconfigure(errors="replace")
        start = stream.read(1024)
    return start.count("\0") > max(1, len(start) // 50)


def _collect(texts: Iterable[str]) -> pa.ChunkedArray:
    kind = pa.large_string()
    return pa.chunked_array([pa.array(batch, kind) for batch in tables.batches(texts)], kind)


def _read_folder(folder: Path, settings: DataSettings) -> tuple[Documents, list[Path]]:
    """One document a text file, with each file's path inside the folder."""
    names: list[Path] = []
    skipped: list[str] = []

    def texts() -> Iterator[str]:
        for path in _walk(folder):
            kind, name = tables.suffix(path), path.relative_to(folder)
            with _explained(path, settings):
                if (
                    path.name.startswith(".")
                    or not path.is_file()
                    or kind in _TABLES
                    or _NOT_TEXT.fullmatch(kind)
                    or (kind != ".txt" and _is_binary(path, settings))
                ):
                    skipped.append(name.as_posix())
                    continue
                with tables.open_text(path, settings.encoding) as stream:
                    text = stream.read().strip()
            names.append(name)
            yield text

    documents = Documents(_collect(texts()), {})
    shown = ", ".join(skipped[:5]) + (f" and {len(skipped) - 5} more" if len(skipped) > 5 else "")
    if not names:
        raise InputError(
            f"{folder} holds no text files{f', only {shown}' if shown else ''}. A folder is read "
            "as one document a text file; give tables by name, such as FOLDER/*.csv."
        )
    if skipped:
        message = f"Skipped what is hidden or not plain text in {folder}: {shown}."
        warnings.warn(message, TopicWarning, stacklevel=3)
    return documents, names


def _walk(folder: Path) -> Iterator[Path]:
    """Entries in order, without entering hidden folders, or links, which can form a loop."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.is_dir() and not path.is_symlink() and not path.name.startswith("."):
            yield from _walk(path)
        else:
            yield path


def _join(
    parts: Sequence[Documents],
    files: Sequence[pa.Array | None],
    paths: Sequence[str | Path],
    id_column: str | None,
) -> Documents:
    file_column = free_name("file", (name for part in parts for name in part.columns))
    spellings: dict[str, str] = {}
    frames = []
    for part, file, path in zip(parts, files, paths, strict=True):
        frame: dict[str, pa.Array | pa.ChunkedArray] = {}
        if file is not None:
            frame[file_column] = file
        # "Year" in one file and "year" in the next are one column.
        for name, column in part.columns.items():
            earlier = spellings.setdefault(columns.key(name), name)
            frame[name if earlier in part.columns or earlier in frame else earlier] = column
        if id_column is not None:
            id_column = str(id_column)
            if columns.key(id_column) not in map(columns.key, frame):
                choices = ", ".join(map(repr, frame)) or "none"
                raise InputError(
                    f"{path} has no column {id_column!r} beside its texts (it has {choices}). "
                    f"Correct {spelled('data.id_column')} or leave it out."
                )
            frame = {id_column: frame.pop(columns.find(id_column, list(frame)) or ""), **frame}
        frames.append(pa.table(frame))
    table = columns.join(frames)
    texts = pa.chunked_array([chunk for part in parts for chunk in part.texts.chunks])
    text_column = next((part.text_column for part in parts if part.text_column), None)
    return Documents(texts, dict(zip(table.column_names, table.columns, strict=True)), text_column)
