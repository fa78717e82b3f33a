"""Training speed: documents a second at equal settings."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks import sides
from benchmarks.corpora import Corpora, select
from benchmarks.measure import isolated, peak_gflops
from benchmarks.sides import TOPICS, Problem, Side
from benchmarks.table import Table
from topicpiece.settings import TokenizerSettings
from topicpiece.support.devices import has_fast_bfloat16
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary

_EPOCHS = 4  # the best counts, so warming up and compiling do not


def throughput(corpora: Corpora, device: torch.device) -> None:
    """Each peer's own layers."""
    cases = [("combined_tm", 100, 1024), ("combined_tm", 100, 64)]
    _compare(corpora, device, cases if corpora.is_bundle else [("prodlda", 200, 1024), *cases])


def wide(corpora: Corpora, device: torch.device) -> None:
    """The paper's wide encoders."""
    cases = [("prodlda", 2048, 1024), ("prodlda", 4096, 1024), ("combined_tm", 2048, 64)]
    _compare(corpora, device, cases, rounds=1, most_steps=10)


def epoch(corpora: Corpora, device: torch.device) -> None:
    """One epoch over the whole UN corpus with the default encoder, for each way to run a step."""
    problem = Problem(corpora.un, _vocabulary(corpora, corpora.un), None, device)
    table = Table("One epoch of the whole UN corpus", "options", "seconds", "documents a second")
    ways: list[dict[str, Any]] = [{}, {"precision": "float32"}, {"compile": True}]
    if device.type == "cuda":
        ways += [{"kernel": "triton"}, {"kernel": "triton", "compile": True}]
    for way in ways:
        keys = {f"trainer.{name}": value for name, value in way.items()}
        keys |= {"trainer.epochs": 2, "trainer.validation_share": 0}
        try:
            seconds, _ = isolated(partial(_best_epoch, partial(sides.ours, keys=keys), problem))
            table.row(way or "defaults", f"{seconds:.2f}", f"{len(corpora.un) / seconds:,.0f}")
        except Exception as error:  # one way that fails must not cost the others' figures
            table.row(way, f"failed: {error!r}"[:300], "")


def _compare(
    corpora: Corpora,
    device: torch.device,
    cases: list[tuple[str, int, int]],
    rounds: int = 2,
    most_steps: int = 48,
) -> None:
    vocabulary = _vocabulary(corpora, corpora.un)
    tokens = len(vocabulary.piece_ids)
    precisions = ["bfloat16", "float32"] if has_fast_bfloat16(device) else ["float32"]
    table = Table(
        f"Documents a second, K = {TOPICS}, {tokens:,} pieces, 2 layers",
        *("model", "units", "batch", "side", "documents a second", "ratio", "peak GB"),
        "distance to the floor",
    )
    for name, units, batch in cases:
        size = 48 * 1024 if device.type == "cuda" and batch > 64 else min(most_steps * batch, 8192)
        size = 3 * batch if units > 1000 and batch > 64 and device.type == "cpu" else size
        corpus = select(corpora.un, np.arange(len(corpora.un)) < size)
        # Speed does not depend on the embeddings' values.
        vectors = np.random.default_rng(0).standard_normal((size, 384), np.float32)
        problem = Problem(corpus, vocabulary, vectors if name == "combined_tm" else None, device)
        keys = {"model.name": name, "model.hidden_units": units, "model.layers": 2}
        keys |= {"trainer.batch_size": batch, "trainer.epochs": _EPOCHS}
        keys |= {"trainer.validation_share": 0}
        label, peer = sides.PEERS[name]
        contenders: dict[str, Side] = {
            label: partial(peer, units=units, batch=batch, epochs=_EPOCHS)
        }
        for precision in precisions:
            contenders[precision] = partial(
                sides.ours, keys=keys | {"trainer.precision": precision}
            )
        turns = [
            [isolated(partial(_best_epoch, side, problem)) for side in contenders.values()]
            for _ in range(rounds)
        ]
        best = dict(zip(contenders, map(min, zip(*turns, strict=True)), strict=True))
        for side, (seconds, peak) in best.items():
            ratio = floor = ""
            if side != label:
                gflops, _ = isolated(partial(peak_gflops, device, getattr(torch, side)))
                least = size * 6 * TOPICS * tokens / gflops / 1e9
                ratio = f"{best[label][0] / seconds:.1f}x"
                floor = f"{seconds / least:.1f}x at {gflops:,.0f} GFLOP/s"
            table.row(
                name, units, batch, side, f"{size / seconds:,.0f}", ratio, f"{peak:.1f}", floor
            )


def _vocabulary(corpora: Corpora, corpus: Corpus) -> Vocabulary:
    return Vocabulary.build(corpus, 1, TokenizerSettings(corpora.llama))


def _best_epoch(side: Side, problem: Problem) -> float:
    return min(side(problem).epoch_seconds)
