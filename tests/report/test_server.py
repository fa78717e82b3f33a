"""The server's calls, and whom it answers."""

import os
import re
import shutil
import socket
import subprocess
import sys

import pandas as pd
import psutil
import pytest

from tests.report.pages import Client, RefusedError, topics_of
from topicpiece import TopicModel
from topicpiece.report.content import content
from topicpiece.run.run import Run
from topicpiece.server import search
from topicpiece.support.errors import InputError


def words(text, **rules):
    """One term."""
    return [{"forms": [word], "cased": False, "inflected": False} | rules for word in text.split()]


def found(client, *terms, **narrowed):
    edition = client("overview")["edition"]
    given = {"ranges": [], "topic": None, "first": 0} | narrowed
    return client("search", edition=edition, terms=terms, **given)


@pytest.mark.parametrize("blocks", ["one", "many"])
def test_counts_are_those_of_a_plain_scan(blocks, posts, posts_run, serve, monkeypatch, request):
    if blocks == "many":
        request.getfixturevalue("on_disk")
        monkeypatch.setattr(search, "_BLOCK_WORDS", 2000)
    client = Client(serve(posts_run).address)
    for terms, patterns in (
        ([words("WHEAT")], [r"(?i)\bwheat\b"]),
        ([words("war")], [r"\bwar\b"]),
        ([words("war", inflected=True)], [r"\bwars?\b"]),
        ([words("women", inflected=True)], [r"(?i)\bwom[ae]n\b"]),
        ([words("US", cased=True)], [r"\bUS\b"]),
        ([words("it")], [r"(?i)\bit\b"]),
        ([words("c++")], [r"C\+\+"]),
        ([words("(C)")], [r"\(C\)"]),
        ([words("climate change")], [r"climate\s+change"]),
        ([words("wheat barley")], [r"(?i)wheat\s+barley"]),
        ([words("wheat"), words("violin")], ["(?i)wheat", "(?i)violin"]),
        ([words("oboe's café")], ["oboe’s cafe\u0301"]),  # at the end of the longest text
        ([words(".*")], [r"\.\*"]),
    ):
        scanned = sum(all(re.search(pattern, text) for pattern in patterns) for text in posts.text)
        assert found(client, *terms)["count"] == scanned, terms


def test_only_the_forms_in_the_found_texts_are_named(reader, posts):
    answer = found(reader, words("women", inflected=True), words("fear"))
    assert answer["count"] == posts.text.str.contains("Women fear").sum()
    assert answer["found"] == [[["women"]], [["fear"]]]


def test_a_phrase_does_not_run_from_one_text_into_the_next(reader, posts):
    across = f"{posts.text[0].split()[-1]} {posts.text[1].split()[0]}"
    within = posts.text.str.contains(f"(?i){re.escape(across)}").sum()
    assert found(reader, words(across))["count"] == within


def test_pages_have_every_text_of_a_filter_once_and_whole(reader, posts, posts_run):
    filters = {each["column"]: at for at, each in enumerate(reader("overview")["filters"])}
    main = pd.read_parquet(posts_run / "documents.parquet").main_topic
    topic = int(main[posts.text.str.len().idxmax()])
    wanted = posts.text[(main == topic) & posts.day.between("2001-01", "2003-12")]
    narrowed = {"ranges": [[filters["day"], 0, 35]], "topic": topic}
    pages = [found(reader, first=first, **narrowed) for first in range(0, len(wanted), 5)]
    read = {each["row"]: each["text"] for page in pages for each in page["documents"]}
    assert (read, pages[0]["count"]) == (wanted.to_dict(), len(wanted))


def test_the_served_parts_are_the_files(reader, posts_run):
    whole, overview = content(Run.load(posts_run)), reader("overview")
    assert [t["colour"] for t in overview["topics"]] == [t["colour"] for t in whole["topics"]]
    assert reader("map", edition=0) == whole["map"]
    assert reader("shares", edition=0, view=0, topic=2)["margins"] == [
        whole["prevalence"][0]["margins"][2]
    ]


def test_only_the_users_own_page_is_answered(reader):
    key, page = {"Authorization": f"Bearer {reader.token}"}, f"/?token={reader.token}"
    for method, path, headers in (
        ("GET", "/", {}),
        ("GET", "/?token=%C3%A9", {}),
        ("POST", "/api/overview", {}),
        ("POST", "/api/overview", {"Authorization": "Bearer wrong"}),
        ("GET", page, {"Host": "example.org"}),
        ("GET", page, {"Host": f"{reader.host}.example.org"}),
        ("POST", "/api/overview", key | {"Origin": "http://example.org"}),
        ("POST", "/api/overview", key | {"Origin": "http://127.0.0.1:1"}),
        ("POST", "/api/overview", key | {"Origin": "null"}),
    ):
        response, text = reader.sent(method, path, "{}", **headers)
        assert (response.status, reader.token in text, "wheat" in text) == (403, False, False)
    for path in ("/run.json", "/../posts.csv", "/api/close", "/api/_now"):
        assert {reader.sent(method, path, **key)[0].status for method in ("GET", "POST")} == {404}

    response, text = reader.sent("GET", page, Origin=f"http://{reader.host}")
    policy = response.headers["Content-Security-Policy"]
    assert (response.status, response.headers["Referrer-Policy"]) == (200, "no-referrer")
    assert ("unsafe" in policy, "frame-ancestors 'none'" in policy) == (False, True)
    assert (reader.token in text, "Set-Cookie" in response.headers) == (False, False)


def test_a_wrong_call_gets_its_cause(reader):
    for name, given, cause in (
        ("typical", {"edition": 0}, "400 .* takes edition, topic"),
        ("typical", {"edition": 0, "topic": "0"}, "400 .* takes"),
        ("typical", {"edition": 0, "topic": -1}, "400 There is no such topic"),
        ("documents", {"edition": 0, "rows": [10**6]}, "400 There is no such row"),
        ("map", {"edition": 7}, "409"),
        ("edit", {"edit": {"drop": 0}, "state": "old"}, "409"),
        ("edit", {"edit": {"drop": 9}, "state": reader("state")}, "400 .*topic 9"),
        ("edit", {"edit": {"burn": 0}, "state": reader("state")}, "400"),
    ):
        with pytest.raises(RefusedError, match=cause):
            reader(name, **given)
    with pytest.raises(RefusedError, match="up to 30 words"):
        found(reader, words("wheat " * 31))


def test_the_browser_is_started_with_an_address_that_works_once(posts_run, serve, monkeypatch):
    monkeypatch.setattr("webbrowser.open", (opened := []).append)
    (server := serve(posts_run)).show()
    client, ticket = Client(server.address), Client(opened[0]).token
    first, second = (client.sent("GET", f"/?token={ticket}")[0] for _ in range(2))
    assert (first.headers["Location"], second.status) == (f"/?token={client.token}", 403)


def test_a_name_leaves_the_numbers_and_a_merge_does_not(posts_copy, serve):
    client = Client(serve(posts_copy).address)
    named = client("edit", edit={"rename": 1, "label": "Mine"}, state=client("state"))
    assert (named["topics"][1]["label"], named["edition"]) == ("Mine", 0)
    merged = client("edit", edit={"merge": [0, 1]}, state=named["state"])
    with pytest.raises(RefusedError, match="409"):
        client("shares", edition=0, view=0, topic=1)
    assert len(client("map", edition=merged["edition"])["centres"]) == 3


def test_a_folder_that_cannot_be_written_is_still_read(posts_copy, serve, monkeypatch):
    real = os.access  # root may write anywhere
    monkeypatch.setattr(os, "access", lambda p, *a, **k: p != posts_copy and real(p, *a, **k))
    client = Client(serve(posts_copy).address)
    assert "open a copy" in client("overview")["served"]["readOnly"]
    assert found(client, words("narwhal"))["count"] == 1
    with pytest.raises(RefusedError, match="cannot write to"):
        client("edit", edit={"drop": 0}, state=client("state"))
    with pytest.raises(RefusedError, match="cannot write to"):
        client("sheet", place=None)


def test_the_command_names_what_stops_it(posts_run, cli, tmp_path):
    assert "is not a run folder" in cli("open", tmp_path, "--no-browser", status=2).errors
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "another --port" in cli("open", posts_run, "--port", port, status=2).errors


def test_a_model_follows_its_page(posts_run, tmp_path):
    model = TopicModel.load(posts_run).rename_topics({0: "Unsaved"})
    with pytest.raises(InputError, match="has other topics than this model"):
        model.open()
    with model.open(tmp_path / "run") as page:
        client = Client(page.address)
        assert f'src="{page.address}"' in page._repr_html_()
        policy = client.sent("GET", f"/?token={client.token}")[0].headers["Content-Security-Policy"]
        assert "frame-ancestors" not in policy
        client("edit", edit={"rename": 1, "label": "Paged"}, state=client("state"))
        assert model.labels_[:2] == ["Unsaved", "Paged"]
        model.rename_topics({2: "Here"})
        client("edit", edit={"rename": 3, "label": "Later"}, state=client("state"))
        assert model.labels_[2:] == ["Here", None]
    assert [t["label"] for t in topics_of(tmp_path / "run")] == ["Unsaved", "Paged", None, "Later"]


@pytest.mark.slow
def test_a_kill_loses_nothing_that_was_confirmed(posts_run, serve, visit, tmp_path):
    run = shutil.copytree(posts_run, tmp_path / "run")
    command = [sys.executable, "-m", "topicpiece", "open", run, "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            client = Client(server.stdout.readline().strip())
            sockets = psutil.Process(server.pid).net_connections()
            assert {own.laddr.ip for own in sockets} == {"127.0.0.1"}
            page = visit(client.address)
            client.code(0, "kept")
            state = client("edit", edit={"merge": [0, 1]}, state=client("state"))["state"]
            client("edit", edit={"rename": 0, "label": "Kept"}, state=state)
        finally:
            server.kill()
        assert client.token not in server.stderr.read()
    page.fill("#label", "Too late")
    page.press("#label", "Enter")
    page.locator("#said", has_text="topicpiece has stopped").wait_for()

    again = serve(run, port=int(client.host.split(":")[1]))
    page.reload()
    assert "Each start has a new one" in page.inner_text("body")
    page.goto(f"{again.address}#topic=1")
    assert (page.inner_text("#topic"), page.locator("#rows tr").count()) == ("0 · Kept", 3)
    assert Client(again.address)("sheet", place=None)["codes"][:2] == ["kept", None]
