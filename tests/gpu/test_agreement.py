"""A GPU gives what the CPU gives. These need no network and no data."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from tests.kernels import test_mixing
from tests.kernels.test_sparse import sums_by_token_are_scipys_and_repeat
from tests.kernels.test_triton_decoder import SHAPES, matches_the_dense_formula
from tests.kernels.test_triton_mixing import is_the_dense_formula
from tests.networks import NEURAL_BASELINES, NEURAL_MODELS, build, loss_of
from tests.oracles import brute_force_npmi, random_counts, random_documents
from topicpiece import TopicModel, npmi
from topicpiece.datamodules import batches
from topicpiece.inputs.documents import Documents
from topicpiece.kernels.decoder import Kernel
from topicpiece.kernels.mixing import Mixer
from topicpiece.pipeline.fit import fit
from topicpiece.pipeline.request import Request
from topicpiece.recovery import novelty
from topicpiece.recovery.attribution import attribute
from topicpiece.recovery.means import word_scores
from topicpiece.settings import MEANS, Settings
from topicpiece.text import embeddings
from topicpiece.topics import shares

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"),
    pytest.mark.filterwarnings("default"),  # what torch warns of depends on the card
]

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)


def first_batch(device, padded=False):
    vectors = np.random.default_rng(0).random((600, 6), np.float32)
    store = batches.DocumentStore(random_counts(600, 900, 0, 0.03), vectors, device)
    return next(store.batches([np.arange(0, 600, 2)], padded))


@pytest.mark.parametrize("name", NEURAL_MODELS)
@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize(("dtype", "tolerance"), [(None, 1e-3), (torch.bfloat16, 5e-2)])
def test_loss_and_gradients(name, resident, dtype, tolerance, monkeypatch):
    monkeypatch.setattr(batches, "_fits", lambda size, device: resident)
    monkeypatch.setattr(torch, "randn_like", torch.ones_like)  # the devices draw different noise
    torch.manual_seed(0)
    on_cpu = build(name, 900, 20, 6, hidden_units=32, layers=2, dropout=0.0)
    on_gpu = copy.deepcopy(on_cpu).to(GPU)
    results = []
    for network, device, kernel in ((on_cpu, CPU, Kernel()), (on_gpu, GPU, Kernel(dtype=dtype))):
        network.kernel = kernel
        loss = loss_of(network, first_batch(device, padded=device == GPU))
        gradients = torch.autograd.grad(loss, list(network.parameters()))
        results.append([loss.cpu(), torch.cat([g.flatten().cpu() for g in gradients])])
    for exact, ours in zip(*results, strict=True):
        assert (ours - exact).norm() <= tolerance * exact.norm()


def test_no_step_waits_on_the_host():
    network = build("prodlda", 900, 20, hidden_units=32, layers=1, dropout=0.1).to(GPU)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    store = batches.DocumentStore(random_counts(600, 900, 0, 0.03), None, GPU)
    try:
        for batch in store.batches(np.split(np.arange(600), 3)):
            loss_of(network, batch).backward()
            optimizer.step()
            torch.cuda.set_sync_debug_mode("error")  # from the second step on
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert network.beta.isfinite().all()


@pytest.mark.parametrize(("dtype", "tolerance"), [(None, 1e-3), (torch.bfloat16, 5e-2)])
def test_the_triton_kernel(dtype, tolerance):
    matches_the_dense_formula(GPU, dtype, tolerance, [*SHAPES[1:], (1024, 100, 7865)])


def test_sums_by_token():
    sums_by_token_are_scipys_and_repeat(GPU)


def test_recovery():
    rng = np.random.default_rng(0)
    p, theta = (torch.tensor(rng.dirichlet([1] * n, m)).float() for n, m in ((90, 5), (5, 200)))
    word_token, counts = random_counts(70, 90, 0, 0.05), random_counts(200, 70, 1)
    exact, ours = (
        [word_scores(matrix, word_token, method, 30) for method in MEANS]
        + [*attribute(matrix, word_token, counts, theta)]
        for matrix in (p, p.to(GPU))
    )
    torch.testing.assert_close(ours, exact, rtol=1e-3, atol=1e-6, check_device=False)


def test_npmi():
    words = [f"w{number}" for number in range(25)]
    documents, topics = random_documents(np.random.default_rng(0), words), [words[:10], words[8:14]]
    expected = brute_force_npmi(topics, documents)
    assert npmi(topics, documents, device=GPU).npmi == pytest.approx(expected)


@pytest.mark.parametrize(
    "option", [{}, {"trainer.kernel": "triton"}, {"trainer.compile": True}], ids=str
)
def test_fits_find_the_planted_topics_and_repeat(option, planted):
    keys = {"model.name": "prodlda", "model.topics": 4, "trainer.epochs": 10}
    keys |= {"trainer.start": "clusters", "recovery.method": "attribution"}
    settings = Settings.from_keys(keys | option)
    first, again = (
        fit(Documents.from_texts(planted.texts), Request.of(settings)) for _ in range(2)
    )
    assert first.model.record.device.startswith("cuda")
    assert planted.matches([topic["words"] for topic in first.results.topics]) == [10] * 4
    assert torch.equal(first.model.network.beta, again.model.network.beta)


@pytest.mark.parametrize("name", NEURAL_BASELINES)
def test_a_baseline_learns_as_on_the_cpu_and_gives_its_shares(name, planted):
    on_gpu, on_cpu = (TopicModel(4, model=name, epochs=10, device=d) for d in ("cuda", "cpu"))
    first = on_gpu.fit_transform(planted.texts)
    fitted = on_gpu, on_cpu.fit(planted.texts)
    losses = [model.metrics_["training"]["history"][-1]["train_loss"] for model in fitted]
    assert losses[0] == pytest.approx(losses[1], rel=0.03)
    again = on_gpu.set_params(device="cpu").transform(planted.texts)
    np.testing.assert_allclose(first, again, atol=1e-4)


def test_the_plain_mixing_kernel():
    for shape in test_mixing.SHAPES:
        test_mixing.matches_the_dense_formula(Mixer, shape, device=GPU)


def test_the_triton_mixing_kernel():
    is_the_dense_formula(GPU)


@pytest.mark.parametrize("kernel", ["torch", "triton"])
def test_the_admixture_repeats_and_gives_the_cpus_topics(kernel, planted):
    keys = {"model.name": "admixture", "model.topics": 4}
    first, again, on_cpu = (
        fit(Documents.from_texts(planted.texts), Request.of(Settings.from_keys(keys | more)))
        for more in [{"trainer.kernel": kernel}] * 2 + [{"trainer.device": "cpu"}]
    )
    assert first.model.record.device.startswith("cuda")
    assert torch.equal(first.model.topic_token(), again.model.topic_token())
    assert planted.matches([topic["words"] for topic in first.results.topics]) == [10] * 4
    largest = (np.sort(run.recoverer.document_topic) for run in (first, on_cpu))
    np.testing.assert_allclose(*largest, atol=0.02)


def test_a_run_from_a_gpu_opens_where_there_is_none(run_folder, planted):
    command = [sys.executable, "-m", "topicpiece", "evaluate", run_folder / "checkpoints/last.ckpt"]
    subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)
    on_cpu, on_gpu = (TopicModel.load(run_folder, device=name) for name in ("cpu", "cuda"))
    np.testing.assert_allclose(*(m.transform(planted.texts) for m in (on_cpu, on_gpu)), atol=1e-5)


@pytest.mark.parametrize("kernel", ["torch", "triton"])
@pytest.mark.parametrize("name", ["admixture", "prodlda"])
def test_shares_and_novelty_in_many_blocks(name, kernel, planted, monkeypatch):
    keys = {"model.name": name, "model.topics": 4, "trainer.kernel": kernel, "trainer.epochs": 5}
    run = fit(Documents.from_texts(planted.texts), Request.of(Settings.from_keys(keys)))
    monkeypatch.setattr(shares, "_CARD_WORDS", 4000)
    monkeypatch.setattr(novelty, "_CARD_WORDS", 4000)
    model, found = run.model, []
    for device in (GPU, CPU):
        theta = shares.shares_of(model, run.data, device)
        new = model.novelty(model.recoverer(run.data.corpus, theta, device))
        found.append(np.c_[theta.topics, new])
    np.testing.assert_allclose(*found, atol=1e-4)


def test_embeddings_in_many_blocks(planted, tmp_path, monkeypatch):
    """From a small encoder with random weights, since there may be no network."""
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizerFast

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(" ".join(planted.texts).split()))]
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(tmp_path).save_pretrained(tmp_path)
    torch.manual_seed(0)
    BertModel(
        BertConfig(vocab_size=len(words) + 1, hidden_size=48, num_hidden_layers=1)
    ).save_pretrained(tmp_path)
    texts = [" ".join(text.split()[: 1 + row % 30]) for row, text in enumerate(planted.texts)]
    expected = SentenceTransformer(str(tmp_path), device="cpu").encode(texts)
    monkeypatch.setattr(embeddings, "BLOCK_DOCUMENTS", 100)
    found = embeddings.embed(Documents.from_texts(texts).texts, str(tmp_path), "cuda")
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_gibbs_inference(planted):
    given = {"metadata": planted.main_topics}
    model = TopicModel(4, model="dmr", epochs=30, device="cpu").fit(planted.texts, **given)
    on_cpu = model.transform(planted.texts, **given)
    on_gpu = model.set_params(device="cuda").transform(planted.texts, **given)
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-4)
