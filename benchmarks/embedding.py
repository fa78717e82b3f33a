"""The ways to run a sentence encoder, in time and in how far each moves a vector."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from huggingface_hub import hf_hub_download

from benchmarks.corpora import Corpora
from benchmarks.measure import best_seconds
from benchmarks.table import Table
from topicpiece.settings import ENCODER
from topicpiece.support.devices import has_fast_bfloat16
from topicpiece.text.chunks import Embedder, batches_of, chunks_of

_EXPORTS = "Xenova/all-MiniLM-L6-v2"
_DOCUMENTS = 512  # a block
_Way = Callable[[list[str]], np.ndarray]


def embedding(corpora: Corpora, device: torch.device) -> None:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(ENCODER, device=str(device))
    texts = corpora.read("un_paragraphs").texts
    sample = texts.take(np.linspace(0, len(texts) - 1, _DOCUMENTS).astype(int)).to_pylist()
    chunks = chunks_of(encoder, sample).texts

    def by_length(way: _Way) -> _Way:
        def run(some: list[str]) -> np.ndarray:
            batches = list(batches_of(encoder, chunks_of(encoder, some)))
            vectors = np.concatenate([way([some[i] for i in batch]) for batch in batches])
            return vectors[np.argsort(np.concatenate(batches))]

        return run

    def onnx(name: str) -> _Way:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        path = hf_hub_download(_EXPORTS, f"onnx/{name}.onnx")
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

        def run(batch: list[str]) -> np.ndarray:
            given = dict(encoder.tokenizer(batch, padding=True, return_tensors="np"))
            return (session.run(None, given)[0] * given["attention_mask"][..., None]).sum(1)

        return run

    # Emulated, bfloat16 is so slow that a few texts are enough to show it.
    native = has_fast_bfloat16(device)
    halved = torch.autocast(device.type, torch.bfloat16)(Embedder(encoder).embed_block)
    ways: dict[str, tuple[_Way, int]] = {
        "sentence-transformers' batches of 32": (encoder.encode, 1),
        "batches by length, as we run it": (Embedder(encoder).embed_block, 1),
        f"the same in bfloat16, {'native' if native else 'emulated'}": (
            halved,
            1 if native else 32,
        ),
        "the same in ONNX Runtime on the CPU": (by_length(onnx("model")), 1),
        "the same with 8-bit weights": (by_length(onnx("model_quantized")), 1),
    }
    found: dict[str, np.ndarray] = {}

    def side(name: str) -> Callable[[], None]:
        way, every = ways[name]
        return lambda: found.update({name: way(chunks[::every])})

    seconds = best_seconds([*map(side, ways)], rounds=2)
    table = Table("MiniLM on UN paragraphs", "way", "ms a document", "ratio", "lowest cosine")
    for (name, (_, every)), taken in zip(ways.items(), seconds, strict=True):
        vectors, first = found[name], next(iter(found.values()))[::every]
        cosines = (vectors * first).sum(1) / np.linalg.norm(vectors, axis=1)
        ratio = f"{seconds[0] / taken / every:.2f}x"
        table.row(name, f"{taken * every / _DOCUMENTS * 1e3:.1f}", ratio, f"{cosines.min():.5f}")
