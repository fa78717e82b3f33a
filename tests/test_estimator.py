import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import topicpiece
from tests.warned import may_warn
from topicpiece import InputError, TopicModel, TopicWarning


def test_the_public_names_resolve():
    assert [getattr(topicpiece, name).__name__ for name in topicpiece.__all__] == topicpiece.__all__


def test_a_cloned_pipeline_classifies_unseen_texts(planted):
    pipeline = make_pipeline(TopicModel(epochs=10, extra_stop_words=["year"]), LogisticRegression())
    pipeline = clone(pipeline).set_params(topicmodel__n_topics=np.int64(4))
    texts = pd.Series(planted.texts, index=range(1000, 1480))
    pipeline.fit(texts[:400], planted.main_topics[:400])
    assert pickle.loads(pickle.dumps(pipeline)).score(texts[400:], planted.main_topics[400:]) > 0.9
    assert not any("year" in words for words in pipeline[0].topics_)


def test_pandas_output_keeps_the_index_and_empty_texts(planted):
    texts = pd.Series([None, *planted.texts], index=range(5, 486))
    frame = TopicModel(2, epochs=1).set_output(transform="pandas").fit_transform(texts)
    assert frame.columns.tolist() == ["topic_0", "topic_1"]
    assert frame.index[frame.isna().all(axis=1)].tolist() == [5]


def test_python_and_the_command_line_agree(run_folder, planted_csv):
    texts = pd.read_csv(planted_csv)["text"]
    model = TopicModel(4, epochs=15)
    documents = pd.read_parquet(run_folder / "documents.parquet")
    np.testing.assert_array_equal(model.fit_transform(texts), documents.filter(like="topic_"))
    assert TopicModel.load(run_folder).topics_ == model.topics_


def test_fitting_is_silent_and_leaves_the_random_state_alone(planted, capfd):
    state = torch.get_rng_state()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        TopicModel(4, epochs=1).fit(planted.texts)
    assert torch.equal(state, torch.get_rng_state())
    assert capfd.readouterr() == ("", "")


def test_transform_needs_a_fit():
    with pytest.raises(NotFittedError):
        TopicModel().transform(["text"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_topics": 1}, "at least 2"),
        ({"n_topics": 481}, "at least as many documents"),
        ({"model": "bert"}, "Choose from admixture"),
        ({"model": "prodlda", "layers": 2, "options": {"layers": 3}}, "disagrees"),
        ({"model": "prodlda", "dropout": 1}, "below 1"),
        ({"model": "prodlda", "learning_rate": 0}, "learning_rate"),
        ({"extra_stop_words": "year"}, "list of words"),
        ({"min_word_count": 10**6}, "Cleaning left 0"),
        ({"pieces": 5}, "alphabet"),
    ],
)
def test_mistakes_are_named(parameters, message, planted):
    with pytest.raises(InputError, match=message):
        TopicModel(**parameters).fit(planted.texts)


@may_warn("distinct texts")
def test_collapse_gets_a_warning(planted):
    with pytest.warns(TopicWarning, match="collapsed"):
        model = TopicModel(3, epochs=5).fit([" ".join(planted.topics[0])] * 30)
    assert "2 of 3 topics" in model.metrics_["warnings"][0]


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
@pytest.mark.parametrize("documents", [2, 10, 65])
def test_few_documents_and_a_one_word_document_train(documents, planted):
    texts = [*planted.texts[: documents - 1], "violin"]
    model = TopicModel(2, model="prodlda", epochs=2, batch_size=64, min_document_words=1)
    np.testing.assert_allclose(model.fit_transform(texts).sum(1), 1, atol=1e-5)


def test_a_subclass_may_have_other_parameters(planted):
    class Noted(TopicModel):
        def __init__(self, note=""):
            super().__init__(2, epochs=1)
            self.note = note

    assert clone(Noted("mine")).fit_transform(planted.texts).shape == (480, 2)


def test_a_routed_pipeline_has_a_score(planted):
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(TopicModel(4, model="zeroshot_tm", epochs=3))
        pipeline.fit(planted.texts, embeddings=planted.embeddings())
        assert pipeline.score(planted.texts) == pipeline[0].score(planted.texts)


def test_a_loaded_model_refits_with_the_runs_settings(run_folder, planted):
    loaded = TopicModel.load(run_folder)
    before = loaded._run.model.record.settings
    after = loaded.fit(planted.texts)._run.model.record.settings
    assert (after.model, after.trainer) == (before.model, before.trainer)
    assert not after.model.embed
