import os
from pathlib import Path

import pandas as pd
import pytest

from tests.planted import planted_articles, planted_corpus
from topicpiece.cli import main


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPICPIECE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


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
    main(["fit", str(planted_csv), "--out", str(folder), "--topics", "4", "--epochs", "15"])
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return its exit status, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
