import gc
import logging
import multiprocessing
import os
import shutil
import signal
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from tests.commands import exit_status, run_command
from tests.planted import HOSTILE, planted_articles, planted_corpus
from topicpiece.support import mapped


def pytest_configure():
    # Threads that spin while they wait would take the core of the other process of tests.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    gc.set_threshold(100_000)  # the libraries alone are a million objects to go through


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPICPIECE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts a background job with SIGINT ignored, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def on_disk(monkeypatch):
    """Treat a small corpus as a large one: in files, and in many blocks."""
    monkeypatch.setattr(mapped, "SMALL_BYTES", 1)
    monkeypatch.setattr(mapped, "BLOCK_BYTES", 1 << 12)


@pytest.fixture
def forked_devices(monkeypatch):
    """The processes of this test's fits are forks of one that has imported Lightning for them all.

    They have nothing of the test's process but its import path, and the variables of the first
    such test. A command that a test starts as a process spawns its own, as it does for a user.
    """
    from torch.distributed.launcher import api

    if sys.platform == "linux":
        multiprocessing.set_forkserver_preload(["pytorch_lightning", "numba", "pandas"])
        monkeypatch.setattr(
            api, "LaunchConfig", partial(api.LaunchConfig, start_method="forkserver")
        )


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("TOPICPIECE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TOPICPIECE_DATA does not name the folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def hub():
    """Fetch a file from the model hub, or skip the test where the hub is out of reach."""
    from huggingface_hub import hf_hub_download

    def fetch(repository, name):
        try:
            return hf_hub_download(repository, name)
        except Exception as error:
            pytest.skip(f"the model hub does not serve {repository}: {error}")

    return fetch


@pytest.fixture(scope="session")
def planted():
    return planted_corpus()


@pytest.fixture(scope="session")
def planted_csv(planted, tmp_path_factory):
    """The planted corpus, with ids, and then an empty text and one of stop words."""
    texts = [*planted.texts, "", "it is what it is"]
    ids = [f"{number:04}" for number in range(len(texts))]
    path = tmp_path_factory.mktemp("input") / "texts, Bob's (1).csv"
    pd.DataFrame({"id": ids, "text": texts}).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def articles_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "articles.csv"
    pd.DataFrame(planted_articles().items(), columns=["title", "text"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def run_folder(planted_csv, private_cache, tmp_path_factory):
    """A finished run. Tests that change it work on a copy."""
    folder = tmp_path_factory.mktemp("runs") / "planted"
    run_command("fit", planted_csv, "--out", folder, "--topics", "4", "--epochs", "15")
    return folder


@pytest.fixture(scope="session")
def neural_run(planted_csv, private_cache, tmp_path_factory):
    """The same with ProdLDA on pieces, from clusters."""
    from tests.networks import QUICK_FLAGS  # pytest's main process needs no torch

    folder = tmp_path_factory.mktemp("runs") / "neural"
    options = "--model", "prodlda", "--tokenizer", "bpe", "--topics", "4", "--epochs", "15"
    run_command("fit", planted_csv, "--out", folder, *options, *QUICK_FLAGS)
    return folder


@pytest.fixture
def run(run_folder, tmp_path):
    return shutil.copytree(run_folder, tmp_path / "run")


@pytest.fixture(scope="session")
def hostile_run(planted, private_cache, tmp_path_factory):
    """A run with markup, formulas and LaTeX in its words, columns and labels."""
    folder = tmp_path_factory.mktemp("hostile")
    texts = [
        text.replace("violin", HOSTILE[0]).replace("comet", HOSTILE[1]) for text in planted.texts
    ]
    groups = [HOSTILE[topic] for topic in planted.main_topics]
    years = [2000 + row % 4 + 4 * (topic == 1) for row, topic in enumerate(planted.main_topics)]
    table = pd.DataFrame({"text": texts, HOSTILE[0]: groups, "year": years})
    table.to_parquet(folder / "texts.parquet")
    options = "--pretokenized", "--topics", "4", "--epochs", "15"
    run_command("fit", folder / "texts.parquet", "--out", folder / "run", *options)
    renames = [part for k, label in enumerate(HOSTILE) for part in ("--rename", str(k), label)]
    run_command("edit", folder / "run", *renames)
    return folder / "run"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if os.environ.get("TOPICPIECE_BROWSER") == "firefox":
        if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
            pytest.skip("Firefox is not installed")
        kind, options = "firefox", {"channel": "moz-firefox"}  # a stock one, by WebDriver BiDi
    else:
        if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
            pytest.skip("Chromium is not installed")
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        kind, options = "chromium", {"args": quiet}
    with sync_playwright() as playwright:
        yield playwright[kind].launch(executable_path=path, **options)


@pytest.fixture
def new_tab(browser):
    context = browser.new_context(offline=True)
    yield context.new_page
    context.close()


@pytest.fixture
def open_page(new_tab):
    """Open a file. The test fails if the page throws, opens a dialog or asks for anything."""
    faults, listening = [], ExitStack()

    def opened(path, suffix=""):
        def on(event, listener):
            page.on(event, listener)
            listening.callback(page.remove_listener, event, listener)

        page = new_tab()
        on("pageerror", lambda error: faults.append(error))
        on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto((own := path.as_uri()) + suffix)
        on("request", lambda request: request.url.startswith(own) or faults.append(request))
        listening.callback(lambda: page.is_closed() or page.title())  # so that its events arrive
        return page

    with listening:
        yield opened
    assert faults == []


@pytest.fixture(scope="session")
def barriers():
    """The serious and critical faults that axe-core finds in an open page: rules and elements."""
    from axe_playwright_python.sync_playwright import Axe

    def found(page):
        return [
            (rule["id"], [node["target"][0] for node in rule["nodes"]])
            for rule in Axe().run(page).response["violations"]
            if rule["impact"] in ("serious", "critical")
        ]

    return found


class Printed(NamedTuple):
    output: str
    errors: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process. The test fails unless it exits with `status`."""

    def run(*arguments, status=0):
        __tracebackhide__ = True
        capsys.readouterr()
        run_command(*arguments, status=status)
        return Printed(*capsys.readouterr())

    return run


@pytest.fixture
def hydra(capsys, tmp_path, monkeypatch):
    """The same for `train.py`, in the test's folder."""
    from topicpiece.sweep import main

    def run(*overrides, status=0):
        __tracebackhide__ = True
        monkeypatch.setattr(sys, "argv", ["train.py", *overrides])
        capsys.readouterr()
        assert exit_status(main) == status
        return Printed(*capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    # Hydra's handlers would go on writing to this test's streams.
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    return run
