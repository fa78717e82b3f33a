"""Collapsed Gibbs sampling with tomotopy.

Only arrays are taken from the sampler. Its own files embed a pickle, so it is never saved.
"""

from __future__ import annotations

import math
import warnings
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Protocol, cast

import numpy as np
import torch
from scipy import sparse

from topicpiece.kernels import csr
from topicpiece.settings import Settings
from topicpiece.support import mapped, progress
from topicpiece.support.errors import InputError
from topicpiece.support.spelling import spelled
from topicpiece.training.checkpoints import write_history
from topicpiece.training.job import Job, Trained
from topicpiece.training.memory import announce
from topicpiece.training.network import Network
from topicpiece.training.plan import SamplingPlan

_STEP = 10  # sweeps in one call, which Ctrl-C cannot cut short
_TRACE_POINTS = 20


class Sampled(Protocol):
    """What this trainer needs of a network."""

    def new_sampler(self, seed: int) -> Any:
        """One of tomotopy's models, with no documents yet."""

    def copy_state(self, sampler: Any) -> None: ...

    def binned(self, metadata: np.ndarray) -> np.ndarray:
        """Codes alone, for a model that is given numbers too."""


@dataclass(frozen=True)
class GibbsTrainer:
    """The schedule that all samplers share. A subclass adds `train`."""

    usual: SamplingPlan

    uses_lightning: ClassVar[bool] = False

    def plan(self, settings: Settings, documents: int, device: torch.device) -> dict[str, Any]:
        return asdict(self.usual.scaled(settings.trainer, documents))


class Tomotopy(GibbsTrainer):
    def train(self, network: Network, job: Job) -> Trained:
        """Leave the last sweep's state in the network."""
        model = cast(Sampled, network)
        plan = SamplingPlan(**job.plan)
        sampler = model.new_sampler(job.settings.seed)
        announce(job, *_bytes(job, sampler))
        metadata = None if job.metadata is None else job.metadata[job.rows]
        if metadata is not None and metadata.ndim == 3:
            metadata = model.binned(metadata)
        for some in mapped.blocks(len(job.rows), csr.row_bytes(job.counts)):
            counts = csr.take(job.counts, job.rows[some])
            add_documents(sampler, counts, None if metadata is None else metadata[some])
        sampler.optim_interval = plan.prior_interval
        trace_interval = _STEP * math.ceil(plan.sweeps / _STEP / _TRACE_POINTS)
        history: list[dict[str, float]] = []
        with progress.bar("Sampling", "sweep", total=plan.sweeps) as bar:
            for done in range(0, plan.sweeps, _STEP):
                sweep = min(done + _STEP, plan.sweeps)
                _sweep(sampler, sweep - done, plan.workers or 1)
                if sweep % trace_interval == 0 or sweep == plan.sweeps:
                    history.append({"epoch": sweep, "log_likelihood": _log_likelihood(sampler)})
                    bar.set_postfix(log_likelihood=history[-1]["log_likelihood"], refresh=False)
                    if job.folder:
                        write_history(history, job.folder)
                bar.update(sweep - done)
        model.copy_state(sampler)
        return Trained(plan.sweeps, history)


def _bytes(job: Job, sampler: Any) -> tuple[int, int]:
    """The memory for a token and for a document, as measured with tomotopy 0.14."""
    import tomotopy

    topics, document = sampler.k, 400
    if job.metadata is not None:  # with numbers, the prior's last estimate has dense matrices
        document += 200 + 40 * topics if job.metadata.ndim == 3 else 200
    token = 12 if sampler.tw == tomotopy.TermWeight.ONE else 21
    return token, document + 4 * topics


def add_documents(sampler: Any, counts: sparse.csr_array, metadata: np.ndarray | None) -> None:
    """tomotopy takes strings, so tokens and metadata values go by their numbers' digits."""
    names = np.arange(counts.shape[1]).astype(str).astype(object)
    repeats = counts.data.astype(np.int32)
    for row in np.flatnonzero(np.diff(counts.indptr)):
        stored = slice(counts.indptr[row], counts.indptr[row + 1])
        tokens = names[counts.indices[stored]].repeat(repeats[stored]).tolist()
        if metadata is None:
            sampler.add_doc(tokens)
        else:  # 0 fills the places that a short list leaves
            sampler.add_doc(tokens, multi_metadata=[str(code) for code in metadata[row] if code])


def _sweep(sampler: Any, sweeps: int, workers: int) -> None:
    import tomotopy

    # With the vocabulary partitioned, each worker's draws do not depend on the others' timing.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The training result may differ")
        sampler.train(sweeps, workers, tomotopy.ParallelScheme.PARTITION)


def _log_likelihood(sampler: Any) -> float:
    if not math.isfinite(value := sampler.ll_per_word):
        raise InputError(
            "The sampler's likelihood stopped being finite. If every document has the same words, "
            f"use {spelled('model.term_weight', 'uniform')}; otherwise try "
            f"{spelled('model.alpha')} and {spelled('model.eta')} nearer to their defaults."
        )
    return value
