"""A negator and its word are one word."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pytest

from tests.text.test_corpus import spelled
from topicpiece.inputs.documents import Documents
from topicpiece.settings import CleaningSettings
from topicpiece.text import concealing, keywords, negation, sections, sequences
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.negation import negated


def column(texts):
    return pa.chunked_array([texts], pa.large_string())


def learned(texts, language="en", **settings):
    return Cleaner.from_settings(CleaningSettings(language=language, **settings), column(texts))


@cache
def negating(language="en"):
    return replace(Cleaner.from_settings(CleaningSettings(language=language)), negates=True)


def words(texts, cleaner):
    return [" ".join(text) for text in spelled(cleaner.clean(column(texts)))]


SPELLINGS = """It does not work|It DOESN’T WORK!|doesnt work|won`t work|it does n't work|cannot work
    |never worked|no longer works|Stopped working.|quit working|fails to work|unable to work
    |does not even work|hasn't been working|can't get it to work|Why won't it work?|(not working)
    |doesn't seem to work|not able to work"""


def test_every_spelling_gives_one_word():
    texts = SPELLINGS.split("|")
    assert words(texts, negating()) == ["not_work"] * len(texts)


def test_what_is_negated_and_what_is_not():
    expected = {
        "not very good sound": "not_good sound",
        "Bad.Doesn't work/play": "bad not_work play",
        "no sound": "no_sound",
        "haven't had any problems": "no_problem",
        "not the loudest": "not_loud",
        "never stopped working": "not_stop work",
        "Why isn't the card working?": "card work",
        "not only works": "work",
        "If not, works": "work",
        "not that but works": "work",
        "not it. Works": "work",
        "No I work": "work",
        "couldn't be happier": "happy",
        "stopped music": "stop music",
        "stopped going": "stop",
        "not @shop": "",
        "I did not": "",
        "work": "work",  # which the text before it does not negate
    }
    assert dict(zip(expected, words([*expected], negating()), strict=True)) == expected


@pytest.mark.parametrize(
    ("language", "text", "word", "shown"),
    [
        ("es", "Ya no me funciona", "no_funcionar", "no funciona"),
        ("fr", "Ce n'est pas très pratique", "pas_pratique", "pas pratique"),
        ("de", "Ich habe keinen Empfang", "kein_empfang", "kein Empfang"),
    ],
)
def test_other_languages(language, text, word, shown):
    corpus = negating(language).clean(column([text]))
    assert (spelled(corpus), corpus.shown[word]) == ([[word]], shown)
    assert negated(word, language) == word.partition("_")[2]


def test_the_plain_word():
    found = [negated(w, "en") for w in ("not_work", "no_sim_card", "notice", "sim_card", "not_")]
    assert found == ["work", "sim_card", None, None, None]
    assert negated("not_work", "fi") is negated("no_brasil", "pt") is None


LEMMAS = {"works": "work", "working": "work", "sound": "sound", "stopped": "stop"}
BETWEEN = ["even", "very", "to"]


def by_the_rules(text):
    """One string after another, with no pattern."""
    strings, found, at = text.split(), [], 0
    while at < len(strings):
        string, end = strings[at], at + 1
        if string in ("not", "won't"):
            while end < min(at + 5, len(strings)) and strings[end] in BETWEEN:
                end += 1
        last = strings[end].rstrip(",") if end < len(strings) else ""
        opens = string in ("not", "won't", "no") or (string, last) == ("stopped", "working")
        if opens and last in LEMMAS:
            found.append(("no_" if string == "no" else "not_") + LEMMAS[last])
            at = end
        elif string.rstrip(",") in LEMMAS:
            found.append(LEMMAS[string.rstrip(",")])
        at += 1
    return found


@pytest.mark.parametrize("seed", range(3))
def test_random_texts_whole_in_parts_and_in_order(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    strings = [*LEMMAS, *BETWEEN, "not", "not", "won't", "no", "but", "not,", "even,", "working,"]
    texts = [" ".join(generator.choice(strings, generator.integers(9))) for _ in range(300)]
    monkeypatch.setattr(sections, "SECTION_BYTES", 3000)
    cleaner, expected = negating(), list(map(by_the_rules, texts))
    whole = cleaner.clean(column(texts))
    assert spelled(whole) == expected

    parts = [cleaner.part(column(texts), rows) for rows in (range(7), range(7, 300))]
    last = cleaner.joined(parts[1], *(part.tally for part in parts))
    assert (last.words, last.shown, spelled(last)) == (whole.words, whole.shown, expected[7:])

    ordered = spelled(sequences.in_order(Documents.from_texts(texts), cleaner))
    assert [[word for word in text if word[0] != " "] for text in ordered] == expected
    assert list(map(len, ordered)) == [len(text.split()) for text in texts]


def test_the_corpus_decides():
    long = "The harbour opened to ships from the islands in the spring of that year. " * 20
    assert learned(["Works great", "Lovely sound"]).negates
    assert not learned([long + "It did not work."] * 3).negates
    assert learned([long + "It did not work. " * 9] * 3).negates
    assert learned([long], keep_words=["not work"]).negates
    for settings in ({"rules": 1}, {"rules": 2}, {"pretokenized": True}):
        assert "work" in words(["not work"], learned(["not work"], **settings))[0].split()
    assert not negating().general().negates


def test_phrases_are_negated_whole_and_hold_no_negator():
    texts = [f"{start} {n}" for n in range(20) for start in ("stopped working", "sim card", "a b")]
    cleaner = learned(texts)
    assert cleaner.phrases == ["sim_card"]
    corpus = cleaner.clean(column(["no sim card", "stopped working", "no WiFi"]))
    shown = [corpus.shown[word] for (word,) in spelled(corpus)]
    assert shown == ["no sim card", "not working", "no WiFi"]


def test_lists_overrule():
    texts = ["It doesn't work", "not for profit", "won't charge", "never plays", "no R"]
    lists = {"keep_words": ["never", "R"], "phrase_list": ["not for profit", "doesn't charge"]}
    cleaner = learned(texts, extra_stop_words=["not working"], **lists)
    assert words(texts, cleaner) == ["", "not_for_profit", "not_charge", "never not_play", "r"]
    assert {"not_working", "doesn't_charge"} <= set(cleaner.clean(column(texts)).listed)


def test_a_keyword_finds_its_own_sense():
    given = {"Broken": ["doesn't work", "no sounds"], "Fine": ["work"]}
    found = keywords.found_in(given, ["work", "not_work", "no_sound"], negating())
    assert found == {"Broken": ["not_work", "no_sound"], "Fine": ["work"]}


def test_a_run_without_texts_still_negates():
    texts = ["It does not work", "It stopped working"]
    cleaner = concealing.without_rare_entries(learned(texts), Documents.from_texts(texts))
    assert words(texts, cleaner) == ["not_work"] * 2


def test_no_word_has_two_roles_by_mistake():
    for own in negation._ROLES.values():
        listed = [word for words in own.values() for word in words.split()]
        assert {word for word in listed if listed.count(word) > 1} <= {"not", "longer"}
