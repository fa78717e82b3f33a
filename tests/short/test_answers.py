"""On short texts: those that fit no topic, the number of topics, keywords and updates."""

import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from tests.planted import THEMES
from tests.short.tickets import COOKING, shuffled, tickets, topic_of
from tests.warned import may_have_short_topics, may_repeat_topics
from topicpiece import TopicModel, TopicWarning
from topicpiece.analyses import changes

OFF_TOPIC = ["My dog ate my homework", "Please reset the password", "qwzx vvbn"]


def test_an_off_topic_text_fits_no_topic_and_ordinary_ones_do(short_model):
    table = short_model.document_table(OFF_TOPIC + tickets(200, seed=1).texts)
    assert table["main_topic"][:3].isna().all()
    assert table["main_topic"][3:].isna().mean() < 0.05
    assert table["novelty"][:3].min() > short_model.document_table()["novelty"].max()


def test_a_fit_counts_them_apart_and_edits_keep_that(short, cli, tmp_path):
    pd.DataFrame({"text": OFF_TOPIC[:2] + short.texts}).to_csv(tmp_path / "a.csv")
    cli("fit", tmp_path / "a.csv", "--out", tmp_path / "run", "--topics", 4, "--refits", 0)
    for edit in (("--rename", 0, "Mine"), ("--merge", 1, 2)):
        cli("edit", tmp_path / "run", *edit)
        model = TopicModel.load(tmp_path / "run")
        main = model.document_table()["main_topic"]
        assert (main.index[main.isna()].tolist(), model.metrics_["no_topic"]) == ([0, 1], 2)
        counted = pd.read_csv(tmp_path / "run/topics.csv").set_index("topic")["texts"]
        assert counted.to_dict() == main.value_counts().to_dict()
    printed = cli("documents", tmp_path / "run", "--topic", "none").output
    assert all(text in printed for text in OFF_TOPIC[:2])
    assert sorted(model.documents("none")["row"]) == [0, 1]


def test_a_stray_fits_no_topic_after_an_update_and_a_text_with_many_copies_fits(short_model):
    model = copy.copy(short_model).partial_fit([OFF_TOPIC[0], *["Mortgage enquiry"] * 9])
    for table in (model.document_table(), model.document_table([OFF_TOPIC[0], "Mortgage enquiry"])):
        assert table["main_topic"].tail(10).isna().tolist()[:2] == [True, False]


def test_by_words_too_an_off_topic_text_fits_no_topic(run_folder, planted):
    texts = ["Please reset the password of the violin account", planted.texts[0]]
    main = TopicModel.load(run_folder).document_table(texts)["main_topic"]
    assert main.isna().tolist() == [True, False]


def test_an_update_finds_a_theme_of_40_texts_and_no_other(short_model):
    usual, new = tickets(80, seed=1).texts, tickets(40, 2, [COOKING]).texts
    assert len(copy.copy(short_model).partial_fit(usual).topics_) == 4
    model = copy.copy(short_model).partial_fit([*usual, *new])
    arrived = model.document_table().tail(40)
    assert (arrived["main_topic"] == topic_of(model, "oven")).all()
    assert (len(model.topics_), arrived["novelty"].min() > 0.5) == (5, True)
    assert model.document_table(tickets(9, 3, [COOKING]).texts)["main_topic"].tolist() == [4] * 9


def test_drift_is_counted_since_a_topic_was_named():
    def step(last, first, label):
        before = {"words": list(range(first, first + 10)), "label": label}
        now = list(range(first + 2, first + 12))
        since = changes._first_words(last, before)
        return {"topic": 0, "label": label, "words": now, "first_words": since}

    last, warned = {}, []
    for number, label in enumerate(["a", "a", "a", "a", "b", "b", "b"]):
        last = step(last, 2 * number, label)
        warned.append(bool(changes.drifted({"topics": [last]})))
    assert warned == [False, False, True, True, False, False, True]


@pytest.mark.parametrize("themes", [3, 5])
def test_auto_finds_the_planted_number(themes):
    texts = tickets(400, themes=[*THEMES, COOKING][:themes], words=4).texts
    assert len(TopicModel("auto", refits=0).fit(texts).topics_) == themes


@may_repeat_topics
def test_auto_says_when_there_is_no_structure(short):
    with pytest.warns(TopicWarning, match="shuffled") as said:
        model = TopicModel("auto", refits=0).fit(shuffled(short.texts))
    assert any("no number of topics fits" in str(warning.message) for warning in said)
    assert len(model.topics_) == 2


@may_have_short_topics
def test_a_keyword_topic_takes_its_subject_and_suggests_more(short):
    model = TopicModel(4, keywords={"Music": ["violin"]}, refits=0)
    is_music, shares = short.classes == 1, model.fit_transform(short.texts)
    assert ((shares.argmax(1) == 0) == is_music).mean() > 0.97
    assert model.transform(["Guitarists, pianists, concerts and orchestras"]).argmax() == 0
    music, *free = (topic["suggested"] for topic in model._run.results.topics)
    assert (len(music), free) == (8, [[], [], []])
    assert set(music) < set(THEMES[1].split()) - {"violin"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "topics", "least"), [("banking77", 77, 0.77), ("stackoverflow", 20, 0.77)]
)
def test_real_short_texts_are_sorted_as_people_did(real_data, name, topics, least):
    table = pd.read_parquet(real_data / f"{name}.parquet")
    table = table[table["split"] == "test"] if "split" in table else table
    shares = TopicModel(topics, refits=0).fit_transform(table["text"])
    assert nmi(table["label"], np.nan_to_num(shares).argmax(1)) > least


@pytest.mark.slow
def test_a_narrow_keyword_topic_does_not_swell(real_data):
    table = pd.read_parquet(real_data / "banking77.parquet").query("split == 'test'")
    model = TopicModel(20, keywords={"Crypto": "crypto", "Refunds": "refund"}, refits=0)
    found = np.bincount(np.nan_to_num(model.fit_transform(table["text"]), nan=-1).argmax(1))
    assert found[0] < 3 * table["text"].str.contains("crypto", case=False).sum()
    assert found[1] == pytest.approx(table["label"].str.contains("(?i)refund").sum(), rel=0.25)
