import json
import os
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tests.oracles import brute_force_npmi, random_documents
from topicpiece.evaluation.references import counted

WORDS = [f"w{number}" for number in range(30)]
SAMPLE = Path(__file__).parent / "samples/format-1.counts"


def lines(path, rows):
    path.write_text("\n".join(map(" ".join, rows)))
    return path


@pytest.fixture
def coherence(cli, tmp_path):
    def score(topics, *options, status=0):
        arguments = lines(tmp_path / "topics.txt", topics), "--json", "--reference", *options
        output, errors = cli("coherence", *arguments, status=status)
        return json.loads(output) if status == 0 else errors

    return score


@pytest.mark.parametrize(("seed", "band", "window"), [(0, 1 << 26, 10), (1, 37, 10), (2, 100, 3)])
def test_counts_equal_brute_force(seed, band, window, cli, coherence, tmp_path, monkeypatch):
    monkeypatch.setattr(counted, "_BAND", band)
    rng = np.random.default_rng(seed)
    documents, out = random_documents(rng, WORDS, 60), tmp_path / "new/wiki.counts"
    parts = lines(tmp_path / "a.txt", documents[:25]), lines(tmp_path / "b.txt", documents[25:])
    options = "--pretokenized", "--max-words", 24, "--window", window
    cli("reference", *parts, "--out", out, *options)
    assert list(out.parent.iterdir()) == [out]

    frequencies = Counter(word for document in documents for word in document)
    kept = sorted(frequencies, key=lambda word: (-frequencies[word], word))[:24]
    topics = [kept, *(rng.choice(WORDS, 10, replace=False).tolist() for _ in range(6))]
    restricted = [[word for word in document if word in kept] for document in documents]
    found = coherence(topics, out)
    assert found["npmi"] == pytest.approx(brute_force_npmi(topics, restricted, window))
    assert set(found["missing_words"]) == {word for t in topics for word in t} - set(kept)


def test_the_released_format_still_opens(coherence):
    """The sample was written by the release that introduced its format. Never rewrite it."""
    documents = [["ship", "sail", "harbour"], ["ship", "harbour"], ["violin", "drum"]]
    topics = [["ship", "sail", "harbour"], ["ship", "drum"]]
    found = coherence([["Ships", "sail", "harbour"], topics[1]], SAMPLE)
    assert found["npmi"] == pytest.approx(brute_force_npmi(topics, documents))


def test_a_damaged_or_newer_file_is_refused(coherence, tmp_path):
    content, path = SAMPLE.read_bytes(), tmp_path / "wiki.counts"
    for changed, message in (
        (content[:-20], "damaged"),
        (b"", "damaged"),
        (content.replace(b'"format_version": 1', b'"format_version": 9'), "Upgrade"),
    ):
        path.write_bytes(changed)
        assert message in coherence([["ship", "sail"]], path, status=2)
    assert "Leave out --window" in coherence([["ship", "sail"]], SAMPLE, "--window", 5, status=2)
    assert "needs the reference's texts" in coherence(
        [["a", "b"]], SAMPLE, "--measures", "c_v", status=2
    )


@pytest.fixture
def matrix(tmp_path):
    values = np.array([[1, 0.5, 0.25], [0.5, 1, -0.125], [0.25, -0.125, 1]], np.float16)
    np.save(tmp_path / "wiki.npy", values)
    return tmp_path / "wiki.npy"


@pytest.mark.parametrize("dump", [pickle.dumps, lambda rows: json.dumps(rows).encode()])
def test_a_published_matrix(dump, matrix, coherence, tmp_path):
    index = tmp_path / ("vocab2id.pkl" if dump is pickle.dumps else "vocab2id.json")
    index.write_bytes(dump({"pear": 2, "apple": 0, "fruit": 1}))
    topics = [["apple", "pear", "fruit"], ["apple", "zeppelin", "fruit"]]
    found = coherence(topics, matrix, "--reference-words", index)
    assert found["npmi"] == pytest.approx([0.625 / 3, -1.5 / 3])
    assert found["missing_words"] == ["zeppelin"]
    limited = coherence(topics, matrix, "--reference-words", index, "--within-reference")
    assert limited["npmi"][1] == 0.5


def test_a_table_never_runs_code(matrix, coherence, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    index = tmp_path / "vocab2id.pkl"
    for content, message in (
        ({"apple": Trap()}, "mkdir"),
        (["apple"], "no table of words"),
        ({"apple": 0, "pear": 1}, "numbers 2 words"),
    ):
        index.write_bytes(pickle.dumps(content))
        assert message in coherence(
            [["apple", "pear"]], matrix, "--reference-words", index, status=2
        )
    assert not (tmp_path / "ran").exists()
    assert "need each other" in coherence([["apple", "pear"]], matrix, status=2)


@pytest.mark.parametrize("recovery", ["attribution", "hmean"])
def test_top_words_can_be_limited_to_the_reference(recovery, planted, run_folder, cli, tmp_path):
    banned = {topic[0] for topic in planted.topics}
    texts = [[w for w in text[:-1].split() if w not in banned] for text in planted.texts]
    cli("reference", lines(tmp_path / "texts.txt", texts), "--out", tmp_path / "wiki.counts")
    command = "evaluate", run_folder, "--recovery", recovery, "--json", "--reference"
    free = json.loads(cli(*command, tmp_path / "wiki.counts").output)
    assert set(free["missing_words"]) <= banned
    for reference in ("wiki.counts", "texts.txt"):
        limited = json.loads(cli(*command, tmp_path / reference, "--within-reference").output)
        assert limited["missing_words"] == []
        assert limited["npmi"] > free["npmi"]
        for before, after in zip(free["topics"], limited["topics"], strict=True):
            assert after["words"][:10] == [w for w in before["words"] if w not in banned][:10]
