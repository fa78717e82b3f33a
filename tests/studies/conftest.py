import pytest

from tests.commands import run_command
from tests.networks import QUICK
from topicpiece import TopicModel


@pytest.fixture(scope="session")
def runs(planted, run_folder, tmp_path_factory):
    """A third run sees half of each theme's words under other names, so its topics half match."""
    folder, texts = tmp_path_factory.mktemp("runs"), planted.texts
    TopicModel(4, model="lda", epochs=50).fit(texts).save(folder / "lda")
    for word in (word for theme in planted.topics for word in theme[:6]):
        texts = [text.replace(word, f"{word}land") for text in texts]
    half = TopicModel(4, model="prodlda", epochs=15, hidden_units=32, **QUICK)
    half.fit(texts).save(folder / "half")
    return run_folder, folder / "lda", folder / "half"


@pytest.fixture(scope="session")
def study(runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    run_command("study", "make", *runs, "--out", folder, "--questions", "3")
    return folder
