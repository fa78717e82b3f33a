"""Documents and words: reading, marking and searching."""

import re

import pandas as pd
import pytest

from tests.report.pages import POST, choose, column, search, topic_with
from tests.warned import may_find_no_structure, may_have_short_topics, may_repeat_topics
from topicpiece import TopicModel


def texts(page, place="#documents"):
    return page.locator(f"{place} .text").all_inner_texts()


def marks(page, place):
    return set(page.locator(f"{place} mark").all_inner_texts())


def test_documents_are_typical_paged_and_have_the_spreadsheets_rows(page, posts_run, posts):
    choose(page, number := topic_with(posts_run, "comet"))
    expected = TopicModel.load(posts_run).documents(number, top=10)
    assert {"comet", "orbit"} <= marks(page, "#documents")
    first = texts(page)
    page.click("#documents >> text=Next")
    assert first + texts(page) == expected["text"].tolist()
    row, key = re.match(r"Row (\d+) · id (\w+)", page.inner_text("#documents .source")).groups()
    assert posts.loc[int(row) - 2, ["id", "text"]].tolist() == [key, texts(page)[0]]


def test_a_paragraph_has_its_records_row_and_file(planted, cli, open_page, tmp_path):
    speeches = ["\n\n".join(planted.texts[row : row + 4]) for row in range(0, 160, 4)]
    files = {"a.csv": speeches[:20], "b.csv": speeches[20:]}
    for name, some in files.items():
        pd.DataFrame({"text": some}).to_csv(tmp_path / name, index=False)
    options = "--split", "paragraphs", "--topics", 4, "--refits", 0
    cli("fit", *(tmp_path / name for name in files), "--out", tmp_path / "run", *options)
    page = open_page(tmp_path / "run/report.html")
    sources = page.locator("#documents .source").all_inner_texts()
    for text, source in zip(texts(page), sources, strict=True):
        row, file, number = re.match(r"Row (\d+) of (\S+), paragraph (\d+)", source).groups()
        assert files[file][int(row) - 2].split("\n\n")[int(number) - 1] == text
    assert str(tmp_path) not in page.content()


def test_copies_of_a_post_count_once(page, posts_run):
    choose(page, topic_with(posts_run, "wheat"))
    read = texts(page)
    while page.get_attribute("#documents >> text=Next", "aria-disabled") == "false":
        page.click("#documents >> text=Next")
        read += texts(page)
    assert len(set(read)) == len(read) == 30
    assert read.count(POST) <= 1


def test_a_long_document_unfolds_whole(page, posts):
    longest = max(posts.text, key=len)
    search(page, " ".join(dict.fromkeys(longest.lower().replace(".", " ").split())))
    quote = page.locator("#found-documents blockquote", has=page.locator(".fold:visible"))
    assert len(quote.locator(".text").inner_text()) < 1000
    quote.locator(".fold").click()
    assert quote.locator(".text").inner_text() == longest


def test_a_search_takes_whole_words_in_any_inflection(page, posts_run, posts):
    farming = str(topic_with(posts_run, "wheat"))
    for query, pattern in (("women", "Women|woman"), ("war", "wars"), ("violins", "violin")):
        search(page, query)
        assert f"in {posts.text.str.contains(pattern).sum()} documents." in page.inner_text(
            "#found"
        )
        assert set() < marks(page, "#found-documents") <= set(pattern.split("|"))
        assert (farming == column(page, 1)[0]) == (query != "violins")


def test_a_count_says_what_it_counts(page, posts):
    search(page, "wheat barley")
    both = posts.text.str.contains("(?is)^(?=.*wheat)(?=.*barley)").sum()
    phrase = posts.text.str.contains(r"(?i)wheat\s+barley").sum()
    counts = f"in {both} documents. {phrase} of them have it as a phrase."
    assert (counts in page.inner_text("#found"), 0 < phrase < both) == (True, True)
    assert f"in {phrase} documents." in search(page, '"wheat barley"')
    assert "in 1 document." in search(page, '"café, at last"')
    assert "in 3 documents." in search(page, ").")
    typed = posts.text.str.contains("Women").sum()
    assert f"{typed} have it as you typed it, and the others as woman." in search(page, "women")
    page.evaluate("data.withShares = data.metrics.corpus.documents = 9000")
    page.evaluate("data.texts.documents[0].cut = true")
    found = search(page, "narwhal")
    assert (
        f"in 1 document of the {len(posts)} that this page holds (counting only the begin" in found
    )
    assert "no count of all 9,000" in found


@pytest.mark.parametrize("served", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_terms_are_found_as_terms_with_their_topics(served, posts_run, posts, request):
    get = request.getfixturevalue
    page = get("visit")(get("reader").address) if served else get("page")
    sky = str(topic_with(posts_run, "comet"))
    told = posts.text.str.contains("US told").sum()
    for query, count, marked in (
        ("US", told, {"US"}),
        ("IT", 3, {"IT"}),
        ("C++", 3, {"C++"}),
        ("us", told, {"US", "us"}),
        ("llms", 3, {"LLMs"}),
        ("Climate change", 3, {"climate", "change"}),
        ("oboe's café", 1, {"oboe’s", "cafe\u0301"}),
    ):
        page.fill("#search", query)
        page.locator("#found-count", has_text=f"“{query}” is in {count} document").wait_for()
        assert marks(page, "#found-documents") == marked
        if count == 3:
            assert sky == column(page, 1)[0]
            assert page.get_attribute("#found-topics a", "href") == f"#topic={sky}"

    page.fill("#search", "wheat")
    farming = topic_with(posts_run, "wheat")
    page.select_option("#in-topic", str(farming))
    page.select_option("[aria-label=stars]", "1")
    page.select_option("[aria-label='day from']", "2002-01")
    main = pd.read_parquet(posts_run / "documents.parquet").main_topic
    wanted = posts.text.str.contains("(?i)wheat") & (main == farming) & (posts.stars == 1)
    wanted &= posts.day >= "2002"
    page.locator("#found-count", has_text=f"in {wanted.sum()} documents with these").wait_for()
    page.click("#found-documents >> text=Next")
    page.locator("#found-documents .pager", has_text="6 to ").wait_for()
    assert set() < set(texts(page, "#found-documents")) <= set(posts.text[wanted])


def test_a_rare_word_is_found_and_an_absent_one_gets_a_message(page, posts_run):
    search(page, "narwhal")
    assert "narwhal occurs 1 time" in page.inner_text("#found")
    assert "A narwhal." in texts(page, "#found-documents")[0]
    assert column(page, 1) != []
    search(page, "violinx")
    assert "is in 0 documents" in (message := page.inner_text("#found"))
    assert (column(page, 1), "begin alike: violin" in message) == ([], True)
    page.fill("#search", "")
    page.wait_for_selector("#results", state="hidden")
    assert len(column(page, 1)) == 4


@may_repeat_topics
def test_terms_phrases_and_inflections_are_marked_as_the_model_reads_them(open_page, tmp_path):
    story = "The US told us that women fought climate change in Turkey, and ate turkeys."
    model = TopicModel(2, phrase_list=["climate change"], phrases=False, refits=0)
    model.fit([story, "violin piano drum flute opera"] * 30)
    model.report().save(tmp_path / "page.html")
    number = next(k for k, words in enumerate(model.topics_) if "women" in words[:5])
    page = open_page(tmp_path / "page.html", f"#topic={number}")
    found = marks(page, "#documents")
    assert {"US", "women", "fought", "climate change", "Turkey", "turkeys"} <= found
    assert not {"us", "that", "climate"} & found
    assert not re.search(r"[\^_]", page.inner_text("main"))


@may_have_short_topics
@may_repeat_topics
def test_a_negation_is_marked_whole_and_not_as_its_plain_word(open_page, tmp_path):
    texts = ["The plug doesn’t even work, and has no light.", "Works: lovely violin, piano, drum"]
    model = TopicModel(2, phrases=False, refits=0).fit(texts * 30)
    model.report().save(tmp_path / "page.html")
    number = next(k for k, words in enumerate(model.shown_topics_) if "not work" in words[:3])
    page = open_page(tmp_path / "page.html", f"#topic={number}")
    found = marks(page, "#documents")
    assert {"plug", "doesn’t even work", "no light"} <= found
    assert not {"work", "light"} & found
    page.fill("#search", "not work")
    page.wait_for_selector("#found-documents mark")
    assert marks(page, "#found-documents") == {"doesn’t", "work"}


def test_a_keyword_topic_shows_its_keywords(planted, open_page, tmp_path):
    texts = [text.replace("comet", "Milky Way") for text in planted.texts]
    model = TopicModel(4, keywords={"Sky": ["Milky Way", "orbit"]}, refits=0).fit(texts)
    model.report().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html", "#topic=0")
    assert page.inner_text("#topic") == "0 · Sky"
    assert "your keywords: Milky Way, orbit." in page.inner_text("#about")


@may_have_short_topics
@may_repeat_topics
@may_find_no_structure
def test_a_script_without_spaces_is_marked_and_searched(open_page, tmp_path):
    corpus = ["我们的经济发展需要银行和市场。", "足球比赛的球员赢得冠军。"] * 20
    TopicModel(2, language="zh", refits=0).fit(corpus).report().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert marks(page, "#documents") & {"银行", "冠军"}
    search(page, "银行")
    assert "in 20 documents" in page.inner_text("#found")
