"""Words mean what the texts said: their forms, the stop lists, scripts and markup."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from tests.text.test_cleaning import clean, spelled
from tests.text.test_languages import learned
from tests.text.test_terms import cleaned, shown
from topicpiece.inputs.documents import Documents
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.function_words import _CONTENT, function_words
from topicpiece.text.stop_words import stop_words


def themes(frame, *subjects, each=30):
    """Texts in which a sentence holds four words of one subject."""
    rng = np.random.default_rng(0)
    return [
        frame.format(*rng.choice(words.split(), 4, replace=False))
        for words in subjects
        for _ in range(each)
    ]


SPANISH = themes(
    "El {} y la {} son para los {} que no están en su {}.",
    "vacuna vacunas virus fiebre enfermera clínica jeringa",
    "vacuno vacunos toro cuadra hierba finca queso",
)
GERMAN = themes(
    "Die {} und der {} sind nicht bei dem {} oder in einem {}.",
    "Daten Speicher Festplatte Programm Bildschirm Drucker",
    "Datum Geburtstag Feiertag Urlaub Sommer Hochzeit",
)
ENGLISH = themes(
    "The {} and the {} were with some {} for our {}.",
    "training coach fitness muscle stamina gym trained",
    "train trains railway carriage platform ticket conductor",
)


@pytest.mark.parametrize(
    ("texts", "forms", "words"),
    [
        (SPANISH, "vacuna vacunas vacuno vacunos", "vacuna vacuna vacuno vacuno"),
        (GERMAN, "Daten, Datum", "daten datum"),
        (ENGLISH, "trained train trains", "trained train train"),
    ],
)
def test_forms_with_other_subjects_stay_apart_in_new_texts_too(texts, forms, words):
    stored = json.dumps(asdict(learned(texts, phrases=False)))
    cleaner = Cleaner(**json.loads(stored))
    assert spelled(cleaner.clean(Documents.from_texts([forms]).texts)) == [words.split()]


def test_forms_with_one_subject_are_one_word():
    texts = themes(
        "The {} and the {} were with some {} for our {}.",
        "vote voted ballot candidate senator campaign",
        "child children nursery toy cradle parent",
    )
    assert {"vote", "child"} == {"vote", "voted", "child", "children"} & {*cleaned(texts).words}


def test_the_second_rules_keep_their_lemmas():
    words = cleaned(SPANISH, language="es", rules=2).words
    assert ("vacuno" in words, "vacuna" in words) == (True, False)


@pytest.mark.parametrize("copies", [1, 5])
def test_a_word_is_shown_in_a_form_that_the_corpus_uses(copies):
    text = "We use federated learning, pending a deal with Acme Inc. and its ships or a ship."
    assert shown([text] * copies)[0] == "use federated learning pending deal Acme Inc ship ship"


def test_a_word_is_not_named_after_a_lemma_that_the_corpus_lacks():
    texts = ["The federated ships are pending."] * 3
    assert cleaned(texts).words == ["federated", "ship", "pending"]
    assert cleaned(texts, extra_stop_words=["federate"]).words == ["ship", "pending"]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "Nous avions vendu les avions de l'État", "vendre avion état"),
        ("es", "Ha estado en el trabajo del Estado", "trabajo estado"),
        ("it", "Il lavoro è stato per lo Stato", "lavoro stato"),
        ("pt", "O trabalho e o estado do sistema", "trabalho estado sistema"),
        ("de", "Die Waren waren auf dem Weg zur Macht", "ware weg macht"),
        ("en", "The mines and the oil wells", "mine oil wells"),
        ("ms", "Kerajaan dan bank untuk rakyat", "kerajaan bank rakyat"),
        ("no", "Folk har arbeid med bilene", "folk arbeid bil"),
        ("hr", "Ona je u gradovima", "grad"),
        ("en", "Ive said im ill but they didnt, and thats why we cant ship", "ill ship"),
    ],
)
def test_function_words_go_and_others_get_their_lemmas(language, text, expected):
    assert clean([text], language=language) == [expected.split()]


def test_each_word_that_is_taken_off_a_list_was_on_it():
    for language, words in _CONTENT.items():
        listed = {word.replace("ي", "ی").replace("ك", "ک") for word in stop_words(language)}
        assert set(words.split()) - listed - stop_words(language) <= {"اثر"}, language
        assert function_words(language).isdisjoint(words.split())


def test_a_source_from_before_norwegian_had_lemmas_still_serves():
    old, new = (learned(["Bilene er på veien."], language="no", rules=n) for n in (2, 3))
    assert (old.lemmatize, new.lemmatize, old.spelling_differences(new)) == (False, True, "")


def test_traditional_chinese_is_cut_as_simplified_is_and_keeps_its_spelling():
    simplified = "虽然我们已经讨论这个问题，但是图书馆没有电脑与网络。"
    traditional = "雖然我們已經討論這個問題，但是圖書館沒有電腦與網絡。"
    assert cleaned([simplified] * 3).words == ["讨论", "问题", "图书馆", "电脑", "网络"]
    assert shown([traditional], language="zh") == ["討論 問題 圖書館 電腦 網絡"]
    both = cleaned([traditional] * 4 + [simplified] * 3)
    assert both.words == ["討論", "問題", "圖書館", "電腦", "網絡"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            r"A \textbf{B}idirectional \emph{neural \textit{net}}work",
            "bidirectional neural network",
        ),
        (r"The loss $\frac{\alpha}{\sqrt{n}} \leq \epsilon$ is {\bf s}mall", "loss small"),
        (r"Schr\"odinger and Poincar\'{e}~\citep[see][]{smith2020}", "schrödinger poincaré"),
        (r"\section{Method}Graph \begin{itemize}\item color\end{itemize}", "method graph color"),
        (
            r"$\frac{cost}{benefit}$ of CO$_2$ at 5\% of {B}ayesian R\&D",
            "cost benefit co2 bayesian r&d",
        ),
        (r"A small\band of C:\Music\piano", "small band music piano"),
    ],
)
def test_latex_commands_go_and_their_words_stay(text, expected):
    assert clean([text], lemmatize=False) == [expected.split()]
