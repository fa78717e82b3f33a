"""Would a wide first layer gain from updating only the rows that a batch touches?

The product updates every row. This times the alternative, so that the choice can be checked.
"""

from __future__ import annotations

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from benchmarks.corpora import Corpora
from benchmarks.measure import best_seconds
from benchmarks.table import Table
from topicpiece.kernels.sparse import SparseRows
from topicpiece.settings import TokenizerSettings
from topicpiece.text.vocabulary import Vocabulary


def row_updates(corpora: Corpora, device: torch.device) -> None:
    vocabulary = Vocabulary.build(corpora.un, 1, TokenizerSettings(corpora.llama))
    counts = corpora.un.counts(vocabulary.tokenize(corpora.un.words))
    table = Table(
        "The first layer's gradient and update, ms a step",
        *("units", "batch", "rows touched", "every row", "touched rows"),
    )
    for units in (256, 2048, 4096):
        state = [torch.rand(counts.shape[1], units, device=device) for _ in range(3)]
        for size in (64, 1024):
            rows = np.random.default_rng(0).permutation(counts.shape[0])[:size]
            batch = SparseRows.from_scipy(counts[rows], device)
            upstream = torch.randn(size, units, device=device)
            ways = [partial(way, batch, upstream, state) for way in (_every_row, _touched_rows)]
            share = len(batch.ids.unique()) / batch.columns
            table.row(
                units, size, f"{share:.0%}", *(f"{s * 1e3:.1f}" for s in best_seconds(ways, 8))
            )


def _every_row(batch: SparseRows, upstream: Tensor, state: list[Tensor]) -> None:
    gradient = batch.transposed.times(upstream)
    weight, mean, square = ([tensor] for tensor in state)
    adam(
        *(weight, [gradient], mean, square, [], [upstream.new_ones(())]),
        **{"fused": True, "amsgrad": False, "maximize": False, "weight_decay": 0},
        **{"beta1": 0.9, "beta2": 0.99, "lr": 1e-3, "eps": 1e-8},
    )


def _touched_rows(batch: SparseRows, upstream: Tensor, state: list[Tensor]) -> None:
    touched, ids = batch.ids.long().unique(return_inverse=True)
    parts = [tensor.index_select(0, touched) for tensor in state]
    _every_row(SparseRows(ids.int(), batch.values, batch.offsets, len(touched)), upstream, parts)
    for tensor, part in zip(state, parts, strict=True):
        tensor.index_copy_(0, touched, part)
