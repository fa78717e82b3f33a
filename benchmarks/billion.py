"""How much of a fit several processes cannot share, and from that an estimate for a billion texts.

All is CPU time on one thread, so it needs neither four cores nor an idle machine.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch
from lightning_fabric.plugins.environments.lightning import find_free_network_port

from benchmarks.corpora import Corpora
from benchmarks.measure import isolated
from benchmarks.scale import UN, copies
from benchmarks.table import Table
from topicpiece.cli import main
from topicpiece.distributed.parts import Parts
from topicpiece.pipeline import fit
from topicpiece.run.sources import Sources
from topicpiece.run.writer import RunWriter
from topicpiece.support import limits
from topicpiece.text import cache
from topicpiece.topics.refitting import Made, Refits
from topicpiece.training.trainers import Passes

PROCESSES, DOCUMENTS, CORES = 4, 10**9, 64
READING, REST = "reading and checking", "the rest"
# A call within another counts for the inner one, but a refit's calls all count for the refit.
STAGES: dict[str, list[tuple[Any, str]]] = {
    READING: [(fit, "_read"), (limits, "check_texts"), (cache, "fingerprint"), (Parts, "of")],
    "cleaning": [(fit, "prepare")],
    "the start and six passes": [(Passes, "train")],
    "shares": [(fit, "fitted_and_shares"), (Parts, "joined")],
    "novelty, recovery and scores": [(fit, "with_scope"), (fit, "summed_over"), (fit, "_scored")],
    "refits": [(Refits, "made"), (Made, "beside")],
    "writing": [(RunWriter, "begin"), (Sources, "encoded_by"), (RunWriter, "finish")],
    "the report": [(fit, "draw_report")],
    REST: [],
}

Seconds = dict[str, float]  # by stage


def billion(corpora: Corpora, device: torch.device) -> None:
    with copies(corpora, UN) as path:
        small, small_peaks = fitted(path, PROCESSES)
    with copies(corpora, 10 * UN) as path:
        large, peaks = fitted(path, PROCESSES)
        (alone,), _ = fitted(path, 1)

    serial = serial_of(large)
    header = "stage", "one process", "the first of four", "each other", "serial"
    table = Table("CPU seconds on ten times UN", *header)
    columns = alone, large[0], _mean(large[1:]), serial
    for name in STAGES:
        table.row(name, *(f"{column[name]:.1f}" for column in columns))
    table.row("all", *(f"{sum(column.values()):.0f}" for column in columns))
    print(f"\nThe serial part is {sum(serial.values()) / sum(alone.values()):.1%}.")
    for name, (first, *others) in {"UN": small_peaks, "ten times UN": peaks}.items():
        print(f"On {name}, the first process holds {first:.2f} GB, and another {max(others):.2f}.")

    # The difference between the sizes leaves out what costs the same at any size.
    def hours(of: Callable[[list[Seconds]], float]) -> float:
        return (of(large) - of(small)) / (9 * UN) * DOCUMENTS / 3600

    unshared = hours(lambda seconds: sum(serial_of(seconds).values()))
    shared = PROCESSES * (hours(lambda seconds: sum(seconds[0].values())) - unshared) / CORES
    print(f"A billion: {unshared:.1f} hours on one core, and {shared:.1f} more on {CORES}.")


def serial_of(seconds: list[Seconds]) -> Seconds:
    """What the first process spends beyond another."""
    first, other = seconds[0], _mean(seconds[1:])
    return {n: max(first[n] - other[n], 0) for n in STAGES}


def fitted(source: Path, processes: int) -> tuple[list[Seconds], list[float]]:
    """Each process's times and its peak in GB. They meet as under torchrun."""
    names = "WORLD_SIZE", "LOCAL_WORLD_SIZE"
    common = dict.fromkeys(names, processes) | {"GROUP_WORLD_SIZE": 1, "GROUP_RANK": 0}
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": find_free_network_port()}
    folder = source.with_name(f"in{processes}")
    launch = common | meeting | {"TORCHELASTIC_RUN_ID": 0, "TOPICPIECE_CACHE": folder / "cache"}
    works = [partial(_costs, source, folder, launch | {"LOCAL_RANK": n}) for n in range(processes)]
    with ThreadPoolExecutor(processes) as pool:
        found = list(pool.map(isolated, works))
    return [seconds for seconds, _ in found], [peak for _, peak in found]


def _mean(seconds: list[Seconds]) -> Seconds:
    return {name: fmean(each[name] for each in seconds) for name in STAGES}


def _costs(source: Path, folder: Path, variables: dict[str, Any]) -> Seconds:
    seconds, within, last = dict.fromkeys(STAGES, 0.0), [REST], time.process_time()

    def lap() -> None:
        nonlocal last
        began, last = last, time.process_time()
        seconds["refits" if "refits" in within else within[-1]] += last - began

    def counted(name: str, work: Any) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            lap()
            within.append(name)
            result = work(*arguments, **keywords)
            lap()
            within.pop()
            return result

        return call

    torch.set_num_threads(1)
    os.environ.update({name: str(value) for name, value in variables.items()})
    with ExitStack() as stack, Path(os.devnull).open("w") as null:
        for name, places in STAGES.items():
            for owner, work in places:
                stack.enter_context(patch.object(owner, work, counted(name, getattr(owner, work))))
        options = "--out", f"{folder}/run", "--topics", "100", "--device", "cpu"
        with redirect_stdout(null), redirect_stderr(null):
            main(["fit", str(source), *options])
    lap()
    return seconds
