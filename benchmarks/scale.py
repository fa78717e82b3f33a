"""Whole commands: time, peak memory and disk as the corpus grows."""

from __future__ import annotations

import json
import os
import re
import resource
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import psutil
import pyarrow.parquet as pq
import torch

from benchmarks.corpora import Corpora
from benchmarks.table import Table
from topicpiece.support.files import cache_folder

UN = 320_060
CAP = 4_000_000_000
COLUMNS = "paragraphs", "options", "seconds", "peak GB", "with workers", "disk GB", "NPMI", "stages"


@dataclass
class Cost:
    seconds: float = 0
    peak: float = 0  # resident bytes, mapped pages included
    together: float = 0  # the same with its other processes, sampled
    disk: float = 0


def scale(corpora: Corpora, device: torch.device) -> None:
    """`topicpiece fit` to its report from an empty cache, on UN and on ten copies of it."""
    _growth(corpora, device, [])


def scale_100(corpora: Corpora, device: torch.device) -> None:
    """The same with 100 topics."""
    _growth(corpora, device, ["--topics", "100"])


def ten_million(corpora: Corpora, device: torch.device) -> None:
    """The default model, which fails if it ever holds 4 GB."""
    with copies(corpora, 10_000_000) as path:
        _fit(Table("Under a cap of 4 GB", *COLUMNS), path, [], device, CAP)


def _growth(corpora: Corpora, device: torch.device, options: list[str]) -> None:
    table = Table("topicpiece fit", *COLUMNS)
    with copies(corpora, UN) as one, copies(corpora, 10 * UN) as ten:
        for model in (["admixture"], ["prodlda", "--start=clusters", "--recovery=attribution"]):
            chosen = ["--model", *model, *options]
            _fit(table, ten, chosen, device, beside=_fit(table, one, chosen, device))


@contextmanager
def copies(corpora: Corpora, paragraphs: int) -> Iterator[Path]:
    """UN again and again, in a folder that is on a disk, as the system's own may not be."""
    un = pq.read_table(corpora.folder / "un_paragraphs.parquet")
    with TemporaryDirectory(dir=cache_folder("scratch")) as folder:
        with pq.ParquetWriter(path := Path(folder, "un.parquet"), un.schema) as writer:
            for start in range(0, paragraphs, len(un)):
                writer.write_table(un[: paragraphs - start])
        yield path


def _fit(
    table: Table,
    path: Path,
    options: list[str],
    device: torch.device,
    cap: int | None = None,
    beside: Cost | None = None,
) -> Cost:
    with TemporaryDirectory(dir=path.parent) as folder:
        run = Path(folder, "run")
        cost = _watched(["fit", path, "--out", run, "--device", device.type, *options], folder, cap)
        if not (run / "report.html").exists():
            raise RuntimeError(f"The fit failed: {Path(folder, 'log').read_text()[-2000:]}")
        metrics = json.loads((run / "metrics.json").read_text())
    seconds, peak = f"{cost.seconds:.0f}", f"{cost.peak / 1e9:.2f}"
    if beside:
        seconds += f" ({cost.seconds / beside.seconds:.1f}x)"
        peak += f" ({cost.peak / beside.peak:.2f}x)"
    table.row(
        *(f"{metrics['corpus']['documents']:,}", " ".join(options), seconds, peak),
        *(f"{cost.together / 1e9:.2f}", f"{cost.disk / 1e9:.1f}", f"{metrics['npmi']:.3f}"),
        ", ".join(f"{stage} {took:.0f}" for stage, took in metrics["timings"].items()),
    )
    return cost


def _watched(arguments: list[str | Path], folder: str, cap: int | None) -> Cost:
    """Under a `cap` the kernel refuses more private memory, and more resident memory is killed."""
    cost, began, used = Cost(), time.perf_counter(), shutil.disk_usage(folder).used
    with Path(folder, "log").open("w") as log:
        process = psutil.Popen(
            [sys.executable, "-m", "topicpiece", *arguments],
            env=os.environ | {"TOPICPIECE_CACHE": f"{folder}/cache"},
            stdout=DEVNULL,
            stderr=log,
        )
    if cap:
        process.rlimit(resource.RLIMIT_DATA, (cap, cap))
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, ValueError):  # it, or a worker, has just ended
            # `ru_maxrss` is the same figure, but starts from that of the parent.
            status = Path(f"/proc/{process.pid}/status").read_text()
            (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
            cost.peak = int(kilobytes) * 1024
            family = [process, *process.children(recursive=True)]
            cost.together = max(cost.together, sum(one.memory_info().rss for one in family))
        cost.disk = max(cost.disk, shutil.disk_usage(folder).used - used)
        if cap and max(cost.peak, cost.together) > cap:
            process.kill()
            raise MemoryError(f"The fit held more than {cap:,} bytes.")
        time.sleep(0.1)
    cost.seconds = time.perf_counter() - began
    return cost
