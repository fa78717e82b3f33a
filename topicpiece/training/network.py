"""What a model must offer, what it may say of itself, and what its trainer must offer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from topicpiece.datamodules.batches import Batch
from topicpiece.kernels.sparse import SparseRows
from topicpiece.settings import Settings
from topicpiece.training.data import TrainingData
from topicpiece.training.job import Job, Trained


@dataclass(frozen=True)
class Sizes:
    """What the data and the settings decide of a model's shape."""

    tokens: int
    topics: int
    embedding: int = 0
    metadata_values: int = 0
    stop_words: int = 0  # for a model that reads sequences
    static: int = 0  # of the embeddings' columns, the first ones: see `text.meaning`
    short: bool = False  # whether the texts are


class Network(nn.Module):
    """A topic model. Subclass it, and name it with `register_model`.

    The constructor takes `sizes`, which has `tokens`, `topics` and `embedding` (the width of the
    documents' embeddings, or 0). Its keywords are the model's options. A run stores those and the
    state dict, and nothing else of the model.

    A batch has `len(batch)` documents. `batch.counts.to_dense()` is (documents, tokens), and
    `batch.embeddings` is (documents, sizes.embedding) or None. The page "Your own model" has the
    counts' sparse operations.

    Attributes:
        reads_embeddings: set it to True to be given embeddings.
        reads_sequences: set it to True to be given `batch.sequences`, the tokens in their order
            with `sizes.stop_words` further numbers for the stop words.
        loss_is_sum: set it to True if `loss` is a sum over the batch, and not a mean.
        default_tokenizer: `bpe` or `word`, for a user who names none.
        default_shares: `encoder` or `fitted`, likewise.
        default_schedule: its own `epochs`, `batch_size` and `learning_rate`, likewise. With any of
            them it is trained by plain Adam at a level rate, and does not stop early.
        published: its paper's settings by their keys, where the defaults are others. `compare`
            names a setting that differs from them.
        inference_dtype: the type in which `document_topic` is computed.
        finds_topics: set it to True if the model chooses its number of topics, and so does not
            read `sizes.topics`.
    """

    reads_embeddings: ClassVar[bool] = False
    reads_sequences: ClassVar[bool] = False
    loss_is_sum: ClassVar[bool] = False
    default_tokenizer: ClassVar[str] = "bpe"
    default_shares: ClassVar[str] = "encoder"
    default_schedule: ClassVar[Mapping[str, Any]] = {}
    published: ClassVar[Mapping[str, Any]] = {}
    inference_dtype: ClassVar[torch.dtype] = torch.float32
    finds_topics: ClassVar[bool] = False

    def prepare(self, data: TrainingData) -> None:
        """Set weights and buffers from the corpus, before training and without gradients.

        `data` has `tokens`, the training documents' `counts` and `embeddings`, and
        `word_vectors(source, width)`. A resumed or opened run has its state dict instead.
        """

    def loss(self, batch: Batch) -> Tensor | Mapping[str, Tensor]:
        """What to minimise: a scalar, or named scalars, which are logged apart and added up."""
        raise NotImplementedError(f"{type(self).__name__} needs a method loss(batch).")

    def topic_token(self) -> Tensor:
        """p(token | topic), shape (topics, tokens)."""
        raise NotImplementedError(f"{type(self).__name__} needs a method topic_token().")

    def document_topic(self, batch: Batch) -> Tensor:
        """p(topic | document), shape (documents, topics). Nothing should be sampled."""
        raise NotImplementedError(f"{type(self).__name__} needs a method document_topic(batch).")

    def log_likelihood(self, shares: Tensor, counts: SparseRows) -> Tensor:
        """The sum of each count times its token's log probability, given the documents' shares.

        A model without this method has no perplexity.
        """
        raise NotImplementedError(f"{type(self).__name__} has no likelihood.")

    def topic_parents(self) -> Sequence[int | None] | None:
        """For a tree: the number of each topic's parent, or None for one at the top.

        A parent is an earlier topic, or else a branch, which groups topics and has no tokens or
        shares of its own. Branches are numbered on from the last topic, and the list goes on with
        their parents, which are later branches.
        """
        return None

    # The built-in models also use what follows. It is not public yet, and may change.

    trained_by: ClassVar[Trainer | None] = None  # for Adam on `loss`
    reads_counts: ClassVar[bool] = True
    takes_embeddings: ClassVar[bool] = False  # where the user gives some, or names an encoder
    takes_vectors: ClassVar[bool] = False  # static ones, and then has the option `meaning`
    takes_keywords: ClassVar[bool] = False
    reads_metadata: ClassVar[bool] = False
    reads_knowledge: ClassVar[bool] = False  # which shapes its topics, and does not just name them
    has_fitted_shares: ClassVar[bool] = False  # it has no encoder, so there is no choice of shares
    unread_settings: ClassVar[tuple[str, ...]] = ()  # of the trainer's, which get a warning
    usual_recovery: ClassVar[str] = "hmean"  # the BPE paper's, which on words is by probability
    usual_refits: ClassVar[int] = 0

    @classmethod
    def labelled_share(cls, options: Mapping[str, Any]) -> float | None:
        """Of the topics, for a model of IntTM's family."""
        return None

    def seek(self, keywords: Tensor) -> None:
        """Hold the first topics to these tokens: 1 or 0, shape (tokens, keyword topics)."""

    def tuned_for(self, job: Job) -> AbstractContextManager[None]:
        """Use the kernels that suit the job while it trains."""
        return nullcontext()

    def metadata_effects(self) -> Tensor | None:
        """A log prior, and then what each metadata value adds to it: (1 + values, topics)."""
        return None


class Trainer(Protocol):
    """A model names its own as `trained_by`."""

    # Whether it trains on GPUs, in several processes, and with Lightning's callbacks.
    uses_lightning: ClassVar[bool]

    def plan(self, settings: Settings, documents: int, device: torch.device) -> dict[str, Any]:
        """The schedule in plain values. A run stores it, so that a resumed one keeps it."""

    def train(self, network: Network, job: Job) -> Trained:
        """Leave the result in the network, on the CPU."""


@dataclass(frozen=True)
class Growth:
    """The old documents and then the new ones, over the old tokens and then any new ones."""

    counts: sparse.csr_array
    embeddings: np.ndarray | None
    meaning: float  # as in `Job`, like the next
    short: bool
    old_shares: np.ndarray  # of the model's own topics, in every old document
    old_rows: np.ndarray  # those that are long enough to train on
    new_rows: np.ndarray
    untrained: Callable[[int], Network]  # for these tokens, with so many topics
    seed: int
    device: torch.device


@runtime_checkable
class Growing(Protocol):
    """What a network must offer to be updated with new documents."""

    def grown(self, growth: Growth) -> Network:
        """A network on the CPU, with this one's topics in their places and then any new ones."""
