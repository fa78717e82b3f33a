"""A text of any length through a sentence-transformers model, which reads only so many tokens."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from topicpiece.kernels import ragged
from topicpiece.kernels.copies import sent
from topicpiece.support.errors import InputError

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

_JOINT_TOKENS = 2  # a chunk's first word may be cut otherwise once it follows a prompt
# In a batch, padding included. A CPU is fastest while a layer's output stays in its cache.
_BATCH_TOKENS = {"cpu": 1 << 10, "cuda": 1 << 14}
_IDS_ALONE = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
# They show an encoder that strips, lowers, wraps, pads or cuts short in a way of its own.
_TRIAL_TEXTS = ["", " Dès 1970,\n it's  the FIRST.\n", "\t" + "and so on " * 400]


class Chunks(NamedTuple):
    """Of a block of texts, in order."""

    texts: list[str]
    ids: list[list[int]]  # with the special tokens. There are none for an encoder without a limit
    lengths: list[int]  # in tokens, before the rare chunk that runs over the limit is cut short
    counts: list[int]  # in each of the block's texts


class Embedder:
    """A GPU embeds a text faster than a CPU tokenises it. So the tokens that were counted to cut
    and sort the texts are the ones that the encoder gets, wherever it would have made the same.
    """

    def __init__(self, encoder: SentenceTransformer) -> None:
        self._encoder = encoder
        self._usual = _usual_features(encoder)
        self._ready: tuple[list[str], Chunks] | None = None

    def embed_block(self, texts: list[str], following: list[str] | None = None) -> np.ndarray:
        """The mean of each text's chunks. On a GPU, the `following` are tokenised meanwhile."""
        encoder, ready = self._encoder, self._ready
        chunks = ready[1] if ready and ready[0] == texts else chunks_of(encoder, texts)
        # `encode` uses the tokenizer, which two threads cannot share.
        if not following or self._usual is None or encoder.device.type == "cpu":
            return _means(self._vectors(chunks), chunks)
        with ThreadPoolExecutor(1) as thread:
            ahead = thread.submit(chunks_of, encoder, following)
            means = _means(self._vectors(chunks), chunks)
        self._ready = following, ahead.result()
        return means

    @torch.inference_mode()
    def _vectors(self, chunks: Chunks) -> np.ndarray:
        encoder = self._encoder.eval()
        batches = list(batches_of(encoder, chunks))
        if self._usual is None:
            some = ([chunks.texts[i] for i in batch] for batch in batches)
            found = [encoder.encode(b, batch_size=len(b), show_progress_bar=False) for b in some]
            vectors = np.concatenate(found, dtype=np.float32)
        else:
            # In the order that `encode` gives a batch, on which the last bits can depend.
            batches = [b[np.argsort([-len(chunks.texts[i]) for i in b])] for b in batches]
            parts = [self._forward([chunks.ids[i] for i in b], self._usual) for b in batches]
            vectors = torch.cat(parts).float().cpu().numpy()
        return vectors[np.argsort(np.concatenate(batches))]

    def _forward(self, ids: list[list[int]], usual: dict[str, Any]) -> torch.Tensor:
        encoder, device = self._encoder, self._encoder.device
        own = {name: sent(t, device) for name, t in _padded(encoder, ids).items() if name in usual}
        return encoder(usual | own)["sentence_embedding"][:, : encoder.truncate_dim]


def prompt_of(encoder: SentenceTransformer) -> str:
    """What the encoder puts before every text."""
    name = encoder.default_prompt_name
    return (encoder.prompts.get(name) or "") if name else ""


def chunks_of(encoder: SentenceTransformer, texts: list[str]) -> Chunks:
    """Cut each text, between words where possible, into parts that the encoder reads whole."""
    if not _has_limit(encoder):
        return Chunks(texts, [], [], [1] * len(texts))
    tokenizer, limit = encoder.tokenizer, int(encoder.max_seq_length or 0)
    special = tokenizer.num_special_tokens_to_add()
    room = limit - special
    if prompt := prompt_of(encoder):
        room -= len(tokenizer.tokenize(prompt)) + _JOINT_TOKENS
    if room < 1:
        raise InputError(
            f"The embedding model reads {limit} tokens, which leaves no room for a text beside its "
            "default prompt. Shorten the prompt."
        )
    whole = tokenizer(texts, **_IDS_ALONE)
    parts, ids = [[text] for text in texts], [[own] for own in whole["input_ids"]]
    if long := [row for row, (own,) in enumerate(ids) if len(own) - special > room]:
        for row in long:
            parts[row] = _cut(texts[row], whole.encodings[row], room)
        # Alone, a part may begin with other tokens than it does within its text.
        cut = [part for row in long for part in parts[row]]
        again = iter(tokenizer(cut, **_IDS_ALONE)["input_ids"])
        for row in long:
            ids[row] = [next(again) for _ in parts[row]]
    every, their_ids = [*chain(*parts)], [*chain(*ids)]
    lengths = [*map(len, their_ids)]
    for over in np.flatnonzero(np.array(lengths) > limit):
        their_ids[over] = tokenizer.encode(every[over], truncation=True, max_length=limit)
    return Chunks(every, their_ids, lengths, [*map(len, parts)])


def batches_of(encoder: SentenceTransformer, chunks: Chunks) -> Iterator[np.ndarray]:
    """The chunks' numbers, in groups of about one length, so that little padding is computed."""
    if not chunks.ids:
        yield np.arange(len(chunks.texts))
        return
    lengths = np.array(chunks.lengths)
    tokens = _BATCH_TOKENS.get(encoder.device.type, _BATCH_TOKENS["cpu"])
    order = np.argsort(-lengths)
    while len(order):
        batch, order = np.split(order, [max(1, tokens // max(1, lengths[order[0]]))])
        yield batch


def _has_limit(encoder: SentenceTransformer) -> bool:
    """Static embeddings read any length, and pad nothing."""
    return bool(encoder.max_seq_length and np.isfinite(encoder.max_seq_length))


def _cut(text: str, encoding: Any, room: int) -> list[str]:
    marked = zip(encoding.offsets, encoding.special_tokens_mask, strict=True)
    spans = [span for span, is_special in marked if not is_special]
    cuts, first = [0], 0
    while len(spans) - first > room:
        candidates = range(first + room, first + room // 2, -1)
        first = next((t for t in candidates if spans[t][0] > spans[t - 1][1]), first + room)
        cuts.append(spans[first][0])
    return [text[start:stop] for start, stop in pairwise([*cuts, len(text)])]


def _padded(encoder: SentenceTransformer, ids: list[list[int]]) -> dict[str, torch.Tensor]:
    """What a plain transformer reads."""
    values, offsets = ragged.flatten(ids)
    lengths = np.diff(offsets)
    inside = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full(inside.shape, encoder.tokenizer.pad_token_id or 0, np.int64)
    padded[inside] = values
    return {
        "input_ids": torch.from_numpy(padded),
        "attention_mask": torch.from_numpy(inside.astype(np.int64)),
        "token_type_ids": torch.zeros(inside.shape, dtype=torch.int64),
    }


def _usual_features(encoder: SentenceTransformer) -> dict[str, Any] | None:
    """What the encoder makes of some texts, if `_padded` makes the same tensors of them."""
    from sentence_transformers import SentenceTransformer

    has_own_encode = getattr(encoder.encode, "__func__", None) is not SentenceTransformer.encode
    if has_own_encode or prompt_of(encoder) or not _has_limit(encoder):
        return None
    trial = chunks_of(encoder, _TRIAL_TEXTS)
    prepare = getattr(encoder, "preprocess", None) or encoder.tokenize  # its older name
    theirs, ours = dict(prepare(trial.texts)), _padded(encoder, trial.ids)
    same = all(
        name in ours and torch.equal(value, ours[name])
        for name, value in theirs.items()
        if not isinstance(value, str)
    )
    return theirs if same else None


def _means(vectors: np.ndarray, chunks: Chunks) -> np.ndarray:
    """Of each text's chunks, weighted by length."""
    starts = ragged.offsets_of(np.array(chunks.counts))[:-1]
    weights = np.array([len(chunk) + 1 for chunk in chunks.texts], dtype=np.float32)
    weighted = vectors * weights[:, None]
    summed = np.add.reduceat(weighted, starts)
    # Averaging shortens a vector. Restore the chunks' own norm, or it would encode text length.
    summed_norms = np.add.reduceat(np.linalg.norm(weighted, axis=1), starts)
    norms = summed_norms / np.add.reduceat(weights, starts)
    scale = norms / np.maximum(np.linalg.norm(summed, axis=1), 1e-12)
    return (summed * scale[:, None]).astype(np.float32)
