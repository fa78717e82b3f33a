"""Texts whose words were sorted, as stm's are."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import TopicModel
from topicpiece.evaluation.references import counted
from topicpiece.inputs.documents import Documents
from topicpiece.text.order import are_sorted, mixed

SAMPLE = Path(__file__).parents[1] / "run/samples/format-2-sorted"


def backwards(word):
    return word[::-1]


def is_sorted(rows):
    return are_sorted(Documents.from_texts(map(" ".join, rows)).texts)


def by_documents(words, texts):
    holds = {word: np.array([word in text.split() for text in texts]) for word in words}
    scores = []
    for one, other in combinations(holds.values(), 2):
        joint = (one & other).mean() + 1e-12
        scores.append(np.log(joint / one.mean() / other.mean()) / -np.log(joint))
    return np.mean(scores)


def test_sorted_words_are_told_from_written_ones(planted):
    rows = [text.lower().split() for text in planted.texts]
    assert is_sorted(sorted(row, key=row.index) for row in rows)
    assert is_sorted(sorted(set(row)) for row in rows)
    assert is_sorted(sorted(set(row[:8]), key=backwards) for row in rows)
    assert not is_sorted(rows)
    assert not is_sorted(row[:2] for row in rows)
    assert not is_sorted([f"{row[n]}{n}" for n in (2, 0, 3, 1)] for row in rows)  # a form
    assert not is_sorted([["no", "no"], ["bad", "sound"]] * 500)


def test_perplexitys_halves_are_not_halves_of_the_alphabet(planted):
    rows = [sorted(text.lower().split()) for text in planted.texts]
    found = mixed(Documents.from_texts(map(" ".join, rows))).texts.to_pylist()
    assert [sorted(text.split()) for text in found] == rows
    assert np.mean([text.split()[0] < text.split()[-1] for text in found]) < 0.6
    written = Documents.from_texts(planted.texts)
    assert mixed(written) is written


def test_a_stored_run_keeps_its_kind_of_npmi_and_its_columns_places(cli):
    found = json.loads(cli("evaluate", SAMPLE, "--labels", 3, "--json").output)
    stored = json.loads((SAMPLE / "metrics.json").read_text())
    assert (found["npmi"], found["parameters"]["window"]) == (pytest.approx(stored["npmi"]), None)
    assert found["purity"] > 0.9


def test_every_command_counts_whole_documents_and_says_so(planted, run, cli, tmp_path, monkeypatch):
    rows = (text.lower().replace(".", "").split() for text in planted.texts[:150])
    texts = [" ".join(sorted(row, key=backwards)) for row in rows]
    path, bags, counts = tmp_path / "t.csv", tmp_path / "bags", tmp_path / "t.counts"
    pd.DataFrame({"text": texts}).to_csv(path, index=False)
    printed = cli("fit", path, "--topics", 4, "--refits", 0, "--no-text", "--out", bags)
    assert "over whole documents" in printed.output and "are sorted" in printed.errors
    cleaner = TopicModel.load(bags)._run.model.cleaner
    assert not (cleaner.phrases or cleaner.frames or cleaner.negates)
    monkeypatch.setattr(counted, "_BAND", 100)
    cli("reference", path, "--out", counts)
    for command in ([bags], [run, "--reference", path], [run, "--reference", counts]):
        found = json.loads(cli("evaluate", *command, "--json").output)
        assert found["parameters"]["whole_documents"]
        words, npmi = found["topics"][0]["words"][:10], found["topics"][0]["npmi"]
        assert npmi == pytest.approx(by_documents(words, texts))
    (tmp_path / "topics.txt").write_text(" ".join(words))
    output = cli("coherence", tmp_path / "topics.txt", "--reference", path).output
    assert f"NPMI {npmi:.3f} over whole documents" in output
    output = cli("compare", run, bags).output
    assert "NPMI (corpus 2)" in output and "over whole documents for" in output
    assert "order" in cli("evaluate", bags, "--measures", "c_v", status=2).errors
