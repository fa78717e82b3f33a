"""Whether a coded sample's intervals hold what coding every text gives, and what the model saves.

The corpora's own labels are the codes. A draw hides all but those that `documents --random` picks.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from scipy import sparse

from benchmarks.corpora import Corpora
from benchmarks.table import Table
from topicpiece import TopicModel, TopicWarning
from topicpiece.analyses.codes import draw
from topicpiece.analyses.codes.coding import Coding, coding_of
from topicpiece.analyses.codes.effects import CodedEffects
from topicpiece.analyses.codes.prediction import Features, chances_of, trust_in
from topicpiece.analyses.codes.prevalence import corrected
from topicpiece.analyses.groups import Groups, groups_of
from topicpiece.run.run import Run

_DRAWS, _CODED, _TOPICS = 1000, 400, 20
_RARE = 0.02  # of the texts, or of a group's


def coded_shares(corpora: Corpora, device: torch.device) -> None:
    header = "corpus", "texts", "codes", "held", "rare codes", "worst code", "squared error"
    table = Table(f"{_DRAWS:,} draws of {_CODED} codes", *header)
    for name, frame in _corpora(corpora):
        run, whole = _fitted(frame, device)
        groupings = {name: Groups("", [""], np.zeros(len(frame), int))}
        if name == "Bills":
            groupings["Bills, by chamber"] = groups_of(run.columns, "chamber")
            tenths = np.arange(len(frame)) * 10 // len(frame)
            groupings["Bills, by tenth of the file"] = Groups("", list("0123456789"), tenths)
        found: dict[str, list] = {name: [] for name in groupings}
        for coding, chances, trust in _draws(run, whole):
            for name, groups in groupings.items():
                ours = corrected(coding, chances, trust, groups)
                found[name].append([ours.share, ours.low, ours.high, _means(coding, groups)])
        for name, groups in groupings.items():
            truth = _means(whole, groups)
            share, low, high, alone = np.swapaxes(found[name], 0, 1)
            held = ((low <= truth) & (truth <= high)).mean(0)
            rare = held[(truth > 0) & (truth < _RARE)]
            gain = np.square(alone - truth).sum() / np.square(share - truth).sum()
            table.row(
                *(name, f"{len(frame):,}", len(whole.labels), f"{held.mean():.1%}"),
                f"{rare.mean():.1%} ({len(rare)})" if len(rare) else "-",
                *(f"{held.min():.1%}", f"{gain:.2f}"),
            )


def coded_effects(corpora: Corpora, device: torch.device) -> None:
    """A shuffled column has no effect, and is shuffled anew for each draw."""
    frame = _bills(corpora)
    run, whole = _fitted(frame, device)
    codes = whole.of(slice(None))
    is_rare, is_second = codes.mean(0) < _RARE, frame["chamber"] == frame["chamber"].max()
    truth = codes[is_second].mean(0) - codes[~is_second].mean(0)
    rng = np.random.default_rng(0)
    held: dict[str, list] = {}
    for coding, chances, trust in _draws(run, whole):
        shuffled = {
            "chamber, shuffled": rng.permutation(is_second.to_numpy(int)),
            "a random group of 5%": 1 * (rng.random(len(frame)) < 0.05),
            "a random number": rng.normal(size=len(frame)),
        }
        for name, values in ({"chamber": is_second.to_numpy(int)} | shuffled).items():
            fitted = CodedEffects(coding, chances, trust, {"x": pa.chunked_array([values])}, "x")
            low, high = fitted.contrasts("x")[1].bounds(0.95)
            wanted = 0 if name in shuffled else truth
            held.setdefault(name, []).append(((low <= wanted) & (wanted <= high))[0])
    table = Table("Intervals of effects on Bills", "column", "held", "rare codes", "worst code")
    for name, draws in held.items():
        rates = np.mean(draws, 0)
        table.row(name, *(f"{x:.1%}" for x in (rates.mean(), rates[is_rare].mean(), rates.min())))


def _corpora(corpora: Corpora) -> Iterator[tuple[str, pd.DataFrame]]:
    def read(name: str) -> pd.DataFrame:
        return pd.read_parquet(corpora.folder / f"{name}.parquet")

    yield "Bills", (bills := _bills(corpora))
    yield (
        "Bills, codes shuffled",
        bills.assign(label=bills["label"].sample(frac=1, random_state=0).array),
    )
    yield "Titles", read("stackoverflow")
    yield "Banking", read("banking77").query("split == 'test'")
    yield "BBC", read("bbc_news")
    reuters = read("reuters")
    largest = set(reuters["labels"].explode().value_counts().index[:10])
    several = ["; ".join(sorted(largest & set(own))) or "other" for own in reuters["labels"]]
    yield "Reuters, several codes", reuters[["text"]].assign(label=several)


def _bills(corpora: Corpora) -> pd.DataFrame:
    bills = pd.read_parquet(corpora.folder / "bills.parquet")
    return bills.assign(label=bills["major"])


def _fitted(frame: pd.DataFrame, device: torch.device) -> tuple[Run, Coding]:
    with warnings.catch_warnings(action="ignore", category=TopicWarning):
        model = TopicModel(_TOPICS, refits=0, device=device.type)
        run = model.fit(frame["text"], metadata=frame.drop(columns="text"))._fitted
    return run, coding_of(run, "label")


class _Kept(Features):
    """The same features, computed once for all the draws."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._dense, self._words = super().of(np.arange(len(run.data.corpus)))

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        return self._dense[rows], self._words[rows]


def _draws(run: Run, whole: Coding) -> Iterator[tuple[Coding, np.ndarray, float]]:
    features = _Kept(run)
    for seed in range(_DRAWS):
        rows = draw.drawn(len(whole.kind_of), _CODED, seed)
        kind_of = np.full_like(whole.kind_of, -1)
        kind_of[rows] = whole.kind_of[rows]
        coding = replace(whole, kind_of=kind_of)
        chances = chances_of(run, coding, features)
        yield coding, chances, trust_in(chances, coding)


def _means(coding: Coding, groups: Groups) -> np.ndarray:
    """Of each group's coded texts alone."""
    members = groups.members[coding.rows]
    return pd.DataFrame(coding.of(coding.rows)).groupby(members).mean().to_numpy()
