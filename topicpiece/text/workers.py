"""Cleaning on all cores.

Half of the work is Python's, on the strings that each piece brings, so more than two cores take
processes. loky's do not run the user's script again.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import psutil
import pyarrow as pa

from topicpiece.support import limits
from topicpiece.support.errors import InputError
from topicpiece.text import sections
from topicpiece.text.reader import Cleaned, Reader
from topicpiece.text.rules import Rules
from topicpiece.text.sections import Piece, Sections

T = TypeVar("T")

BYTES_A_WORKER = 1 << 27  # that repay its start, and its learning the common strings for itself
_MEMORY_A_WORKER = 1 << 30  # with room to spare
_SEGMENTED_COST, _SEGMENTED_CUTS = 16, 4
_THREADS = 2  # one in Python, and one in Arrow, NumPy or the kernel
_SWITCH_SECONDS = 0.0005
_reader: Reader  # a worker's own


def cleaned(rules: Rules, texts: Sections, rows: range) -> Generator[Cleaned]:
    """Piece after piece."""
    reader, size = Reader(rules), texts.size(rows)
    cost, cuts = (_SEGMENTED_COST, _SEGMENTED_CUTS) if rules.is_segmented else (1, 1)
    # A pipeline may need components that only the user's script defines.
    cores = 1 if rules.spacy_model or size * cost <= sections.SECTION_BYTES else _cores()
    workers = min(cores, size * cost // BYTES_A_WORKER)
    threads = 1 if rules.is_segmented else min(cores, _THREADS)  # which need far less memory
    if workers > threads:
        free = min(psutil.virtual_memory().available, limits.memory() // 2)
        workers = min(workers, free // _MEMORY_A_WORKER)
    if workers > threads and not multiprocessing.current_process().daemon:  # which may start none
        yield from _in_processes(rules, texts.pieces(rows, cuts), workers)
    elif threads > 1:
        yield from _in_threads(reader, texts.pieces(rows))
    else:
        yield from map(reader, texts.pieces(rows))


def _cores() -> int:
    """The fewest of joblib's (affinity, containers), Arrow's (`OMP_NUM_THREADS`) and torch's."""
    import joblib

    cores = min(joblib.cpu_count(), pa.cpu_count())
    torch = sys.modules.get("torch")
    return min(cores, torch.get_num_threads()) if torch else cores


def _ahead(
    pool: Executor, work: Callable[[Piece], T], pieces: Iterable[Piece], most: int
) -> Iterator[T]:
    """`pool.map`, which would take in all the pieces at once."""
    coming = deque[Future[T]]()
    for piece in pieces:
        coming.append(pool.submit(work, piece))
        if len(coming) > most:
            yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()


def _in_threads(reader: Reader, pieces: Iterable[Piece]) -> Iterator[Cleaned]:
    # After each call of a library, a thread waits this long for the other to give up the lock.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(min(usual, _SWITCH_SECONDS))
    try:
        with ThreadPoolExecutor(_THREADS) as pool:
            yield from _ahead(pool, reader, pieces, _THREADS)
    finally:
        sys.setswitchinterval(usual)


def _in_processes(rules: Rules, pieces: Iterable[Piece], workers: int) -> Iterator[Cleaned]:
    from joblib.externals.loky import ProcessPoolExecutor

    alone = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pool = ProcessPoolExecutor(
        workers, initializer=_begin, initargs=(rules, os.getpid()), env=alone
    )
    try:
        with warnings.catch_warnings():  # loky replaces a worker that has grown, and says so
            warnings.filterwarnings("ignore", "A worker stopped")
            yield from _ahead(pool, _clean, pieces, workers + 1)
    except BrokenExecutor as error:
        raise InputError(
            f"One of the {workers} processes that clean the texts has died, most likely for lack "
            "of memory. Set OMP_NUM_THREADS to use fewer."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _begin(rules: Rules, parent: int) -> None:
    global _reader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    gc.disable()  # for the reason that `cleaning` gives
    _reader = Reader(rules)


def _end_with(parent: int) -> None:
    """End this worker once its parent has gone, since a killed parent cannot end it."""
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _clean(piece: Piece) -> Cleaned:
    return _reader(piece)
