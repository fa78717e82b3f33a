"""One job a GPU, whichever launcher or sweep started the jobs."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
from filelock import FileLock, Timeout

from topicpiece.pipeline.request import Request
from topicpiece.support.devices import survey_cards
from topicpiece.support.files import cache_folder

log = logging.getLogger(__name__)


@contextmanager
def own_gpu(request: Request) -> Iterator[None]:
    """Wait for a GPU that no other job holds, and make it torch's current one."""
    on_one_gpu = request.wants_gpu and request.settings.trainer.processes == 1
    if not (on_one_gpu and (cards := usable_cards())):
        yield
        return
    index, lock = _first_free(cards)
    try:
        torch.cuda.set_device(index)
        yield
    finally:
        torch.cuda.empty_cache()  # this process may get another GPU for its next job
        lock.release()


def usable_cards() -> list[int]:
    return survey_cards()[0] if torch.cuda.is_available() else []


def _first_free(cards: list[int]) -> tuple[int, FileLock]:
    # A scheduler numbers each job's GPU 0, so the locks go by the cards' own ids.
    ids = {index: torch.cuda.get_device_properties(index).uuid for index in cards}
    locks = {index: FileLock(cache_folder("gpus") / f"{uuid}.lock") for index, uuid in ids.items()}
    waiting = False
    while True:
        for index, lock in locks.items():
            with suppress(Timeout):
                lock.acquire(blocking=False)
                return index, lock
        if not waiting:
            log.info("Waiting for a free GPU")
        waiting = True
        time.sleep(0.5)
