import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.feature_extraction.text import CountVectorizer

from tests.planted import COMMON, planted_corpus
from tests.warned import may_repeat_topics, may_warn
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.knowledge.naming import with_reply
from topicpiece.pipeline.curate import with_names

SAMPLES = Path(__file__).parents[1] / "run/samples"
COOKING = "oven flour butter recipe kitchen pastry garlic skillet dough broth spice ladle"
CHESS = "bishop knight pawn rook gambit checkmate tournament endgame stalemate blunder queen board"


def texts_on(theme, count, seed=0):
    rng = np.random.default_rng(seed)
    draw = (rng.choice(COMMON if rng.random() < 0.2 else theme.split()) for _ in iter(int, 1))
    return [" ".join(next(draw) for _ in range(30)) for _ in range(count)]


def batch(theme, seed=1):
    """60 on the theme, after 120 on the old ones."""
    return [*planted_corpus(120, seed).texts, *texts_on(theme, 60, seed)]


def shares_of(model):
    return model.document_table().filter(regex=r"^topic_\d")


def write(path, texts, **columns):
    pd.DataFrame({**columns, "text": texts}).to_csv(path, index=False)
    return path


def test_a_new_theme_becomes_a_new_topic(run, planted_csv, cli, tmp_path):
    cli("edit", run, "--rename", 1, "Mine")
    before, files = TopicModel.load(run), {p: p.read_bytes() for p in run.glob("[!.]*.*")}
    path = write(tmp_path / "new.csv", batch(COOKING), ID=range(180), month="May")
    output = cli("update", run, path, "--out", tmp_path / "later").output
    assert "Added 180 documents, from row 482, and 12 words" in output
    assert ("New topics: 4" in output, {p: p.read_bytes() for p in files} == files) == (True, True)

    model = TopicModel.load(tmp_path / "later")
    assert model.labels_ == [None, "Mine", None, None, None]
    assert [set(t[:12]) for t in model.topics_] == [
        *(set(t[:12]) for t in before.topics_),
        set(COOKING.split()),
    ]
    assert model.topic_table()["stability"][4] > 0.7
    table, earlier = model.document_table(), before.document_table()
    assert table["main_topic"].isin([4]).tolist() == [False] * 602 + [True] * 60
    assert (shares_of(model)[:482] - shares_of(before)).abs().mean().max() < 0.01
    assert table["id"].tolist() == [*earlier["id"], *map(str, range(180))]
    assert table["month"].isna().tolist() == [True] * 482 + [False] * 180
    arriving = before.document_table(batch(COOKING))["novelty"]
    np.testing.assert_array_equal(table["novelty"], [*earlier["novelty"], *arriving])
    assert arriving[120:].min() > arriving[:120].max()

    found = model.documents(4, top=3)
    assert set(found["source_file"]) == {path.as_posix()}
    assert found["text"].tolist() == [batch(COOKING)[row - 2] for row in found["source_row"]]
    assert set(model.documents(0, top=100)["source_file"]) == {str(planted_csv), str(path)}
    for source in (planted_csv, path):
        assert (
            "replace the input"
            in cli("transform", tmp_path / "later", path, "--out", source, status=2).errors
        )


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("size", [1, 40, 1500])
def test_nothing_new_gives_no_topic(size, seed, run_folder):
    model = TopicModel.load(run_folder).partial_fit(planted_corpus(size, seed).texts)
    assert (len(model.topics_), len(model.document_table())) == (4, 482 + size)


def test_much_more_of_one_old_theme_is_not_new(run_folder, planted):
    more = planted_corpus(1200, seed=1)
    texts = np.array(more.texts)[more.main_topics == 2]
    assert len(TopicModel.load(run_folder).partial_fit(texts).topics_) == 4


@may_repeat_topics
def test_edits_hold_through_updates(run_folder, planted, tmp_path):
    model = TopicModel.load(run_folder).merge_topics(0, 1).split_topic(0).drop_topic(2)
    before = shares_of(model.rename_topics({4: "Half"}))
    model.partial_fit(batch(COOKING)).save(tmp_path)
    model = TopicModel.load(tmp_path).split_topic(3).partial_fit(batch(CHESS, seed=2))
    model = pickle.loads(pickle.dumps(model.restore_topic(6)))
    assert list(shares_of(model)) == [f"topic_{number}" for number in (0, 3, 4, 5, 7)]
    assert [update["new_topics"] for update in model.metrics_["updates"]] == [[5], [7]]
    assert model.labels_ == [None, None, "Half", None, None]
    assert (shares_of(model)[:482] - before).abs().mean().max() < 0.01
    texts = [*planted.texts, "", "", *batch(COOKING), *batch(CHESS, seed=2)]
    np.testing.assert_allclose(model.transform(texts), shares_of(model), atol=1e-5)

    assert list(shares_of(model.reset_topics())) == [f"topic_{n}" for n in (0, 1, 2, 3, 5, 7)]
    assert [set(words[:12]) for words in model.topics_[4:]] == [
        set(theme.split()) for theme in (COOKING, CHESS)
    ]
    assert list(shares_of(model.split_topic(5).merge_topics(7, 0)))[-2:] == ["topic_5", "topic_8"]


@may_warn("stop words match nothing")
def test_the_runs_cleaning_rules_hold(planted):
    model = TopicModel(4, refits=0, extra_stop_words=["oven"], min_word_count=3, tokenizer="bpe")
    model.partial_fit([*planted.texts, "zebra zebra"])
    model.partial_fit([*batch(COOKING), "zebras, yak, yak, GATT, GATT, GATT"])
    words = model._run.model.vocabulary.words
    assert [word in words for word in ("oven", "yak", "zebra", "flour")] == [
        False,
        False,
        True,
        True,
    ]
    assert set(model.topics_[4][:11]) == set(COOKING.split()[1:])


def test_a_run_without_texts_stays_without(planted, cli, tmp_path):
    def paragraphs(texts):
        return ["\n\n".join(texts[row : row + 4]) for row in range(0, len(texts), 4)]

    files = [
        write(tmp_path / f"{n}.csv", paragraphs(planted.texts[240 * n :][:240]), row=7)
        for n in (0, 1)
    ]
    run, new = tmp_path / "run", paragraphs(batch(COOKING))
    cli("fit", *files, "--out", run, "--topics", 4, "--no-text", "--split", "paragraphs")
    path = write(tmp_path / "new.csv", new, again=new, row=8)
    assert "--overwrite" in cli("update", run, path, "--out", run, status=2).errors
    cli("update", run, path, "--out", run, "--overwrite", "--text-column", "text")
    table = pd.read_parquet(run / "documents.parquet")
    assert list(table)[:6] == ["row", "file", "input_row", "record", "paragraph", "topic_0"]
    assert table["record"].tolist() == np.repeat(range(165), 4).tolist()
    assert table["file"].value_counts().tolist() == [240, 240, 180]
    assert not [p for p in run.glob("*.*") if new[-1][:40].encode() in p.read_bytes()]
    assert not {"excerpts.parquet", "remainders.parquet"} & {p.name for p in run.iterdir()}


@may_warn("did not store the documents")
def test_a_released_run_with_embeddings_is_updated(tmp_path):
    folder = SAMPLES / "format-1-admixture"
    model, vectors = TopicModel.load(folder), load_file(folder / "embeddings.safetensors")
    old, topics, texts = vectors["embeddings"], len(model.topics_), texts_on(COOKING, 40)
    new = np.random.default_rng(0).normal(-1, 0.05, (40, old.shape[1]))
    with pytest.raises(InputError, match="own embeddings"):
        model.partial_fit(texts)
    model.partial_fit(texts, embeddings=new).save(tmp_path)
    model = TopicModel.load(tmp_path)
    assert (model.document_table()["main_topic"] == topics).tolist() == [0] * len(old) + [1] * 40
    shares = model.transform(texts, embeddings=new)
    np.testing.assert_allclose(shares, shares_of(model)[len(old) :], atol=1e-5)
    assert set(model.documents(topics)["text"]) <= set(texts)


def test_counts_bring_their_own_words(planted):
    first, second = CountVectorizer(), CountVectorizer()
    model = TopicModel(4, refits=0)
    model.fit(first.fit_transform(planted.texts), vocabulary=first.get_feature_names_out())
    model.partial_fit(first.transform(planted_corpus(50, 1).texts))
    counts = second.fit_transform(batch(COOKING, seed=2))
    model.partial_fit(counts, vocabulary=second.get_feature_names_out())
    assert set(model.topics_[4][:12]) == set(COOKING.split())


def test_mistakes_are_named(run, neural_run, planted_csv, planted, cli, tmp_path):
    out = tmp_path / "later"
    errors = cli("update", neural_run, planted_csv, "--out", out, status=2).errors
    assert "prodlda cannot be updated" in errors
    assert not out.exists()
    with pytest.raises(InputError, match="lda cannot be updated"):
        TopicModel(model="lda").partial_fit(planted.texts)
    empty = write(tmp_path / "empty.csv", ["it is", "was it"], id=[1, 2])
    assert "no usable word" in cli("update", run, empty, "--out", out, status=2).errors
    with pytest.warns(TopicWarning, match="480 of the 480 new documents"):
        TopicModel.load(run).partial_fit(planted.texts)


def test_a_topic_that_the_new_texts_swamp_gets_a_warning(planted):
    model = TopicModel(2, refits=0).fit(planted.texts[:8])
    with pytest.warns(TopicWarning, match="replaced most of the first ten words"):
        model.partial_fit(texts_on(COOKING, 30))


def test_names_follow_the_map(run, planted, cli, tmp_path):
    cli("edit", run, *(part for k in range(4) for part in ("--rename", k, f"Old {k}")))
    old, texts = TopicModel.load(run), np.array(planted.texts)[planted.shares[:, 0] < 0.02]
    other = TopicModel(4, seed=3, refits=0).fit([*texts, *texts_on(COOKING, 80)])
    truth = [
        next((k for k, words in enumerate(old.topics_) if topic[0] in words[:12]), None)
        for topic in other.topics_
    ]
    found = other.compare(old)[:4]
    assert found["other_topic"].where(found["same"] == "yes", -1).tolist() == [
        -1 if k is None else k for k in truth
    ]
    mine = next(place for place, k in enumerate(truth) if k is not None)
    other.rename_topics({mine: "Mine"}).save(later := tmp_path / "later")
    errors = cli("edit", later, "--names-from", run).errors
    expected = ["Mine" if n == mine else k is not None and f"Old {k}" for n, k in enumerate(truth)]
    assert [label or False for label in TopicModel.load(later).labels_] == expected
    assert f"same as 'Old {min(set(range(4)) - set(truth))}'" in errors
    for folder in (run, later):
        cli("edit", folder, "--drop", 0)
    cli("compare", later, run, "--out", tmp_path / "tables")
    assert pd.read_csv(tmp_path / "tables/map.csv")["topic"].dropna().tolist() == [1, 2, 3]


def test_a_models_name_stays_marked_when_it_is_carried(run_folder):
    named = TopicModel.load(run_folder)
    names = [with_reply({}, f"Name {k}", "About it.", "some-model") for k in range(4)]
    named._hold(with_names(named._run, names))
    model = TopicModel.load(run_folder).merge_topics(2, 3).split_topic(2).copy_names(named)
    assert sorted(model.labels_) == named.labels_
    assert model.document_table()["main_model_labelled"].dropna().tolist() == [True] * 480


def test_a_stored_split_dropped_and_updated_run_opens_whole():
    """Never rewrite the sample."""
    folder = SAMPLES / "format-1-updated"
    model, stored = TopicModel.load(folder), pd.read_parquet(folder / "documents.parquet")
    table = model.document_table().drop(columns="main_title")
    pd.testing.assert_frame_equal(table, stored.astype({"main_topic": "Int64"}))
    parts = (
        pd.read_parquet(folder / f"{name}.parquet").text for name in ("excerpts", "remainders")
    )
    texts, shares = next(parts) + next(parts), stored.filter(regex=r"^topic_\d")
    np.testing.assert_allclose(model.transform(texts), shares, atol=1e-5)
    assert (list(shares)[2:], model.labels_[2], len(texts[0]) > 1000) == (
        (["topic_3", "topic_4"], "Half", True)
    )
    found = model.documents(4)
    assert set(found["source_file"]) == {"second.csv"}
    assert found["source_row"].tolist() == (found["row"] - 78).tolist()
    model.restore_topic(2).restore_topic(3).partial_fit(texts_on(CHESS, 30))
    assert list(shares_of(model)) == [f"topic_{number}" for number in (0, 1, 2, 4, 5)]
