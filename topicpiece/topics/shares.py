"""Each document's shares of a model's topics."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from scipy import sparse

from topicpiece.datamodules.batches import Batch
from topicpiece.datamodules.sequences import Sequences
from topicpiece.distributed.group import ALONE, Group
from topicpiece.inputs.documents import Documents
from topicpiece.kernels import csr, ragged
from topicpiece.kernels.copies import fetched, sent
from topicpiece.kernels.sparse import SparseRows
from topicpiece.run.arranging import arranged, for_texts
from topicpiece.run.documents import Shares
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.support import mapped
from topicpiece.support.devices import gpu_memory
from topicpiece.support.errors import TopicWarning
from topicpiece.text.corpus import Corpus
from topicpiece.topics.inputs import inputs_of, with_vectors
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.outputs import document_topics_of

_FEWEST_TO_WARN = 20
_BLOCK_WORDS = 1 << 19
_BLOCK_DOCUMENTS = 4096  # which bounds a block of short ones, for a model that makes it dense
_CARD_WORDS = 1 << 22
_CARD_CELLS = 1 << 26  # in a block's widest tensor

_Block = tuple[sparse.csr_array, torch.Tensor]
_Module = TypeVar("_Module", bound=torch.nn.Module)


def transform(
    model: Model, documents: Documents, embeddings: Any, device: torch.device
) -> np.ndarray:
    """Shape (documents, topics). A document with no usable word gets a row of NaN."""
    inputs = inputs_of(model, documents, embeddings, device)
    theta = document_topic(model, inputs, device)
    warn_of_drift(model, inputs, theta)
    return theta


def warn_of_drift(model: Model, inputs: Inputs, theta: np.ndarray) -> None:
    """A subject that came after the fit, as COVID-19 did after HIV, may pass for a keyword's."""
    keywords = model.record.data.keywords
    if len(keywords) >= model.topics:  # every text must then take one of them
        return
    for number, (label, words) in enumerate(keywords.items()):
        if number not in model.numbers or model.curation.merged(number):
            continue
        having = inputs.corpus.restrict(words)
        sums = np.zeros(3)
        for rows in mapped.blocks(len(theta), theta[:1].nbytes):
            shares = np.nan_to_num(theta[rows, model.numbers.index(number)])
            lacking = shares[having.between(rows.start, rows.stop).lengths == 0]
            sums += shares.sum(), lacking.sum(), (lacking > 0.1).sum()
        whole, without, documents = sums
        if documents >= _FEWEST_TO_WARN and without > 0.7 * whole:
            warnings.warn(
                f"{without / whole:.0%} of the share of {label!r} is in texts with none of its "
                "keywords. They may be on a newer subject: read some, or add them with update.",
                TopicWarning,
                stacklevel=3,
            )


def document_topic(model: Model, inputs: Inputs, device: torch.device) -> np.ndarray:
    return shares_of(model, inputs, device).topics


@gpu_memory("finding the documents' shares")
def shares_of(
    model: Model, inputs: Inputs, device: torch.device, blocks: Iterable[_Block] | None = None
) -> Shares:
    blocks = blocks or _own_shares(model, inputs, device)
    if model.fitted:
        fitted = model.fitted if device.type == "cpu" else _copy_on(device, model.fitted, model)
        blocks = _fitted_shares(fitted, blocks, device)
    theta = mapped.joined((shares.numpy() for _, shares in blocks), np.float32, (model.topics,))
    model = for_texts(model, inputs)
    return replace(arranged(model, theta, inputs.corpus), placed=model.placed)


def run_shares(model: Model, inputs: Inputs, device: torch.device) -> Shares:
    """Of a run's own documents, by its own weights."""
    if (own := inputs.shares) is None:
        inputs.require_whole()
        own = document_topic(model.unedited(), inputs, device)
    return arranged(model, own, inputs.corpus)


@gpu_memory("finding the documents' shares")
def fitted_and_shares(
    model: Model, inputs: Inputs, device: torch.device, group: Group = ALONE
) -> tuple[Model, Shares]:
    """The model with its fitted topics, if the run has any and it lacks them. `inputs` are the
    run's, or this process's part of them, and go through the network once."""
    if model.fitted or not model.record.fits_shares:
        return model, shares_of(model, inputs, device)
    counts = inputs.corpus.counts(_word_tokens(model, inputs.corpus)[0])
    found = (shares.numpy() for _, shares in _own_shares(model, inputs, device, counts))
    own = mapped.joined(found, np.float32, (model.topics,))

    def blocks() -> Iterator[_Block]:
        for start, stop in _bounds(model, inputs.corpus, device):
            yield csr.between(counts, start, stop), torch.from_numpy(own[start:stop])

    fitted = FittedTopics(len(model.vocabulary.piece_ids), model.topics)
    fitted.weigh(counts, group=group)
    working = _copy_on(device, fitted, model)
    working.explain(lambda: (_sent(block, device) for block in blocks()), group)
    fitted.load_state_dict(working.state_dict())
    model = model.with_fitted(fitted)
    return model, shares_of(model, inputs, device, blocks())


def _own_shares(
    model: Model, inputs: Inputs, device: torch.device, counted: sparse.csr_array | None = None
) -> Iterator[_Block]:
    """Blocks of documents: their counts, and the network's shares on the CPU."""
    inputs = with_vectors(model, inputs)
    corpus, dtype = inputs.corpus, model.network.inference_dtype
    network = model.network
    if not _is_ready(model, device):
        network = _copy_on(device, network, model).to(dtype)
    word_token, legible = _word_tokens(model, corpus)
    has_marks = bool(np.diff(word_token.indptr)[~legible].any())

    def batches() -> Iterator[tuple[tuple[sparse.csr_array, np.ndarray], Batch]]:
        for start, stop in _bounds(model, corpus, device):
            block = inputs.between(start, stop)
            if counted is None:
                counts = block.corpus.counts(word_token)
            else:
                counts = csr.between(counted, start, stop)
            read = np.diff(counts.indptr) if network.reads_counts else block.corpus.lengths
            if has_marks and network.reads_counts:
                read = block.corpus.counts() @ legible
            if block.vectors is not None:
                read = read + block.vectors.any(1)
            yield (counts, read), _batch(counts, block, device, dtype)

    for (counts, read), shares in document_topics_of(network, batches(), model.topics):
        shares.numpy()[read == 0] = np.nan
        yield counts, shares


def _fitted_shares(
    fitted: FittedTopics, blocks: Iterable[_Block], device: torch.device
) -> Iterator[_Block]:
    """A text with none of the model's tokens keeps what its embedding says."""
    found = ((block, fitted.shares(*_sent(block, device))) for block in blocks)
    for (counts, own), new in fetched(found):
        read = torch.from_numpy(np.diff(counts.indptr) > 0)
        yield counts, torch.where(read.unsqueeze(1) & ~own.isnan(), new, own)


def _is_ready(model: Model, device: torch.device) -> bool:
    """Whether the network can give shares as it is. One that is not built in may change itself."""
    network = model.network
    kinds = {t.dtype for t in (*network.parameters(), *network.buffers()) if t.is_floating_point()}
    return device.type == "cpu" and not model.record.package and kinds <= {network.inference_dtype}


def _copy_on(device: torch.device, module: _Module, model: Model) -> _Module:
    """A copy of the module on the device, with the kernel that the model was trained with."""
    # A network may keep a tensor of its last step's graph, which cannot be copied.
    kept = (v for part in module.modules() for v in vars(part).values())
    detached = {id(v): v.detach() for v in kept if isinstance(v, torch.Tensor) and not v.is_leaf}
    module = copy.deepcopy(module, detached).to(device)
    for part in module.modules():
        if isinstance(part, FittedTopics):
            part.kernel = model.record.settings.trainer.kernel
    return module


def _word_tokens(model: Model, corpus: Corpus) -> tuple[sparse.csr_array, np.ndarray]:
    """The model's tokens in each of the corpus's words, and which words it can read."""
    word_token = model.vocabulary.tokenize(corpus.words)
    legible = ~model.vocabulary.is_unread(word_token) | model.vocabulary.has(corpus.words)
    # Under the first rules, such a word counts beside legible ones.
    if model.cleaner.rules > 1 and np.diff(word_token.indptr)[~legible].any():
        word_token = sparse.csr_array(word_token * legible[:, None])
        word_token.eliminate_zeros()
    return word_token, legible


def _bounds(model: Model, corpus: Corpus, device: torch.device) -> Iterator[tuple[int, int]]:
    words, documents = _BLOCK_WORDS, _BLOCK_DOCUMENTS
    # No built-in model makes a block dense, so its widest layer decides how many fit on a card.
    if device.type == "cuda" and not model.record.package:
        sides = {side for tensor in model.network.state_dict().values() for side in tensor.shape}
        widest = max({4 * model.topics, *sides - {len(model.vocabulary.piece_ids)}})
        words, documents = _CARD_WORDS, max(documents, _CARD_CELLS // widest)
    for bounds in ragged.blocks(corpus.offsets, words, max(1, words // documents)):
        yield bounds
        mapped.release()


def _sent(block: _Block, device: torch.device) -> tuple[SparseRows, torch.Tensor]:
    counts, shares = block
    return SparseRows.from_scipy(counts).to(device), sent(shares, device).nan_to_num()


def _batch(
    counts: sparse.csr_array, inputs: Inputs, device: torch.device, dtype: torch.dtype
) -> Batch:
    vectors, values, ordered = inputs.dense, inputs.metadata, inputs.sequences
    send = partial(sent, device=device)
    return Batch(
        SparseRows.from_scipy(counts, dtype=dtype).to(device),
        None if vectors is None else send(torch.tensor(vectors, dtype=dtype)),
        None if values is None else send(torch.tensor(values)),
        None if ordered is None else Sequences.of(ordered, send),
    )
