"""What a trainer is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from topicpiece.distributed.group import ALONE, Group
from topicpiece.knowledge.matching import Matcher
from topicpiece.knowledge.naming import Name
from topicpiece.settings import Settings
from topicpiece.text.corpus import Corpus
from topicpiece.training.hooks import Hooks


@dataclass(frozen=True)
class Job:
    settings: Settings
    plan: dict[str, Any]  # from the trainer's own `plan`
    device: torch.device
    corpus: Corpus  # every document, over the vocabulary's words
    word_token: sparse.csr_array
    rows: np.ndarray  # the documents to train and validate on
    tokens: Sequence[str] = ()
    embeddings: np.ndarray | None = None
    meaning: float = 0.0  # the weight of the static vectors with which those begin, if they do
    short: bool = False  # whether the texts are
    metadata: np.ndarray | None = None  # see `Covariates.encode`
    sequences: Corpus | None = None  # see `text.sequences.numbered`
    matcher: Matcher | None = None  # of a knowledge source
    folder: Path | None = None  # for checkpoints and the log; training goes on from a checkpoint
    key: str = ""  # of the run, which its checkpoints repeat
    hooks: Hooks = field(default_factory=Hooks)
    scorer: Callable[[nn.Module], dict[str, float]] | None = None  # of each epoch's topics
    is_refit: bool = False  # of which only the network is kept
    hyperparameters: dict[str, Any] = field(default_factory=dict)  # for loggers
    group: Group = ALONE  # with others in it, the documents above are those that this one holds
    span: range = range(0)  # its own part's rows of the corpus: see `distributed.parts`

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Shape (documents, tokens)."""
        return self.corpus.counts(self.word_token)


@dataclass(frozen=True)
class Trained:
    best_epoch: int
    history: list[dict[str, float]]  # the log's rows
    names: list[Name] | None = None  # if the model names its topics
