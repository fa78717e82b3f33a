"""The user's lists have the last word, and the first rules stay as they were."""

import json
import warnings

import numpy as np
import pytest

from tests.text.test_cleaning import spelled
from tests.text.test_languages import SENTENCES, learned
from tests.text.test_terms import cleaned, shown
from topicpiece import InputError, TopicModel, TopicWarning

TEXT = "Floods hit farms, as climate change and COVID-19 did after 9/11, said the OR or R teams."


@pytest.mark.parametrize("setting", ["stop_words", "extra_stop_words"])
@pytest.mark.parametrize(
    ("entries", "gone"),
    [
        (["farm,flood"], "flood farm"),
        (["Climate  Change"], "climate change"),
        (["climate_change", "covid-19"], "climate change covid-19"),
        (["teams"], "team"),
    ],
)
def test_stop_words_go(setting, entries, gone):
    (every,), (left,) = spelled(cleaned([TEXT])), spelled(cleaned([TEXT], **{setting: entries}))
    assert [word for word in every if word not in left] == gone.split()


def test_a_stop_phrase_leaves_its_words_elsewhere():
    texts = ["climate change", "a change of climate. Change", "climate", "change"]
    assert shown(texts, stop_words=["climate change"]) == ["", "change climate change", *texts[2:]]


def test_inflections_of_a_stop_word_leave_phrases(planted):
    texts = [f"{text} and flash floods" for text in planted.texts]
    assert "flash_floods" in cleaned(texts, phrases=True).words
    assert not [w for w in cleaned(texts, phrases=True, stop_words=["flood"]).words if "flood" in w]


def test_kept_words_and_phrases_stay_whole():
    lists = {"keep_words": ["9/11", "OR", "R", "floods"], "phrase_list": ["rule of law", "tax cut"]}
    found = spelled(cleaned([TEXT, "(The Rule of Law's) tax cuts; tax, cut"], **lists))
    assert " ".join(found[0]) == "floods hit farm climate change covid-19 9/11 or r team"
    assert found[1] == ["rule_of_law", "tax_cut", "tax", "cut"]
    assert spelled(cleaned(["a tax-cut bill"], phrase_list=["tax cut"])) == [["tax_cut", "bill"]]
    names = ["St. Louis", "Procter & Gamble"]
    assert shown(["In St. Louis, (Procter & Gamble)."], phrase_list=names) == [" ".join(names)]
    found = spelled(cleaned(["研究碳中和目标"], language="zh", phrase_list=["碳中和"]))
    assert found == [["研究", "碳中和", "目标"]]


def test_files_are_read_stored_and_checked(cli, articles_csv, tmp_path):
    (tmp_path / "stop.txt").write_text("\ufeff# mine\r\nharbour\r\nviolin, the\r\nharbuor\r\n")
    for flag in ("--stop-words", "--extra-stop-words"):
        options = "--topics", 4, "--refits", 0, "--overwrite", flag, tmp_path / "stop.txt"
        errors = cli("fit", articles_csv, "--out", tmp_path / "run", *options).errors
        assert "1 of your 3 stop words match nothing" in errors
        assert "'harbuor'" in errors
    (tmp_path / "stop.txt").unlink()
    words = json.loads((tmp_path / "run/vocabulary.json").read_text())["words"]
    assert {"harbour", "violin"}.isdisjoint(words)
    assert np.isnan(TopicModel.load(tmp_path / "run").transform(["harbours"])).all()
    with pytest.raises(InputError, match=r"stop\.txt, which is no file"):
        cleaned([TEXT], extra_stop_words=[str(tmp_path / "stop.txt")])
    with pytest.warns(TopicWarning, match="stop_words can match nothing"):
        cleaned([TEXT], pretokenized=True, stop_words=["hit"])


def test_the_first_rules_give_what_they_gave():
    texts = ["AIDS and COVID-19 in the EU's <span>oil-rich</span> pic.twitter.com/x"]
    expected = "aid covid span oil rich span pic twitter com"
    assert spelled(cleaned(texts, rules=1)) == [expected.split()]
    with pytest.raises(InputError, match="cleaning_rules=1 has no keep_words"):
        cleaned(texts, rules=1, keep_words=["EU"])


@pytest.mark.parametrize(("others", "warned"), [(0, False), (1, False), (9, True), (30, True)])
def test_a_corpus_in_several_languages_gets_a_warning(others, warned):
    texts = [SENTENCES["en"]] * 30 + [SENTENCES[code] for code in ("fr", "de", "ru")] * others
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TopicWarning)
        learned(texts, rules=2)
    assert ["are not in 'en'" in str(warning.message) for warning in caught] == [True] * warned


@pytest.mark.parametrize("rules", [1, 2])
def test_a_text_in_another_script_gets_no_shares(planted, rules):
    options = {"tokenizer": "bpe", "pieces": 40, "refits": 0, "cleaning_rules": rules}
    model = TopicModel(4, **options).fit(planted.texts)
    assert "▁" in model.tokens_
    shares = model.transform(["Железные корабли стоят", "harbour"])
    assert np.isnan(shares).all(1).tolist() == [True, False]
