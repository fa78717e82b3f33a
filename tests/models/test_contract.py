"""What every model must do. A new name in `models.BUILT_IN` is tested here with no further line."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

from tests.networks import EMBEDDED
from tests.planted import TITLES
from tests.warned import may_have_short_topics, may_repeat_topics
from topicpiece import TopicModel
from topicpiece.models import BUILT_IN
from topicpiece.models.registry import model_spec

pytestmark = may_repeat_topics  # in a tree, or after two epochs


def case(name, tokenizer):
    quick = tokenizer == "word" or name in ("admixture", "prodlda", "lda")
    marks = () if quick else pytest.mark.slow
    return pytest.param((name, tokenizer), marks=marks, id=f"{name}-{tokenizer}")


@pytest.fixture(scope="module", params=[case(m, t) for m in BUILT_IN for t in ("bpe", "word")])
def fitted(request, planted, articles_csv):
    name, tokenizer = request.param
    network = model_spec(name).network
    beside = {"embeddings": planted.embeddings()} if network.reads_embeddings else {}
    if network.reads_metadata:
        beside["metadata"] = np.arange(len(planted.texts)) % 3
    # So few pieces that most words are cut into several.
    model = TopicModel(model=name, tokenizer=tokenizer, pieces=110, knowledge=str(articles_csv))
    # Attribution keeps the words that all themes share out of the first ten.
    model.set_params(device="cpu", recovery="auto" if name == "admixture" else "attribution")
    if not network.finds_topics:
        model.set_params(n_topics=4, epochs=40)
    if name == "vrtm":  # which from a random start joins two of the themes for half the seeds
        model.set_params(start="clusters")
    if name in ("sawetm", "ntsntm"):  # whose steps cost more
        model.set_params(epochs=12)
    if name in EMBEDDED:  # whose papers' schedules need hundreds of steps
        model.set_params(learning_rate=0.03, batch_size=64 if name == "etm" else None)
    if name in ("etm", "ecrtm"):  # with more dimensions, ETM joins two of the themes on pieces
        model.set_params(hidden_units=32, options={"dimensions": 4})
    return model, model.fit_transform(planted.texts, **beside), beside


def test_finds_the_planted_topics(fitted, planted):
    model, document_topic, _ = fitted
    agreement = normalized_mutual_info_score(planted.main_topics, document_topic.argmax(1))
    if model.model in ("hlda", "ntsntm"):  # whose trees have a theme at several nodes
        assert min(planted.matches(model.topics_)) >= 9
        assert agreement > 0.5
    elif (model.model, model.tokenizer) == ("ntm", "bpe"):
        # Its upper counts favour small topics, so the pieces of a few words can keep their own.
        largest = np.argsort(-document_topic.sum(0))[:4]
        assert planted.matches([model.topics_[k] for k in largest]) == [10] * 4
        assert agreement > 0.7
    else:
        assert (len(model.topics_), planted.matches(model.topics_)) == (4, [10] * 4)
        assert agreement > 0.75


def test_names_the_planted_topics(fitted, planted):
    model, *_ = fitted
    for title, theme in zip(TITLES, planted.topics, strict=True):
        # A tree has a theme at several nodes, and any of them may get the bare title.
        pairs = zip(model.labels_, model.topics_, strict=True)
        named = [words for label, words in pairs if label and label.startswith(title)]
        assert max(len(set(words[:10]) & set(theme)) for words in named) >= 8


def test_gives_two_matrices_of_probabilities(fitted, planted):
    model, document_topic, _ = fitted
    assert model.components_.shape == (len(model.topics_), len(model.tokens_))
    assert document_topic.shape == (len(planted.texts), len(model.topics_))
    for matrix in (model.components_, document_topic):
        assert (matrix >= 0).all()
        np.testing.assert_allclose(matrix.sum(1), 1, atol=1e-5)


def test_transform_ignores_order_and_batch(fitted, planted):
    model, document_topic, beside = fitted
    for rows in (np.arange(len(planted.texts))[::-1], [7], [3, 3, 99]):
        texts = [planted.texts[row] for row in rows]
        again = model.transform(texts, **{name: values[rows] for name, values in beside.items()})
        np.testing.assert_array_equal(again, document_topic[rows])


@may_have_short_topics
def test_the_seed_decides_the_result(fitted, planted):
    model, _, beside = fitted
    first, again, other = (
        TopicModel(**model.get_params() | {"seed": seed, "epochs": 2})
        .fit(planted.texts, **beside)
        .components_
        for seed in (5, 5, 6)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_has_a_report(fitted, open_page, tmp_path):
    model, *_ = fitted
    model.report().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert page.locator("#tree a").count() == len(model.topics_)
    assert "NaN" not in page.inner_html("main")


def test_survives_saving_and_moving(fitted, planted, tmp_path):
    model, document_topic, beside = fitted
    model.save(tmp_path / "run")
    loaded = TopicModel.load((tmp_path / "run").rename(tmp_path / "moved"), device="cpu")
    assert loaded.get_params() == model.get_params()
    assert (loaded.topics_, loaded.metrics_) == (model.topics_, model.metrics_)
    assert loaded.labels_ == model.labels_
    again = loaded.transform(planted.texts, **beside)
    np.testing.assert_array_equal(again, document_topic)
