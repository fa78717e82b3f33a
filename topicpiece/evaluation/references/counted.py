"""A reference's window counts for all pairs of its words, counted once and kept in one file.

The file is Arrow IPC, read through a memory map. Words i > j have the slot i (i - 1) / 2 + j. The
slots are counted a band at a time, each in one pass over the corpus, so that memory depends on
neither the corpus nor the vocabulary. Each band's non-zero counts make one record batch.
"""

from __future__ import annotations

import copy
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from topicpiece.evaluation.coherence import (
    BLOCK_WORDS,
    Coherence,
    WordPairs,
    check_window,
    count_windows,
)
from topicpiece.support import progress
from topicpiece.support.devices import gpu_memory
from topicpiece.support.errors import InputError, check_version
from topicpiece.support.files import atomic
from topicpiece.support.spelling import spelled
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK

SUFFIX = ".counts"
FORMAT_VERSION = 1
WORDS = 40_000  # as in the BPE paper's Wikipedia matrix
_MAX_WORDS = 65_536  # so that a slot fits 31 bits
_BAND = 1 << 26  # slots, at 8 bytes each
_SCHEMA = pa.schema({"slot": pa.int32(), "windows": pa.int64()})


class CountedReference:
    def __init__(self, path: Path) -> None:
        try:
            reader = pa.ipc.open_file(pa.memory_map(str(path)))
            header = json.loads(reader.schema.metadata[b"topicpiece"])
            check_version(header["format_version"], FORMAT_VERSION, path)
            self.cleaner = Cleaner(**header["cleaning"])
            self.words: list[str] = header["words"]
            self._numbers = list(range(len(self.words)))  # of each word's counts
            self.window: int | None = header["window"]
            self.by_documents = self.window is None
            self._total = torch.tensor(header["windows"])
            self._singles = torch.tensor([*header["word_windows"], 0])  # a lacking word is -1
            self._bands = [reader.get_batch(n) for n in range(reader.num_record_batches)]
        except InputError:
            raise
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(
                f"{path} is damaged, or is not from `topicpiece reference`. Count it again."
            ) from error

    def for_words(self, words: Sequence[str]) -> CountedReference:
        """A copy with a run's spellings of terms it was counted without, such as "covid-19"."""
        places = {word: n for n, word in enumerate(self.words)}
        words_of = self.cleaner.splitter()
        other = copy.copy(self)
        other.words, other._numbers = list(self.words), list(range(len(self.words)))
        for word in sorted(set(words).difference(places)):
            found = [] if JOINER in word else words_of(word.removesuffix(MARK))
            if len(found) == 1 and found[0] in places:
                other.words.append(word)
                other._numbers.append(places[found[0]])
        return other

    def score(self, table: WordPairs, device: torch.device) -> Coherence:
        places = Corpus.from_words([table.words]).numbers_in(self.words)
        numbers = torch.tensor([*self._numbers, -1])[torch.as_tensor(places).long()]
        one, other = numbers[table.ends]
        slots = torch.where(one == other, -1, _slots(one, other)).numpy()
        pairs = np.zeros(len(slots) + 1, np.int64)
        for band in filter(len, self._bands):
            stored = band["slot"].to_numpy()
            places = np.searchsorted(stored, slots).clip(max=len(stored) - 1)
            pairs[:-1] += band["windows"].to_numpy()[places] * (stored[places] == slots)
        return table.coherence(self._total, self._singles[numbers], torch.from_numpy(pairs))


@gpu_memory("counting word pairs")
def count_reference(
    parts: Iterable[Corpus],
    cleaner: Cleaner,
    out: Path,
    most_words: int,
    window: int | None,
    device: torch.device,
) -> None:
    """Count the `most_words` most frequent words. One of `parts` is in memory at a time.

    Without a `window`, each document is one.
    """
    if window is not None:
        check_window(window)
    if not 2 <= most_words <= _MAX_WORDS:
        raise InputError(
            f"{spelled('max_words')} must be from 2 to {_MAX_WORDS:,}, not {most_words}."
        )
    with TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
        files: list[Path] = []
        frequencies: Counter[str] = Counter()
        for part in parts:
            frequencies.update(dict(zip(part.words, part.frequencies().tolist(), strict=True)))
            files.append(Path(scratch, str(len(files))))
            part.save(files[-1])
        words = sorted(frequencies, key=lambda word: (-frequencies[word], word))[:most_words]
        if len(words) < 2:
            raise InputError(
                f"Cleaning left under 2 words. Check {spelled('data.text_column')} and "
                f"{spelled('cleaning.language')}."
            )
        for file in files:
            Corpus.load(file).restrict(words).save(file)

        header = {"format_version": FORMAT_VERSION, "cleaning": asdict(cleaner), "words": words}
        # Every pass gives the totals, and the file needs them before its first band.
        total, singles, _ = _count_band(files, len(words), window, range(0), device)
        header |= {"window": window, "windows": total, "word_windows": singles.tolist()}
        schema = _SCHEMA.with_metadata({"topicpiece": json.dumps(header)})
        with atomic(out) as draft, pa.ipc.new_file(str(draft), schema) as writer:
            for band in progress.bar("Counting", "pass", list(_bands(len(words)))):
                pairs = _count_band(files, len(words), window, band, device)[2]
                found = pairs.nonzero().squeeze(1)
                columns = (found + band.start).int(), pairs[found]
                writer.write(pa.record_batch([c.cpu().numpy() for c in columns], schema))
                del pairs


def _bands(words: int) -> Iterator[range]:
    slots = words * (words - 1) // 2
    return (range(start, min(start + _BAND, slots)) for start in range(0, slots, _BAND))


def _count_band(
    files: Sequence[Path], words: int, window: int | None, band: range, device: torch.device
) -> tuple[int, Tensor, Tensor]:
    total = 0
    singles = torch.zeros(words, dtype=torch.int64, device=device)
    # A spare slot at each end takes the pairs of the other bands.
    pairs = torch.zeros(len(band) + 2, dtype=torch.int64, device=device)

    def slots_of(one: Tensor, other: Tensor) -> Tensor:
        return (_slots(one, other) - (band.start - 1)).clamp_(0, len(band) + 1)

    for file in files:
        for block in Corpus.load(file).blocks(BLOCK_WORDS[device.type]):
            if window is None:
                total += _count_documents(block, band, slots_of, singles, pairs)
                continue
            ids, offsets = (torch.tensor(a, device=device) for a in (block.ids, block.offsets))
            total += int(count_windows(ids, offsets, slots_of, singles, pairs, window))
    return total, singles, pairs[1:-1]


def _count_documents(
    block: Corpus,
    band: range,
    slots_of: Callable[[Tensor, Tensor], Tensor],
    singles: Tensor,
    pairs: Tensor,
) -> int:
    """As `count_windows`. Only the words whose slots reach into the band are paired."""
    holds = block.counts().sign().astype(np.int64).tocsc()
    singles += torch.from_numpy(holds.sum(0)).to(singles.device)
    first, last = math.isqrt(2 * band.start), math.isqrt(2 * band.stop) + 2
    found = (holds[:, first:last].T @ holds[:, :last]).tocoo()
    below = found.col < found.row + first
    arrays = found.row + first, found.col, found.data
    high, low, counts = (torch.from_numpy(a[below]).to(pairs.device) for a in arrays)
    pairs.index_add_(0, slots_of(high, low), counts)
    return int(np.count_nonzero(block.lengths))


def _slots(one: Tensor, other: Tensor) -> Tensor:
    """Each pair's slot. A word with itself gets another pair's, but is never counted."""
    high = torch.maximum(one, other).long()
    return (high * (high - 1) >> 1) + torch.minimum(one, other)
