"""Inputs on which topic modelling tools are known to break, through the doors that users take."""

import gc
import gzip
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.numpy import load_file

from tests.warned import may_have_short_topics, may_repeat_topics
from topicpiece import InputError, TopicModel, TopicWarning, npmi
from topicpiece.support import limits
from topicpiece.training.module import TopicModule


def test_messy_files_give_what_a_clean_one_does(planted, cli, tmp_path):
    texts = [*planted.texts[:80], "NaN", "null", "", 'A "violin",\r\nand; a piano']
    table = pd.DataFrame({"id": [f"{n:03}" for n in range(len(texts))], "text": texts})
    semicolons = table.to_csv(sep=";", index=False, header=["id", " TEXT "], lineterminator="\r\n")
    files = {
        "clean.csv": table.to_csv(index=False).encode(),
        "Экспорт, [1].csv": f"\ufeffOur survey\r\n\r\n{semicolons};\r\n\r\n".encode(),
        "tabs.tsv.gz": gzip.compress(
            table.to_csv(sep="\t", index=False, lineterminator="\r").encode()
        ),
        "lines.jsonl": table.to_json(orient="records", lines=True).encode("utf-8-sig"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    table.to_parquet(tmp_path / "table.parquet")
    table.to_excel(tmp_path / "book.xlsx", index=False, startrow=2)
    options = "--topics", 4, "--epochs", 2, "--min-word-count", 1
    found = []
    for number, name in enumerate([*files, "table.parquet", "book.xlsx"]):
        run, new = tmp_path / str(number), tmp_path / f"{number}.parquet"
        cli("fit", tmp_path / name, "--out", run, *options)
        cli("transform", tmp_path / "0", tmp_path / name, "--out", new)
        found += [pd.read_parquet(run / "documents.parquet"), pd.read_parquet(new)]
    for other in found[1:]:
        pd.testing.assert_frame_equal(other, found[0])
    assert found[0]["id"][7] == "007"
    assert found[0]["topic_0"][80:].isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize("model", ["admixture", "combined_tm", "dmr"])
def test_emptied_documents_keep_embeddings_and_metadata_aligned(model, planted):
    places = [0, 0, 100, 480]
    beside = (
        {"embeddings": planted.embeddings()}
        if model != "dmr"
        else {"metadata": planted.main_topics}
    )
    padded = {name: np.insert(values, places, values[5], axis=0) for name, values in beside.items()}
    texts = np.insert(np.array(planted.texts, object), places, ["", "the 42", None, "..."])
    own = {"workers": 1} if model in ("lda", "dmr") else {}
    fit = TopicModel(4, model=model, epochs=8, **own).fit_transform
    with_gaps, without = fit(texts, **padded), fit(planted.texts, **beside)
    empty = np.isnan(with_gaps[:, 0])
    assert np.flatnonzero(empty).tolist() == [0, 1, 102, 483]
    np.testing.assert_array_equal(with_gaps[~empty], without)


def test_a_changed_corpus_under_one_name_is_read_again(planted, cli, tmp_path):
    for texts, word in (
        (planted.texts, "violin"),
        ([t.replace("violin", "fiddle") for t in planted.texts], "fiddle"),
    ):
        (tmp_path / "texts.txt").write_text("\n".join(texts))
        options = "--out", tmp_path / "run", "--overwrite", "--topics", 4, "--epochs", 1
        cli("fit", tmp_path / "texts.txt", *options)
        words = json.loads((tmp_path / "run/vocabulary.json").read_text())["words"]
        assert {"violin", "fiddle"} & set(words) == {word}


@pytest.mark.parametrize("model", ["prodlda", "lda", "hdp", "hlda"])
@may_have_short_topics
@may_repeat_topics
def test_identical_documents_get_a_warning(model):
    topics = {} if model in ("hdp", "hlda") else {"n_topics": 3}
    with pytest.warns(TopicWarning, match="only 1 distinct"):
        shares = TopicModel(model=model, epochs=3, **topics).fit_transform(
            ["ships and harbours"] * 70
        )
    np.testing.assert_allclose(shares.sum(1), 1, atol=1e-5)


@pytest.mark.slow
def test_memory_stays_flat_over_many_epochs(planted, monkeypatch):
    original, marks = TopicModule.on_train_epoch_end, []

    def measured(self):
        if self.current_epoch in (10, 70):
            gc.collect()
            tensors = sum(type(item) is torch.Tensor for item in gc.get_objects())
            marks.append((tensors, tracemalloc.get_traced_memory()[0]))
        return original(self)

    monkeypatch.setattr(TopicModule, "on_train_epoch_end", measured)
    tracemalloc.start()
    try:
        TopicModel(4, model="prodlda", epochs=71, patience=99).fit(planted.texts[:130])
    finally:
        tracemalloc.stop()
    (tensors, size), (later_tensors, later_size) = marks
    assert (later_tensors, later_size - size < 60 * 2000) == (
        tensors,
        True,
    )  # a row of the log each


def test_a_doubled_reference_gives_the_same_npmi(planted):
    documents, topics = (
        [text.split() for text in planted.texts],
        [*planted.topics, ["comet", "barn"]],
    )
    assert npmi(topics, documents * 2).npmi == pytest.approx(npmi(topics, documents).npmi)


@pytest.mark.parametrize(("model", "matrix"), [("prodlda", "beta"), ("lda", "assigned")])
def test_matrices_are_in_the_order_of_the_printed_words(model, matrix, planted, tmp_path):
    fitted = TopicModel(4, model=model, tokenizer="word", recovery="hmean")
    fitted.set_params(epochs=20).fit(planted.texts).save(tmp_path)
    tokens = json.loads((tmp_path / "vocabulary.json").read_text())["tokens"]
    stored = load_file(tmp_path / "weights.safetensors")[matrix].T
    for weights, names in ((fitted.components_, fitted.tokens_), (stored, tokens)):
        best = np.argsort(-weights, axis=1, kind="stable")[:, :10]
        assert np.array(names)[best].tolist() == [words[:10] for words in fitted.topics_]


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (("--model", "combined_tm", "--embedding-model", "some/encoder"), "--embeddings"),
        (("--tokenizer", "some/tokenizer"), "give bpe"),
        (("--knowledge", "wikipedia"), "a table of titles"),
        (("--device", "cuda"), "--device cpu"),
    ],
)
def test_no_network_or_no_gpu_is_one_line(options, cure, planted_csv, cli, tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
    errors = cli("fit", planted_csv, "--out", tmp_path / "run", *options, status=2).errors
    last = errors.splitlines()[-1]
    assert last.startswith("error: ")
    assert cure in last


def test_past_the_limits_nothing_is_tried(planted, run_folder, monkeypatch):
    with pytest.raises(InputError, match="limit for n_topics is 5,000"):
        TopicModel(5001).fit(planted.texts)
    with pytest.raises(InputError, match="Lower hidden_units"):
        TopicModel(4, model="prodlda", hidden_units=10**8).fit(planted.texts)
    long = ["short", "word " * (limits.DOCUMENT_BYTES // 5 + 1)]
    for use in (TopicModel().fit, TopicModel.load(run_folder).transform):
        with pytest.raises(InputError, match=r"Document 1 .* --split paragraphs"):
            use(long)
    monkeypatch.setattr(limits, "WORDS", 50)
    with pytest.raises(InputError, match=r"54 words.* min_word_count"):
        TopicModel(4).fit(planted.texts)
