"""How well a model predicts texts that it has not seen."""

from __future__ import annotations

import math
import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse

from topicpiece.inputs.documents import Documents
from topicpiece.kernels import csr
from topicpiece.kernels.sparse import SparseRows
from topicpiece.run.model import Model
from topicpiece.run.networks import Uninstalled
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.text import order, sequences
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus
from topicpiece.topics import shares
from topicpiece.topics.inputs import inputs_of
from topicpiece.training.network import Network


@torch.no_grad()
def perplexity(model: Model, documents: Documents, device: torch.device) -> float | None:
    """By document completion: the shares of a text's first half of words predict its second.

    It is None, with a warning, for a model that gives no likelihood or a wrong one.
    """
    if isinstance(model.network, Uninstalled):
        raise InputError(model.network.reason)
    if type(model.network).log_likelihood is Network.log_likelihood:
        message = f"{model.record.settings.model.name} gives no likelihood, and so no perplexity."
        if model.record.package:
            message += " Give its class the method log_likelihood(shares, counts)."
        warnings.warn(message, TopicWarning, stacklevel=2)
        return None
    if model.record.data.own_embeddings and model.network.reads_embeddings:
        raise InputError(
            "Perplexity needs the embedding of each text's first half, which a run on your own "
            "embeddings cannot make."
        )
    held_out = documents = order.mixed(documents)
    first, second = _halves(model.cleaner.clean(documents.texts))
    # Merged topics have no likelihood, and a decoder's is for its own encoder's shares.
    model = model.unedited().with_fitted(None)
    data = model.record.data
    if data.own_embeddings:  # they have seen the second half
        data = replace(data, own_embeddings=False, embedding_size=0)
    if data.meaning or data.embedding_size:
        documents = replace(documents, texts=_openings(documents, first.lengths, model.cleaner))
    reader = replace(model, record=replace(model.record, data=data))
    inputs = replace(inputs_of(reader, documents, None, device), corpus=first)
    if inputs.sequences is not None:
        texts = sequences.openings(sequences.in_order(held_out, model.cleaner), first.lengths)
        texts = sequences.numbered(texts, model.cleaner, model.vocabulary)
        inputs = replace(inputs, sequences=texts)
    theta = shares.document_topic(model, inputs, device)
    counts = second.restrict(model.vocabulary.words).counts(model.vocabulary.word_token)
    total = tokens = 0.0
    dense = 4 * counts.shape[1] if model.record.package else 0  # as a user's model may make them
    for rows in mapped.blocks(len(theta), theta[:1].nbytes + csr.row_bytes(counts) + dense):
        usable = np.flatnonzero(~np.isnan(theta[rows, 0]))
        if (block := csr.between(counts, rows.start, rows.stop)[usable]).nnz:
            own = torch.from_numpy(theta[rows][usable])
            found = _log_likelihood(model.network, own, block)
            if model.record.package and (fault := _fault(model.network, found, own, block)):
                message = f"{type(model.network).__name__}.log_likelihood {fault}, so there is no "
                message += "perplexity. It must sum each count times its token's log probability."
                warnings.warn(message, TopicWarning, stacklevel=2)
                return None
            total += found
            tokens += block.data.sum(dtype=np.float64)
    if not tokens:
        raise InputError("No held-out text has a word of the run's vocabulary in both halves.")
    return math.exp(-total / tokens)


def _log_likelihood(network: Network, shares: torch.Tensor, counts: sparse.csr_array) -> float:
    given = network.log_likelihood(shares, SparseRows.from_scipy(counts))
    return math.nan if given is None else float(torch.as_tensor(given).sum())


def _fault(
    network: Network, found: float, shares: torch.Tensor, counts: sparse.csr_array
) -> str | None:
    """A loss or a mean in place of the likelihood would give a perplexity that no model beats."""
    if not -math.inf < found < 0:
        return f"gave {found:.4g}"
    row = int(np.diff(counts.indptr).argmax())
    once = _log_likelihood(network, shares[[row]], counts[[row]])
    fourfold = _log_likelihood(network, shares[[row, row]], 2 * counts[[row, row]])
    return None if math.isclose(fourfold, 4 * once, rel_tol=0.01) else "is not a sum over words"


def _halves(corpus: Corpus) -> tuple[Corpus, Corpus]:
    middles = corpus.offsets[:-1] + corpus.lengths // 2
    both = replace(corpus, offsets=np.sort(np.concatenate([corpus.offsets, middles])))
    return both.take(np.arange(0, len(both), 2)), both.take(np.arange(1, len(both), 2))


def _openings(documents: Documents, most_words: np.ndarray, cleaner: Cleaner) -> pa.ChunkedArray:
    """About the first half of each text, for an encoder, with no word of the second half."""
    texts = documents.texts.to_pylist()
    ends = np.array([len(text) // 2 for text in texts])
    rows = np.arange(len(texts))
    while len(rows):
        cut = Documents.from_texts([texts[row][: ends[row]] for row in rows])
        words = cleaner.clean(cut.texts).lengths
        over = words > most_words[rows]
        rows = rows[over]
        ends[rows] = ends[rows] * most_words[rows] // words[over]
    return Documents.from_texts([text[:end] for text, end in zip(texts, ends, strict=True)]).texts
