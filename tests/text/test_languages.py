import unicodedata
import warnings

import numpy as np
import pytest

from tests.text.test_cleaning import clean, spelled
from topicpiece import TopicModel, TopicWarning
from topicpiece.inputs.documents import Documents
from topicpiece.settings import CleaningSettings
from topicpiece.text import first_rules, phrases, strings
from topicpiece.text.cleaning import Cleaner

SENTENCES = {
    "en": "The ships were in the harbour, and it was not clear to all of them why they had come.",
    "fr": "Les navires sont dans le port et il est tard pour ceux qui ne sont pas de la ville.",
    "de": "Die Schiffe sind in dem Hafen und es ist nicht klar, warum sie auch noch da sind.",
    "ru": "Корабли были в порту, и не было ясно, почему они все еще там и что это для нас.",
    "zh": "中国的经济发展很快，北京大学研究人工智能。",
    "ja": "東京の大学で経済を研究しているのはわたしです。",
}


def learned(texts, **settings):
    return Cleaner.from_settings(CleaningSettings(**settings), Documents.from_texts(texts).texts)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "Les Élèves à l'école", "élève école"),
        ("de", "Die Häuser der Menschen", "haus mensch"),
        ("ru", "Ёлки и войны", "елка война"),
        ("el", "και θάλασσες", "θάλασσα"),
        ("tr", "İstanbul ve kitaplar", "istanbul kitap"),
        ("ar", "في أسواق", "سوق"),
        ("hi", "और किताब में पानी", "किताब पानी"),
        ("ko", "경제 학교", "경제 학교"),
        ("zh", "我们研究经济和环境。见https://a.cn/b天气", "研究 经济 环境 天气"),
        ("ja", "東京の学生がゲームを作った。", "東京 学生 ゲーム 作る"),
    ],
)
def test_scripts_survive_composed_or_not(language, text, expected, form):
    if language == "ja":
        pytest.importorskip("fugashi")
    assert clean([unicodedata.normalize(form, text)], language=language) == [expected.split()]


@pytest.mark.parametrize("chosen", ["en", "fr", "zh"])
@pytest.mark.parametrize("actual", SENTENCES)
def test_a_wrong_language_gets_a_warning(actual, chosen):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TopicWarning)
        learned([SENTENCES[actual]] * 20, language=chosen)
    advice = [str(warning.message).rpartition("Try ")[2] for warning in caught]
    assert advice == ([] if actual == chosen else [f"language={actual!r}."])


def test_keywords_with_no_stop_words_get_none(planted):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert learned([text[4:] for text in planted.texts]).phrases == []


@pytest.fixture(scope="module")
def with_phrases(planted):
    added = ["the United Nations,", "of climate change", "in Papua New Guinea", "and United States"]
    texts = zip(planted.texts, planted.main_topics, strict=True)
    return [f"{text} {added[topic]}" for text, topic in texts]


@pytest.mark.parametrize("rules", [1, 2])
def test_phrases_are_joined_before_lemmatising(with_phrases, rules):
    cleaner = learned([*with_phrases, *["Most nations are states."] * 50], rules=rules)
    texts = [
        "(The UNITED NATIONS') states are united. Nations fear climate\nchange's cost",
        "Papua New Guinea, united",
        "States",
    ]
    assert spelled(cleaner.clean(Documents.from_texts(texts).texts)) == [
        ["united_nations", "state", "unite", "nation", "fear", "climate_change", "cost"],
        ["papua_new_guinea", "unite"],
        ["state"],
    ]
    assert learned(with_phrases, phrases=False).phrases == []
    assert "united_states" not in learned(with_phrases, extra_stop_words=["united_states"]).phrases


@pytest.mark.parametrize("seed", range(5))
def test_joining_agrees_with_a_loop(seed):
    rng, known = np.random.default_rng(seed), ["aa_bb", "bb_cc", "dd_dd"]
    rows = [rng.choice(["aa", "bb", "cc", "bb,"], rng.integers(1, 9)).tolist() for _ in range(60)]
    block = strings.split_at_spaces(Documents.from_texts([" ".join(row) for row in rows]).texts)
    for row in rows:
        for phrase in known:
            for place in reversed(range(len(row) - 1)):
                if f"{row[place]}_{row[place + 1].rstrip(',')}" == phrase:
                    row[place : place + 2] = [f"{row[place]} {row[place + 1]}"]
    assert spelled(phrases.joined(block, known, first_rules.parts)) == rows


def test_phrases_reach_topics_new_texts_and_coherence(with_phrases, cli, tmp_path):
    model = TopicModel(4, epochs=15).fit(with_phrases)
    (topic,) = (k for k, words in enumerate(model.topics_) if "climate_change" in words[:13])
    model.save(tmp_path / "run")
    assert TopicModel.load(tmp_path / "run").transform(["Climate change"]).argmax() == topic
    (tmp_path / "texts.txt").write_text("\n".join(with_phrases))
    (tmp_path / "topics.txt").write_text("Climate_Change violin")
    output, errors = cli(
        "coherence", tmp_path / "topics.txt", "--reference", tmp_path / "texts.txt"
    )
    assert (float(output.split()[0]) > 0, "lacks" in errors) == (True, False)


def test_common_english_words_get_real_lemmas():
    words_of = Cleaner.from_settings(CleaningSettings()).splitter()
    found = words_of("developed,growing,playing,preferred,determining,Wales,opera,ships")
    assert found == ["develop", "grow", "play", "prefer", "determine", "wales", "opera", "ship"]
