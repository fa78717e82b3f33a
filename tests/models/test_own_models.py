"""A model from another package, made of the code in docs/own-models.md."""

import json
import os
import pickle
import signal
import sys
import tomllib
from typing import Literal

import numpy as np
import pandas as pd
import pytest
import torch

import topicpiece
from tests.commands import run_command
from tests.test_docs import ROOT, blocks
from tests.training.test_loop import at_step
from tests.warned import may_repeat_topics
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.inputs.documents import Documents
from topicpiece.models import registry
from topicpiece.support.devices import CPU
from topicpiece.topics.perplexity import perplexity

PAGE = ROOT / "docs/own-models.md"
OPTIONS = "--model", "mine", "--option", "width=32", "--topics", 4, "--epochs", 30
# The page's model without its batch norm.
PLAIN = """
class Plain(Mine):
    def __init__(self, sizes):
        super().__init__(sizes)
        assert isinstance(self.encoder.pop(-1), nn.BatchNorm1d)
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The files that `pip install` would leave."""
    folder, project = (
        tmp_path_factory.mktemp("site"),
        tomllib.loads(*blocks(PAGE, "toml"))["project"],
    )
    (folder / "mine.py").write_text(blocks(PAGE, "python")[0] + PLAIN)
    (about := folder / "my_models-0.1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: {name}\nVersion: {version}\n".format(**project))
    ((group, models),) = project["entry-points"].items()
    entries = f"[{group}]\nmine = {models['mine']}\nplain = mine:Plain\n"
    (about / "entry_points.txt").write_text(entries)
    return folder


@pytest.fixture(autouse=True)
def nothing_registered(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture
def Mine(package, monkeypatch):
    """With the package installed."""
    monkeypatch.syspath_prepend(package)
    monkeypatch.setenv("PYTHONPATH", str(package), prepend=os.pathsep)
    return __import__("mine").Mine


@pytest.fixture(scope="module")
def own_run(package, planted_csv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package)
        run_command("fit", planted_csv, "--out", folder, *OPTIONS)
    return folder


def test_the_docs_example_finds_the_planted_topics(planted):
    exec("\n".join(blocks(PAGE, "python")), names := {"texts": planted.texts, "__name__": "mine"})
    assert min(planted.matches(names["model"].topics_)) >= 9
    assert names["model"]._run.model.network.encoder[0].out_features == 32


@may_repeat_topics
def test_its_perplexity_is_of_its_own_likelihood_or_is_left_out(Mine, planted, cli, tmp_path):
    class Product(Mine):
        default_tokenizer = "word"

        def log_likelihood(self, shares, counts):
            return (counts.to_dense() * (shares @ self.logits).log_softmax(1)).sum()

    class Released(Mine):
        log_likelihood = topicpiece.Network.log_likelihood

        def loss(self, batch):
            return -super().log_likelihood(self.document_topic(batch), batch.counts)

    texts, models = [text[4:-1] for text in planted.texts], {}
    for name, network in (("product", Product), ("released", Released)):
        topicpiece.register_model(name, network)
        model = TopicModel(4, model=name, tokenizer="word", pretokenized=True, epochs=3)
        models[name] = model.fit(texts[40:])
        model.save(tmp_path / "runs" / name)
    model, unseen = models["product"], [text.split() for text in texts[:40]]
    shares = model.transform([" ".join(words[: len(words) // 2]) for words in unseen])
    logs = (torch.tensor(shares) @ model._run.model.network.logits.detach()).log_softmax(1)
    each = [
        row[model.tokens_.index(word)]
        for row, words in zip(logs.numpy(), unseen, strict=True)
        for word in words[len(words) // 2 :]
    ]
    (held_out := tmp_path / "new.txt").write_text("\n".join(texts[:40]))
    done = cli("compare", tmp_path / "runs", "--held-out", held_out, "--out", tmp_path / "tables")
    assert "released gives no likelihood, and so no perplexity" in done.errors
    table = pd.read_csv(tmp_path / "tables/summary.csv", index_col=0).sort_index()
    np.testing.assert_allclose(table["perplexity"], [np.exp(-np.mean(each)), np.nan], 1e-5)
    assert table["NPMI"].notna().all()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda right, counts: -right, r"gave \d"),
        (lambda right, counts: right / len(counts), "is not a sum"),
        (lambda right, counts: right / counts.values.sum(), "is not a sum"),
        (lambda right, counts: None, "gave nan"),
    ],
)
def test_a_wrong_likelihood_gives_no_perplexity(
    wrong, message, Mine, own_run, planted, monkeypatch
):
    model, right = TopicModel.load(own_run)._run.model, Mine.log_likelihood
    monkeypatch.setattr(Mine, "log_likelihood", lambda *given: wrong(right(*given), given[2]))
    with pytest.warns(TopicWarning, match=f"Mine.log_likelihood {message}"):
        assert perplexity(model, Documents.from_texts(planted.texts[:9]), CPU) is None


@may_repeat_topics
def test_it_prepares_itself_from_its_tokens_counts_and_word_vectors(Mine, planted):
    seen = []

    class Prepared(Mine):
        default_tokenizer = "word"

        def prepare(self, data):
            seen.extend([data.tokens, data.counts, data.word_vectors("corpus", 80)])
            self.logits.copy_(torch.from_numpy(data.counts.sum(0)).log())

    topicpiece.register_model("prepared", Prepared)
    model = TopicModel(4, model="prepared", epochs=1, learning_rate=1e-9, validation_share=0)
    model.fit(planted.texts)
    tokens, _, vectors = seen
    words = " ".join(planted.texts).replace(".", "").split()
    sea, sky = (model.components_[0, tokens.index(word)] for word in ("harbour", "galaxy"))
    assert sea / sky == pytest.approx(words.count("harbour") / words.count("galaxy"), rel=1e-4)
    assert vectors.shape == (len(tokens), 80)  # which is more than 54 words can fill
    assert vectors.square().sum(1).mean() == pytest.approx(1, rel=1e-4)
    themed = vectors[[tokens.index(word) for theme in planted.topics for word in theme]]
    nearest = (themed @ themed.T).fill_diagonal_(-1).argmax(1)
    assert (nearest // 12).tolist() == [number // 12 for number in range(48)]


@may_repeat_topics
def test_a_piece_of_many_words_has_as_long_a_vector_as_any(Mine, planted):
    lengths = []

    class Prepared(Mine):
        def prepare(self, data):
            lengths.extend(data.word_vectors("corpus", 8).norm(dim=1).tolist())

    topicpiece.register_model("prepared", Prepared)
    TopicModel(4, model="prepared", pieces=60, epochs=1).fit(planted.texts)
    assert lengths == pytest.approx([1] * len(lengths), rel=1e-4)


def test_it_resumes_transforms_and_is_scored(
    Mine, own_run, planted_csv, cli, tmp_path, monkeypatch
):
    command = "fit", planted_csv, "--out", tmp_path / "run", *OPTIONS
    with monkeypatch.context() as patch:
        at_step(patch, 50, lambda _: signal.raise_signal(signal.SIGINT))
        cli(*command, status=130)
    assert (
        "--option width changed"
        in cli(*command, "--resume", "--option", "width=8", status=2).errors
    )
    cli(*command, "--resume")
    for name in ("weights.safetensors", "logs/metrics.csv"):
        assert (tmp_path / "run" / name).read_bytes() == (own_run / name).read_bytes()

    cli("transform", own_run, planted_csv, "--out", tmp_path / "new.parquet")
    tables = map(pd.read_parquet, (own_run / "documents.parquet", tmp_path / "new.parquet"))
    pd.testing.assert_frame_equal(*tables)
    checkpoint = own_run / "checkpoints/best.ckpt"
    scored = json.loads(cli("evaluate", checkpoint, "--json", "--held-out", planted_csv).output)
    assert scored["topics"] == json.loads((own_run / "topics.json").read_text())
    assert 12 < scored["perplexity"] < 54  # between one theme's words and all of them
    assert "--option width=VALUE" in cli("fit", "--help-all").output
    assert TopicModel.load(own_run).options == {"width": 32}


def test_its_run_opens_without_it(own_run, planted_csv, articles_csv, cli, tmp_path):
    assert "mine" not in registry.model_names()
    model = TopicModel.load(own_run).name_topics(articles_csv)
    model.save(run := tmp_path / "run")
    assert (run / "weights.safetensors").read_bytes() == (
        own_run / "weights.safetensors"
    ).read_bytes()
    (run / "report.html").unlink()
    for command in (("topics",), ("report",), ("compare",), ("edit", "--rename", 0, "Sea")):
        cli(command[0], run, *command[1:])
    assert model.topics_[0][0] in (run / "report.html").read_text()
    for command in (
        ("transform", run, planted_csv, "--out", tmp_path / "new.csv"),
        ("evaluate", run),
        ("evaluate", own_run / "checkpoints/last.ckpt"),
    ):
        errors = cli(*command, status=2).errors
        assert "Install the package my-models" in errors
    cli("edit", run, "--merge", 0, 1)  # which needs only the stored shares


def test_a_changed_model_is_named_and_its_topics_open(Mine, own_run):
    class Narrower(Mine):
        def __init__(self, sizes, width):
            super().__init__(sizes, width // 2)

    topicpiece.register_model("mine", Narrower)
    model = TopicModel.load(own_run)
    with pytest.raises(InputError, match=r"has changed .* my-models 0\.1"):
        model.transform(["harbour"])


@pytest.mark.slow
def test_it_sweeps_beside_prodlda_with_tensorboard_logs(Mine, planted_csv, hydra, cli, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    options = "model=prodlda,mine model.options.width=32 logger=tensorboard hydra.sweep.dir=sweep"
    options += " model.topics=4 trainer.epochs=3 trainer.score_epochs=true"
    options += " +trainer.gradient_clip_val=100"
    options += " +callbacks.rate._target_=pytorch_lightning.callbacks.LearningRateMonitor"
    errors = hydra("-m", f'data.path="{planted_csv}"', *options.split()).errors
    assert errors.count("prodlda does not read model.options.width") == 1
    for job, term in ((0, "train_divergence"), (1, "train_loss")):
        events = EventAccumulator(
            str(tmp_path / f"sweep/{job}/logs/tensorboard/version_0")
        ).Reload()
        log = pd.read_csv(tmp_path / f"sweep/{job}/logs/metrics.csv")
        assert "lr-Adam" in events.Tags()["scalars"]
        for name in ("val_loss", term, "npmi"):
            np.testing.assert_allclose([e.value for e in events.Scalars(name)], log[name], 1e-5)
    assert {"prodlda", "mine"} <= set(cli("compare", tmp_path / "sweep").output.split())


@pytest.mark.slow
@pytest.mark.usefixtures("forked_devices")
def test_it_trains_on_two_devices_as_on_one(Mine, planted_csv, cli, tmp_path):
    """Two things move the losses by up to a per cent or so, which would hide a fault. Batch norm
    sees only its own process's documents, and each process shuffles its own into other batches.
    So this model has no batch norm, and its batch is all 456 training documents."""
    fit = "fit", planted_csv, "--model", "plain", "--topics", 4, "--device", "cpu"
    fit += "--epochs", 20, "--batch-size", 456
    cli(*fit, "--out", tmp_path / "2", "--devices", 2, "--score-epochs")
    cli(*fit, "--out", tmp_path / "1")
    shared, alone = (pd.read_csv(tmp_path / name / "logs/metrics.csv") for name in "21")
    assert alone.train_loss[19] < 0.99 * alone.train_loss[0]
    np.testing.assert_allclose(shared.train_loss, alone.train_loss, rtol=1e-4)  # 2.4e-5 found


def test_options_keep_their_types_through_the_command_line(Mine, planted_csv, cli, tmp_path):
    seen = []

    class Typed(Mine):
        reads_embeddings, default_tokenizer = False, "word"

        def __init__(
            self, sizes, rate=0, tag="", widths=(1,), tied=False, dropout=0.5,
            kind: Literal["a", "b"] = "a", **others,
        ):  # fmt: skip
            super().__init__(sizes, **others)
            self.topics, self.twin = sizes.topics, self.logits
            seen.append((rate, tag, widths, tied, dropout, kind, others))

        def loss(self, batch):
            self.last = self.document_topic(batch)
            return {"fit": super().loss(batch), "idle": 0 * self.last.sum()}

    topicpiece.register_model("typed", Typed)
    fit = "fit", planted_csv, "--out", tmp_path, "--model", "typed", "--epochs", 1, "--dropout", 0.1
    options = "rate=1e-3", "tag=007", "widths=[3, 2]", "tied=true", "width=8"
    cli(*fit, *(part for option in options for part in ("--option", option)))
    assert TopicModel.load(tmp_path).tokenizer == "word"
    log = pd.read_csv(tmp_path / "logs/metrics.csv")
    assert (log.val_fit[0], log.val_idle[0]) == (log.val_loss[0], 0)
    assert seen == [(0.001, "007", (3, 2), True, 0.1, "a", {"width": 8})] * 2
    for option, message in (("width=1.5", "whole number"), ("kind=c", "a, b"), ("width", "NAME=")):
        errors = cli(*fit, "--overwrite", "--option", option, status=2).errors
        assert message in errors


@pytest.mark.parametrize(
    ("method", "fault", "message"),
    [
        (
            "topic_token",
            lambda self: self.logits.T.exp(),
            r"shape \(topics, tokens\), here \(4, 54",
        ),
        ("topic_token", lambda self: self.logits - 1, "softmax"),
        ("document_topic", lambda self, batch: torch.ones(4), r"shape \(documents, topics\)"),
        ("loss", lambda self, batch: self.logits.sum(1), "one number"),
        ("prepare", lambda self, data: setattr(self, "idf", data.counts.sum(0)), "'idf'.*buffer"),
        ("prepare", lambda self, data: self.logits.set_(torch.zeros(4, 3)), "'logits'.*buffer"),
    ],
)
def test_a_broken_contract_is_named(method, fault, message, Mine, planted):
    topicpiece.register_model("broken", type("Broken", (Mine,), {method: fault}))
    with pytest.raises(InputError, match=message):
        TopicModel(4, model="broken", epochs=1).fit(planted.texts)


def test_rows_are_scaled_and_embeddings_arrive(Mine, planted):
    class Unscaled(Mine):
        reads_embeddings = True

        def document_topic(self, batch):
            return 7 * batch.embeddings[:, :4].abs()

    topicpiece.register_model("unscaled", Unscaled)
    vectors, model = planted.embeddings(), TopicModel(4, model="unscaled", epochs=1)
    expected = abs(vectors[:, :4]) / abs(vectors[:, :4]).sum(1, keepdims=True)
    np.testing.assert_allclose(
        model.fit_transform(planted.texts, embeddings=vectors), expected, 1e-5
    )


@pytest.mark.parametrize(
    ("name", "network"),
    [
        ("lda", topicpiece.Network),
        ("a b", topicpiece.Network),
        ("x", dict),
        ("x", type("X", (topicpiece.Network,), {"default_schedule": {"rate": 1}})),
    ],
)
def test_a_bad_registration_is_refused(name, network):
    with pytest.raises(InputError):
        topicpiece.register_model(name, network)


@pytest.mark.parametrize("given", [{"hidden_units": 8}, {"options": {"widht": 8}}], ids=str)
@may_repeat_topics
def test_an_option_that_the_model_does_not_read_gets_a_warning(given, planted):
    with pytest.warns(TopicWarning, match="lda does not read .* term_weight, alpha, eta"):
        TopicModel(4, model="lda", epochs=1, **given).fit(planted.texts)


def test_a_run_cannot_name_a_class_to_import(run, tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    record = json.loads((run / "run.json").read_text())
    record["settings"]["model"]["name"], record["package"] = "trap:Model", "trap"
    (run / "run.json").write_text(json.dumps(record))
    with pytest.raises(InputError):
        TopicModel.load(run)
    assert "trap" not in sys.modules


@may_repeat_topics  # after one epoch
def test_it_keeps_its_own_default_for_a_shortcut_unless_one_is_given(Mine, planted):
    class Dropping(Mine):
        def __init__(self, sizes, dropout=0.5):
            super().__init__(sizes)
            self.dropout = dropout

    topicpiece.register_model("dropping", Dropping)
    for given, used in (({}, 0.5), ({"dropout": 0.1}, 0.1)):
        model = TopicModel(4, model="dropping", epochs=1, **given).fit(planted.texts)
        assert model._run.model.network.dropout == used


def test_an_unfitted_copy_takes_its_registered_model_to_another_process(Mine):
    topicpiece.register_model("sent", Mine)
    sent = pickle.dumps(TopicModel(model="sent"))
    registry._registered.clear()
    assert registry.model_spec(pickle.loads(sent).model).network is Mine


@may_repeat_topics
def test_it_may_choose_its_optimiser_and_a_search_its_options(Mine, planted):
    class Still(Mine):
        def configure_optimizers(self):
            return torch.optim.SGD(self.encoder.parameters(), lr=0.1)

    topicpiece.register_model("still", Still)
    model = TopicModel(4, model="still", epochs=1).set_params(options__width=5)
    network = model.fit(planted.texts)._run.model.network
    assert (network.encoder[0].out_features, bool(network.logits.any())) == (5, False)
