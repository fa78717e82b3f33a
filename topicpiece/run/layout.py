"""The names in a run folder, and the version of their format. docs/formats.md describes them."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from topicpiece.support.errors import InputError
from topicpiece.text.tokenizers import KINDS
from topicpiece.training import checkpoints

FORMAT_VERSION = 2

RECORD = "run.json"  # written last: a folder without it is no finished run
UNFINISHED_RECORD = "unfinished.json"
CLEANING = "cleaning.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.safetensors"
TOPIC_TOKEN = "topic_token.safetensors"  # for where the run's model is not installed
FITTED_TOPICS = "fitted_topics.safetensors"  # behind a neural model's fitted shares
SPLITS = "splits.safetensors"
ADDED = "added.safetensors"
CORPUS = "corpus.safetensors"
EMBEDDINGS = "embeddings.safetensors"
VECTORS = "vectors.safetensors"  # see `text.meaning`
SCOPE = "scope.safetensors"
METADATA = "metadata.safetensors"
SEQUENCES = "sequences.safetensors"
SHARES = "shares.safetensors"  # before any edits; see `Inputs.shares`
REFITS = "refits.safetensors"
TOPIC_WORD = "topic_word.safetensors"  # derived, like the report, and so it may be absent
EXCERPTS = "excerpts.parquet"
REMAINDERS = "remainders.parquet"  # what follows each excerpt
ORIGINS = "origins.parquet"
HELD_OUT = "held_out.parquet"
HELD_OUT_EMBEDDINGS = "held_out_embeddings.safetensors"
DOCUMENTS = "documents.parquet"
TOPICS = "topics.json"
TOPICS_TABLE = "topics.csv"
METRICS = "metrics.json"
CURATION = "curation.json"
REPORT = "report.html"
BEST_CHECKPOINT = checkpoints.BEST
LAST_CHECKPOINT = checkpoints.LAST
LOG = checkpoints.LOG
EDITS = ".edits"  # a folder; see `history`
HISTORY = f"{EDITS}/history.json"
REPLACEMENT = ".replacement"  # a folder, in which a run is built to replace this one
LOCK = ".topicpiece.lock"  # there while a command writes
ERROR = "error.txt"  # why a job of a sweep failed

EDITED = CURATION, TOPICS, METRICS, SPLITS, ADDED  # all that an edit needs to write

# What replacing a run removes, with `EDITS`. Anything else in the folder is the user's, and stays.
CONTENTS = (
    CLEANING, VOCABULARY, *KINDS, WEIGHTS, TOPIC_TOKEN, FITTED_TOPICS, SPLITS, ADDED,
    CORPUS, EMBEDDINGS, VECTORS, SCOPE, METADATA, SEQUENCES, SHARES, REFITS, TOPIC_WORD,
    EXCERPTS, REMAINDERS, ORIGINS, HELD_OUT, HELD_OUT_EMBEDDINGS,
    DOCUMENTS, TOPICS, TOPICS_TABLE, METRICS, CURATION, REPORT,
    LAST_CHECKPOINT, BEST_CHECKPOINT, LOG,
)  # fmt: skip


def check_not_stored(paths: Iterable[Path], folder: Path) -> None:
    stored = {(folder / name).resolve() for name in (RECORD, HISTORY, *CONTENTS)}
    if taken := [path for path in paths if path.resolve() in stored]:
        raise InputError(f"Writing to {taken[0]} would replace a part of the run. Choose another.")
