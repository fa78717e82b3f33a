"""Small jobs on a finished run, each beside what a user would otherwise wait for."""

from __future__ import annotations

import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
import torch
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.corpora import Corpora
from benchmarks.measure import best_seconds, timed
from benchmarks.table import Table
from topicpiece import TopicModel

_ROUNDS, _TEXTS = 5, 40
_NMF_TEXTS, _NMF_STEPS = 5000, 10  # of its fit, which is not timed


def at_once(corpora: Corpora, device: torch.device) -> None:
    """On the CPU, with runs of every third UN paragraph and of Banking's short texts."""
    un = pd.read_parquet(corpora.folder / "un_paragraphs.parquet")
    banking = pd.read_parquet(corpora.folder / "banking77.parquet")
    is_test = banking["split"] == "test"
    with TemporaryDirectory() as folder:
        long = _fitted(un[::3], 100, Path(folder, "un"))
        short = _fitted(banking[is_test], 77, Path(folder, "banking"))
        _commands(Path(folder, "un"))
        table = Table(
            f"transform of one new text, median of {_TEXTS} in each of {_ROUNDS} turns, best turn",
            *("run", "ms", "scikit-learn's ms", "ratio", "its words"),
        )
        _one_text(table, "UN, K = 100", long, un["text"][::3], un["text"][1::3])
        texts = banking["text"]
        _one_text(table, "Banking, K = 77", short, texts[is_test], texts[~is_test])


def _fitted(frame: pd.DataFrame, topics: int, folder: Path) -> TopicModel:
    model = TopicModel(topics, device="cpu")
    model.fit(frame["text"], metadata=frame.drop(columns="text")).save(folder)
    return TopicModel.load(folder, device="cpu")


def _commands(run: Path) -> None:
    ours, names = partial(_python, "-m", "topicpiece"), count()
    sides: dict[str, Callable[[], None]] = {
        "import pandas": partial(_python, "-c", "import pandas"),
        "--help": partial(ours, "--help"),
        "topics": partial(ours, "topics", run),
        "prevalence --by year": partial(ours, "prevalence", run, "--by", "year"),
        "documents": partial(ours, "documents", run),
        "documents --topic 0": partial(ours, "documents", run, "--topic", 0),
        "edit --rename": lambda: ours("edit", run, "--rename", 0, f"Name {next(names)}"),
    }
    seconds = best_seconds(list(sides.values()), _ROUNDS)
    table = Table(f"Commands on UN, K = 100, best of {_ROUNDS}", "command", "seconds", "ratio")
    for name, took in zip(sides, seconds, strict=True):
        table.row(f"`{name}`", f"{took:.2f}", f"{took / seconds[0]:.1f}")


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)


def _one_text(
    table: Table, name: str, model: TopicModel, fitted: pd.Series, new: pd.Series
) -> None:
    """Each turn has other texts, so that nothing is remembered of them."""
    turns = new.sample(_ROUNDS * _TEXTS, random_state=0).to_numpy().reshape(_ROUNDS, _TEXTS)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        peer = _scikit_learn(fitted, len(model.topics_))
        found = [[_milliseconds(side, texts) for side in (model, peer)] for texts in turns]
    ours, theirs = map(min, zip(*found, strict=True))
    words = len(peer[0].vocabulary_)
    table.row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}", f"{words:,}")


def _milliseconds(side: TopicModel | Pipeline, texts: list[str]) -> float:
    return 1000 * median(timed(partial(side.transform, [text]))[0] for text in texts)


def _scikit_learn(texts: pd.Series, topics: int) -> Pipeline:
    """Its time for a text grows with its words and topics, and not with how well it was fitted."""
    words = TfidfVectorizer(stop_words="english").fit(texts)
    nmf = NMF(topics, init="random", max_iter=_NMF_STEPS, random_state=0)
    nmf.fit(words.transform(texts[:: len(texts) // _NMF_TEXTS + 1]))
    return make_pipeline(words, nmf.set_params(max_iter=NMF().max_iter))
