"""Cutting batches out of a corpus that is held as CSR arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from topicpiece.datamodules.sequences import Sequences
from topicpiece.kernels import csr
from topicpiece.kernels.copies import sent
from topicpiece.kernels.sparse import SparseRows
from topicpiece.support import mapped
from topicpiece.text.corpus import Corpus

_BLOCK_COUNTS = {"cpu": 1 << 17, "cuda": 1 << 22}  # on the CPU, a block's shares stay in the cache
_COUNTS_A_DOCUMENT = 16  # which it is taken to have beside its own, to bound a block of short ones
_BLOCKS_A_READ = 2  # of `mapped`


@dataclass
class Batch:
    counts: SparseRows
    embeddings: Tensor | None
    metadata: Tensor | None = None  # see `Covariates.encode`
    sequences: Sequences | None = None

    def __len__(self) -> int:
        return len(self.counts)


class DocumentStore:
    """Token counts and embeddings, which may be mapped, and the batches that are cut from them.

    They are copied to a GPU if they fit in a third of its free memory. Otherwise those of some
    batches at a time are read into the host's memory, and each is pinned and sent without waiting.
    Sequences always go that way.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        embeddings: np.ndarray | None,
        device: torch.device,
        sequences: Corpus | None = None,
    ) -> None:
        assert sequences is None or len(sequences) == counts.shape[0]
        self.device, self.counts = device, counts
        self._embeddings, self._sequences = embeddings, sequences
        self.row_bytes = row_bytes(counts, embeddings)
        fits = device.type != "cpu" and _fits(int(self.row_bytes * counts.shape[0]), device)
        self._whole = _Part.on(device, counts, embeddings) if fits else None

    def holds(self, documents: int) -> bool:
        """Whether the batches of so many may stay on the device."""
        small = documents * self.row_bytes <= _BLOCKS_A_READ * mapped.BLOCK_BYTES
        return self._whole is not None or (small and self.device.type == "cpu")

    def batches(self, groups: Iterable[np.ndarray], padded: bool = False) -> Iterator[Batch]:
        """One batch for each array of document numbers.

        The host knows every batch's size from its own copy of the offsets, so it never has to ask
        the device. A compiled step needs one shape: `padded` adds zeros to reach it.
        """
        for some in self._together(groups):
            rows, lengths = np.concatenate(some), [len(group) for group in some]
            if self._whole is not None:
                cut = self._whole.cut(rows, lengths, self._capacity if padded else None)
            elif padded:
                cut = self._read(rows).cut(np.arange(len(rows)), lengths, self._capacity)
                cut = map(self._sent, cut)
            else:
                cut = map(self._sent, self._read(rows).split(lengths))
            yield from self._with_sequences(cut, rows, padded)
            mapped.release()

    def _with_sequences(
        self, batches: Iterator[Batch], rows: np.ndarray, padded: bool
    ) -> Iterator[Batch]:
        if self._sequences is None:
            yield from batches
            return
        read, start = self._sequences.take(rows), 0
        for batch in batches:
            own = read.between(start, start + len(batch))
            batch.sequences = Sequences.of(own, self._send, padded)
            start += len(batch)
            yield batch

    def _together(self, groups: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
        """The groups to read at once. A read touches every page that its documents lie among."""
        some, size = [], 0.0
        for group in groups:
            some.append(group)
            size += len(group) * self.row_bytes
            if size >= _BLOCKS_A_READ * mapped.BLOCK_BYTES:
                yield some
                some, size = [], 0.0
        if some:
            yield some

    def _read(self, rows: np.ndarray) -> _Part:
        vectors = None if self._embeddings is None else mapped.take(self._embeddings, rows)
        return _Part.of(csr.take(self.counts, rows), vectors)

    def _capacity(self, documents: int) -> int:
        """More counts than nearly any batch has. A fuller batch is padded to a multiple of it."""
        mean, deviation = self._size_moments
        return int(documents * mean + 5 * documents**0.5 * deviation) + 1

    @cached_property
    def _size_moments(self) -> tuple[float, float]:
        offsets, documents = self.counts.indptr, self.counts.shape[0]
        mean = self.counts.nnz / documents
        sizes = (offsets[1:][rows] - offsets[:-1][rows] for rows in mapped.blocks(documents, 16))
        return mean, (sum(float(((some - mean) ** 2).sum()) for some in sizes) / documents) ** 0.5

    def _send(self, tensor: Tensor) -> Tensor:
        return sent(tensor, self.device)

    def _sent(self, batch: Batch) -> Batch:
        vectors = None if batch.embeddings is None else self._send(batch.embeddings)
        return Batch(batch.counts.to(self.device), vectors)


class Blocks:
    """Documents to go through again and again. They are cut only once, if the device holds them."""

    def __init__(self, store: DocumentStore, rows: np.ndarray) -> None:
        size = _BLOCK_COUNTS.get(store.device.type, _BLOCK_COUNTS["cpu"])
        offsets, groups, start = store.counts.indptr, [], 0
        while start < len(rows):
            most = rows[start : start + size // _COUNTS_A_DOCUMENT + 1]
            ends = np.cumsum(offsets[most + 1] - offsets[most] + _COUNTS_A_DOCUMENT)
            groups.append(most[: max(1, int(np.searchsorted(ends, size, "right")))])
            start += len(groups[-1])
            mapped.release()
        self.documents = len(rows)
        self._cut = partial(store.batches, groups)
        self._kept = list(self._cut()) if store.holds(len(rows)) else None

    def __iter__(self) -> Iterator[Batch]:
        return self._cut() if self._kept is None else iter(self._kept)


def row_bytes(counts: sparse.csr_array, embeddings: np.ndarray | None) -> float:
    """The bytes of the average document."""
    return csr.row_bytes(counts) + (0 if embeddings is None else embeddings[:1].nbytes)


@dataclass(frozen=True)
class _Part:
    """Documents in the memory of one device."""

    host_offsets: np.ndarray
    offsets: Tensor  # int64
    ids: Tensor
    values: Tensor
    columns: int
    embeddings: Tensor | None

    @classmethod
    def of(cls, counts: sparse.csr_array, embeddings: np.ndarray | None) -> _Part:
        """In the arrays' own memory."""
        rows = SparseRows.from_scipy(counts)
        vectors = None if embeddings is None else torch.from_numpy(embeddings)
        return cls(counts.indptr, rows.offsets.long(), rows.ids, rows.values, rows.columns, vectors)

    @classmethod
    def on(
        cls, device: torch.device, counts: sparse.csr_array, embeddings: np.ndarray | None
    ) -> _Part:
        def copied(array: np.ndarray, dtype: torch.dtype) -> Tensor:
            whole = torch.empty(array.shape, dtype=dtype, device=device)
            for rows in mapped.blocks(len(array), array[:1].nbytes):
                whole.narrow(0, rows.start, rows.stop - rows.start).copy_(torch.tensor(array[rows]))
            return whole

        return cls(
            counts.indptr,
            copied(counts.indptr, torch.int64),
            copied(counts.indices, torch.int32),
            copied(counts.data, torch.float32),
            counts.shape[1],
            None if embeddings is None else copied(embeddings, torch.float32),
        )

    def split(self, lengths: list[int]) -> Iterator[Batch]:
        """Consecutive documents. Each batch is a copy, which keeps no other in memory."""
        for start, stop in pairwise(accumulate(lengths, initial=0)):
            first, last = self.host_offsets[[start, stop]].tolist()
            arrays = self.ids[first:last].clone(), self.values[first:last].clone()
            offsets = (self.offsets[start : stop + 1] - first).int()
            vectors = None if self.embeddings is None else self.embeddings[start:stop].clone()
            yield Batch(SparseRows(*arrays, offsets, self.columns), vectors)

    def cut(
        self, rows: np.ndarray, lengths: list[int], capacity: Callable[[int], int] | None
    ) -> Iterator[Batch]:
        """`rows`, so many at a time. A batch is padded to a multiple of its `capacity`."""
        sizes = self.host_offsets[rows + 1] - self.host_offsets[rows]
        numbers = torch.as_tensor(rows, device=self.ids.device).split(lengths)
        for group, own in zip(numbers, np.split(sizes, np.cumsum(lengths)[:-1]), strict=True):
            stored = int(own.sum())
            padding = -stored % capacity(len(own)) if capacity else 0
            yield self._batch(group, stored, padding)

    def _batch(self, rows: Tensor, stored: int, padding: int) -> Batch:
        starts, ends, device = self.offsets[rows], self.offsets[rows + 1], self.ids.device
        sizes, total = ends - starts, stored + padding
        if padding:  # spread over the rows, because a GPU reads each row in one thread
            sizes += (torch.arange(len(rows), device=device) + padding) // len(rows)
        offsets = torch.nn.functional.pad(sizes.cumsum(0), (1, 0))
        owners = torch.repeat_interleave(sizes, output_size=total)
        places = (starts - offsets[:-1]).index_select(0, owners)
        places += torch.arange(total, device=device)
        if padding:
            real, places = places < ends[owners], places % len(self.ids)
        values = self.values.index_select(0, places)
        counts = SparseRows(
            self.ids.index_select(0, places),
            values * real if padding else values,
            offsets.int(),
            self.columns,
        )
        vectors = None if self.embeddings is None else self.embeddings.index_select(0, rows)
        return Batch(counts, vectors)


def _fits(size: int, device: torch.device) -> bool:
    return device.type != "cuda" or size < torch.cuda.mem_get_info(device)[0] // 3
