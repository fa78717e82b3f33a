"""All that is needed to give topics to new texts."""

from __future__ import annotations

import copy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy import sparse

from topicpiece.datamodules.batches import Batch
from topicpiece.devices import gpu_memory
from topicpiece.errors import InputError
from topicpiece.files import atomic, read_json, write_json
from topicpiece.inputs import metadata
from topicpiece.inputs.documents import Documents
from topicpiece.kernels import ragged
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models import NETWORKS
from topicpiece.run import layout
from topicpiece.run.curation import Curation
from topicpiece.run.inputs import Inputs
from topicpiece.run.record import Record
from topicpiece.text import embeddings as embedding
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.tokenizers import KINDS
from topicpiece.text.vocabulary import Vocabulary
from topicpiece.training.checkpoints import read_weights
from topicpiece.training.network import Network, Sizes

_BLOCK_WORDS = 1 << 17


@dataclass(frozen=True)
class Model:
    """Between uses the network rests on the CPU, in evaluation mode."""

    record: Record
    cleaner: Cleaner
    vocabulary: Vocabulary
    network: Network
    curation: Curation = field(default_factory=Curation)

    @classmethod
    def untrained(cls, record: Record, cleaner: Cleaner, vocabulary: Vocabulary) -> Model:
        model, data = record.settings.model, record.data
        values = sum(map(len, data.metadata.values()))
        sizes = Sizes(len(vocabulary.piece_ids), data.embedding_size, values)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(record.settings.seed)
            network = NETWORKS[model.name].build(model, sizes)
        return cls(record, cleaner, vocabulary, network.eval())

    @property
    def numbers(self) -> list[int]:
        """Of the topics, after any merges."""
        return self.curation.numbers(self.network.topics)

    def topic_token(self) -> torch.Tensor:
        topic_token = self.network.topic_token()
        if not self.curation.merged_into:
            return topic_token
        weighted = topic_token.numpy() * (
            np.array(self.curation.shares, np.float32)[:, None] + 1e-9
        )
        merged = torch.from_numpy(self.curation.members(len(weighted)).T @ weighted)
        return merged / merged.sum(1, keepdim=True)

    def transform(self, documents: Documents, embeddings: Any, device: torch.device) -> np.ndarray:
        """Shape (documents, topics). A document with no usable word gets a row of NaN."""
        data, texts = self.record.data, documents.texts
        if data.own_embeddings and embeddings is None:
            raise InputError(
                "This model was trained on your own embeddings. Give the new texts' embeddings "
                "too, with --embeddings."
            )
        corpus = self.cleaner.clean(texts)
        values = metadata.encode(documents.columns, data.metadata) if data.metadata else None
        embeddings = embedding.for_model(
            texts, embeddings, self.record.settings.model, bool(data.embedding_size), device
        )
        if embeddings is not None and embeddings.shape[1] != data.embedding_size:
            raise InputError(
                f"The embeddings have {embeddings.shape[1]} columns, but the model was trained on "
                f"{data.embedding_size}. Use the same embedding model."
            )
        return self.document_topic(Inputs(corpus, embeddings, values), device)

    @torch.no_grad()
    @gpu_memory("finding the documents' shares")
    def document_topic(self, inputs: Inputs, device: torch.device) -> np.ndarray:
        corpus, dtype = inputs.corpus, self.network.inference_dtype
        network = copy.deepcopy(self.network).to(device, dtype)
        word_token = self.vocabulary.tokenize(corpus.words)
        theta = np.empty((len(corpus), self.network.topics), np.float32)
        # Counting each document as a few words more bounds a block of empty ones too.
        sizes = corpus.offsets + 16 * np.arange(len(corpus) + 1)
        for start, stop in ragged.blocks(sizes, _BLOCK_WORDS):
            block = inputs.between(start, stop)
            counts = block.corpus.counts(word_token)
            shares = network.document_topic(_batch(counts, block, device, dtype)).cpu().numpy()
            read = np.diff(counts.indptr) if network.reads_counts else block.corpus.lengths
            shares[read == 0] = np.nan
            theta[start:stop] = shares
        return theta @ self.curation.members(theta.shape[1]) if self.curation.merged_into else theta

    def save_vocabulary(self, folder: Path) -> None:
        vocabulary, tokenizer = self.vocabulary, self.vocabulary.tokenizer
        write_json(asdict(self.cleaner), folder / layout.CLEANING)
        with atomic(folder / tokenizer.file_name) as draft:
            draft.write_bytes(tokenizer.to_bytes())
        entries = {
            "tokenizer": tokenizer.file_name,
            "words": vocabulary.words,
            "tokens": vocabulary.tokens,
            "piece_ids": vocabulary.piece_ids,
        }
        write_json(entries, folder / layout.VOCABULARY)

    def save_weights(self, folder: Path) -> None:
        self.curation.save(folder)
        with atomic(folder / layout.WEIGHTS) as draft:
            save_file(self.network.state_dict(), draft)

    @classmethod
    def load(cls, folder: Path, record: Record, checkpoint: Path | None = None) -> Model:
        """With the run's final weights, or those of one of its checkpoints."""
        with layout.reading(folder / layout.CLEANING) as path:
            cleaner = Cleaner(**read_json(path))
        with layout.reading(folder / layout.VOCABULARY) as path:
            entries = read_json(path)
            kind, words, piece_ids = (
                KINDS[entries["tokenizer"]],
                entries["words"],
                entries["piece_ids"],
            )
        with layout.reading(folder / kind.file_name) as path:
            vocabulary = Vocabulary(words, kind(path.read_bytes()), piece_ids)
            if vocabulary.tokens != entries["tokens"]:
                raise ValueError("the tokenizer does not match the vocabulary")
        model = cls.untrained(record, cleaner, vocabulary)
        with layout.reading(checkpoint or folder / layout.WEIGHTS) as path:
            weights = read_weights(path, record.key) if checkpoint else load_file(path)
            model.network.load_state_dict(weights)
        # A checkpoint's topics are not those that were named or merged.
        return model if checkpoint else replace(model, curation=Curation.load(folder))


def _batch(
    counts: sparse.csr_array, inputs: Inputs, device: torch.device, dtype: torch.dtype
) -> Batch:
    vectors, values = inputs.embeddings, inputs.metadata
    return Batch(
        SparseRows.from_scipy(counts, device, dtype),
        None if vectors is None else torch.tensor(vectors, device=device, dtype=dtype),
        None if values is None else torch.tensor(values, device=device),
    )
