"""Each document's shares of a model's topics."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import torch
from scipy import sparse

from topicpiece.datamodules.batches import Batch
from topicpiece.devices import gpu_memory
from topicpiece.errors import InputError
from topicpiece.inputs import metadata
from topicpiece.inputs.documents import Documents
from topicpiece.kernels import ragged
from topicpiece.kernels.sparse import SparseRows
from topicpiece.run.absent import Absent
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.spelling import spelled
from topicpiece.text import embeddings as embedding
from topicpiece.training.outputs import document_topic_of

_BLOCK_WORDS = 1 << 19
_BLOCK_DOCUMENTS = 4096  # which bounds a block of short ones, for a model that makes it dense


def transform(
    model: Model, documents: Documents, embeddings: Any, device: torch.device
) -> np.ndarray:
    """Shape (documents, topics). A document with no usable word gets a row of NaN."""
    data, texts = model.record.data, documents.texts
    if isinstance(model.network, Absent):
        raise InputError(model.network.reason)
    if data.own_embeddings and embeddings is None:
        raise InputError(
            "This model was trained on your own embeddings. Give the new texts' too, with "
            f"{spelled('data.embeddings')}, or in Python give embedding_model your encoder."
        )
    corpus = model.cleaner.clean(texts)
    values = metadata.encode(documents.columns, data.metadata) if data.metadata else None
    embeddings = embedding.for_model(
        documents, embeddings, model.record.settings.model, bool(data.embedding_size), device
    )
    if embeddings is not None and embeddings.shape[1] != data.embedding_size:
        raise InputError(
            f"The embeddings have {embeddings.shape[1]} columns, but the model was trained on "
            f"{data.embedding_size}. Use the same embedding model."
        )
    return document_topic(model, Inputs(corpus, embeddings, values), device)


@gpu_memory("finding the documents' shares")
def document_topic(model: Model, inputs: Inputs, device: torch.device) -> np.ndarray:
    corpus, dtype, topics = inputs.corpus, model.network.inference_dtype, model.topics
    # A network may keep a tensor of its last step's graph, which cannot be copied.
    kept = (v for part in model.network.modules() for v in vars(part).values())
    detached = {id(v): v.detach() for v in kept if isinstance(v, torch.Tensor) and not v.is_leaf}
    network = copy.deepcopy(model.network, detached).to(device, dtype)
    word_token = model.vocabulary.tokenize(corpus.words)
    theta = np.empty((len(corpus), topics), np.float32)
    sizes = corpus.offsets + _BLOCK_WORDS // _BLOCK_DOCUMENTS * np.arange(len(corpus) + 1)
    for start, stop in ragged.blocks(sizes, _BLOCK_WORDS):
        block = inputs.between(start, stop)
        counts = block.corpus.counts(word_token)
        shares = document_topic_of(network, _batch(counts, block, device, dtype), topics).numpy()
        read = np.diff(counts.indptr) if network.reads_counts else block.corpus.lengths
        shares[read == 0] = np.nan
        theta[start:stop] = shares
    return theta @ model.curation.members(topics) if model.curation.merged_into else theta


def _batch(
    counts: sparse.csr_array, inputs: Inputs, device: torch.device, dtype: torch.dtype
) -> Batch:
    vectors, values = inputs.embeddings, inputs.metadata
    return Batch(
        SparseRows.from_scipy(counts, device, dtype),
        None if vectors is None else torch.tensor(vectors, device=device, dtype=dtype),
        None if values is None else torch.tensor(values, device=device),
    )
