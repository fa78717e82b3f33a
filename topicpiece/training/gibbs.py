"""Collapsed Gibbs sampling of LDA, DMR and hLDA with tomotopy.

Only arrays are taken from the sampler. Its own files embed a pickle, so it is never saved.
"""

from __future__ import annotations

import logging
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
import torch
from scipy import sparse
from tqdm.auto import tqdm

from topicpiece.errors import InputError
from topicpiece.models.dmr import DMR
from topicpiece.models.hlda import HLDA
from topicpiece.models.hlda.tree import tree_weights
from topicpiece.models.lda import LDA
from topicpiece.run.record import Record
from topicpiece.training.history import write_history

log = logging.getLogger(__name__)

_STEP = 10  # sweeps in one call, which Ctrl-C cannot cut short
_TRACE_POINTS = 20


def sample(
    network: LDA,
    counts: sparse.csr_array,
    metadata: np.ndarray | None,
    record: Record,
    folder: Path | None,
) -> dict[str, Any]:
    """Leave the last sweep's state in the network. Returns the trace of the log-likelihood."""
    plan = record.gibbs_plan
    sampler = build_sampler(counts, metadata, record)
    sampler.optim_interval = plan.prior_interval
    trace_interval = _STEP * math.ceil(plan.sweeps / _STEP / _TRACE_POINTS)
    history: list[dict[str, float]] = []
    quiet = not log.isEnabledFor(logging.INFO)
    with tqdm(desc="Sampling", total=plan.sweeps, unit="sweep", disable=quiet) as bar:
        for done in range(0, plan.sweeps, _STEP):
            sweep = min(done + _STEP, plan.sweeps)
            _sweep(sampler, sweep - done, plan.workers)
            bar.update(sweep - done)
            if sweep % trace_interval == 0 or sweep == plan.sweeps:
                history.append({"epoch": sweep, "log_likelihood": _log_likelihood(sampler)})
                bar.set_postfix(log_likelihood=history[-1]["log_likelihood"])
                if folder:
                    write_history(history, folder)
    if isinstance(network, HLDA):
        network.load_state_dict(network.state_dict() | tree_weights(sampler, counts.shape[1]))
    else:
        copy_state(sampler, network, record.settings.model.term_weight)
    return {"best_epoch": plan.sweeps, "history": history}


def build_sampler(counts: sparse.csr_array, metadata: np.ndarray | None, record: Record) -> Any:
    """tomotopy takes strings, so tokens and metadata values go by their numbers' digits."""
    model = record.settings.model
    common: dict[str, Any] = {
        "alpha": model.alpha,
        "eta": model.token_prior(counts.shape[1]),
        "seed": record.settings.seed,
    }
    sampler: Any
    if model.name == "hlda":
        sampler = tomotopy.HLDAModel(depth=model.levels, gamma=model.zeta, **common)
    else:
        sampler = (tomotopy.LDAModel if metadata is None else tomotopy.DMRModel)(
            tw=tomotopy.TermWeight.IDF if model.term_weight == "idf" else tomotopy.TermWeight.ONE,
            k=model.topics,
            **common,
        )
    names = np.arange(counts.shape[1]).astype(str).astype(object)
    repeats = counts.data.astype(np.int32)
    for row in np.flatnonzero(np.diff(counts.indptr)):
        stored = slice(counts.indptr[row], counts.indptr[row + 1])
        tokens = names[counts.indices[stored]].repeat(repeats[stored]).tolist()
        values = {} if metadata is None else {"multi_metadata": list(map(str, metadata[row]))}
        sampler.add_doc(tokens, **values)
    return sampler


def copy_state(sampler: Any, network: LDA, term_weight: str) -> None:
    tokens = np.array(list(sampler.used_vocabs), dtype=np.int64)
    assigned = network.assigned.numpy()
    counted = np.zeros(assigned.shape, np.int64)
    for document in sampler.docs:
        np.add.at(counted, (tokens[document.words], document.topics), 1)
    assigned[:] = counted
    if term_weight == "idf":
        idf = np.log(len(sampler.docs) / sampler.used_vocab_df)
        network.token_weight[tokens] = torch.from_numpy(idf).float()
    if not isinstance(network, DMR):
        network.log_alpha.copy_(torch.tensor(sampler.alpha).log())
        return
    coefficients = torch.tensor(sampler.lambda_[:, 0].T)  # the intercept, then each value's
    network.log_alpha.copy_(coefficients[0])
    network.effects[list(map(int, sampler.multi_metadata_dict))] = coefficients[1:]


def _sweep(sampler: Any, sweeps: int, workers: int) -> None:
    # With the vocabulary partitioned, each worker's draws do not depend on the others' timing.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The training result may differ")
        sampler.train(sweeps, workers, tomotopy.ParallelScheme.PARTITION)


def _log_likelihood(sampler: Any) -> float:
    if not math.isfinite(value := sampler.ll_per_word):
        raise InputError(
            "The sampler's likelihood stopped being finite. If every document has the same words, "
            "use --term-weight uniform; otherwise try --alpha and --eta nearer to their defaults."
        )
    return value
