"""Whether tests and intervals hold on a real survey experiment. See docs/quality.md."""

from __future__ import annotations

import warnings
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
import torch

from benchmarks.corpora import Corpora
from benchmarks.names import LEADS
from benchmarks.table import Table
from topicpiece import InputError, TopicModel
from topicpiece.evaluation.matching import match
from topicpiece.models import BUILT_IN
from topicpiece.models.registry import model_spec

SHUFFLES, SEEDS = 200, 10


def shuffled_treatments(corpora: Corpora, device: torch.device) -> None:
    """Each model is fitted once, since only DMR reads a column. That is given the party."""
    frame = pd.read_parquet(corpora.folder / "gadarian.parquet")
    random = np.random.default_rng(0)
    shuffles = {f"t{number}": random.permutation(frame["treatment"]) for number in range(SHUFFLES)}
    header = "topics", "tests with p under 0.05", "shuffles with an adjusted p under 0.05"
    table = Table(f"Gadarian, {SHUFFLES} shuffles of the treatment", "model", *header)
    for name in BUILT_IN:
        network, model = model_spec(name).network, TopicModel(model=name, device=device.type)
        if not network.finds_topics:
            model.set_params(n_topics=3)
        if network.reads_knowledge:
            model.set_params(knowledge=corpora.folder / LEADS)
        with warnings.catch_warnings(action="ignore"):
            model.fit(frame["text"], metadata=frame[["pid_rep"]])
            documents = model.document_table()
            tests = [
                model.effects("t", contrast="t", documents=documents.assign(t=treatment))
                for treatment in shuffles.values()
            ]
        plain = np.mean([(test["p_unadjusted"] < 0.05).mean() for test in tests])
        adjusted = np.mean([(test["p_value"] < 0.05).any() for test in tests])
        table.row(name, len(model.topics_), f"{plain:.1%}", f"{adjusted:.1%}")
    try:
        with warnings.catch_warnings(action="ignore"):
            TopicModel(3, model="dmr").fit(frame["text"], metadata={"t": shuffles["t0"]}).effects(
                "t"
            )
    except InputError:
        table.row("dmr, given the treatment", 3, "refused", "refused")


def across_seeds(corpora: Corpora, device: torch.device) -> None:
    """Topics are paired by their words, for every two seeds and in both directions."""
    ways = (
        "effects",
        "without refits",
        "by the map",
        "prevalence",
        "without refits",
        "median widening",
    )
    table = Table(
        f"Intervals that hold another seed's estimate, {SEEDS} seeds", "corpus", "K", *ways
    )
    for name, column, topics in (
        *(("gadarian", "treatment", count) for count in (3, 5, 10)),
        ("speaker_reviews", "rating", 10),
        ("bills", "chamber", 20),
    ):
        frame = pd.read_parquet(corpora.folder / f"{name}.parquet")
        with warnings.catch_warnings(action="ignore"):
            models = [
                TopicModel(topics, seed=seed, device=device.type).fit(
                    frame["text"], metadata=frame[[column]]
                )
                for seed in range(SEEDS)
            ]
            effects, shares = [], []
            for refits in (None, 0):
                effects.append([m.effects(column, contrast=column, refits=refits) for m in models])
                shares.append([m.prevalence(column, refits=refits) for m in models])
            # The same documents in another order are not known as the run's own.
            others = ((m, m.document_table()[::-1]) for m in models)
            mapped = [m.effects(column, contrast=column, documents=d) for m, d in others]
        held = [_held(models, tables, "estimate") for tables in (*effects, mapped)]
        held += [_held(models, tables, "share") for tables in shares]
        wide, narrow = (pd.concat(tables).eval("high - low").to_numpy() for tables in effects)
        table.row(
            name, topics, *(f"{rate:.1%}" for rate in held), f"{np.median(wide / narrow):.1f}"
        )


def _held(models: list[TopicModel], tables: list[pd.DataFrame], value: str) -> float:
    held: list[Any] = []
    for one, other in permutations(range(len(models)), 2):
        for ours, theirs in match(models[one].topics_, models[other].topics_).partners.items():
            own = tables[one][tables[one]["topic"] == ours]
            estimates = tables[other][tables[other]["topic"] == theirs][value].to_numpy()
            held += list(
                (own["low"].to_numpy() <= estimates) & (estimates <= own["high"].to_numpy())
            )
    return float(np.mean(held))
