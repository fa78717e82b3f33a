"""Words to pieces. Each distinct word is tokenised once, as it would be in mid-sentence."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np
import regex
import sentencepiece
import tokenizers
from scipy import sparse

from topicpiece.kernels import ragged
from topicpiece.settings import TokenizerSettings
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded

LLAMA = "hf-internal-testing/llama-tokenizer"
# tokenizer.json comes first because it numbers the pieces as the repository's own model does.
_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model")
# A phrase is tokenised as its words, so that it shares their pieces.
_IN_PHRASE = regex.compile(r"(?<=[\p{L}\p{M}])_(?=\p{L})")


class Tokenizer(Protocol):
    file_name: ClassVar[str]  # in a run folder
    pieces: list[str]
    unknown: int  # the number that stands for text without a piece, or -1

    def __init__(self, content: bytes) -> None: ...
    def to_bytes(self) -> bytes: ...
    def encode(self, words: list[str]) -> list[list[int]]: ...


class WordTokenizer:
    """Every word is its own piece."""

    file_name: ClassVar[str] = "tokenizer.txt"
    unknown = -1

    def __init__(self, content: bytes) -> None:
        self.pieces = content.decode().split("\n")

    def to_bytes(self) -> bytes:
        return "\n".join(self.pieces).encode()

    def encode(self, words: list[str]) -> list[list[int]]:
        return [[self._numbers.get(word, self.unknown)] for word in words]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.pieces)}


class SentencePieceTokenizer:
    file_name: ClassVar[str] = "tokenizer.model"

    def __init__(self, content: bytes) -> None:
        self._model = sentencepiece.SentencePieceProcessor()
        self._model.load_from_serialized_proto(content)  # the constructor passes over an empty one
        self.pieces: list[str] = self._model.id_to_piece(list(range(len(self._model))))
        self.unknown: int = self._model.unk_id()

    def to_bytes(self) -> bytes:
        return self._model.serialized_model_proto()

    def encode(self, words: list[str]) -> list[list[int]]:
        return self._model.encode(words)


class JsonTokenizer:
    """A Hugging Face `tokenizer.json`."""

    file_name: ClassVar[str] = "tokenizer.json"

    def __init__(self, content: bytes) -> None:
        self._model = tokenizers.Tokenizer.from_buffer(content)
        self._model.no_padding()
        self._model.no_truncation()
        numbers = self._model.get_vocab()
        self.pieces = [self._model.id_to_token(i) or "" for i in range(max(numbers.values()) + 1)]
        name = getattr(self._model.model, "unk_token", None) or "<unk>"
        self.unknown: int = numbers.get(name, -1)

    def to_bytes(self) -> bytes:
        return self._model.to_str().encode()

    def encode(self, words: list[str]) -> list[list[int]]:
        # Byte-level tokenizers mark a word's start only after a space, while others would turn a
        # leading space into a piece of its own. A word in front serves both.
        lead, *encoded = self._model.encode_batch(
            ["a", *(f"a {word}" for word in words)], add_special_tokens=False
        )
        return [encoding.ids[len(lead.ids) :] for encoding in encoded]


KINDS: dict[str, type[Tokenizer]] = {
    kind.file_name: kind for kind in (WordTokenizer, SentencePieceTokenizer, JsonTokenizer)
}


def build_tokenizer(
    settings: TokenizerSettings, words: list[str], frequencies: np.ndarray
) -> Tokenizer:
    if settings.name == "bpe":
        return _train_bpe(words, frequencies, settings.pieces)
    return load_tokenizer(settings.name, words)


def load_tokenizer(name: str, words: Sequence[str]) -> Tokenizer:
    """The tokenizer called `word` (over `words`) or `llama`, or one from a path or a hub id."""
    if name == "word":
        return WordTokenizer("\n".join(words).encode())
    if name == "bpe":
        raise InputError("'bpe' is trained on a corpus. Give the tokenizer.model of its run.")
    path = _download(LLAMA, ["tokenizer.model"]) if name == "llama" else _locate(name)
    kind = JsonTokenizer if path.suffix.lower() == ".json" else SentencePieceTokenizer
    content = path.read_bytes()
    try:
        tokenizer = kind(content)
        tokenizer.encode(["word"])
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{name} is not a SentencePiece model or a tokenizer.json.") from error
    return tokenizer


def pieces_in_order(tokenizer: Tokenizer, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words' pieces, one word after another, and the offsets at which the words start."""
    if not isinstance(tokenizer, WordTokenizer):
        words = [_IN_PHRASE.sub(" ", word) if "_" in word else word for word in words]
    ids, offsets = ragged.flatten(tokenizer.encode(words))
    known = ids != tokenizer.unknown
    return ids[known], ragged.offsets_of(known)[offsets]


def word_token_matrix(tokenizer: Tokenizer, words: list[str]) -> sparse.csr_array:
    """How often each piece occurs in each word, shape (words, all the tokenizer's pieces)."""
    ids, offsets = pieces_in_order(tokenizer, words)
    matrix = sparse.csr_array(
        (np.ones(len(ids), np.float32), ids, offsets),
        shape=(len(words), len(tokenizer.pieces)),
    )
    matrix.sum_duplicates()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def _train_bpe(words: list[str], frequencies: np.ndarray, pieces: int | None) -> Tokenizer:
    counts: Counter[str] = Counter()
    for word, frequency in zip(words, frequencies.tolist(), strict=True):
        counts.update(dict.fromkeys(_IN_PHRASE.split(word), frequency))
    alphabet = len(set("".join(counts))) + 2  # with the word-start mark and <unk>
    if pieces is None:
        pieces = alphabet + min(max(len(words) // 2, 2000), 16000)
    elif pieces < alphabet:
        raise InputError(f"The corpus's alphabet alone needs {alphabet} pieces; ask for more.")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=pieces,
        max_sentencepiece_length=32,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        split_by_number=False,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return SentencePieceTokenizer(model.getvalue())


def _locate(name: str) -> Path:
    if (path := expanded(name)).is_file():
        return path
    for file_name in _FILES:
        if (path / file_name).is_file():
            return path / file_name
    if path.suffix in (".model", ".json") or path.exists():
        raise InputError(f"There is no tokenizer file at {name}.")
    return _download(name, _FILES)


def _download(repository: str, file_names: Sequence[str]) -> Path:
    from huggingface_hub import hf_hub_download

    failure = None
    for file_name in file_names:
        try:
            return Path(hf_hub_download(repository, file_name))
        except Exception as error:  # the hub client raises from several unrelated families
            failure = error
    raise InputError(
        f"Could not get the tokenizer {repository!r} from the model hub. Check the name and the "
        "network, or give bpe, word, or the path of a tokenizer.model or tokenizer.json."
    ) from failure
