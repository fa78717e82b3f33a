"""Whole commands on a simulated card: every operation has a CUDA kernel, and no step waits."""

import json
import signal

import numpy as np
import pandas as pd
import pytest
import torch

from tests.kernels.test_sparse import sums_by_token_are_scipys_and_repeat
from tests.networks import NEURAL_BASELINES, QUICK_FLAGS
from tests.no_card.cards import CUDA, simulated_card
from tests.planted import planted_corpus
from tests.training.test_loop import at_step
from tests.warned import may_repeat_topics, may_warn
from topicpiece import TopicModel
from topicpiece.datamodules import batches
from topicpiece.datamodules.datamodule import TopicDataModule
from topicpiece.evaluation.coherence import count_windows
from topicpiece.kernels import clusters, consensus, sparse
from topicpiece.kernels.sparse import SparseRows
from topicpiece.models.admixture import Admixture
from topicpiece.models.keywords import Keywords
from topicpiece.models.new_themes import new_centres
from topicpiece.models.prodlda import ProdLDA
from topicpiece.models.registry import model_spec
from topicpiece.recovery.attribution import attribute
from topicpiece.text.chunks import Embedder
from topicpiece.text.embeddings import _load_encoder
from topicpiece.topics.refitting import Refits
from topicpiece.training import em, loop, plain_passes
from topicpiece.training.fitted_topics import FittedTopics
from topicpiece.training.module import TopicModule
from topicpiece.training.passes import PassModule

pytestmark = pytest.mark.slow

FUNCTIONS = {
    "clusters": consensus.consensus,
    "passes": em.expected_counts,
    "resumed passes": plain_passes._run,
    "refits": Refits.made,
    "keywords": Keywords.find_reach,
    "start": ProdLDA._start_from,
    "fitted shares": FittedTopics.explain,
    "neural inference": FittedTopics.shares,
    "training": TopicModule.training_step,
    "resume": TopicDataModule.setup,
    "inference": Admixture.document_topic,
    "recovery": attribute,
    "npmi": count_windows,
    "embeddings": Embedder.embed_block,
}
NEVER_WAITING = (
    consensus._refined,
    clusters._refined,
    TopicModule.training_step,
    PassModule.training_step,
)


@pytest.fixture
def card(run_folder, neural_run, monkeypatch):
    with simulated_card(monkeypatch) as card:
        yield card


@pytest.fixture
def fit(planted_csv, cli, tmp_path):
    def fitted(name, *options, status=0):
        arguments = "--topics", 4, "--epochs", 3, "--out", tmp_path / name, *options
        arguments = "--model", "prodlda", *arguments
        return cli("fit", planted_csv, *arguments, status=status)

    return fitted


@pytest.mark.parametrize("stage", FUNCTIONS)
def test_each_stage_runs_on_the_card(stage, stages, card, cli):
    cli(*stages(stage))
    assert card.work[FUNCTIONS[stage]]
    assert not any(card.waits[function] for function in NEVER_WAITING)


@pytest.mark.parametrize("stage", [*FUNCTIONS, "encoder"])
def test_a_full_card_is_explained(stage, stages, card, cli):
    card.full_in = FUNCTIONS.get(stage, _load_encoder)
    errors = cli(*stages(stage if stage in FUNCTIONS else "embeddings"), status=2).errors
    message = errors.splitlines()[-1]
    assert "GPU ran out of memory" in message
    assert "--device cpu" in message
    assert ("--batch-size" in message) == (stage in ("start", "training", "resume"))


@pytest.mark.parametrize("model", NEURAL_BASELINES)
@pytest.mark.parametrize("method", ["prepare", "training_step", "document_topic"])
def test_a_full_card_is_explained_for_a_baseline(model, method, fit, card, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # a card has its own LSTM
    owner = TopicModule if method == "training_step" else model_spec(model).network
    card.full_in = getattr(owner, method)
    options = "--model", model, "--epochs", 1, "--batch-size", 200, *QUICK_FLAGS
    assert "GPU ran out of memory" in fit("run", *options, status=2).errors


@pytest.mark.parametrize("resident", [True, False])
def test_more_steps_bring_no_more_waits(resident, fit, card, monkeypatch):
    monkeypatch.setattr(batches, "_fits", lambda size, device: resident)
    fit("few", "--batch-size", 200)
    few = card.waits.pop(loop.train)
    fit("many", "--batch-size", 50)
    assert card.waits[loop.train] == few


def test_no_thread_adds_up_all_of_a_common_token(card, monkeypatch):
    longest = []

    def bag_sum(ids, dense, offsets, **options):
        longest.append(int(offsets.diff().max()))
        return torch.nn.functional.embedding_bag(ids, dense, offsets, **options)

    monkeypatch.setattr(sparse, "embedding_bag", bag_sum)
    sums_by_token_are_scipys_and_repeat(CUDA)
    assert max(longest) == 256
    assert not card.waits[SparseRows._runs]


def test_an_interrupted_fit_ends_the_same(fit, card, planted, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        at_step(patch, 9, lambda _: signal.raise_signal(signal.SIGINT))
        fit("cut", *QUICK_FLAGS, status=130)
    fit("cut", "--resume", *QUICK_FLAGS)
    fit("whole", *QUICK_FLAGS)
    cut, whole = (tmp_path / name / "weights.safetensors" for name in ("cut", "whole"))
    assert cut.read_bytes() == whole.read_bytes()
    topics = json.loads((tmp_path / "cut/topics.json").read_text())
    assert min(planted.matches([topic["words"] for topic in topics])) >= 9


@pytest.mark.parametrize("resident", [True, False])
def test_the_admixture_gives_the_cpus_result(resident, card, planted, monkeypatch):
    monkeypatch.setattr(batches, "_fits", lambda size, device: resident)
    models = (TopicModel(4, device=device, refits=0) for device in ("cuda", "cpu"))
    shares = [
        model.fit_transform(planted.texts, embeddings=planted.embeddings()) for model in models
    ]
    assert card.work[em.expected_counts]
    assert not card.waits[em.expected_counts]
    np.testing.assert_allclose(*shares, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*near duplicates")
@pytest.mark.parametrize("model", ["dmr", "hdp", "hlda"])
def test_a_gibbs_model_gives_the_cpus_shares(model, card, planted):
    given = {"metadata": planted.main_topics} if model == "dmr" else {}
    fitted = TopicModel(model=model, epochs=5, device="cuda").fit(planted.texts, **given)
    on_card = fitted.transform(planted.texts, **given)
    assert card.work[model_spec(model).network.document_topic]
    on_cpu = fitted.set_params(device="cpu").transform(planted.texts, **given)
    np.testing.assert_allclose(on_card, on_cpu, atol=1e-5)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda rows, dense: torch.sparse.mm(rows._csr(), dense, "sum"), "no CUDA kernel"),
        (lambda rows, dense: dense + torch.zeros(dense.shape), "two devices"),
        (lambda rows, dense: dense.numpy(), "NumPy cannot read"),
    ],
)
def test_a_planted_fault_is_found(fault, message, fit, card, monkeypatch):
    monkeypatch.setattr(SparseRows, "times", fault)
    with pytest.raises(AssertionError, match=message):
        fit("run")


def test_a_planted_wait_is_found(fit, card, monkeypatch):
    first_layer = ProdLDA.first_layer
    monkeypatch.setattr(
        ProdLDA, "first_layer", lambda self, b: first_layer(self, b) + 0 * b.counts.ids.max().item()
    )
    fit("run")
    assert card.waits[TopicModule.training_step] == 21


@pytest.mark.parametrize("key", ["training_step", np.allclose], ids=["a name", "another's"])
def test_only_the_products_functions_can_be_looked_up(key, card):
    with pytest.raises(AssertionError, match="not the product's"):
        card.waits[key]


@may_repeat_topics
def test_an_update_and_a_split_agree_with_the_cpu(run_folder, card):
    texts = [*planted_corpus(100, seed=1).texts, *["oven flour butter recipe kitchen " * 4] * 30]
    models = [TopicModel.load(run_folder, device=device) for device in ("cuda", "cpu")]
    tables = [m.split_topic(0).drop_topic(1).partial_fit(texts).document_table() for m in models]
    assert card.work[new_centres]
    pd.testing.assert_frame_equal(*(table.filter(like="topic_") for table in tables), atol=0.02)


@may_warn("now count twice")
def test_keyword_topics_agree_with_the_cpu(card, planted):
    options = {"keywords": {"Sea": "harbour", "Sky": "galaxy"}, "refits": 0}
    models = [TopicModel(4, device=d, **options).fit(planted.texts) for d in ("cuda", "cpu")]
    shares = [model.partial_fit(planted.texts[:50]).transform(planted.texts) for model in models]
    assert card.work[Admixture._by_keywords]
    assert not card.waits[em.expected_counts]
    np.testing.assert_allclose(*shares, atol=1e-3)
