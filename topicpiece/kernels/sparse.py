"""A sparse count matrix on a device, and its products with dense matrices."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from topicpiece.kernels.copies import sent

_RUN = 256  # values of a long row that one thread adds up
_SHORT_ROW = 2048  # up to which, as in a training batch, the launches for runs would cost more


@dataclass(frozen=True)
class SparseRows:
    """CSR arrays. Row `r` holds `values[i]` in column `ids[i]` for `i` between its offsets.

    No method reads a tensor on the host, and shapes depend only on shapes, so none of them makes
    a GPU wait.
    """

    ids: Tensor  # int32
    values: Tensor
    offsets: Tensor  # int32, one more than there are rows
    columns: int
    kept_transpose: SparseRows | None = None
    in_runs: bool = False  # whether products add up each row in runs

    @classmethod
    def from_scipy(
        cls,
        matrix: sparse.csr_array,
        device: torch.device | str = "cpu",
        dtype: torch.dtype = torch.float32,
    ) -> SparseRows:
        return cls(
            torch.as_tensor(matrix.indices.astype(np.int32, copy=False), device=device),
            torch.as_tensor(matrix.data, device=device, dtype=dtype),
            torch.as_tensor(matrix.indptr.astype(np.int32, copy=False), device=device),
            matrix.shape[1],
        )

    def to(self, device: torch.device) -> SparseRows:
        """From the host, without waiting for the device."""
        ids, values, offsets = (sent(t, device) for t in (self.ids, self.values, self.offsets))
        return SparseRows(ids, values, offsets, self.columns)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def rows(self) -> Tensor:
        """The row of each stored value."""
        return torch.repeat_interleave(self.offsets.diff(), output_size=len(self.ids))

    @property
    def transposed(self) -> SparseRows:
        if self.kept_transpose is not None:
            return self.kept_transpose
        if self.ids.is_cpu and not torch.compiler.is_compiling():
            arrays = self.values.numpy(), self.ids.numpy(), self.offsets.numpy()
            # A counting sort, several times as fast as torch's.
            by_column = sparse.csr_array(arrays, shape=(len(self), self.columns)).tocsc()
            return SparseRows.from_scipy(by_column.T, dtype=self.values.dtype)
        ids, order = self.ids.sort(stable=True)
        starts = torch.arange(self.columns + 1, dtype=ids.dtype, device=ids.device)
        return SparseRows(
            self.rows.index_select(0, order),
            self.values.index_select(0, order),
            torch.searchsorted(ids, starts, out_int32=True),
            len(self),
            in_runs=not self.ids.is_cpu and len(self) > _SHORT_ROW,
        )

    def keeping_transpose(self) -> SparseRows:
        """The same matrix, sorted by column once for all later uses of `transposed`."""
        arrays = self.ids, self.values, self.offsets
        return SparseRows(*arrays, self.columns, self.transposed, self.in_runs)

    def with_values(self, values: Tensor) -> SparseRows:
        return SparseRows(self.ids, values, self.offsets, self.columns, in_runs=self.in_runs)

    def to_dense(self) -> Tensor:
        """Shape (rows, columns)."""
        cells = self.rows.long() * self.columns + self.ids
        dense = self.values.new_zeros(len(self) * self.columns)
        return dense.index_add_(0, cells, self.values).view(len(self), self.columns)

    def row_sums(self) -> Tensor:
        return self.times(self.values.new_ones(self.columns, 1)).squeeze(1)

    def times(self, dense: Tensor) -> Tensor:
        """The product with a (columns, n) matrix, without a gradient."""
        if self.in_runs:
            runs, by_row = self._runs()
            return by_row.times(runs.times(dense))
        if dense.is_cpu and dense.dtype == torch.float64:  # for which the bag sum is 4 times slower
            return torch.sparse.mm(self._csr(), dense.detach(), "sum")
        return embedding_bag(
            self.ids,
            dense.detach(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )

    def _runs(self) -> tuple[SparseRows, SparseRows]:
        """Two matrices of short rows, of which the second times the first is this one.

        A GPU adds up a row in one thread, and a common token's row has a third of all documents.
        So the values are also cut at every multiple of `_RUN`. The order of each sum stays fixed.
        """
        kind: dict[str, Any] = {"dtype": self.offsets.dtype, "device": self.offsets.device}
        cuts = torch.arange(0, len(self.ids), _RUN, **kind)
        offsets = torch.cat([self.offsets, cuts]).sort().values
        count = len(self) + len(cuts)
        cuts_before = (self.offsets + (_RUN - 1)) // _RUN
        first_runs = torch.arange(len(self) + 1, **kind) + cuts_before
        return (
            SparseRows(self.ids, self.values, offsets, self.columns),
            SparseRows(torch.arange(count, **kind), self.values.new_ones(count), first_runs, count),
        )

    def sampled_product(self, left: Tensor, right: Tensor) -> Tensor:
        """The entries of `left @ right.T` at the places that this matrix stores."""
        if torch.compiler.is_compiling():  # it takes no CSR tensor, and fuses these into one loop
            return (left.index_select(0, self.rows) * right.index_select(0, self.ids)).sum(1)
        return torch.sparse.sampled_addmm(self._csr(), left, right.T, beta=0).values()

    def _csr(self) -> Tensor:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
            arrays, shape = (self.offsets, self.ids, self.values), (len(self), self.columns)
            return torch.sparse_csr_tensor(*arrays, shape, check_invariants=False)

    def project(self, dense: Tensor) -> Tensor:
        """As `times`, with a gradient for `dense`."""
        return _Product.apply(dense.to(self.values.dtype), self)

    def product_at(self, left: Tensor, right: Tensor) -> Tensor:
        """The entries of `left @ right` at the places of `values`, with gradients for both."""
        kind = self.values.dtype
        return _Sampled.apply(left.to(kind).contiguous(), right.T.to(kind).contiguous(), self)


class _Product(torch.autograd.Function):
    """The gradient is a second bag sum, over the transpose: ordered, so the same on every run."""

    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: SparseRows) -> Tensor:
        ctx.matrix = matrix
        return matrix.times(dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed.times(gradient.contiguous()), None


class _Sampled(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, matrix: SparseRows) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(left, right)
        return matrix.sampled_product(left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        left, right = ctx.saved_tensors
        pulls = ctx.matrix.with_values(gradient.contiguous())
        return pulls.times(right), pulls.transposed.times(left), None
