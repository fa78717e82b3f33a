"""The BPE paper's four corpora, as their publishers distribute them: packed or unpacked."""

from __future__ import annotations

import csv
import io
import json
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from topicpiece.inputs import columns
from topicpiece.inputs.batching import batches
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.opening import suffix
from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

Records = Iterator[dict[str, Any]]

_ARCHIVES = (".zip", ".tar", ".tgz")
_UN_YEARS = range(1970, 2023)  # the paper's; the corpus has more
_PARAGRAPH_END = re.compile(r"(?<=[.!?])[^\S\n]*\n")


def _arxiv(name: str, stream: IO[str]) -> Records:
    for line in filter(str.strip, stream):
        paper = json.loads(line)
        category = paper["categories"].split()[0]
        yield {"text": paper["abstract"].strip(), "id": paper["id"], "category": category}


def _un(name: str, stream: IO[str]) -> Records:
    country, _, year = PurePosixPath(name).stem.split("_")
    if int(year) in _UN_YEARS:
        for paragraph in filter(str.strip, _PARAGRAPH_END.split(stream.read())):
            yield {"text": " ".join(paragraph.split()), "country": country, "year": int(year)}


def _yahoo(name: str, stream: IO[str]) -> Records:
    for category, _title, _question, answer in filter(None, csv.reader(stream)):
        yield {"text": _unescaped(answer), "category": int(category)}


def _yelp(name: str, stream: IO[str]) -> Records:
    for stars, review in filter(None, csv.reader(stream)):
        yield {"text": _unescaped(review), "stars": int(stars)}


def _unescaped(text: str) -> str:
    """Left as they are, these would give the words "nthe" and "br"."""
    return re.sub(r"(?:\\n|<br />)+", "\n", text)


@dataclass(frozen=True)
class _Dataset:
    files: str  # a pattern for the names of the files that hold texts
    example: str
    records: Callable[[str, IO[str]], Records]


_DATASETS = {
    "arxiv": _Dataset(r"arxiv.*\.json", "arxiv-metadata-oai-snapshot.json", _arxiv),
    "un": _Dataset(r"[A-Za-z]+_\d+_\d{4}\.txt", "USA_75_2020.txt", _un),
    "yahoo": _Dataset(r"(train|test)\.csv", "train.csv", _yahoo),
    "yelp": _Dataset(r"(train|test)\.csv", "train.csv", _yelp),
}


def is_published(dataset: str, path: Path) -> bool:
    """False for a table that someone made of the corpus, which is read as any other."""
    return dataset in _DATASETS and (
        path.is_dir()
        or suffix(path) in _ARCHIVES
        or bool(re.fullmatch(_DATASETS[dataset].files, path.name))
    )


def read_dataset(dataset: str, path: Path) -> Documents:
    spans: dict[str, slice] = {}
    if not (found := mapped.tables(_batches(dataset, path, spans))):
        example = _DATASETS[dataset].example
        raise InputError(
            f"{path} holds no texts of the {dataset} corpus, in files such as {example}."
        )
    # An archive and its unpacked folder give the same documents in the same order.
    whole = columns.stacked(found)
    table = pa.concat_tables(whole[spans[name]] for name in sorted(spans))
    others = {name: table[name] for name in table.column_names if name != "text"}
    return Documents(table["text"], others)


def _batches(dataset: str, path: Path, spans: dict[str, slice]) -> Iterator[pa.Table]:
    """Notes in `spans` which rows each file gave."""
    layout, end = _DATASETS[dataset], 0
    csv.field_size_limit(2**31 - 1)
    for name, file in _files(path, layout.files):
        start = end
        records = layout.records(name, io.TextIOWrapper(file, "utf-8-sig"))
        try:
            for batch in batches(records, lambda record: len(record["text"])):
                end += len(batch)
                table = pa.Table.from_pylist(batch)
                yield table.set_column(0, "text", table["text"].cast(pa.large_string()))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{name} in {path} is not laid out as the {dataset} corpus is "
                f"({type(error).__name__}: {error}). Check {spelled('data.dataset')}, or download "
                "it again."
            ) from error
        spans[name] = slice(start, end)


def _files(path: Path, pattern: str) -> Iterator[tuple[str, IO[bytes]]]:
    def wanted(name: str) -> bool:
        return bool(re.fullmatch(pattern, PurePosixPath(name).name))

    kind = suffix(path)
    if path.is_dir() or kind not in _ARCHIVES:
        for file in path.rglob("*") if path.is_dir() else [path]:
            if wanted(file.name):
                with file.open("rb") as stream:
                    yield file.as_posix(), stream
    elif kind == ".zip":
        with zipfile.ZipFile(path) as archive:
            yield from ((name, archive.open(name)) for name in filter(wanted, archive.namelist()))
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if wanted(member.name) and (content := tar.extractfile(member)):
                    yield member.name, content
