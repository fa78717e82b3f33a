"""No text can be read back from a run that keeps none, from its cache, or from a pickle."""

import copy
import io
import json
import pickle
import zipfile
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from tests.oracles import brute_force_npmi
from tests.planted import planted_corpus
from tests.warned import may_find_no_structure, may_warn
from topicpiece import InputError, TopicModel
from topicpiece.inputs.copies import without_copies
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.python import as_documents
from topicpiece.run.packing import Portable
from topicpiece.settings import ENCODER, CleaningSettings
from topicpiece.text import concealing
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus

# A name, an acronym, a phrase, a compound and two spellings: all that cleaning learns.
PRIVATE = "We met Zebulon Quarrington, of the WASP, at Zoë-trope or Zoëtrope on a blorf-snark. " * 9
RARE = "zebulon", "quarrington", "wasp", "trope", "blorf", "snark", "pemberwick"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def texts(planted):
    """Two texts are the same, and so count as one."""
    return [*planted.texts[:200], *[f"{planted.texts[0]} {PRIVATE}"] * 2]


def found_in(folders, wanted):
    """Those of the strings that any file has, in any case, packed or not."""
    content = b""
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        content += path.read_bytes()
        if path.suffix == ".parquet":
            content += str(pq.read_table(path).to_pydict()).encode()
    return [string for string in wanted if string.lower().encode() in content.lower()]


def has_no_order(run):
    corpus = Corpus.load(run / "corpus.safetensors")
    rows = np.split(corpus.ids, corpus.offsets[1:-1])
    return corpus.words == sorted(corpus.words) and all((np.diff(r) >= 0).all() for r in rows)


def test_nothing_holds_a_rare_word_and_the_commands_work(texts, cache, cli, tmp_path):
    run, first, second = tmp_path / "run", tmp_path / "first.csv", tmp_path / "second.csv"
    notes = [text if row % 5 < 2 else "seen by a clerk" for row, text in enumerate(texts)]
    new = planted_corpus(40, seed=1).texts
    new[3] += " Pemberwick" * 9
    notes[2] = new[5]
    pd.DataFrame({"text": texts, "note": notes}).to_csv(first, index=False)
    pd.DataFrame({"text": new, "note": new}).to_csv(second, index=False)
    cli("fit", first, "--out", run, "--topics", 4, "--epochs", 15, "--refits", 0, "--no-text")
    assert (found_in([run, cache], [*RARE, *texts]), has_no_order(run)) == ([], True)

    def scores(*options):
        return json.loads(cli("evaluate", run, "--json", *options).output)

    fitted = json.loads((run / "metrics.json").read_text())
    assert scores()["npmi"] == fitted["npmi"] == pytest.approx(scores("--reference", first)["npmi"])
    assert "word" in cli("evaluate", run, "--measures", "c_v", status=2).errors
    assert len(TopicModel.load(run).documents(top=10)) == 40

    assert "whole documents" in cli("edit", run, "--merge", 0, 1).errors
    merged = scores()
    documents = [text.lower().strip(".").split() for text in texts]
    expected = brute_force_npmi([t["words"][:10] for t in merged["topics"]], documents, window=999)
    assert merged["npmi"] == pytest.approx(np.mean(expected), abs=0.02)
    assert merged["parameters"]["window"] is None
    cli("edit", run, "--reset")
    assert scores()["npmi"] == fitted["npmi"]

    cli("update", run, second, "--out", run, "--overwrite", "--text-column", "text")
    assert (found_in([run, cache], [*RARE, *texts, *new]), has_no_order(run)) == ([], True)
    kept = pd.read_parquet(run / "documents.parquet")["note"]
    assert kept.dropna().tolist() == ["seen by a clerk"] * 119


def test_cleaning_would_learn_those_rare_words(texts):
    cleaner = Cleaner.from_settings(CleaningSettings(), Documents.from_texts(texts).texts)
    assert [word for word in RARE[:6] if word not in str(cleaner).lower()] == []


@pytest.mark.parametrize(
    "options",
    [
        {"model": "vrtm", "options": {"width": 8}},
        {"model": "combined_tm", "tokenizer": "bpe"},
    ],
    ids=["sequences", "embeddings"],
)
@may_warn("near duplicates")
@may_find_no_structure
def test_edits_need_neither_sequences_nor_embeddings(options, texts, cache, tmp_path):
    given = {}
    if options["model"] == "combined_tm":
        given["embeddings"] = np.random.default_rng(0).normal(size=(len(texts), 8))
    model, run = TopicModel(4, epochs=1, keep_text=False, **options), tmp_path / "run"
    sides = pd.DataFrame({"side": ["a", "b"] * 101})
    shares = model.fit_transform(texts, metadata=sides, **given)
    np.testing.assert_allclose(model.transform(texts, **given), shares, atol=1e-5)
    model.save(run)
    assert found_in([run, cache], RARE) == []
    assert not {"sequences", "embeddings"} & {path.stem for path in run.iterdir()}
    opened = TopicModel.load(run).merge_topics(0, 1)
    merged = opened.document_table()["topic_0"]
    np.testing.assert_allclose(merged, shares[:, :2].sum(1), atol=1e-6)
    with pytest.raises(InputError, match="Use a run that keeps its texts"):
        opened.effects("side", refits=2)


def test_a_matrix_keeps_its_columns_but_not_their_rare_names(texts, tmp_path):
    counts = (counter := CountVectorizer()).fit_transform(texts)
    model = TopicModel(4, model="lda", epochs=5, keep_text=False)
    shares = model.fit_transform(counts, vocabulary=counter.get_feature_names_out())
    model.save(tmp_path / "run")
    assert found_in([tmp_path], RARE) == []
    np.testing.assert_allclose(TopicModel.load(tmp_path / "run").transform(counts), shares)


def test_the_paragraphs_of_a_text_are_one_text():
    def shared(*texts):
        documents = Documents.from_texts(texts).paragraphs()
        corpus = Corpus.from_words(map(str.split, documents.texts.to_pylist()))
        return concealing.shared_words(corpus, concealing.records_of(documents))

    assert shared("Ada sails\n\nAda rows", "Bo sails") == ["sails"]
    assert shared("Ada sails\n\nAda rows") == ["Ada"]


def test_any_learned_field_is_filtered():
    @dataclass(frozen=True)
    class Later(Cleaner):
        more: dict = field(default_factory=dict)

    more = {"a": ["red ship"], "b": ["red sail"], "c": "Zebulon", "d": f"s:{1:016}"}
    documents = Documents.from_texts(["A red ship, a sail", "A Red ship's red sail: Zebulon"])
    cleaner = Later("en", False, True, 3, ["zebulon"], more=more)
    found = concealing.without_rare_entries(cleaner, documents)
    assert (found.more, found.stop_words) == ({"a": ["red ship"], "d": more["d"]}, ["zebulon"])


def test_single_copies_are_emptied_and_labels_stay(planted):
    texts = [*planted.texts[:97], "Good", "Health and safety", "call me Ishmael"]
    table = pd.DataFrame({"label": ["Good", "Health and safety"] * 50, "note": "none"})
    table.loc[[1, 2, 3, 99], "note"] = [texts[1].upper(), texts[2][:60], texts[50], texts[99]]
    table["label"] = np.roll(table["label"], 1)
    found = without_copies(as_documents(texts, metadata=table.astype("category"))).columns
    assert found["label"].to_pylist() == table["label"].tolist()
    assert found["note"].to_pylist() == ["none", None, None, None, *["none"] * 95, None]


def test_a_pickle_has_no_documents_and_a_copy_has_all(planted, tmp_path):
    texts, table = planted.texts[:200], pd.DataFrame({"party": ["Greenish", "Reddish"] * 100})
    model = TopicModel(4, model="dmr", epochs=5).fit(texts, metadata=table)
    model.merge_topics(0, 1)
    content = pickle.dumps(model)
    zipfile.ZipFile(io.BytesIO(model.__getstate__()["run"])).extractall(tmp_path / "inside")
    assert found_in([tmp_path / "inside"], [text[:40] for text in texts]) == []
    assert has_no_order(tmp_path / "inside")
    assert not (tmp_path / "inside/metadata.safetensors").exists()
    opened = pickle.loads(pickle.dumps(pickle.loads(content)))
    expected = model.document_table().drop(columns="party")
    pd.testing.assert_frame_equal(opened.document_table(), expected)
    given = {"X": texts, "metadata": table}
    np.testing.assert_array_equal(opened.transform(**given), model.transform(**given))

    model.save(tmp_path / "run")
    sent = copy.copy(model)._hold(pickle.loads(pickle.dumps(Portable(model._run))).run)
    for twin in (copy.copy(model), copy.deepcopy(model), TopicModel.load(tmp_path / "run"), sent):
        assert twin.documents().equals(model.documents())
    assert {"text", "party"} <= set(model.documents())
    assert opened.reset_topics().topics_ == model.reset_topics().topics_


@may_warn("near duplicates")
def test_no_embedding_goes_to_the_cache(hub, planted, cache):
    hub(ENCODER, "config.json")
    texts = [text[:60] for text in planted.texts[:24]]
    model = TopicModel(2, embed=True, keep_text=False, epochs=2, refits=0).fit(texts)
    model.transform(texts[:2])
    assert not list(cache.rglob("*.safetensors"))
    with pytest.raises(InputError, match="needs the embeddings"):
        model.partial_fit(texts[:2])


def test_a_form_that_one_text_has_is_not_shown(planted, tmp_path):
    def with_words(texts, *words):
        return [f"{text} {word}" for text, word in zip(texts, words, strict=False)] + texts[9:]

    first = with_words(planted.texts[:100], "defenestrated", "defenestrates", *["galloped"] * 2)
    model = TopicModel(4, epochs=5, refits=0, min_word_count=2, keep_text=False).fit(first)
    model.partial_fit(with_words(planted.texts[100:140], "ossified", "ossifies"))
    model.save(tmp_path / "run")
    (tmp_path / "run/report.html").unlink()  # whose search has all of the dictionary's forms
    forms = ["defenestrated", "defenestrates", "ossified", "ossifies", "ossify", "galloped"]
    assert found_in([tmp_path], forms) == ["ossify", "galloped"]
