"""Sampling IntTM and its relatives, with progress, a trace and checkpoints."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from topicpiece.models.hdp.chain import State
from topicpiece.models.hdp.sampler import Sampler
from topicpiece.models.hdp.start import MOST_CLUSTERS
from topicpiece.support import progress
from topicpiece.training import checkpoints
from topicpiece.training.checkpoints import write_history
from topicpiece.training.job import Job, Trained
from topicpiece.training.memory import announce
from topicpiece.training.network import Network

log = logging.getLogger(__name__)

_ROUND = 10  # sweeps
_REDRAWS = 15  # of the sources, spread over the rounds
_MERGING = 0.1, 0.6  # from when the first topics have settled, as shares of the sweeps
_CHECKPOINT_SECONDS = 20
_TOKEN_BYTES = 45


def sample(network: Network, job: Job, build_sampler: Callable[[Job], Sampler]) -> Trained:
    """Leave the last sweep's topics in the network."""
    folder, seed = job.folder, job.settings.seed
    # The peak is in the start, which compares every passage with every cluster.
    clusters = MOST_CLUSTERS if network.finds_topics else job.settings.model.topics
    announce(job, _TOKEN_BYTES, 4 * clusters)
    sampler, sweeps = build_sampler(job), job.plan["sweeps"]
    if last := checkpoints.last_in(folder):
        log.info("Resuming from %s", last)
        state, history = _load(last, sampler, job.key)
    else:
        state = sampler.start(network, job, np.random.default_rng([seed, 0]))
        history = []

    saved = time.monotonic()
    done = int(history[-1]["epoch"]) if history else 0
    with progress.bar("Sampling", "sweep", total=sweeps, initial=done) as bar:
        while done < sweeps:
            number = len(history)
            step = min(_ROUND, sweeps - done)
            redraw = number % math.ceil(sweeps / _ROUND / _REDRAWS) == 0
            merge = redraw and _MERGING[0] <= done / sweeps < _MERGING[1]
            # With a stream for each round, a checkpoint needs no random state.
            rng = np.random.default_rng([seed, number + 1])
            state = sampler.round(state, step, redraw, merge, rng)
            done = done + step
            history.append(_trace(sampler, state, done))
            bar.set_postfix(topics=history[-1]["topics"], refresh=False)
            bar.update(step)
            if folder and (done == sweeps or time.monotonic() - saved >= _CHECKPOINT_SECONDS):
                write_history(history, folder)
                _save(folder / checkpoints.LAST, sampler, state, history, job.key)
                saved = time.monotonic()
    state = sampler.finished(state)
    network.load_state_dict(sampler.weights(state))
    return Trained(sweeps, history, sampler.names(state))


def _trace(sampler: Sampler, state: State, sweep: int) -> dict[str, float]:
    return {
        "epoch": sweep,
        "log_likelihood": sampler.chain.log_likelihood(state),
        "topics": len(sampler.reported(state)),
        "labelled_share": state.steering[-1][1],
        "alpha": state.gamma,
    }


def _save(
    path: Path, sampler: Sampler, state: State, history: list[dict[str, float]], key: str
) -> None:
    values = asdict(state) | {"assigned": state.assigned.astype(np.int16)}
    chain = {k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in values.items()}
    checkpoint = {"state_dict": sampler.weights(state), "chain": chain, "history": history}
    checkpoints.stamp(checkpoint, key)
    checkpoints.write(checkpoint, path)


def _load(path: Path, sampler: Sampler, key: str) -> tuple[State, list[dict[str, float]]]:
    checkpoint = checkpoints.read(path, key)
    chain = checkpoint["chain"] | {"assigned": checkpoint["chain"]["assigned"].int()}
    values: dict[str, Any] = {
        k: v.numpy() if isinstance(v, torch.Tensor) else v for k, v in chain.items()
    }
    return sampler.state_type(**values), checkpoint["history"]
