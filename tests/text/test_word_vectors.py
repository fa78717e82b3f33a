import gzip
from pathlib import Path

import numpy as np
import pytest

from topicpiece.settings import ENCODER
from topicpiece.support.errors import InputError
from topicpiece.text import word_vectors
from topicpiece.text.word_vectors import vectors_of

# 2.5 and 10.0 have a space's byte in them, as word2vec's binary files do.
ENTRIES = {"Ship": [9, 9], "ship": [1, 2.5], "Turkey": [10, 4], "TURKEY": [8, 8], "café": [5, 6]}
LINES = "".join(f"{word} {x} {y} \r\n" for word, (x, y) in ENTRIES.items()).encode()
BINARY = b"".join(f"{w} ".encode() + np.float32(v).tobytes() + b"\n" for w, v in ENTRIES.items())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", LINES + b"ship ahoy 7 7\n\n"),
        ("vectors", b"\xef\xbb\xbf5 2\n" + LINES),
        ("words.vec.gz", gzip.compress(b"5 2\n" + LINES, mtime=0)),
        ("words.bin", b"5 2\n" + BINARY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_format_gives_the_same_vectors(name, content, tmp_path, monkeypatch):
    monkeypatch.setattr(word_vectors, "_CHUNK", 7)
    (tmp_path / name).write_bytes(content)
    found = vectors_of(str(tmp_path / name), ["ship", "turkey^", "café", "ship_café", "mast"])
    expected = {"ship": [1, 2.5], "turkey^": [10, 4], "café": [5, 6], "ship_café": [3, 4.25]}
    assert {word: vector.tolist() for word, vector in found.items()} == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.txt", None, "does not exist"),
        ("short.txt", b"mast 1 2\nship 1\n", "line 2 is not a word and its 2 numbers"),
        ("prose.txt", b"ship of the line\n", "'ship' is not followed by numbers"),
        ("nan.txt", b"ship 1 nan\n", "not finite"),
        ("cut.bin", b"5 2\n" + BINARY[:-4], "ends before"),
        ("other.bin", b"\x80\x04", "two sizes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained(name, content, message, tmp_path):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        vectors_of(str(tmp_path / name), ["ship"])


@pytest.mark.slow
def test_a_model_gives_the_mean_of_a_words_pieces(hub):
    from safetensors.numpy import load_file

    name = ENCODER
    table = load_file(hub(name, "model.safetensors"))["embeddings.word_embeddings.weight"]
    pieces = Path(hub(name, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    found = vectors_of(name, ["ship", "climate_change", "🚢"])
    assert list(found) == ["ship", "climate_change"]
    np.testing.assert_array_equal(found["ship"], table[pieces.index("ship")])
    both = table[[pieces.index("climate"), pieces.index("change")]]
    np.testing.assert_allclose(found["climate_change"], both.mean(0), atol=1e-7)
