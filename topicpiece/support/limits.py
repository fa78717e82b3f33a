"""Sizes far above real use. Past them, work would end in swapping or a kill, so it is refused."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.support import mapped
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled

DOCUMENT_BYTES = 50_000_000
WORDS = 1_000_000
CELLS = 500_000_000  # of any one matrix: 2 GB, and training holds several
SHARES = 250_000_000_000  # which lie on disk: 1 TB
WEIGHTS = 2_000_000_000  # of a whole network


def memory(system: Path = Path("/")) -> int:
    """The machine's bytes or, if lower, the limit of the container or the Slurm job."""
    found, mount = [psutil.virtual_memory().total], system / "sys/fs/cgroup"
    with suppress(OSError):  # only Linux has control groups
        for line in (system / "proc/self/cgroup").read_text().splitlines():
            _, kinds, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if kinds else "memory.max"  # version 1, or 2
            for level in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):  # no limit here
                    found.append(int(Path(f"{mount / kinds}{level}", name).read_text()))
    return min(found)


def check_texts(texts: pa.ChunkedArray) -> None:
    first = 0
    for sizes in map(pc.binary_length, mapped.parts_of(texts)):
        if (largest := pc.max(sizes).as_py() or 0) > DOCUMENT_BYTES:
            raise InputError(
                f"Document {first + pc.index(sizes, largest).as_py()} (counting from 0) has "
                f"{largest:,} bytes, and the limit is {DOCUMENT_BYTES:,}. Cut it up, such as with "
                f"{spelled('data.split', 'paragraphs')}."
            )
        first += len(sizes)


def check_words(words: int) -> None:
    if words > WORDS:
        raise InputError(
            f"The vocabulary has {words:,} words, and the limit is {WORDS:,}. Raise "
            f"{spelled('cleaning.min_word_count')}."
        )


def check_topics(topics: int, words: int, documents: int) -> None:
    check_cells(topics * words, f"{topics:,} topics of {words:,} words", "model.topics")
    what = f"{topics:,} topics in {documents:,} documents"
    check_cells(topics * documents, what, "model.topics", SHARES)


@contextmanager
def checking_weights(model: str) -> Iterator[None]:
    """While a network is built. torch declares a layer's weights before it touches their memory."""
    from torch.nn.modules.module import register_module_parameter_registration_hook

    seen, total = set[int](), 0
    refusal = InputError(
        f"The model {model} is too large: the limit is {CELLS:,} numbers in a matrix, and "
        f"{WEIGHTS:,} in all. Lower the options that set its size, or {spelled('model.topics')}."
    )

    def count(_module: Any, _name: str, weights: Any) -> None:
        nonlocal total
        if id(weights) in seen or hasattr(weights, "materialize"):  # tied, or of no size yet
            return
        seen.add(id(weights))
        total += weights.numel()
        if weights.numel() > CELLS or total > WEIGHTS:
            raise refusal

    with register_module_parameter_registration_hook(count):
        try:
            yield
        except RuntimeError as error:
            if "can't allocate memory" not in str(error) and "overflow" not in str(error):
                raise
            raise refusal from error


def check_cells(cells: int, what: str, key: str, limit: int | None = None) -> None:
    if cells > (limit := limit or CELLS):
        raise InputError(
            f"It takes {cells:,} numbers to hold {what}, and the limit is {limit:,}. "
            f"Lower {spelled(key)}."
        )
