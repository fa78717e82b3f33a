"""Which model, tokenizer and shares a user gets who does not say."""

import json
import pickle

import numpy as np
import pytest
from sklearn.base import clone

from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.estimator.parameters import request_of
from topicpiece.inputs.documents import Documents
from topicpiece.settings import ENCODER


def settled(model):
    return request_of(model.get_params(False), Documents.from_texts(["a text"]), False).settings


@pytest.mark.parametrize(
    ("options", "name", "tokenizer"),
    [
        ("", "admixture", "word"),
        ("--pieces 100", "admixture", "bpe"),
        ("--recovery hmean", "admixture", "bpe"),
        ("--shares fitted --option background=0", "admixture", "word"),
        ("--model prodlda --dropout 0.1 --option layers=1", "prodlda", "word"),
    ],
)
@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
def test_the_command_chooses_and_says_so(options, name, tokenizer, cli, planted_csv, tmp_path):
    given = "--out", tmp_path, "--topics", 4, "--epochs", 1, "--refits", 0, *options.split()
    output = cli("fit", planted_csv, *given).output
    settings = json.loads((tmp_path / "run.json").read_text())["settings"]
    assert f"Model {name}," in output
    assert (settings["model"]["name"], settings["tokenizer"]["name"]) == (name, tokenizer)


@pytest.mark.parametrize(
    "chosen",
    [
        *({"hidden_units": 256}, {"dropout": 0.3}, {"patience": 3}, {"batch_size": 64}),
        *({"learning_rate": 0.1}, {"start": "random"}, {"precision": "float32"}),
        *({"options": {"layers": 1}}, {"trainer": {"gradient_clip_val": 1.0}}),
        {"shares": "encoder"},
    ],
    ids=str,
)
def test_a_neural_parameter_without_a_model_is_refused_with_the_model_to_ask_for(chosen):
    with pytest.raises(InputError, match="Add model='prodlda'"):
        settled(TopicModel(**chosen))
    assert settled(TopicModel(model="prodlda", **chosen)).model.name == "prodlda"


def test_equal_parameters_fit_the_same_model():
    plain, typed = TopicModel(4), TopicModel(4, patience=8, precision="auto")
    assert (typed.get_params(), settled(typed)) == (plain.get_params(), settled(plain))


def test_a_copy_of_the_default_is_the_default():
    model = TopicModel(4, epochs=3)
    for copy in (clone(model), TopicModel(**model.get_params()), pickle.loads(pickle.dumps(model))):
        assert (settled(copy).model.name, settled(copy).model.embed) == ("admixture", False)


def test_naming_an_encoder_turns_embeddings_on():
    assert settled(TopicModel(embedding_model=ENCODER)).model.embed


def test_the_default_models_own_start_asks_for_no_other():
    """A pickle or a config file from when it was the default holds it."""
    stored = TopicModel().get_params() | {"start": "clusters", "recovery": "attribution"}
    assert settled(TopicModel(**stored)) == settled(TopicModel())


def test_a_model_without_an_encoder_says_so():
    with pytest.warns(TopicWarning, match="lda has no encoder"):
        assert settled(TopicModel(model="lda", shares="encoder")).model.shares == "fitted"


def test_the_encoders_shares_are_flatter_and_the_network_is_the_same(planted):
    fitted, own = (
        TopicModel(4, model="prodlda", epochs=10, shares=s) for s in ("fitted", "encoder")
    )
    errors = [
        np.abs(model.fit_transform(planted.texts).max(1) - planted.shares.max(1)).mean()
        for model in (fitted, own)
    ]
    np.testing.assert_array_equal(fitted.components_, own.components_)
    assert errors[0] < 0.8 * errors[1]


def test_a_checkpoint_gets_the_runs_fitted_shares(neural_run, cli):
    topics = json.loads(cli("evaluate", neural_run / "checkpoints/best.ckpt", "--json").output)[
        "topics"
    ]
    assert topics == json.loads((neural_run / "topics.json").read_text())


def test_the_admixture_says_which_settings_it_does_not_read():
    with pytest.warns(TopicWarning, match="admixture does not read start, batch_size"):
        settled(TopicModel(model="admixture", batch_size=8, start="random"))


def test_a_sampler_and_the_default_say_which_of_each_others_settings_they_ignore():
    with pytest.warns(TopicWarning, match="lda does not read batch_size, learning_rate"):
        settled(TopicModel(model="lda", batch_size=8, learning_rate=0.1, workers=1))
    with pytest.warns(TopicWarning, match="admixture does not read workers"):
        assert settled(TopicModel(workers=1)).model.name == "admixture"
