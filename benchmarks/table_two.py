"""The IntTM paper's Table 2 and Figure 2, on samples, with a model in place of people."""

from __future__ import annotations

import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch

from benchmarks.corpora import Corpora
from benchmarks.judged import LEADS
from benchmarks.table import Table
from topicpiece.run.record import Record
from topicpiece.run.results import Results
from topicpiece.settings import ENCODER
from topicpiece.studies import statistics
from topicpiece.studies.answers import Answer, read_answers
from topicpiece.studies.key import Key
from topicpiece.studies.model_answers import write_model_answers

_DOCUMENTS = {"citeulike180": 60, "reuters": 500, "wiki20": 20, "fao30": 30}
_CHARACTERS = 10_000
_TRAIN = Path(__file__).parents[1] / "train.py"


def table_two(corpora: Corpora, device: torch.device) -> None:
    with TemporaryDirectory() as name:
        paths = [_sample(corpora, corpus, Path(name)) for corpus in _DOCUMENTS]
        own = f"data.path={','.join(map(str, paths))}", f"paper.articles={corpora.folder / LEADS}"
        _table(*_studied(Path(name), device, "experiment=inttm", *own))


def figure_two(corpora: Corpora, device: torch.device) -> None:
    with TemporaryDirectory() as name:
        key, answers = _studied(
            *(Path(name), device, "experiment=inttm_xi"),
            f"data.path={_sample(corpora, 'reuters', Path(name))}",
            f"paper.provided={corpora.folder / 'source_lda/reuters_ks.dat'}",
            f"paper.discovered={corpora.folder / LEADS}",
        )
        table = Table("The runs", "model", "topics", "labelled in the chain's last half", "NPMI")
        for subject in key.subjects:
            results = Results.load(Path(subject.run))
            trace = [row.get("labelled_share", 0) for row in results.metrics["training"]["history"]]
            values = fmean(trace[len(trace) // 2 :]), results.metrics["npmi"]
            table.row(subject.model, len(results.topics), *(f"{value:.2f}" for value in values))
    tables = statistics.tables(key, answers)
    print(f"\n{tables['xi'].as_text()}\n\n{tables['xi_groups'].as_text()}")


def _studied(folder: Path, device: torch.device, *overrides: str) -> tuple[Key, list[Answer]]:
    """Run an experiment, and let a model answer its study."""
    command = sys.executable, _TRAIN, f"trainer={device.type}", f"hydra.sweep.dir={folder}/sweep"
    subprocess.run([*command, *overrides], stdout=sys.stderr, check=True)
    key, answers = Key.load(folder / "sweep/study"), folder / "answers.json"
    write_model_answers(key, ENCODER, str(device), answers)
    return key, read_answers([answers], key)


def _sample(corpora: Corpora, corpus: str, folder: Path) -> Path:
    texts = pq.read_table(corpora.folder / f"{corpus}.parquet")["text"]
    rows = np.sort(np.random.default_rng(0).permutation(len(texts))[: _DOCUMENTS[corpus]])
    openings = pc.utf8_slice_codeunits(texts.take(rows), 0, _CHARACTERS)
    pq.write_table(pa.table({"text": openings}), path := folder / f"{corpus}.parquet")
    return path


def _table(key: Key, answers: list[Answer]) -> None:
    right, runs = defaultdict(list), defaultdict(dict)
    for answer in answers:
        asked = answer.question
        model = key.subjects[asked.subjects[0]].model
        right[model, asked.task].append(answer.choice - 1 == asked.intruder)
    for subject in key.subjects:
        corpus = Path(Record.load(Path(subject.run, "run.json")).settings.data.paths[0]).stem
        runs[subject.model][corpus] = Results.load(Path(subject.run))

    header = "model", *_DOCUMENTS, "TU", "word intruders", "topic intruders"
    table = Table("NPMI, with the number of topics", *header)
    for model, own in sorted(runs.items()):
        npmi = (f"{own[c].metrics['npmi']:.2f} ({len(own[c].topics)})" for c in _DOCUMENTS)
        uniqueness = fmean(results.metrics["topic_uniqueness"] for results in own.values())
        found = (f"{sum(right[model, t])} of {len(right[model, t])}" for t in ("word", "topic"))
        table.row(model, *npmi, f"{uniqueness:.2f}", *found)
