"""Training as a user meets it: through the command, with its checkpoints and its start."""

from __future__ import annotations

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from benchmarks import sides
from benchmarks.corpora import Corpora, as_documents
from benchmarks.measure import isolated, timed
from benchmarks.table import Table
from topicpiece.settings import TokenizerSettings
from topicpiece.support.devices import has_fast_bfloat16
from topicpiece.text.corpus import Corpus
from topicpiece.text.vocabulary import Vocabulary

_FEW, _MANY, _ROUNDS = 2, 7, 5
_UNITS, _BATCH = 200, 1024


def command(corpora: Corpora, device: torch.device) -> None:
    """The time of 7 epochs less that of 2, so that what a fit does only once cancels."""
    corpus = corpora.un_sample(8)
    vocabulary = Vocabulary.build(corpus, 1, TokenizerSettings(corpora.llama))
    problem = sides.Problem(corpus, vocabulary, None, device)
    precisions = ["bfloat16", "float32"] if has_fast_bfloat16(device) else ["float32"]
    options = "--topics", sides.TOPICS, "--tokenizer", corpora.llama, "--validation-share", 0
    options += "--hidden-units", _UNITS, "--layers", 2, "--batch-size", _BATCH
    rates: dict[str, list[float]] = {side: [] for side in ("TopMost", *precisions)}
    with TemporaryDirectory() as folder:
        fit = partial(_fit, _written(corpus, Path(folder)), device, *options)
        fit("--epochs", 1)  # which fills the caches
        for _ in range(_ROUNDS):
            rates["TopMost"].append(isolated(partial(_topmost_rate, problem))[0])
            for precision in precisions:
                few, many = (fit("--precision", precision, "--epochs", n)[0] for n in (_FEW, _MANY))
                trained = (_MANY - _FEW) * (len(corpus) - len(corpus) % _BATCH)
                rates[precision].append(trained / (many - few))
    table = Table(
        f"ProdLDA through the command, {len(corpus):,} documents, median of {_ROUNDS}",
        *("side", "documents a second", "ratio", "range of the ratio"),
    )
    for side, found in rates.items():
        ratios = [ours / theirs for ours, theirs in zip(found, rates["TopMost"], strict=True)]
        extent = f"{min(ratios):.1f} to {max(ratios):.1f}"
        table.row(side, f"{median(found):,.0f}", f"{median(ratios):.1f}x", extent)


def whole_fit(corpora: Corpora, device: torch.device) -> None:
    """The cleaned UN corpus on the default settings. Read the topics."""
    with TemporaryDirectory() as folder:
        seconds, printed = _fit(_written(corpora.un, Path(folder)), device)
        timings = json.loads(Path(folder, "run/metrics.json").read_text())["timings"]
    table = Table(f"topicpiece fit, {len(corpora.un):,} documents", "seconds", *timings)
    table.row(*(f"{took:.1f}" for took in (seconds, *timings.values())))
    print(f"\n```\n{printed}```")


def _written(corpus: Corpus, folder: Path) -> Path:
    pq.write_table(pa.table({"text": as_documents(corpus).texts}), folder / "texts.parquet")
    return folder / "texts.parquet"


def _fit(path: Path, device: torch.device, *options: object) -> tuple[float, str]:
    line = [sys.executable, "-m", "topicpiece", "fit", path, "--pretokenized", *options]
    line += ["--device", device.type, "--out", path.with_name("run"), "--overwrite"]
    run = partial(subprocess.run, list(map(str, line)), capture_output=True, text=True)
    seconds, done = timed(run)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return seconds, done.stdout


def _topmost_rate(problem: sides.Problem) -> float:
    later = sides.topmost(problem, _UNITS, _BATCH, _MANY).epoch_seconds[_FEW:]
    return len(later) * len(problem.corpus) / sum(later)
