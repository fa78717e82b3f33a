import json

import pandas as pd

from tests.planted import TITLES, planted_articles
from topicpiece import TopicModel


def topics_of(run):
    return json.loads((run / "topics.json").read_text())


def write_articles(articles, path):
    pd.DataFrame(articles.items(), columns=["title", "text"]).to_csv(path, index=False)
    return path


def test_names_are_stored_printed_and_kept_by_evaluate(run, articles_csv, cli):
    status, output, _ = cli("name", run, "--knowledge", articles_csv)
    assert (status, all(title in output for title in TITLES)) == (0, True)
    topics = topics_of(run)
    assert sorted(topic["label"] for topic in topics) == sorted(TITLES)
    farming = next(topic for topic in topics if topic["label"] == "Farming")
    assert farming["runners_up"][0]["label"] == "Cooking"
    assert 1 >= farming["confidence"] > 0.5 > farming["runners_up"][0]["confidence"] > 0
    assert farming["probability"] > 0.9
    assert pd.read_csv(run / "topics.csv")["label"].tolist() == TopicModel.load(run).labels_
    again = json.loads(cli("evaluate", run, "--recovery", "hmean", "--json")[1])["topics"]
    assert [topic["label"] for topic in again] == [topic["label"] for topic in topics]


def test_a_topic_with_no_fitting_article_stays_unnamed(run, articles_csv, cli, tmp_path):
    cli("name", run, "--knowledge", articles_csv)
    articles = planted_articles()
    del articles["Farming"]
    source = write_articles(articles, tmp_path / "fewer.csv")
    cli("name", run, "--knowledge", source)
    (unnamed,) = (topic for topic in topics_of(run) if topic["label"] is None)
    assert ("barley" in unnamed["words"][:12], unnamed["confidence"]) == (True, None)
    assert unnamed["runners_up"][0]["label"] == "Cooking"
    cli("name", run, "--knowledge", source, "--min-confidence", 0)
    assert topics_of(run)[unnamed["topic"]]["label"] == "Cooking"


def test_topics_that_share_a_source_are_told_apart(run, cli, tmp_path):
    articles = planted_articles()
    articles["=Sea & sky"] = f"{articles.pop('Seafaring')} {articles.pop('Astronomy')}"
    cli("name", run, "--knowledge", write_articles(articles, tmp_path / "joined.csv"))
    shared = [topic for topic in topics_of(run) if topic["source"] == "=Sea & sky"]
    other, closest = sorted(shared, key=lambda topic: topic["confidence"])
    assert closest["label"] == "=Sea & sky"
    assert other["label"] == f"=Sea & sky: {', '.join(other['words'][:2])}"
    assert pd.read_csv(run / "topics.csv")["label"][closest["topic"]] == "'=Sea & sky"


def test_a_source_with_no_word_of_the_corpus(run, cli, tmp_path):
    before = topics_of(run)
    source = write_articles({"Käse": "Käse ist ein Milcherzeugnis"}, tmp_path / "other.csv")
    status, _, errors = cli("name", run, "--knowledge", source)
    assert (status, "same language" in errors, topics_of(run)) == (2, True, before)
