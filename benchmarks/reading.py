"""Reading alone: its time, and the memory that it adds, as the corpus grows."""

from __future__ import annotations

import json
import re
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import torch

from benchmarks.corpora import Corpora
from benchmarks.measure import isolated
from benchmarks.table import Table
from topicpiece.inputs.reading import read_documents
from topicpiece.settings import DataSettings
from topicpiece.support.files import cache_folder

FORMS = ("one.parquet", "one.csv", "one.jsonl", "one.txt", "shards")


def reading(corpora: Corpora, device: torch.device) -> None:
    """`read_documents` on UN and on 31 copies of it. Needs 12 GB of disk."""
    table = Table("Reading", "input", "documents", "seconds", "added MB")
    source = corpora.folder / "un_paragraphs.parquet"
    for form in FORMS:
        for copies in (1, 31):
            with TemporaryDirectory(dir=cache_folder("scratch")) as folder:
                write(source, copies, path := Path(folder, form))
                (documents, seconds, before), peak = isolated(partial(_read, path))
            table.row(form, f"{documents:,}", f"{seconds:.1f}", f"{1000 * (peak - before):.0f}")


def write(source: Path, copies: int, path: Path) -> None:
    if not path.suffix:
        path.mkdir()
        for number in range(copies):
            (path / f"{number:03}.parquet").symlink_to(source.absolute())
        return
    table, header = pq.read_table(source), b""
    if path.suffix == ".parquet":
        pq.write_table(pa.concat_tables([table] * copies), path, row_group_size=copies * len(table))
        return
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, stream := pa.BufferOutputStream())
        header, _, body = stream.getvalue().to_pybytes().partition(b"\n")
        header += b"\n"
    else:
        line = json.dumps if path.suffix == ".jsonl" else lambda r: " ".join(r["text"].split())
        body = "".join(f"{line(record)}\n" for record in table.to_pylist()).encode()
    with path.open("wb") as file:
        file.writelines([header, *[body] * copies])


def _read(path: Path) -> tuple[int, float, float]:
    (kilobytes,) = re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())
    began = time.perf_counter()
    documents = read_documents([path], DataSettings())
    return len(documents), time.perf_counter() - began, int(kilobytes) * 1024 / 1e9
