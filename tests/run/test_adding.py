"""Adding a topic and moving a text, on long texts and short ones."""

import copy
import json
import pickle
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from tests.planted import THEMES, planted_corpus
from tests.short.tickets import COOKING, tickets
from topicpiece import InputError, TopicModel

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")

SAMPLES = Path(__file__).parent / "samples"
SECRET = "oven and butter for Zebediah"
ODD = "My dog ate the homework of the president"


def shares_of(model):
    return model.document_table().filter(regex=r"^topic_\d")


def mains(model, *texts):
    return model.document_table(*texts)["main_topic"].fillna(-1).to_numpy(int)


@pytest.fixture(scope="module")
def short():
    """Cooking has no topic. The last texts differ only in function words, or are copies."""
    usual, cooking = tickets(300), tickets(24, themes=[COOKING]).texts
    twins = ["Why is the violin here", "Where was my violin", "Why is the violin here"]
    return [*usual.texts, *cooking, SECRET, ODD, *twins]


@pytest.fixture(scope="module")
def fitted(short):
    return TopicModel(4, refits=2, min_word_count=2).fit(short)


@pytest.fixture
def model(fitted):
    return copy.copy(fitted)


@pytest.mark.parametrize("seeds", [{"words": ["oven", "flour"]}, {"rows": [300, 301, 302]}])
def test_an_added_topic_takes_its_theme_and_nothing_else(seeds, model, short):
    before = shares_of(model)
    model.add_topic(" Food ", **seeds)
    assert (model.labels_[4], len({*model.topics_[4][:10]} - {*COOKING.split()})) == ("Food", 0)
    assert (mains(model)[300:325] == 4).mean() > 0.9
    pd.testing.assert_frame_equal(shares_of(model).iloc[:300, :4], before[:300])
    np.testing.assert_allclose(model.transform(short), shares_of(model), atol=1e-4)
    new = ["bake the bread with olive oil in the kitchen", "a guitar and a saxophone"]
    assert (mains(model, new) == 4).tolist() == [True, False]
    assert model.restore_topic(4).document_table().filter(like="topic_").equals(before)


def test_a_rare_word_takes_few_texts(model, short):
    having = sum("garlic" in text for text in short)
    assert having <= (mains(model.add_topic("Garlic", ["garlic"])) == 4).sum() <= 3 * having < 24


def test_a_short_text_loses_its_shares_with_its_subject(model, short):
    before = 1 - shares_of(model)["topic_3"]
    assert before.between(0.5, 0.9).any()
    model.drop_topic(0).drop_topic(1).drop_topic(2)
    assert shares_of(model)["topic_3"].isna().equals(before > 0.5)
    assert (np.isnan(model.transform(short)[:, 0]) == (before > 0.5)).all()


def test_a_move_takes_the_copies_and_offers_the_likes(model, short):
    before, was = shares_of(model), mains(model)
    to = (was[-1] + 1) % 4
    model.move_texts(len(short) - 1, to)
    assert mains(model)[-3:].tolist() == [to, was[-2], to]
    assert (shares_of(model) != before).any(axis=1).sum() == 2
    for opened in (model, pickle.loads(pickle.dumps(model))):
        assert mains(opened, short[-3:]).tolist() == [to, was[-2], to]
    offered = model.texts_like(len(short) - 1, 5)
    assert offered["row"][0] == len(short) - 2
    assert offered["text"].str.contains("violin").all()
    assert (mains(model)[offered["row"]] == was[-1]).all()


def test_no_copy_is_offered(model, short):
    assert model.texts_like(len(short) - 2, 3)["text"].tolist().count(short[-1]) == 1
    assert model.texts_like(len(short) - 1, 1)["text"].tolist() == [short[-2]]


def test_a_text_that_fits_no_topic_can_be_moved_or_taken(model, short):
    row, before = short.index(ODD), model.metrics_["no_topic"]
    assert (mains(model)[row], mains(model, [ODD])[0]) == (-1, -1)
    taken = copy.copy(model).add_topic("Pets", rows=[row])
    model.move_texts(row, 2)
    assert (mains(model)[row], mains(model, [ODD])[0], mains(taken, [ODD])[0]) == (2, 2, 4)
    assert model.metrics_["no_topic"] == before - 1


def test_an_update_follows_both(model, short):
    model.add_topic("Food", "oven, flour").move_texts([0], 4).move_texts([1], 2).split_topic(0)
    before = mains(model)
    new = [*tickets(60, seed=2).texts, "flour and sugar for the dough", short[0], short[1]]
    model.partial_fit(new)
    assert mains(model)[-3:].tolist() == mains(model, new[-3:]).tolist() == [4, 4, 2]
    assert np.array_equal(mains(model)[: len(short)] == 4, before == 4)
    assert mains(model.merge_topics(2, 4))[-3:].tolist() == [2, 2, 2]


def test_intervals_take_the_edited_texts_as_given(model):
    model.add_topic("Food", ["oven"]).move_texts(range(20), 4)
    groups = np.arange(329) % 2
    wide, plain = (model.prevalence(groups, topics=[4], refits=n) for n in (None, 0))
    np.testing.assert_allclose(wide["share"], shares_of(model)["topic_4"].groupby(groups).mean())
    np.testing.assert_allclose(wide["high"], plain["high"], rtol=0.02)


def test_a_pickle_keeps_no_rare_word_of_a_chosen_text(model, short):
    """A static vector has all of a text's words. The topic's direction does not follow it."""
    row, run = short.index(SECRET), model._run
    vectors = run.data.vectors.copy()
    vectors[row] = vectors[short.index(ODD)]
    other = copy.copy(model)._hold(replace(run, data=replace(run.data, vectors=vectors)))
    one, two = (m.add_topic("Food", rows=[row])._run.model.adders[4] for m in (model, other))
    assert np.corrcoef(one.meaning, two.meaning)[0, 1] > 0.95
    pickled = pickle.dumps(model)
    assert b"ebediah" not in pickled
    merged = (shares_of(m.merge_topics(0, 1)) for m in (pickle.loads(pickled), model))
    pd.testing.assert_frame_equal(*merged)


def test_a_run_without_texts_takes_both(short):
    model = TopicModel(4, refits=0, keep_text=False).fit(short)
    model.add_topic("Food", rows=[300, 301, 302]).move_texts([0], 4)
    assert (mains(model)[300:325] == 4).mean() > 0.9
    assert mains(model, [short[0], "sugar and flour", short[1]]).tolist() == [4, 4, mains(model)[1]]
    assert list(model.texts_like(0)) == ["row"]


@pytest.mark.parametrize("sample", ["bpe", "dmr-edited", "hlda"])
def test_any_model_takes_both(sample, tmp_path):
    folder = SAMPLES / f"format-1-{sample}"
    model, vectors = TopicModel.load(folder), folder / "embeddings.safetensors"
    texts, stored = pd.read_parquet(folder / "excerpts.parquet"), model.document_table()
    first = int(model.topic_table()["topic"][0])
    model.add_topic("Music", ["violin", "piano"]).move_texts([3], first).save(tmp_path)
    assert len({*model.topics_[-1][:8]} & {*THEMES[1].split()}) >= 7
    given = {"embeddings": load_file(vectors)["embeddings"] if vectors.exists() else None}
    for opened in (TopicModel.load(tmp_path), pickle.loads(pickle.dumps(model))):
        shares = opened.transform(texts, metadata=stored[["year"]], **given)
        np.testing.assert_allclose(shares, shares_of(model), atol=1e-5)
        assert shares[3, 0] == 1
    if sample == "dmr-edited":
        effects = model.effects().groupby("topic")["estimate"].count()
        assert (effects.iloc[-1], effects.iloc[0] > 0) == (0, True)


def test_the_other_edits_compose_with_them(run_folder):
    model = TopicModel.load(run_folder)
    fitted = shares_of(model)
    added = shares_of(model.add_topic("Strings", ["violin"]).move_texts([7], 2))
    np.testing.assert_allclose(added.dropna().sum(axis=1), 1, atol=1e-5)
    halves = shares_of(model.split_topic(4))
    np.testing.assert_allclose(halves["topic_4"] + halves["topic_5"], added["topic_4"], atol=1e-6)
    assert mains(model.move_texts([8], 5).restore_topic(5))[8] == 4
    assert shares_of(model.drop_topic(2)).iloc[7].isna().all()
    assert mains(model.restore_topic(2).merge_topics(1, 2))[7] == 1
    assert shares_of(model.reset_topics()).equals(fitted)


def test_the_commands_that_methods_prints_repeat_them(run, run_folder, cli, tmp_path):
    cli("edit", run, "--add", "The sky", "comet", "orbit", "--rows", 5, "--split", 0)
    output = cli("edit", run, "--move", 7, 9, 1, "--merge", 1, 2).output
    assert planted_corpus().texts[9][:100] in output
    methods = cli("methods", run).output
    assert "like the words comet, orbit and 1 chosen text, moved 2 texts" in methods
    again = shutil.copytree(run_folder, tmp_path / "again")
    for line in (line for line in methods.splitlines() if line.startswith("topicpiece edit")):
        cli("edit", again, *shlex.split(line)[3:])
    tables = [pd.read_parquet(folder / "documents.parquet") for folder in (run, again)]
    pd.testing.assert_frame_equal(*tables)
    assert json.loads((run / "topics.json").read_text())[-1]["added"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.add_topic("A", ["violin", "wifi", "the"]), "lacks 'wifi', 'the'"),
        (lambda m: m.add_topic("A"), "some words, or the rows"),
        (lambda m: m.add_topic(" ", ["violin"]), "needs a label"),
        (lambda m: m.rename_topics({0: "caf\udce9"}), "not UTF-8"),
        (lambda m: m.add_topic("A", rows=[482]), "from 0 to 481"),
        (lambda m: m.move_texts([-1], 0), "no text in row -1"),
        (lambda m: m.move_texts([480], 0), "no usable word"),
        (lambda m: m.move_texts([1], 9), "no topic 9"),
        (lambda m: m.add_topic("A", ["violin"]).merge_topics(0, 4).restore_topic(4), "merged"),
    ],
)
def test_a_mistake_is_named(edit, message, run_folder):
    with pytest.raises(InputError, match=message):
        edit(TopicModel.load(run_folder))
