"""One job a GPU, whichever launcher or sweep started the jobs."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
from filelock import FileLock, Timeout

from topicpiece.corpus.cache import cache_folder
from topicpiece.settings import Settings

log = logging.getLogger(__name__)


@contextmanager
def own_gpu(settings: Settings) -> Iterator[None]:
    """Wait for a GPU that no other job holds, and make it torch's current one."""
    trainer = settings.trainer
    on_one_gpu = trainer.device != "cpu" and trainer.processes == 1 and not settings.model.is_gibbs
    if not (on_one_gpu and torch.cuda.is_available()):
        yield
        return
    index, lock = _first_free()
    try:
        torch.cuda.set_device(index)
        yield
    finally:
        torch.cuda.empty_cache()  # this process may get another GPU for its next job
        lock.release()


def _first_free() -> tuple[int, FileLock]:
    # A scheduler numbers each job's GPU 0, so the locks go by the cards' own ids.
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    locks = [FileLock(cache_folder("gpus") / f"{card.uuid}.lock") for card in cards]
    waiting = False
    while True:
        for index, lock in enumerate(locks):
            with suppress(Timeout):
                lock.acquire(blocking=False)
                return index, lock
        if not waiting:
            log.info("Waiting for a free GPU")
        waiting = True
        time.sleep(0.5)
