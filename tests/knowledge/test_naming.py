import json

import numpy as np
import pandas as pd
import pytest

from tests.planted import THEMES, TITLES, planted_articles
from topicpiece import TopicModel


def topics_of(run):
    return json.loads((run / "topics.json").read_text())


def write_articles(articles, path):
    pd.DataFrame(articles.items(), columns=["title", "text"]).to_csv(path, index=False)
    return path


def test_names_are_stored_printed_and_kept_by_evaluate(run, articles_csv, cli):
    output = cli("name", run, "--knowledge", articles_csv).output
    assert all(title in output for title in TITLES)
    topics = topics_of(run)
    assert sorted(topic["label"] for topic in topics) == sorted(TITLES)
    farming = next(topic for topic in topics if topic["label"] == "Farming")
    assert farming["runners_up"][0]["label"] == "Cooking"
    assert 1 >= farming["confidence"] > 0.5 > farming["runners_up"][0]["confidence"] > 0
    assert farming["probability"] > 0.9
    assert pd.read_csv(run / "topics.csv")["label"].tolist() == TopicModel.load(run).labels_
    again = json.loads(cli("evaluate", run, "--recovery", "hmean", "--json").output)["topics"]
    assert [topic["label"] for topic in again] == [topic["label"] for topic in topics]


def test_a_topic_with_no_fitting_article_stays_unnamed(run, articles_csv, cli, tmp_path):
    cli("name", run, "--knowledge", articles_csv)
    articles = planted_articles()
    del articles["Farming"]
    source = write_articles(articles, tmp_path / "fewer.csv")
    first = topics_of(run)
    assert "keep their names" in cli("name", run, "--knowledge", source).errors
    assert [t["label"] for t in topics_of(run)] == [t["label"] for t in first]
    assert next(t for t in first if t["label"] == "Farming") in topics_of(run)
    cli("name", run, "--knowledge", source, "--reset")
    (unnamed,) = (topic for topic in topics_of(run) if topic["label"] is None)
    assert ("barley" in unnamed["words"][:12], unnamed["confidence"]) == (True, None)
    assert unnamed["runners_up"][0]["label"] == "Cooking"
    assert unnamed["no_article"] > 0.5 > unnamed["runners_up"][0]["probability"]
    cli("name", run, "--knowledge", source, "--min-confidence", 0)
    assert topics_of(run)[unnamed["topic"]]["label"] == "Cooking"


def test_a_second_source_replaces_only_the_names_that_it_has(run, articles_csv, cli, tmp_path):
    cli("name", run, "--knowledge", articles_csv)
    source = write_articles({"Crops": planted_articles()["Farming"]}, tmp_path / "second.csv")
    cli("name", run, "--knowledge", source)
    assert {topic["label"] for topic in topics_of(run)} == {*TITLES, "Crops"} - {"Farming"}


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
    errors = cli("name", run, "--knowledge", source, status=2).errors
    assert "same language" in errors
    assert topics_of(run) == before


def test_the_articles_and_none_share_a_probability_of_one(run, tmp_path):
    """With so few articles, the runners-up are all that have a word of the topic."""
    rng, words = np.random.default_rng(0), " ".join(THEMES).split()
    model = TopicModel.load(run)
    for trial in range(4):
        articles = {f"Code {n}": " ".join(rng.choice(words, 4 + 8 * n)) for n in range(3)}
        model.name_topics(write_articles(articles, tmp_path / f"{trial}.csv")).save(
            run, overwrite=True
        )
        for topic in topics_of(run):
            offered = [topic["probability"] or 0, *(n["probability"] for n in topic["runners_up"])]
            assert sum(offered) + topic["no_article"] == pytest.approx(1, abs=1e-3)
            assert topic["label"] is None or topic["probability"] >= 0.5


def test_words_that_cleaning_drops_count_against_a_title(run, cli, tmp_path):
    text = " ".join(THEMES[1].split()[:8])
    articles = planted_articles() | {"U2 at 40: Violin": text, "Violin": text, "My Violin": text}
    cli("name", run, "--knowledge", write_articles(articles, tmp_path / "twins.csv"))
    (music,) = (topic for topic in topics_of(run) if "violin" in topic["words"][:12])
    ranked = [music["source"], *(name["label"] for name in music["runners_up"])]
    assert [title for title in ranked if title][:3] == ["Violin", "My Violin", "U2 at 40: Violin"]


@pytest.mark.slow
def test_inttm_names_every_topic_and_says_which_to_doubt(planted, tmp_path):
    articles = planted_articles()
    del articles["Farming"]
    source = write_articles(articles, tmp_path / "fewer.csv")
    model = TopicModel(model="inttm", knowledge=source, tokenizer="word", xi=1, epochs=60)
    table = model.fit(planted.texts).topic_table()
    true = table["label"].isin(TITLES) & (table["share"] > 0.15)
    farming = table["words"].str.contains("barley") & (table["share"] > 0.15)
    assert (true.sum(), farming.sum(), table["label"].notna().all()) == (3, 1, True)
    assert table["probability"][true].min() > 0.9 > 0.5 > table["probability"][farming].max()


def test_inttm_takes_the_subject_before_a_narrow_article_on_its_words(planted, tmp_path):
    """The narrow one has the higher cosine, but the topic never uses its title."""
    words = THEMES[1].split()
    articles = planted_articles()
    del articles[TITLES[1]]
    articles["Zanzibar Festival"] = " ".join(words)
    articles["Violin"] = " ".join([*words, *["maple", "varnish", "luthier"] * 2])
    source = write_articles(articles, tmp_path / "narrow.csv")
    model = TopicModel(model="inttm", knowledge=source, tokenizer="word", epochs=60)
    table = model.fit(planted.texts).topic_table()
    music = table["words"].str.contains("violin") & (table["share"] > 0.15)
    assert table["label"][music].tolist() == ["Violin"]


def test_a_renamed_topic_is_exported_without_its_articles_probability(run, articles_csv, cli):
    cli("name", run, "--knowledge", articles_csv)
    cli("edit", run, "--rename", 1, "Mine")
    table = TopicModel.load(run).topic_table()
    assert table["probability"].isna().tolist() == [False, True, False, False]


def test_reset_takes_away_all_names_but_the_users(run, articles_csv, cli):
    cli("edit", run, "--rename", 1, "Mine")
    before = topics_of(run)
    output = cli("name", run, "--knowledge", articles_csv).output
    assert ("3 of 4 topics" in output, "Mine (" in output) == (True, False)
    named = topics_of(run)
    cli("name", run)
    assert topics_of(run) == named
    cli("name", run, "--reset")
    assert topics_of(run) == before


@pytest.mark.slow
def test_probable_names_are_right_with_half_of_the_articles_removed(real_data):
    from benchmarks.corpora import Corpora
    from benchmarks.judged import wiki25
    from topicpiece.knowledge.naming import name_topics

    found = wiki25(Corpora(real_data), 0)
    true, sure, right = sorted(set().union(*found.right.values())), [], set()
    for removed in (true[::2], true[1::2]):
        matcher = found.matcher(found.titles - set(removed))
        for k, name in enumerate(name_topics(found.run.recoverer.topic_word, matcher, 10, 0.2)):
            right |= {name["source"]} & found.right[k]
            if name["source"] and name["probability"] >= 0.9:
                sure.append(name["source"] in found.right[k])
    assert (len(sure) >= 5, np.mean(sure) >= 0.85, len(right) > len(true) / 2) == (True,) * 3
