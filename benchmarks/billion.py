"""What one more document costs in each stage, and from that an estimate for a billion."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import pyarrow.parquet as pq
import torch

from benchmarks.corpora import Corpora
from benchmarks.measure import isolated
from benchmarks.table import Table
from topicpiece.cli import main
from topicpiece.pipeline import fit
from topicpiece.run.writer import RunWriter
from topicpiece.text.cleaning import Cleaner
from topicpiece.training import plain_passes

DOCUMENTS, CORES = 10**9, 64
# Where each stage is, and the cores that it has. The last is all the rest of the command.
STAGES: dict[str, tuple[Any, str, int]] = {
    "cleaning": (Cleaner, "part", CORES),
    "six passes": (plain_passes, "expected_counts", CORES),
    "shares": (fit, "fitted_and_shares", CORES),
    "recovery and scores": (fit, "analyse", 1),
    "writing the shares": (RunWriter, "finish", 1),
    "reading, counting, the report and the rest": (None, "", 1),
}


def billion(corpora: Corpora, device: torch.device) -> None:
    """The difference between UN and a third of it leaves out what costs the same at any size."""
    source = corpora.folder / "un_paragraphs.parquet"
    with TemporaryDirectory() as folder:
        whole = pq.read_table(source)
        pq.write_table(third := whole.take([*range(0, len(whole), 3)]), Path(folder, "3.parquet"))
        small, large = (
            isolated(partial(_costs, p))[0] for p in (Path(folder, "3.parquet"), source)
        )
    header = "stage", "CPU microseconds a document", "cores", "hours, estimated"
    table, hours = Table("A billion documents", *header), 0.0
    for name, (*_, cores) in STAGES.items():
        each = (large[name] - small[name]) / (len(whole) - len(third))
        hours += (own := each * DOCUMENTS / cores / 3600)
        table.row(name, f"{each * 1e6:.0f}", cores, f"{own:.1f}")
    table.row("all", "", "", f"{hours:.0f}")
    each = (large["bytes"] - small["bytes"]) / (len(whole) - len(third))
    print(f"\nThe run folder takes {each:.0f} bytes a document.")


def _costs(source: Path) -> dict[str, float]:
    seconds = dict.fromkeys(STAGES, 0.0)

    def counted(name: str, work: Any) -> Any:
        def call(*arguments: Any) -> Any:
            began, result = time.process_time(), work(*arguments)
            seconds[name] += time.process_time() - began
            return result

        return call

    torch.set_num_threads(1)
    *named, rest = STAGES
    with ExitStack() as stack, TemporaryDirectory() as folder, Path(os.devnull).open("w") as null:
        for name in named:
            owner, attribute, _ = STAGES[name]
            stack.enter_context(
                patch.object(owner, attribute, counted(name, getattr(owner, attribute)))
            )
        os.environ["TOPICPIECE_CACHE"], began = folder, time.process_time()
        options = "--out", f"{folder}/run", "--topics", "100", "--refits", "0", "--device", "cpu"
        with redirect_stdout(null), redirect_stderr(null):
            main(["fit", str(source), *options])
        others = time.process_time() - began - sum(seconds.values())
        size = sum(path.stat().st_size for path in Path(folder, "run").rglob("*"))
    return {**seconds, rest: others, "bytes": size}
