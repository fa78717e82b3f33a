"""The user's own callbacks, loggers and arguments."""

import json

import numpy as np
import pandas as pd
import pytest
import pytorch_lightning as pl
import torch
from omegaconf import OmegaConf
from pytorch_lightning.callbacks import EarlyStopping, LambdaCallback, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger

from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.sweep.objects import objects


def history(model):
    return pd.DataFrame(model.metrics_["training"]["history"])


def test_a_logger_gets_the_log_and_scoring_changes_no_weight(planted, tmp_path):
    plain = TopicModel(4, model="prodlda", epochs=4).fit(planted.texts)
    model = TopicModel(
        4, model="prodlda", epochs=4, score_epochs=True, logger=CSVLogger(tmp_path)
    ).fit(planted.texts)
    np.testing.assert_array_equal(model.components_, plain.components_)
    rows = history(model)
    logged = pd.read_csv(next(tmp_path.rglob("metrics.csv"))).groupby("epoch").first()
    names = rows.columns.drop("epoch")
    np.testing.assert_allclose(logged[names], rows[names], rtol=1e-6)
    np.testing.assert_allclose(
        rows.train_loss, rows.train_divergence + rows.train_reconstruction, 1e-5
    )
    best = rows.iloc[model.metrics_["training"]["best_epoch"] - 1]
    assert (best.npmi, best.topic_uniqueness) == (
        model.metrics_["npmi"],
        model.metrics_["topic_uniqueness"],
    )
    assert "model.topics: 4" in next(tmp_path.rglob("hparams.yaml")).read_text()


def test_arguments_reach_lightning_and_the_run(planted, tmp_path):
    norms, rates = [], []

    def note(trainer, module, *_):
        norms.append(torch.nn.utils.get_total_norm([p.grad for p in module.parameters()]))
        rates.append(trainer.optimizers[0].param_groups[0]["lr"])

    arguments = {"gradient_clip_val": 0.5, "limit_train_batches": 4, "accumulate_grad_batches": 2}
    arguments |= {"check_val_every_n_epoch": 2, "precision": "bf16-mixed"}
    arguments |= {"enable_checkpointing": False}
    trainer = {**arguments, "max_epochs": 5, "accelerator": "cpu", "devices": 1}
    noting = LambdaCallback(on_train_batch_end=note)
    model = TopicModel(4, model="prodlda", trainer=trainer, callbacks=noting)
    model.fit(planted.texts).save(tmp_path)
    assert (len(norms), max(norms[1::2]) <= 0.501, rates[-1]) == (20, True, 0)
    rows = history(model)
    assert rows.val_loss.notna().tolist() == [False, True, False, True, False]
    assert model.metrics_["training"]["best_epoch"] == 5  # since 20 steps are too few to judge
    np.testing.assert_allclose(rows.train_loss[3], rows.val_loss[3], rtol=0.3)
    assert (TopicModel.load(tmp_path).trainer, TopicModel.load(tmp_path).epochs) == (arguments, 5)


def test_the_users_checkpoints_and_stop_are_heeded(planted, tmp_path):
    class Stop(pl.Callback):
        def on_validation_end(self, trainer, module):
            trainer.should_stop = trainer.current_epoch == 2

    keeper = ModelCheckpoint(tmp_path / "a/b", monitor="val_loss", save_top_k=2)
    model = TopicModel(4, callbacks=[Stop(), keeper]).fit(planted.texts)
    assert (len(history(model)), len(list(tmp_path.rglob("*.ckpt")))) == (3, 2)
    assert keeper.best_model_score == pytest.approx(history(model).val_loss.min())


def test_a_gibbs_model_logs_its_trace_and_warns_of_the_rest(planted, tmp_path):
    model = TopicModel(
        4, model="lda", epochs=20, logger=CSVLogger(tmp_path), callbacks=pl.Callback()
    )
    with pytest.warns(TopicWarning, match="not trained by Lightning"):
        model.fit(planted.texts)
    logged = pd.read_csv(next(tmp_path.rglob("metrics.csv")))
    np.testing.assert_allclose(logged.log_likelihood, history(model).log_likelihood)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"trainer": {"gradient_clip": 1}}, "no setting trainer.gradient_clip"),
        ({"trainer": {"gradient_clip_val": "much"}}, "Lightning refuses"),
        ({"trainer": {"devices": [0]}}, "devices"),
        ({"trainer": {"limit_train_batches": 0}}, "before its first epoch"),
        ({"callbacks": EarlyStopping("val_loss"), "validation_share": 0}, "held out"),
        ({"trainer": {"max_epochs": 2}}, "disagrees with epochs"),
        ({"trainer": {"precision": "64-true"}}, "float32"),
        ({"callbacks": [print]}, "pytorch_lightning.Callback"),
        ({"logger": "tensorboard"}, "one of Lightning's"),
    ],
)
def test_mistakes_are_named(given, message, planted):
    with pytest.raises(InputError, match=message):
        TopicModel(4, model="prodlda", epochs=1, **given).fit(planted.texts)


def test_hydra_makes_one_entry_a_list_or_a_dict(tmp_path):
    entry = {"_target_": "pytorch_lightning.loggers.CSVLogger", "save_dir": None}
    for node, count in ((entry, 1), ([entry] * 2, 2), ({"a": entry, "b": None}, 1)):
        made = objects(OmegaConf.create(json.dumps(node)), "logger", tmp_path / "${x}")
        assert [logger.save_dir for logger in made] == [str(tmp_path / "${x}/logs")] * count
    for node in ({"_target_": "no.Such"}, {"name": "csv"}):
        with pytest.raises(InputError, match="logger"):
            objects(OmegaConf.create(node), "logger", tmp_path)


def test_a_second_fit_stops_as_the_first_did(planted):
    model = TopicModel(4, callbacks=EarlyStopping("val_loss", patience=2, min_delta=1e3))
    assert [len(history(model.fit(planted.texts))) for _ in range(2)] == [3, 3]
