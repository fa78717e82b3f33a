"""No question gives away an answer, and no topic is always the intruder."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from topicpiece import TopicModel
from topicpiece.studies.make import make_key
from topicpiece.studies.shown import Shown

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
THEMES = [[f"zu{theme}o{word}" for word in "bcdfghjkmnpr"] for theme in "bcdfghjkmnprtvwx"]
OTHERS = {word: f"{word}ax" for theme in THEMES[::2] for word in theme[5:]}
DICTIONARY = {*np.ravel(THEMES), *OTHERS.values()}


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Two models of themes of very unequal size. Their topics match in full or by half."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("twins")
    weights = 1 / np.arange(3, 15)
    texts = [
        [rng.choice(THEMES[k], p=weights / weights.sum()) for k in rng.choice(16, 30, p=shares)]
        for shares in rng.dirichlet(np.geomspace(0.3, 0.03, 16), 600)
    ]
    for name, renamed in (("lda", {}), ("admixture", OTHERS)):
        joined = [" ".join(renamed.get(word, word) for word in text) for text in texts]
        TopicModel(16, model=name, epochs=100).fit(joined).save(folder / name)
    return [folder / "lda", folder / "admixture"]


def asked(folders, task, count, seed):
    return make_key(folders, [task], count, seed, DICTIONARY).questions


@pytest.mark.parametrize("seed", range(3))
def test_intruding_topics_are_spread_and_absent_from_their_text(twins, seed):
    questions = asked(twins, "topic", 16, seed)
    assert len({question.text for question in questions}) == 32
    for subject, folder in enumerate(twins):
        theta = TopicModel.load(folder)._run.recoverer.document_topic
        found = [(q.row, q.topics[q.intruder]) for q in questions if q.subjects == [subject]]
        turns = Counter(topic for _, topic in found)
        assert max(turns.values()) <= 2 and len(turns) >= 12
        assert all(theta[row, topic] < 1 / 16 for row, topic in found)


def test_how_often_a_list_appears_does_not_give_the_intruder_away(twins):
    found = {min: [], max: []}
    for seed in range(6):
        questions = asked(twins[:1], "topic", 40, seed)
        times = Counter(topic for question in questions for topic in question.topics)
        for question, pick in product(questions, found):
            counts = [times[topic] for topic in question.topics]
            found[pick].append(
                (counts[question.intruder] == pick(counts)) / counts.count(pick(counts))
            )
    assert [np.mean(right) for right in found.values()] == pytest.approx([0.25, 0.25], abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_no_word_question_solves_another(twins, seed):
    questions = asked(twins, "word", 6, seed)
    assert Counter(question.subjects[0] for question in questions) == {0: 6, 1: 6}
    times = Counter(word for question in questions for (word,) in question.options)
    assert {times[question.options[question.intruder][0]] for question in questions} == {1}
    for one, other in combinations(questions, 2):
        assert sum(option in other.options for option in one.options) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_a_group_beside_a_dummy_is_seen_nowhere_else(twins, seed):
    questions = asked(twins, "pairs", 5, seed)
    with_dummy = [question for question in questions if question.subjects.count(None) == 1]
    assert {subject for question in with_dummy for subject in question.subjects} == {0, 1, None}
    for one, other in product(with_dummy, questions):
        if one is not other:
            assert all(len({*a} & {*b}) <= 5 for a, b in product(one.options, other.options))


@pytest.mark.parametrize("lone", [False, True])
def test_capitals_do_not_mark_the_intruder(twins, monkeypatch, lone):
    """Themes are in small letters, with a capital or all in capitals. `lone`: only one has any."""
    styles = [str.upper, *[str] * 15] if lone else [str, str.title, str.upper] * 6
    style = {theme[0][2]: styles[k] for k, theme in enumerate(THEMES)}
    monkeypatch.setattr(Shown, "spelling", lambda _, word: style[word[2]](word))
    kinds = []
    for question in asked(twins[:1], "word", 16, 0):
        shapes = [(word.islower(), word.isupper()) for (word,) in question.options]
        kinds.append(shapes.pop(question.intruder))
        assert kinds[-1] in shapes
    assert len(kinds) >= 10 and len(set(kinds)) == (1 if lone else 3)


def test_people_see_the_spelling_of_the_corpus(planted, tmp_path):
    texts = planted.texts
    for word, written in (
        ("violin", "AIDS"),
        ("cattle", "turkey"),
        ("wheat", "United Nations"),
        ("comet", "Turkey"),
    ):
        texts = [text.replace(word, written) for text in texts]
    model = TopicModel(4, epochs=15).fit(texts)
    model.save(tmp_path / "run")
    assert any(word.endswith("^") for word in model._run.model.vocabulary.words)
    questions = make_key([tmp_path / "run"], None, 4, 0, None).questions
    words = {word for question in questions for option in question.options for word in option}
    assert {"AIDS", "Turkey", "United Nations"} <= words
    assert not {"^", "_"} & {*"".join(words)}


def test_topics_keep_their_numbers_when_some_are_gone(twins, cli, tmp_path):
    TopicModel.load(twins[0]).save(tmp_path / "run")
    cli("edit", tmp_path / "run", "--merge", 0, 1)
    topics = TopicModel.load(tmp_path / "run")._run.results.topics
    words = {topic["topic"]: topic["words"] for topic in topics}
    for question in make_key([tmp_path / "run"], None, 16, 0, DICTIONARY).questions:
        for place, (option, topic) in enumerate(
            zip(question.options, question.topics, strict=True)
        ):
            assert option[0] in words[topic] or place == question.intruder


def test_runs_share_out_a_corpus_that_is_too_small_for_both(run_folder, neural_run):
    key = make_key([run_folder, neural_run], ["topic"], 1000, 0, None)
    first, second = np.bincount([question.subjects[0] for question in key.questions], minlength=2)
    assert min(first, second) > 0.4 * (first + second)
