"""Commands on a finished run: peak memory as the run grows, and the size of its report."""

from __future__ import annotations

import os
import shutil
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from benchmarks.corpora import Corpora
from benchmarks.measure import isolated, timed
from benchmarks.table import Table
from topicpiece.cli import main
from topicpiece.run import layout
from topicpiece.run.texts import Held
from topicpiece.support.export import write_tables
from topicpiece.text.corpus import Corpus

COPIES = 10
COMMANDS = (
    "prevalence {run} --by year --cluster country --out {out}.csv",
    "effects {run} --formula s(year) --out {out}.csv",
    "effects {run} --formula s(year) --cluster country --out {out}.csv",
    "wording {run} --by year --period decade --topics 0 1 2 --out {out}.csv",
    "documents {run} --out {out}.csv",
    "report {run} --out {out}.html",
    "transform {run} {texts} --out {out}.parquet",
    "evaluate {run}",
    "study make {run} --out {out}",
    "update {run} {data}/bbc_news.parquet --out {out}",
    "name {run} --knowledge {data}/wikipedia_bodies.parquet",
    "edit {run} --split 0 --drop 1",
)


def large_runs(corpora: Corpora, device: torch.device) -> None:
    """On UN with 100 topics, and on a run that has each of its files ten times over."""
    source = corpora.folder / "un_paragraphs.parquet"
    with TemporaryDirectory() as name:
        small, large, texts = (Path(name, part) for part in ("small", "large", "texts.parquet"))
        options = "--topics", "100", "--refits", "0", "--device", device.type
        isolated(partial(_quietly, ["fit", str(source), "--out", str(small), *options]))
        print(f"\nThe report on UN has {(small / layout.REPORT).stat().st_size / 1e6:.1f} MB.")
        tile_run(small, large, COPIES)
        tile_table(source, texts, COPIES)
        table = Table("Commands on a run", "command", "UN", f"UN x {COPIES}")
        for command in COMMANDS:
            pairs = (small, source), (large, texts)
            table.row(command, *(measured(command, *pair, corpora.folder) for pair in pairs))


def measured(command: str, run: Path, texts: Path, data: Path) -> str:
    with TemporaryDirectory() as folder:
        places = {"run": run, "texts": texts, "data": data, "out": Path(folder, "out")}
        seconds, peak = isolated(partial(_quietly, [w.format(**places) for w in command.split()]))
    return f"{peak:.2f} GB, {seconds:.0f} s"


def tile_run(run: Path, out: Path, copies: int) -> None:
    shutil.copytree(run, out)
    for name in (layout.DOCUMENTS, layout.ORIGINS):
        tile_table(run / name, out / name, copies)
    for name in (layout.EXCERPTS, layout.REMAINDERS):
        Held(pa.chunked_array(pq.read_table(run / name)[0].chunks * copies)).save(out / name)
    corpus = Corpus.load(run / layout.CORPUS)
    whole = Corpus.join(corpus.words, [(corpus.ids, corpus.lengths)] * copies)
    replace(corpus, ids=whole.ids, offsets=whole.offsets).save(out / layout.CORPUS)


def tile_table(path: Path, out: Path, copies: int) -> None:
    batches = list(pq.ParquetFile(path).iter_batches(40_000))
    write_tables(map(pa.table, batches * copies), out)


def _quietly(arguments: list[str]) -> float:
    with Path(os.devnull).open("w") as quiet, redirect_stdout(quiet), redirect_stderr(quiet):
        seconds, status = timed(lambda: main(arguments))
    if status:
        raise RuntimeError(f"topicpiece {' '.join(arguments)} failed")
    return seconds
