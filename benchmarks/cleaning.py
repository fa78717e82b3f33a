"""From texts to the words that a model is trained on, by the corpus's size and the cores."""

from __future__ import annotations

import os
from functools import partial
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import torch

from benchmarks.corpora import Corpora
from benchmarks.measure import isolated, timed
from benchmarks.table import Table
from topicpiece.inputs.documents import Documents
from topicpiece.models.registry import model_spec
from topicpiece.pipeline import prepare
from topicpiece.settings import Settings, TokenizerSettings
from topicpiece.support import mapped


def cleaning(corpora: Corpora, device: torch.device) -> None:
    table = Table("Cleaning", "UN corpora", "cores", "seconds", "peak GB")
    for copies in (1, 10):
        for cores in sorted({1, torch.get_num_threads()}):
            seconds, peak = isolated(partial(_prepared, corpora, copies, cores))
            table.row(copies, cores, f"{seconds:.1f}", f"{peak:.2f}")


def _prepared(corpora: Corpora, copies: int, cores: int) -> float:
    torch.set_num_threads(cores)
    texts = corpora.read("un_paragraphs").texts
    settings = Settings(tokenizer=TokenizerSettings("word"))
    with TemporaryDirectory() as os.environ["TOPICPIECE_CACHE"]:
        # Each copy brings some thousands of new strings, as more of a real corpus would.
        parts = (
            pc.replace_substring(part, "ent", "ent" + "x" * (copy % 6) + "z" * (copy // 6))
            for copy in range(copies)
            for part in mapped.parts_of(texts)
        )
        documents = Documents(mapped.column(parts, pa.large_string()), {})
        return timed(lambda: prepare.clean(documents, settings, model_spec("admixture")))[0]
