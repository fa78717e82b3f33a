"""Static vectors: when a run reads them, what they hold, and that a stored run keeps to them."""

import copy
import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from tests.short.tickets import COOKING, tickets, topic_of
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.settings import CleaningSettings
from topicpiece.text import meaning
from topicpiece.text.cleaning import Cleaner
from topicpiece.text.corpus import Corpus

NEW = [
    "A guitar and a saxophone",
    "the violin and the wheat",
    "My dog ate my homework",
    "",
    "it is",
]


def read(texts, **settings):
    column = pa.chunked_array([texts], pa.large_string())
    cleaner = Cleaner.from_settings(CleaningSettings(**{"language": "en"} | settings), column)
    return column, cleaner.clean(column), cleaner


def cosines(*texts, **settings):
    vectors = meaning.of_texts(*read(list(texts), **settings)).astype(float)
    return vectors[1:] @ vectors[0] / meaning.LENGTH**2


def test_a_vector_is_the_sum_of_its_tokens():
    table, text = meaning._table(), "why was the harbour closed"
    expected = table.vectors[table.tokenizer.encode(text, add_special_tokens=False).ids].sum(0)
    (found,) = meaning.of_texts(*read([text]))
    np.testing.assert_allclose(found, 400 * expected / np.linalg.norm(expected), atol=0.501)


def test_the_installed_vectors_are_those_of_the_stored_runs():
    assert meaning.digest() == "fb1de22a8fab9227"


def test_debris_numbers_and_punctuation_are_not_read():
    others = "@airline my bag is lost!!! https://x.co/a1", "my bag, AB12345, is lost... 42"
    assert cosines("my bag is lost", *others) == pytest.approx(1, abs=0.01)
    assert cosines("bag lost", "Alexa bag lost", extra_stop_words=["alexa"]) > 0.99


def test_a_negated_word_is_unlike_the_plain_one():
    same, plain = cosines("It does not work", "It doesn't work", "It does work")
    assert same > 0.8 > 0.5 > plain


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        (lambda text: f"{text} " * 12, {}),
        (lambda text: f"Il y a dans le {text.split()[-1]} et la maison", {"language": "fr"}),
        (lambda text: text, {"pretokenized": True}),
        (lambda text: " ".join(f"{word}7x" for word in text.split()), {}),
    ],
)
def test_long_texts_other_languages_and_codes_get_none(short, change, settings):
    assert meaning.weight_for(*read(short.texts)[1:], None) == 0.85
    assert meaning.weight_for(*read(list(map(change, short.texts)), **settings)[1:], None) == 0


def test_the_user_can_set_the_weight(short):
    assert np.isnan(
        TopicModel(4, refits=0, options={"meaning": 0}).fit(short.texts).transform(NEW[:1])
    ).all()
    with pytest.raises(InputError, match="needs English texts"):
        TopicModel(4, pretokenized=True, options={"meaning": 0.5}).fit(short.texts)


def test_a_text_with_no_known_word_gets_shares(short, short_model):
    assert nmi(short.classes, short_model.transform(short.texts).argmax(1)) > 0.95
    shares = short_model.transform(NEW)
    assert shares[0].argmax() == topic_of(short_model, "violin")
    assert np.isnan(shares[:, 0]).tolist() == [False, False, False, True, True]


def test_a_texts_row_does_not_depend_on_the_others(short, short_model):
    whole = short_model.document_table()
    for rows in ([5], [300, 5, 5, 17]):
        some = short_model.document_table([short.texts[row] for row in rows])
        assert some.drop(columns="row").equals(
            whole.iloc[rows].drop(columns="row").reset_index(drop=True)
        )


@pytest.mark.parametrize("stored", ["run", "pickle"])
def test_a_stored_model_answers_as_before_and_can_go_on(short_model, stored, tmp_path, on_disk):
    short_model.save(tmp_path / "run")
    again = TopicModel.load(tmp_path / "run")
    again = pickle.loads(pickle.dumps(again)) if stored == "pickle" else again
    assert again.document_table(NEW).equals(short_model.document_table(NEW))
    assert again.document_table().equals(short_model.document_table())
    merged = copy.copy(again).merge_topics(0, 1).document_table()
    both = short_model.document_table()[["topic_0", "topic_1"]].sum(axis=1)
    np.testing.assert_allclose(merged["topic_0"], both, atol=1e-6)
    again.partial_fit(tickets(60, 1).texts + tickets(40, 2, [COOKING]).texts)
    assert (len(again.topics_), topic_of(again, "oven")) == (5, 4)


def test_other_vectors_are_refused(short_model, monkeypatch):
    monkeypatch.setattr(meaning, "digest", lambda: "other")
    with pytest.raises(InputError, match=r"wordllama==0\.4\.0"):
        short_model.transform(NEW)


def test_a_pickles_landmarks_hold_no_word_that_one_text_has(short):
    def landmarks(name):
        texts = [*short.texts, f"The violin of {name}"]
        return TopicModel(4, refits=0, min_word_count=2).fit(texts)._run.model.scope.landmarks

    first, second = (set(map(bytes, landmarks(name))) for name in ("Kowalski", "Okonkwo"))
    assert len(first) > 100
    assert first <= second or second <= first  # a text that is far from the rest gives none


@pytest.mark.parametrize("fault", ["misaligned", "noise", "two dimensions of noise"])
def test_poor_embeddings_change_nothing(short, short_model, fault):
    rng = np.random.default_rng(0)
    good = np.eye(4, 16)[short.classes] + rng.normal(0, 0.1, (len(short.texts), 16))
    poor = np.roll(good, 1, 0) if fault == "misaligned" else rng.normal(size=good.shape)
    model = TopicModel(4, refits=0)
    with pytest.warns(TopicWarning, match="only 0% of the weight"):
        shares = model.fit_transform(short.texts, embeddings=poor[:, : 2 if "two" in fault else 16])
    np.testing.assert_allclose(shares, short_model.transform(short.texts), atol=0.01)


def test_good_embeddings_sort_the_texts_that_words_cannot(short):
    rng, vague = np.random.default_rng(0), np.arange(len(short.texts)) % 8 == 0
    texts = np.where(vague, "The usual problem", short.texts).tolist()
    good = np.eye(4, 16)[short.classes] + rng.normal(0, 0.1, (len(texts), 16))
    model = TopicModel(4, refits=0, keep_words=["usual", "problem"])
    shares = model.fit_transform(texts, embeddings=good)
    assert nmi(short.classes[vague], shares[vague].argmax(1)) > 0.7
    with pytest.warns(TopicWarning, match="own embeddings"):
        assert model.transform(NEW[:1]).argmax() == topic_of(model, "violin")


def test_words_that_are_read_once_give_the_same_vectors():
    corpus = Corpus.from_words([["card", "not_work", "card"], [], ["work", "bank_account"]])
    found = meaning.vectors_over(corpus.words)(corpus)
    np.testing.assert_allclose(found, meaning.vectors_of(corpus), atol=1e-6)


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
def test_without_texts_a_rare_word_leaves_no_trace_in_the_weights(short):
    def weights(name):
        texts = [*short.texts[:40], *[f"{short.texts[0]} {name}"] * 3]
        model = TopicModel(4, keep_text=False, refits=0, stop_words=["people"]).fit(texts)
        model.partial_fit([*short.texts[40:60], f"{short.texts[1]} {name}son -"])
        return model._run.model.network.embedding_directions, model._run.model.scope.landmarks

    for one, other in zip(weights("Margaret"), weights("Richard"), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)


def test_stop_words_of_your_own_go_with_strings_that_are_no_words(short):
    texts = [f"{text} people 's ''s a" for text in short.texts]
    assert len(TopicModel(4, stop_words=["people"], refits=0).fit(texts).topics_) == 4
