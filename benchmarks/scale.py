"""Whole commands: time and peak memory as the corpus grows."""

from __future__ import annotations

import json
import os
from contextlib import redirect_stderr, redirect_stdout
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


def scale(corpora: Corpora, device: torch.device) -> None:
    """`topicpiece fit` from an empty cache, on UN and on ten copies of it."""
    source = corpora.folder / "un_paragraphs.parquet"
    table = Table("topicpiece fit", "input", "options", "seconds", "peak GB", "stages")
    with TemporaryDirectory() as folder:
        large = Path(folder) / "ten.parquet"
        pq.write_table(pa.concat_tables([pq.read_table(source)] * 10), large)
        one_epoch = ["--shares", "encoder", "--topics", "100", "--epochs", "1"]
        one_epoch += ["--tokenizer", corpora.llama]
        for label, path, options in (
            ("UN", source, []),
            ("UN", source, [*one_epoch, "--min-word-count", "10"]),
            ("UN x 10", large, [*one_epoch, "--min-word-count", "100"]),  # the same vocabulary
        ):
            arguments = [str(path), "--device", device.type, *options]
            (seconds, stages), peak = isolated(partial(_fit, arguments))
            shown = "ProdLDA, K = 100, LLaMA, 1 epoch" if options else "defaults"
            table.row(label, shown, f"{seconds:.0f}", f"{peak:.1f}", stages)


def _fit(arguments: list[str]) -> tuple[float, str]:
    with TemporaryDirectory() as folder, Path(os.devnull).open("w") as quiet:
        os.environ["TOPICPIECE_CACHE"] = f"{folder}/cache"
        with redirect_stdout(quiet), redirect_stderr(quiet):
            seconds, _ = timed(lambda: main(["fit", *arguments, "--out", f"{folder}/run"]))
        timings = json.loads(Path(folder, "run/metrics.json").read_text())["timings"]
    return seconds, ", ".join(f"{stage} {took:.0f}" for stage, took in timings.items())
