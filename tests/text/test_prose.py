"""What an encoder reads of a text."""

from collections import Counter

import numpy as np
import pytest

from tests.text.test_corpus import spelled
from tests.text.test_frames import DISCLAIMER, bodies
from tests.text.test_negation import column, learned
from topicpiece import TopicModel, TopicWarning
from topicpiece.support import mapped

WORDS = {"The": "The", "flight,": "flight,", "isn't": "isn't", "C#": "C#", "#1": "#1", "é.": "é."}
DEBRIS = dict.fromkeys(["@united", "https://t.co/x#y", "ann@example.com", "www.example.org"], "")
STRINGS = WORDS | DEBRIS | {"#Late": "Late", "<b>bag</b>": "bag", "&amp;": "&"}


def prose(texts, cleaner):
    return cleaner.for_encoder(column(texts)).to_pylist()


@pytest.mark.parametrize("seed", range(3))
def test_debris_goes_and_all_else_stays(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    rows = [generator.choice([*STRINGS], generator.integers(6)) for _ in range(100)]
    cleaner = learned(["flight"])
    monkeypatch.setattr(mapped, "BLOCK_BYTES", 1000)
    expected = [" ".join(filter(None, map(STRINGS.get, row))) for row in rows]
    assert prose([" ".join(row) for row in rows], cleaner) == expected


def test_frames_go():
    own = list(bodies())
    texts = [f"{text}\n\n{DISCLAIMER}" for text in own] + ["[deleted]"] * 3
    assert prose(texts, learned(texts)) == own + [""] * 3


def test_what_stays():
    texts = ["@Delta and @united  #MeToo", " two  spaces .\n"]
    cleaner = learned(texts, keep_words=["@delta", "#metoo"])
    assert prose(texts, cleaner) == ["@Delta and #MeToo", texts[1]]
    assert prose([], cleaner) == []
    assert prose(["Ha estado bien"], learned(["Ha estado bien"], "es")) == ["Ha estado bien"]
    for settings in ({"rules": 1}, {"rules": 2}, {"pretokenized": True}):
        assert prose(texts, learned(texts, **settings)) == texts


def test_a_handle_reaches_neither_the_words_nor_the_encoder():
    handles = ["@united", ".@USAirways", "“@JetBlue:", "@AmericanAir's", "thanks,@Virgin_America"]
    texts = [f"{handles[n % 5]} {text}" for n, text in enumerate(bodies(sentences=1))]
    read = []

    def encode(some):
        read.extend(some)
        return np.random.default_rng(0).normal(size=(len(some), 4))

    with pytest.warns(TopicWarning, match="like embeddings have few words in common"):
        TopicModel(4, embedding_model=encode, refits=0).fit(texts)
    words = Counter(w for text in spelled(learned(texts).clean(column(texts))) for w in text)
    for seen in (" ".join(read).lower(), " ".join(words)):
        assert "garden" in seen
        assert not any(name in seen for name in ("@", "unite", "airway", "jetblue", "america"))
