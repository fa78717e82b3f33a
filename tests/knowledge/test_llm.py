"""`name --llm`, against a server of the tests' own on loopback."""

import json

import pandas as pd
import pytest

from tests.knowledge.conftest import Handler, said
from tests.planted import HOSTILE, planted_articles
from topicpiece import InputError, TopicModel
from topicpiece.knowledge.llm import prompt
from topicpiece.knowledge.llm import server as client

KEY = "key-0123456789"


def topics_of(run):
    return json.loads((run / "topics.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_names_are_marked_wherever_they_go(run, server, cli, planted_csv, tmp_path, open_page):
    cli("edit", run, "--rename", 0, "Mine")
    output, errors = cli("name", run, *server.options)
    assert "typical texts" in errors
    assert server.url in errors
    mine, *topics = topics_of(run)
    assert (mine["label"], mine["model_labelled"]) == ("Mine", False)
    for topic in topics:
        word = topic["words"][0]
        assert (topic["label"], topic["description"]) == (f"On {word}", f"All about {word}.")
        assert (topic["model_labelled"], topic["llm"]) == (True, "mock")
        assert f"On {word} *" in output
    assert "* Model-labelled" in output

    names = "t.csv", "t.md", "t.tex", "t.svg"
    cli("topics", run, "--out", *(tmp_path / name for name in names))
    for name in names[1:]:
        assert (tmp_path / name).read_text("utf-8").count("(model-labelled)") == 3
    page = open_page(run / "report.html")
    for part, mark in (("#rows", "(model-labelled)"), ("#tree", "(model-"), ("#map svg", "*")):
        assert page.text_content(part).count(mark) == 3
    for table in (pd.read_csv(run / "topics.csv"), pd.read_csv(tmp_path / "t.csv")):
        assert table["model_labelled"].tolist() == [False, True, True, True]
    cli("transform", run, planted_csv, "--out", tmp_path / "new.parquet")
    for path in (run / "documents.parquet", tmp_path / "new.parquet"):
        table = pd.read_parquet(path).dropna(subset="main_label")
        assert table["main_model_labelled"].tolist() == (table["main_label"] != "Mine").tolist()
    assert json.loads(cli("evaluate", run, "--json").output)["topics"] == [mine, *topics]
    cli("edit", run, "--rename", 0, "")
    assert topics_of(run)[0]["model_labelled"]


def test_it_sends_what_it_says(run, server, planted, capsys):
    model = TopicModel.load(run).name_topics(llm="mock", llm_url=server.url.removesuffix("/v1"))
    assert server.url in capsys.readouterr().err
    main = dict(zip(planted.texts, planted.main_topics, strict=True))
    for words, request in zip(model.topics_, server.seen, strict=True):
        *extracts, sent = request["messages"][-1]["content"].split("\n")
        assert (request["path"], request["model"]) == ("/v1/chat/completions", "mock")
        assert (sent, len(set(extracts))) == (f"Words: {', '.join(words[:15])}", 4)
        for extract in extracts:
            assert words[0] in planted.topics[main[json.loads(extract.removeprefix("Extract: "))]]


def test_a_run_without_texts_sends_none(planted, server, capsys):
    model = TopicModel(4, keep_text=False, refits=0).fit(planted.texts)
    assert all(model.name_topics(llm="mock", llm_url=server.url).labels_)
    assert "no texts" in capsys.readouterr().err
    assert "Extract:" not in json.dumps(server.seen)


def test_only_our_own_key_is_sent_and_it_is_never_kept(run, server, cli, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-server")
    monkeypatch.setenv("http_proxy", server.url)  # to which the path would come as a whole URL
    monkeypatch.setenv("no_proxy", "")
    cli("name", run, *server.options)
    assert {(r["path"], r["headers"].get("Authorization")) for r in server.seen} == {
        ("/v1/chat/completions", None)
    }
    monkeypatch.setenv(client.KEY, KEY)
    server.script = [said(f"Name: {KEY}"), (401, {"error": {"message": f"Wrong key {KEY}"}})]
    printed = [cli("name", run, *server.options, status=status) for status in (2, 0)]
    assert client.KEY in printed[0].errors
    assert server.seen[-1]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(printed)
    assert not any(KEY.encode() in content for content in contents(tmp_path).values())


def test_a_redirect_is_not_followed(run, server, cli):
    server.script = [(307, {}, ("Location", f"{server.url}/elsewhere"))]
    errors = cli("name", run, *server.options, status=2).errors
    assert "/elsewhere" in errors
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://llm.invalid/v1", "unencrypted"),
        ("https://me:secret@llm.invalid/v1", "no user or password"),
        *((url, "must be an address") for url in ("localhost:8080", "", "http://[")),
    ],
)
def test_an_unsafe_address_is_refused_before_anything_is_sent(url, message, monkeypatch):
    monkeypatch.setenv(client.KEY, KEY)
    with pytest.raises(InputError, match=message) as caught:
        client.Server("mock", url)
    assert "secret" not in str(caught.value)


def test_a_failure_half_way_loses_nothing(run, server, cli):
    before = contents(run)
    server.script = [None, (429, {}), None, *[(503, {})] * 4]
    errors = cli("name", run, *server.options, status=2).errors
    assert "2 answers so far" in errors
    assert contents(run) == before
    server.seen.clear()
    cli("name", run, *server.options)
    assert len(server.seen) == 2
    assert [t["label"] for t in topics_of(run)] == [f"On {t['words'][0]}" for t in topics_of(run)]
    cli("name", run, *server.options)
    assert len(server.seen) == 6


@pytest.mark.parametrize(
    ("script", "message"),
    [([(200, "a page")], "OpenAI-compatible"), ([said(None)] * 4, "gave no name"), (0, "running")],
)
def test_a_useless_server_changes_nothing(script, message, run, server, cli, monkeypatch):
    server.script, before = script, contents(run)
    if not script:
        monkeypatch.setattr(Handler, "do_POST", lambda _: None)  # it hangs up
    errors = cli("name", run, *server.options, status=2).errors
    assert message in errors
    assert contents(run) == before


def test_a_topic_with_no_answer_keeps_its_name(run, server, cli, articles_csv):
    cli("name", run, "--knowledge", articles_csv)
    before = [topic["label"] for topic in topics_of(run)]
    # First the options are refused, as by a reasoning model, and then one topic, as by a filter.
    server.script = [(400, {}), None, (400, {"error": {"message": "filtered"}})]
    errors = cli("name", run, *server.options).errors
    assert "no name for topic 1" in errors
    assert "filtered" in errors
    first, second, *_ = topics_of(run)
    assert (second["label"], second["model_labelled"]) == (before[1], False)
    assert (first["probability"], first["runners_up"][0]["label"]) == (None, before[0])
    assert ["temperature" in request for request in server.seen] == [True] + [False] * 4


def test_with_a_source_the_model_names_what_no_article_fits(run, server):
    articles = pd.DataFrame(planted_articles().items(), columns=["title", "text"])
    model, fewer = TopicModel.load(run), articles[articles["title"] != "Farming"]
    table = model.name_topics(fewer, llm="mock", llm_url=server.url).topic_table()
    assert table["model_labelled"].tolist() == table["label"].str.startswith("On ").tolist()
    assert (table["model_labelled"].sum(), table["description"].notna().all()) == (1, True)
    again = model.name_topics(articles).topic_table()
    assert (again["model_labelled"].any(), again["description"].notna().all()) == (False, True)


def test_a_source_leaves_the_models_names_where_no_article_fits(run, server, open_page):
    articles = pd.DataFrame(planted_articles().items(), columns=["title", "text"])
    model = TopicModel.load(run).name_topics(llm="mock", llm_url=server.url)
    table = model.name_topics(articles[articles["title"] != "Farming"]).topic_table()
    assert table["model_labelled"].tolist() == table["label"].str.startswith("On ").tolist()
    assert (table["model_labelled"].sum(), table["label"].notna().all()) == (1, True)
    model.save(run, overwrite=True)
    assert open_page(run / "report.html").text_content("#rows").count("(model-labelled)") == 1


THINKING = "The user wants two lines.\nName: two to five words\nDescription: one sentence\nSo"


def reply_of(server, *script):
    server.script = list(script)
    return client.Server("mock", server.url).reply(prompt.messages(["sea"], []))


@pytest.mark.parametrize("cut", [THINKING, "", None, "Name: Ships and"])
def test_a_reply_that_was_cut_off_is_asked_for_again_and_is_never_a_name(cut, server):
    assert reply_of(server, said(cut, "length")).startswith("Name: On sea")
    assert ["max_tokens" in request for request in server.seen] == [True, False]
    with pytest.raises(prompt.Refused, match="cut off"):
        reply_of(server, *[said(cut, "length")] * 2)


def test_the_form_of_the_answer_is_no_answer():
    assert prompt.answer_in(THINKING) is None
    assert prompt.answer_in(f"{THINKING}\nName: Ships\nDescription: At sea.") == (
        "Ships",
        "At sea.",
    )
    assert prompt.finished_lines(THINKING) == prompt.finished_lines("Name: Ships an") == ""
    assert prompt.finished_lines("Name: Ships\nDescription: At") == "Name: Ships"


def test_a_reply_in_parts(server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": THINKING}]}
    assert reply_of(server, said([thought, {"type": "text", "text": "Name: Sea"}])) == "Name: Sea"


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"error": {"code": 402, "message": "No credit"}}),
        (200, {"error": {"message": "Provider failed", "metadata": {"raw": "No credit"}}}),
        (
            200,
            {"choices": [{"message": {"content": "Name: S"}, "error": {"message": "No credit"}}]},
        ),
        (200, {"detail": "No credit"}),
        (404, {"error": "No credit"}),
        (403, [{"error": {"code": 403, "message": "No credit"}}]),
    ],
)
def test_the_servers_error_is_shown(reply, server):
    with pytest.raises(InputError, match="No credit"):
        reply_of(server, reply)


def test_a_limit_by_the_minute_is_waited_out(server):
    busy = [(429, [{"error": {"message": "Quota"}}]), (200, {"error": {"code": 429}})]
    assert reply_of(server, *busy * 2).startswith("Name: On sea")
    assert sum(server.waits) > 60
    reply_of(server, (429, {}, ("Retry-After", "17")))
    assert server.waits[-1] == 17
    with pytest.raises(InputError, match=r"429 \(Quota\)"):
        reply_of(server, *busy[:1] * 6)


def test_a_merged_topic_has_no_members_description(run, server):
    model = TopicModel.load(run).name_topics(llm="mock", llm_url=server.url)
    with pytest.warns(UserWarning, match="keeps the name"):
        table = model.merge_topics(0, 1).topic_table()
    assert table["description"].isna().tolist() == [True, False, False]
    assert table["model_labelled"].all()
    assert model.reset_topics().topic_table()["description"].notna().all()


def test_replies_stay_text(run, server, cli, open_page):
    server.script = [said(f"Name: {HOSTILE[k]}\nDescription: {HOSTILE[k]}") for k in (0, 1, 1, 3)]
    cli("name", run, *server.options)
    labels = TopicModel.load(run).labels_
    assert (labels[:2], len(set(labels))) == (HOSTILE[:2], 4)
    assert pd.read_csv(run / "topics.csv")["description"][1] == "'=cmd()"
    page = open_page(run / "report.html")
    page.locator("#rows tr", has_text="alert(1)").click()
    assert page.inner_text("#description") == f"{HOSTILE[0]} (model-labelled, by mock)"


def test_an_address_needs_a_model(run, server, cli):
    errors = cli("name", run, "--llm-url", server.url, status=2).errors
    assert "needs --llm" in errors
    assert server.seen == []


@pytest.mark.slow
def test_a_model_from_the_hub_runs_here(run, hub, cli, tmp_path):
    errors = cli("name", run, "--llm", tmp_path, status=2).errors
    assert "--llm-url" in errors
    hub(name := "HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    cli("edit", run, "--merge", 0, 1, "--merge", 2, 3)
    errors = cli("name", run, "--llm", name).errors
    assert "no text leaves" in errors
    assert any(topic["model_labelled"] and topic["llm"] == name for topic in topics_of(run))
