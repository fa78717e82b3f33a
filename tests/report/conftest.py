import shutil
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
import torch

from tests.commands import run_command
from tests.report.pages import LONG, POST, Client
from topicpiece.server.serving import Server

CPU = torch.device("cpu")


@pytest.fixture(scope="session")
def posts(planted):
    """The planted texts and 60 copies of a post. The smallest country has the most astronomy."""
    texts, rows = list(planted.texts), np.arange(len(planted.texts))
    endings = " Women fear the wars.", " A woman fears the wars.", " The US told us it is warm."
    for row in rows[planted.main_topics == 2][:30]:
        texts[row] += endings[row % 3]
    texts[np.argmax(planted.shares[:, 0])] += " A narwhal."
    texts[np.argmax(planted.shares[:, 1])] *= 12
    terms = "We teach C++ in IT.", "Vitamin C is in it (C).", "LLMs fear climate\nchange."
    for row, term in zip(rows[planted.main_topics == 3][:9], terms * 3, strict=True):
        texts[row] += f" {term}"
    texts[np.argmax(planted.shares[:, 1])] += " An oboe’s cafe\u0301, at last."
    country = [f"Land {row % 50}" for row in rows]
    for row in np.argsort(-planted.shares[:, 3])[:2]:
        country[row] = "Tuvalu"
    day = [f"{2001 + row % 3}-{1 + row // 3 % 12:02}" for row in rows]
    day[:8] = ["2005-06", *[""] * 7]
    table = pd.DataFrame({"text": texts, "country": country, "day": day})
    table["office"] = [LONG + ("North", "South")[int(main == 1)] for main in planted.main_topics]
    table["stars"] = 1 + rows % 5
    copies = table.iloc[[20] * 60].assign(text=POST)
    return pd.concat([table, copies], ignore_index=True).assign(id=lambda t: "p" + t.index.map(str))


@pytest.fixture(scope="session")
def posts_run(posts, private_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("posts")
    posts.to_csv(folder / "posts.csv", index=False)
    options = "--topics", "4", "--min-word-count", "1", "--no-phrases"
    run_command("fit", folder / "posts.csv", "--out", folder / "run", *options)
    return folder / "run"


@pytest.fixture
def posts_copy(posts_run, tmp_path):
    return shutil.copytree(posts_run, tmp_path / "run")


@pytest.fixture(scope="session")
def spare_tabs(browser):
    context = browser.new_context(offline=True)
    yield context, []
    context.close()


@pytest.fixture
def new_tab(spare_tabs, tmp_path_factory):
    """A new tab costs more than most tests, so they pass theirs on, blank."""
    (context, spare), used = spare_tabs, []

    def taken():
        used.append(spare.pop() if spare else context.new_page())
        return used[-1]

    yield taken
    (blank := tmp_path_factory.getbasetemp() / "blank.html").touch()
    for tab in used:
        tab.goto(blank.as_uri())
        if tab.viewport_size == {"width": 1280, "height": 720}:
            spare.append(tab)
        else:  # it has played a phone
            tab.close()


@pytest.fixture
def page(posts_run, open_page):
    return open_page(posts_run / "report.html")


@pytest.fixture
def serve():
    """Start a server of a run folder, which ends with the test."""
    with ExitStack() as servers:
        yield lambda run, **options: servers.enter_context(Server(run, CPU, **options))


@pytest.fixture(scope="module")
def reader(posts_run):
    """A client that changes nothing."""
    with Server(posts_run, CPU) as server:
        yield Client(server.address)


@pytest.fixture
def visit(browser):
    """Open a served page. The test fails if it throws, breaks its policy or calls anyone else."""
    context, faults = browser.new_context(), []

    def opened(address):
        page, root = context.new_page(), address.split("?")[0]
        own = root, "data:", "blob:"
        # Firefox asks for an icon even beside a plain refusal, and calls its own failure an error.
        page.on("pageerror", lambda error: "favicon" in error.message or faults.append(error))
        page.on("console", lambda said: "Security" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent))
        page.goto(address)
        return page

    yield opened
    context.close()
    assert faults == []
