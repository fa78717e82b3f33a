import numpy as np
import pandas as pd
import pytest

from tests.planted import TITLES
from topicpiece import TopicModel


@pytest.fixture(scope="session")
def frame(planted):
    """The planted texts, a fifth of them coded at random, and three that get no shares."""
    rng = np.random.default_rng(0)
    texts = [*planted.texts, "", "it is what it is", "=1+1"]
    themes = np.where(rng.random(480) < 0.2, rng.integers(4, size=480), planted.main_topics)
    return pd.DataFrame(
        {
            "text": texts,
            "id": [f"d{row}" for row in range(len(texts))],
            "theme": [*np.array(TITLES)[themes], "Café", "Café", "Café"],
            "side": rng.choice(["left", "right"], len(texts)),
            "year": rng.integers(2000, 2020, len(texts)),
        }
    )


@pytest.fixture(scope="session")
def model(frame, private_cache):
    return TopicModel(4, refits=0).fit(frame["text"], metadata=frame.drop(columns="text"))


@pytest.fixture(scope="session")
def folder(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("coded") / "run")
    return path


@pytest.fixture
def sheet(model, frame):
    drawn = model.documents(random=150, seed=3)
    return drawn.assign(code=frame["theme"].to_numpy()[drawn["row"]])
