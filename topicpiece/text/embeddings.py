"""Sentence embeddings of whole documents, from a sentence-transformers model or from the user."""

from __future__ import annotations

import copy
import hashlib
import logging
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from topicpiece.support import cache_space, mapped, progress
from topicpiece.support.devices import gpu_memory, is_out_of_memory
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.support.spelling import spelled
from topicpiece.text import cache
from topicpiece.text.chunks import Embedder, prompt_of

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

log = logging.getLogger(__name__)

BLOCK_DOCUMENTS = 512
_PROBE_WORDS, _PROBE_VALUES = 100, 32
# Encoders that were trained with a prefix, and do not declare it: a pattern for their names, what
# their model cards say, and the prefix for clustering. e5's instructed models read documents bare.
_PREFIXES = (
    (r"(?<![a-z\d])e5(?![a-z\d])(?!.*instruct)", 'should start with "query: "', "query: "),
    (r"nomic-embed-text", "nomic-embed-text", "clustering: "),
)


class Trace(NamedTuple):
    """What a run records of its encoder."""

    probe: list[float]  # see `with_probe`
    prefix: str = ""


@dataclass(frozen=True)
class Encoder:
    """The user's own: an object with an `encode` method, or a function, for a list of texts."""

    given: Any

    @property
    def is_transformer(self) -> bool:
        library = sys.modules.get("sentence_transformers")
        return library is not None and isinstance(self.given, library.SentenceTransformer)

    def embed(self, texts: pa.ChunkedArray) -> Any:
        if self.is_transformer:
            embed_block = Embedder(self.given).embed_block
            return _embed_all(lambda *blocks: embed_block(*(b.to_pylist() for b in blocks)), texts)
        if not callable(encode := getattr(self.given, "encode", self.given)):
            raise InputError(
                f"{spelled('model.embedding_model')} must be a name, a folder, an object with an "
                f"`encode` method or a function, not {type(self.given).__name__}."
            )
        return _embed_all(lambda block, _: checked(encode(block.to_pylist()), len(block)), texts)


def with_probe(
    texts: pa.ChunkedArray,
    encoder: str | Encoder,
    device: torch.device,
    words: list[str],
    prefix: str | None,
    caches: bool,
) -> tuple[np.ndarray, Trace]:
    """The texts' embeddings, with a probe by which a run knows its encoder again.

    The probe is the start of the embedding of the run's `words`. Only sentence-transformers give
    one; a user's function gets no extra call. `prefix` is the run's, or None for a new run.
    """
    if isinstance(encoder, str):
        vectors, model, prefix = _embed(texts, encoder, str(device), prefix, caches)
        return vectors, Trace(_probe(model, words), prefix)
    with gpu_memory("embedding the texts"):
        if not encoder.is_transformer:
            return np.asarray(encoder.embed(texts)), Trace([])
        model, prefix = _prefixed(encoder.given, prefix)
        return np.asarray(Encoder(model).embed(texts)), Trace(_probe(model, words), prefix)


def embed(texts: pa.ChunkedArray, model_name: str, device: str) -> np.ndarray:
    """One float32 row a text, cached on the texts and on the encoder's weights and prompt."""
    return _embed(texts, model_name, device, None)[0]


def _embed(
    texts: pa.ChunkedArray, model_name: str, device: str, prefix: str | None, caches: bool = True
) -> tuple[np.ndarray, SentenceTransformer, str]:
    smaller, own = spelled("model.embedding_model"), spelled("data.embeddings")
    cure = f"A fit can take a smaller {smaller}, or your own {own}."
    with gpu_memory("loading the embedding model", cure):
        encoder, prefix = _prefixed(_load_encoder(model_name, device), prefix)
    with gpu_memory("embedding the texts", cure):
        vectors = _embed_cached(encoder, texts) if caches else Encoder(encoder).embed(texts)
    return vectors, encoder, prefix


def _prefixed(encoder: SentenceTransformer, prefix: str | None) -> tuple[SentenceTransformer, str]:
    """The encoder with this prefix, or with the one that it needs; and that prefix."""
    if prefix is None:
        source = getattr(getattr(encoder, "tokenizer", None), "name_or_path", "")
        prefix = "" if prompt_of(encoder) else prefix_for(source)
    if prefix:
        encoder = copy.copy(encoder)  # it may be the user's, whose weights the copy shares
        encoder.prompts, encoder.default_prompt_name = {"query": prefix}, "query"
    return encoder, prefix


def prefix_for(source: str) -> str:
    """What the encoder with this hub id or folder needs before each text."""
    name, card = Path(source.partition("/snapshots/")[0]).name.lower(), ""
    with suppress(OSError):  # a folder may have any name
        card = Path(source, "README.md").read_text("utf-8", "replace") if source else ""
    known = (prefix for named, said, prefix in _PREFIXES if re.search(named, name) or said in card)
    return next(known, "")


def _embed_cached(encoder: SentenceTransformer, texts: pa.ChunkedArray) -> np.ndarray:
    """The embeddings, of which each block is cached at once, so an interruption costs one block."""
    identity = [_encoder_fingerprint(encoder), encoder.device.type]
    paths, found = set(), []
    embedder = Embedder(encoder)

    def encode(block: pa.ChunkedArray, following: pa.ChunkedArray) -> np.ndarray:
        key = [cache.fingerprint(block), *identity]
        with cache.entry("embeddings", key, ".safetensors", trims=False) as path:
            paths.add(path)
            if (vectors := cache.stored(path, load)) is not None:
                found.append(len(block))
                return vectors
            vectors = embedder.embed_block(block.to_pylist(), following.to_pylist())
            save(vectors, path)
            return vectors

    whole = _embed_all(encode, texts)
    if found:
        log.info(f"Used the cached embeddings of {sum(found):,} documents")
    cache_space.trim(paths)
    return whole


@gpu_memory("embedding the texts")
def _probe(encoder: SentenceTransformer, words: list[str]) -> list[float]:
    start = Embedder(encoder).embed_block([" ".join(words[:_PROBE_WORDS])])[0, :_PROBE_VALUES]
    return [float(f"{value:.5g}") for value in start]


def checked(embeddings: Any, documents: int) -> np.ndarray:
    """The user's own embeddings, an array or the path of a .npy file, as float32."""
    try:
        if isinstance(embeddings, str | Path):
            matrix = _from_file(expanded(embeddings))
        elif isinstance(embeddings, torch.Tensor):
            matrix = embeddings.detach().float().cpu().contiguous().numpy()
        else:
            matrix = np.ascontiguousarray(embeddings, dtype=np.float32)
    except InputError:
        raise
    except (ValueError, TypeError, EOFError) as error:
        raise InputError("Embeddings must be a matrix of numbers, saved as .npy.") from error
    if matrix.ndim != 2 or len(matrix) != documents or not matrix.size:
        raise InputError(
            f"The embeddings have shape {matrix.shape}, but there are {documents} documents. "
            "Give one row a document, empty documents included."
        )
    for rows in mapped.blocks(len(matrix), matrix[0].nbytes):
        if (bad := np.flatnonzero(~np.isfinite(matrix[rows]).all(axis=1))).size:
            raise InputError(f"Row {rows.start + bad[0]} of the embeddings holds NaN or infinity.")
    return matrix


def _from_file(path: Path) -> np.ndarray:
    """A .npy file as float32. Each block has a map of its own, which gives its pages back."""
    opened = partial(np.lib.format.open_memmap, path, mode="r")
    shape = opened().shape
    blocks = mapped.blocks(shape[0] if shape else 0, 8 * math.prod(shape[1:]))
    return mapped.joined((opened()[rows] for rows in blocks), np.float32, shape[1:])


def save(embeddings: np.ndarray, path: Path) -> None:
    mapped.save({"embeddings": embeddings}, path)


def load(path: Path) -> np.ndarray:
    return mapped.load(path)["embeddings"]


@contextmanager
def loading_bars() -> Iterator[None]:
    """transformers shows its bars only where ours show."""
    from transformers.utils import logging as transformers_logging

    bars = transformers_logging.is_progress_bar_enabled()
    if not (progress.is_shown() and progress.is_watched()):
        transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if bars:
            transformers_logging.enable_progress_bar()


def _load_encoder(name: str, device: str) -> SentenceTransformer:
    from sentence_transformers import SentenceTransformer

    try:
        with loading_bars():
            path = str(expanded(name)) if name.startswith("~") else name
            return SentenceTransformer(path, device=device)
    except Exception as error:  # the hub client raises from several unrelated families
        if is_out_of_memory(error):
            raise
        raise InputError(
            f"Could not load the embedding model {name!r}. Check the network, and the name or "
            f"path. A fit can take a local folder as {spelled('model.embedding_model')}, or your "
            f"own {spelled('data.embeddings')}."
        ) from error


def _encoder_fingerprint(encoder: SentenceTransformer) -> str:
    digest = hashlib.sha256(f"{encoder!r} {encoder.max_seq_length} {prompt_of(encoder)!r}".encode())
    for weights in encoder.state_dict().values():
        digest.update(weights.float().cpu().numpy().tobytes())
    return digest.hexdigest()


def _embed_all(
    encode: Callable[[pa.ChunkedArray, pa.ChunkedArray], np.ndarray], texts: pa.ChunkedArray
) -> np.ndarray:
    """`encode` is given each block, and the one that follows it."""
    spool = None
    with progress.bar("Embedding", "doc", total=len(texts)) as bar:
        for start in range(0, len(texts), BLOCK_DOCUMENTS):
            stop = start + BLOCK_DOCUMENTS
            vectors = encode(texts[start:stop], texts[stop : stop + BLOCK_DOCUMENTS])
            spool = spool or mapped.Spool(np.float32, vectors.shape[1:])
            spool.append(vectors)
            bar.update(len(vectors))
    return spool.array() if spool else np.zeros((0, 0), np.float32)
