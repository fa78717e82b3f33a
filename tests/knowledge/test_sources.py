import bz2
import gzip
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicpiece import InputError, TopicModel
from topicpiece.knowledge import articles, source
from topicpiece.knowledge.discovery import discover
from topicpiece.knowledge.opening import open_source
from topicpiece.knowledge.source import Source
from topicpiece.settings import CleaningSettings
from topicpiece.support import cache_space
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus

CLEANER = Cleaner.from_settings(CleaningSettings())
TEXTS = {"Ships": "The ships left the harbour. A ship sank.", "NA": "Violins and a violin"}
COUNTS = {"Ships": {"ship": 2, "left": 1, "harbour": 1, "sink": 1}, "NA": {"violin": 2}}
PAGE = """<page><title>{}</title><ns>{}</ns><id>1</id>{}<revision><id>1</id>
<timestamp>2020-01-01T00:00:00Z</timestamp><text>{}</text></revision></page>"""
DUMP = f"""<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">
<siteinfo><sitename>Wikipedia</sitename><dbname>enwiki</dbname><namespaces>
<namespace key="0" case="first-letter" /><namespace key="1" case="first-letter">Talk</namespace>
</namespaces></siteinfo>
{PAGE.format("Ships", 0, "", "{{Infobox|x=box}}[[File:A.png|thumb|photo]]The '''ships''' left the [[Port|harbour]].&lt;ref&gt;Smith&lt;/ref&gt; A ship sank. [[Category:Navy]]")}
{PAGE.format("Talk:Ships", 1, "", "quarrel")}
{PAGE.format("Boats", 0, '<redirect title="Ships" />', "#REDIRECT [[Ships]]")}
{PAGE.format("NA", 0, "", TEXTS["NA"])}
</mediawiki>"""  # noqa: E501


def contents(built):
    return {
        title: {part.words[word]: count for word, count in enumerate(row) if count}
        for part in built.parts()
        for title, row in zip(part.titles, part.counts.toarray(), strict=True)
    }


@pytest.fixture
def inputs(tmp_path):
    rows = [("Ships", "The ships left the harbour."), *list(TEXTS.items())[1:]]
    table = pd.DataFrame([*rows, ("Ships", "A ship sank."), ("Nothing", "it is")])
    table.to_csv(tmp_path / "table.csv", header=["Title", "text"], index=False)
    (tmp_path / "folder").mkdir()
    for title, text in TEXTS.items():
        (tmp_path / "folder" / f"{title}.txt").write_text(text)
    (tmp_path / "dump.xml").write_text(DUMP)
    (tmp_path / "dump.xml.bz2").write_bytes(bz2.compress(DUMP.encode()))
    lines = "Ships ships 1 left 1 harbour 1 the 2 ship 1 sank 1 whale 0\r\nNA Violins 2\r\n"
    (tmp_path / "counts.dat").write_text(lines)
    return tmp_path


@pytest.mark.parametrize("name", ["table.csv", "folder", "dump.xml", "dump.xml.bz2", "counts.dat"])
def test_every_input_gives_the_same_source(name, inputs, cli):
    cli("knowledge", "build", inputs / name, "--out", inputs / "new/source")
    assert contents(Source(inputs / "new/source")) == COUNTS
    assert contents(open_source(str(inputs / name), CLEANER)) == COUNTS


def test_page_views_keep_the_popular(inputs, cli):
    views = "de NA 90 0\nen NA 4 0\nen Ships 3 0\nen.m Ships 2 0\n"
    (inputs / "views.gz").write_bytes(gzip.compress(views.encode()))
    options = "--out", inputs / "source", "--page-views", inputs / "views.gz", "--min-views"
    cli("knowledge", "build", inputs / "dump.xml", *options, 5)
    assert (
        "--min-views"
        in cli("knowledge", "build", inputs / "dump.xml", *options, 6, status=2).errors
    )
    assert list(contents(Source(inputs / "source"))) == ["Ships"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text\nships and boats\n", "needs a title"),
        ("a.txt", "Ships are large boats\n", "label word count"),
        ("a.dat", "0 0_1 4\n", "--pretokenized"),
        ("a.xml", DUMP[:600], "damaged"),
        ("a.xml", "<html><p>ships</p></html>", "not a MediaWiki"),
        ("a.xml.bz2", DUMP, "damaged"),
    ],
)
def test_bad_articles(name, content, message, cli, tmp_path):
    (tmp_path / name).write_text(content)
    errors = cli(
        "knowledge", "build", tmp_path / name, "--out", tmp_path / "source", status=2
    ).errors
    assert message in errors
    assert len(list(tmp_path.iterdir())) == 1


def test_a_users_file_is_not_replaced(inputs, cli):
    cli("knowledge", "build", inputs / "folder", "--out", inputs / "table.csv", status=2)
    assert (inputs / "table.csv").read_text().startswith("Title")


def test_a_source_that_cannot_serve(inputs, cli, monkeypatch):
    path, build = inputs / "source", ("knowledge", "build", inputs / "folder", "--out")
    cli(*build, path, "--no-lemmatize")
    with pytest.raises(InputError, match="another lemmatize than"):
        open_source(str(path), CLEANER)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        open_source(str(path), CLEANER)
    with monkeypatch.context() as patch:
        patch.setattr(source, "FORMAT_VERSION", 99)
        cli(*build, path)
    with pytest.raises(InputError, match="Upgrade"):
        open_source(str(path), CLEANER)


def test_changed_articles_are_not_served_from_the_cache(inputs):
    open_source(str(inputs / "folder"), CLEANER)
    (inputs / "folder/NA.txt").write_text("trumpet")
    assert contents(open_source(str(inputs / "folder"), CLEANER))["NA"] == {"trumpet": 1}


def test_the_released_format_still_opens():
    """The sample was written by the release that introduced its format. Never rewrite it."""
    sample = Path(__file__).parent / "samples/format-1"
    assert contents(open_source(str(sample), CLEANER)) == COUNTS


def test_wikipedia_is_built_once_from_the_hubs_layout(planted, tmp_path, monkeypatch):
    from huggingface_hub import constants

    from tests.planted import TITLES, planted_articles

    repository, revision = tmp_path / "datasets--wikimedia--wikipedia", "a" * 40
    shards = repository / "snapshots" / revision / "20231101.en"
    shards.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(revision)
    rows = [("1", "url", title, f"{text} " * 50) for title, text in planted_articles().items()]
    rows.append(("2", "url", "Stub", " ".join(planted.topics[0])))
    table = pd.DataFrame(rows, columns=["id", "url", "title", "text"])
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "cache"))

    table[:2].to_parquet(shards / "train-00000-of-00002.parquet")
    with pytest.raises(InputError, match="all of wikimedia/wikipedia"):
        open_source("wikipedia", CLEANER)
    table[2:].to_parquet(shards / "train-00001-of-00002.parquet")
    assert list(contents(open_source("wikipedia", CLEANER))) == list(planted_articles())
    shutil.rmtree(repository)
    model = TopicModel(model="inttm", knowledge="wikipedia").fit(planted.texts)
    assert sorted(model.labels_) == sorted(TITLES)


@pytest.mark.parametrize("seed", range(3))
def test_discovery_keeps_the_highest_cosines(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    counts, wanted = rng.poisson(0.4, (50, 30)) + np.eye(50, 30, dtype=int), rng.poisson(2, 30)
    counts, wanted[20:] = counts[counts.any(1)], 0
    lines = (
        f"t{a} " + " ".join(f"w{w} {n}" for w, n in enumerate(r)) for a, r in enumerate(counts)
    )
    (tmp_path / "a.dat").write_text("\n".join(lines))
    monkeypatch.setattr(articles, "_PART_ARTICLES", 7)
    cleaner = Cleaner.from_settings(CleaningSettings(pretokenized=True))
    corpus = Corpus.from_words([Counter({f"w{w}": n for w, n in enumerate(wanted)}).elements()])
    library = discover(open_source(str(tmp_path / "a.dat"), cleaner), corpus, cleaner, 12)

    idf = np.log((len(counts) + 1) / ((counts > 0).sum(0) + 0.5))
    cosines = (counts * idf) @ (wanted * idf) / np.linalg.norm(counts * idf, axis=1)
    best = np.sort(np.argsort(-cosines)[:12])
    assert library.titles == [f"t{article}" for article in best]
    columns = [int(word[1:]) for word in corpus.words]
    np.testing.assert_array_equal(library.counts.toarray(), counts[best][:, columns])


def test_an_open_source_outlasts_the_clearing_of_the_cache(inputs, on_disk, monkeypatch):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(inputs / "cache"))
    opened = open_source(str(inputs / "folder"), CLEANER)
    assert cache_space.clear() and not opened.path.exists()
    assert contents(opened) == COUNTS
