import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import TopicModel
from topicpiece.knowledge.titles import with_titles

SAMPLES = Path(__file__).parents[1] / "run/samples"


def titles_of(*topics):
    given = [{"topic": k, "words": words, "shown": words} for k, words in enumerate(topics)]
    return [topic["title"] for topic in with_titles(given)]


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("nuclear|weapon|nuclear weapons|treaty|NPT", "Nuclear weapons, treaty, NPT"),
        ("terrorism|terrorist|drug|crime", "Terrorism, drug, crime"),
        ("Iraq|Iran|Iraqi|Kuwait", "Iraq, Iran, Kuwait"),
        ("democracy|vote|citizen|free|direct democracy", "Democracy, vote, citizen"),
        ("iPod|music", "iPod, music"),
        (
            "Millennium Development Goals|poverty|sanitation",
            "Millennium Development Goals, poverty",
        ),
        ("铁路|车站|列车|线路", "铁路, 车站, 列车"),
        ("sea", "Sea"),
    ],
)
def test_a_title_says_each_thing_once(words, title):
    assert titles_of(words.split("|")) == [title]


def test_titles_differ_even_where_topics_do_not():
    rng, words = np.random.default_rng(0), ["sea", "ship", "sea ship", "port", "Port", "_"]
    for _ in range(50):
        topics = [rng.permutation(words)[: rng.integers(7)].tolist() for _ in range(12)]
        terms = {frozenset(title.casefold().split(", ")) for title in titles_of(*topics)}
        assert len(terms) == len(topics)


def test_a_topic_with_no_name_shows_its_title_everywhere(run, cli, tmp_path):
    topics = json.loads((run / "topics.json").read_text())
    titles, model = [topic["title"] for topic in topics], TopicModel.load(run)
    assert (model.titles_, model.labels_) == (titles, [None] * 4)
    assert all(set(t["title"].lower().split(", ")) <= set(t["words"][:3]) for t in topics)
    cli("topics", run, "--out", *(tmp_path / f"t.{end}" for end in ("csv", "tex", "svg")))
    table = pd.read_csv(tmp_path / "t.csv")
    assert (table["label"].isna().all(), table["title"].tolist()) == (True, titles)
    assert pd.read_csv(run / "topics.csv")["title"].tolist() == titles
    files = run / "report.html", tmp_path / "t.tex", tmp_path / "t.svg"
    for text in (cli("name", run).output, *(path.read_text("utf-8") for path in files)):
        assert all(title in text for title in titles)


@pytest.mark.parametrize("sample", ["format-1-bpe", "format-1-dmr-edited", "format-1-inttm"])
def test_a_stored_run_gets_titles_as_it_opens(sample):
    stored = json.loads((SAMPLES / sample / "topics.json").read_text())
    model = TopicModel.load(SAMPLES / sample)
    assert model.labels_ == [topic["label"] for topic in stored]
    assert [title.lower().split(", ")[0] for title in model.titles_] == [
        topic["words"][0] for topic in stored
    ]
    # That release's probability was not calibrated.
    assert model.topic_table().filter(["probability"]).isna().all(axis=None)
