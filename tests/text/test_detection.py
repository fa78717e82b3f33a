"""The corpus's language is found, and a text in another counts under no topic."""

import json

import numpy as np
import pytest

from tests.text.test_languages import SENTENCES, learned
from topicpiece import TopicModel, TopicWarning
from topicpiece.inputs.documents import Documents
from topicpiece.knowledge.source import Source
from topicpiece.text import detection

OTHERS = [SENTENCES[code] for code in ("fr", "de", "ru", "zh")]
SHORT = [
    "ok",
    "Los Angeles Lakers",
    "jquery ajax json localhost",
    "piano sonata opera",
    "déjà vu at the café",
    "thx gr8 svc lol",
    "de facto quid pro quo",
    "Notes on Pérez de Cuéllar, São Paulo and La Paz",
]


@pytest.mark.parametrize("language", ["en", "fr", "de", "ru", "zh"])
def test_the_language_is_found(language):
    assert learned([SENTENCES[language]] * 3 + ["Thank you"]).language == language


@pytest.mark.parametrize("text", [*SHORT, "", "12 34"])
def test_in_doubt_it_is_english(text):
    assert detection.language_of(Documents.from_texts([text] * 20).texts) == "en"


def test_earlier_rules_take_english():
    with pytest.warns(TopicWarning, match="Try language='de'"):
        assert learned([SENTENCES["de"]] * 3, rules=2).language == "en"


def test_plain_english_needs_no_detector(monkeypatch):
    monkeypatch.delattr(detection, "_detector")
    texts = [SENTENCES["en"], "Cheap flights", "jquery ajax"] + [SENTENCES["en"]] * 3
    assert learned(texts).clean(Documents.from_texts(texts).texts).foreign == 0


@pytest.mark.parametrize(
    ("language", "own", "others"),
    [
        ("en", SHORT, OTHERS),
        (
            "fr",
            ["tres bien", "Le best of de New Order", "livraison rapide, merci bcp"],
            [SENTENCES["en"], "Los barcos están en el puerto y es tarde para los que llegan hoy."],
        ),
        ("zh", ["好", "我用 iPhone and iPad 看电影和新闻"], [SENTENCES["en"], SENTENCES["ru"]]),
    ],
)
def test_only_texts_in_another_language_lose_their_words(language, own, others):
    cleaner, texts = learned([SENTENCES[language]]), Documents.from_texts(own + others).texts
    corpus = cleaner.clean(texts)
    assert (corpus.foreign, corpus.lengths[len(own) :].sum()) == (len(others), 0)
    parts = [
        cleaner.part(texts, rows) for rows in (range(len(own) + 1), range(len(own) + 1, len(texts)))
    ]
    joined = cleaner.joined(parts[0], *(part.tally for part in parts))
    assert (joined.words, joined.foreign) == (corpus.words, corpus.foreign)


def test_a_wrong_language_loses_no_text():
    texts = [SENTENCES["de"]] * 5
    with pytest.warns(TopicWarning, match="Try language='de'"):
        cleaner = learned(texts, language="en")
    assert cleaner.clean(Documents.from_texts(texts).texts).lengths.all()


def test_they_get_no_shares_and_are_counted(planted, tmp_path):
    texts, model = [*planted.texts, *OTHERS * 5], TopicModel(4, refits=0)
    for _ in range(2):  # the second time from the cache
        with pytest.warns(TopicWarning, match=f"20 of the {len(texts):,} texts are not in 'en'"):
            shares = model.fit_transform(texts)
    assert np.flatnonzero(np.isnan(shares).any(1)).tolist() == [*range(len(texts))][-20:]
    model.save(tmp_path / "run")
    record = json.loads((tmp_path / "run" / "run.json").read_text())
    assert (record["settings"]["cleaning"]["language"], record["data"]["language"]) == (
        "auto",
        "en",
    )
    new = ["harbour", "Le harbour est dans la ville, et nous ne sommes pas encore arrivés."]
    with pytest.warns(TopicWarning, match="1 of the 2 texts is not in 'en'"):
        shares = TopicModel.load(tmp_path / "run").transform(new)
    assert np.isnan(shares).all(1).tolist() == [False, True]


def test_a_knowledge_source_finds_its_language(cli, tmp_path):
    (tmp_path / "articles.csv").write_text(f'title,text\nHafen,"{SENTENCES["de"]}"\n', "utf-8")
    cli("knowledge", "build", tmp_path / "articles.csv", "--out", tmp_path / "built.source")
    assert Source(tmp_path / "built.source").cleaner.language == "de"


@pytest.mark.parametrize(("most", "fewer"), [("en", "de"), ("de", "en"), ("fr", "de")])
def test_each_text_has_one_vote(most, fewer):
    texts = [SENTENCES[most]] * 10 + [f"{SENTENCES[fewer]} " * 12] * 6
    assert detection.language_of(Documents.from_texts(texts).texts) == most
