"""VRTM against its bound by the dense formula, and as its users meet it."""

import json
from collections import Counter

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.distributions import Bernoulli, Dirichlet, kl_divergence

import topicpiece
from tests.networks import QUICK, QUICK_FLAGS
from tests.warned import may_find_no_structure, may_warn
from topicpiece import InputError, TopicModel
from topicpiece.datamodules.batches import DocumentStore
from topicpiece.models import registry
from topicpiece.models.vrtm import VRTM
from topicpiece.text.corpus import Corpus
from topicpiece.training.network import Sizes

TOKENS, STOPS, TOPICS = 7, 3, 4


def made(lengths, **options):
    torch.manual_seed(0)
    network = VRTM(Sizes(TOKENS, TOPICS, stop_words=STOPS), width=5, prior=0.3, **options).double()
    for weights in network.parameters():
        torch.nn.init.normal_(weights)
    texts = [torch.randint(TOKENS + STOPS, (length,)) for length in lengths]
    corpus = Corpus([""] * (TOKENS + STOPS), torch.cat(texts).numpy(), np.cumsum([0, *lengths]))
    counts = corpus.counts(sparse.eye_array(TOKENS + STOPS, TOKENS, format="csr"))
    store = DocumentStore(counts, None, torch.device("cpu"), corpus)
    batch = next(store.batches([np.arange(len(lengths))]))
    batch.counts = batch.counts.with_values(batch.counts.values.double())
    return network, texts, batch


def dense_loss(network, texts):
    """Word by word, with a softmax for each topic, and each word's best posterior on its topic."""
    context, embeddings, total = network.context, network.embeddings, 0
    content = [text[text < TOKENS] for text in texts]
    bags = torch.stack([embeddings[words].sum(0) / max(len(words), 1) for words in content])
    shares = network.posterior_norm(100 * network.posterior(bags)).softmax(1)
    for text, words, share in zip(texts, content, shares, strict=True):
        gamma = 0.3 + len(words) * share
        total += kl_divergence(Dirichlet(gamma), Dirichlet(torch.full_like(gamma, 0.3)))
        log_theta, before = gamma.digamma() - gamma.sum().digamma(), [-1, *text.tolist()]
        for place, word in enumerate(text):
            read = before[place - place % context.window : place + 1]
            state = context.recurrent(10 * embeddings[read])[0][-1]
            total -= Bernoulli(logits=context.gate(state)[0]).log_prob((word >= TOKENS).double())
            if word >= TOKENS:
                total -= context.stop_outputs(state).log_softmax(0)[word - TOKENS]
                continue
            each = (context.outputs @ state + network.beta.T).log_softmax(1)[:, word]
            phi = (each + log_theta).softmax(0)
            total -= phi @ (each + log_theta - phi.log())
    return total


def test_the_loss_and_its_gradients_are_the_dense_ones():
    network, texts, batch = made([9, 1, 0, 6, 12], window=12)
    ours, dense = sum(network.loss(batch).values()), dense_loss(network, texts)
    torch.testing.assert_close(ours, dense)
    gradients = (torch.autograd.grad(loss, list(network.parameters())) for loss in (ours, dense))
    torch.testing.assert_close(*gradients)


@torch.no_grad()
def test_a_sample_of_windows_and_places_has_no_bias():
    network, texts, batch = made([13, 2, 8, 21], window=4, predicted=3)
    drawn = [sum(network.loss(batch).values()) for _ in range(600)]
    dense, error = dense_loss(network, texts), np.std(drawn) / len(drawn) ** 0.5
    assert 0 < error < 0.01 * dense
    assert abs(np.mean(drawn) - dense) < 4 * error


@pytest.fixture(scope="module")
def ordered(planted):
    """Each word of a theme follows its own stop word."""
    before = dict(zip(sum(planted.topics, []), ["the", "of", "and"] * 16, strict=True))  # noqa: RUF017
    texts = (text[4:-1].split() for text in planted.texts[:200])
    return [" ".join(f"{before.get(word, 'a')} {word}" for word in text) for text in texts]


def test_it_learns_from_the_order_and_shows_no_stop_word(ordered, planted):
    model = TopicModel(4, model="vrtm", epochs=6, batch_size=12, learning_rate=0.02, **QUICK)
    model.set_params(options={"width": 16, "window": 16})
    last = model.fit(ordered).metrics_["training"]["history"][-1]
    assert planted.matches(model.topics_) == [10] * 4
    assert not {"the", "of", "and", "a"} & {*model.tokens_}
    # A text has 30 stop words of 1.4 nats each, and each tells as much about the next word.
    assert last["train_stop_words"] == pytest.approx(41, rel=0.1)
    assert last["train_context"] == pytest.approx(-41, rel=0.25)


def test_a_run_from_word_vectors_opens_without_them(planted, planted_csv, cli, tmp_path):
    rng, path, run = np.random.default_rng(0), tmp_path / "glove.txt", tmp_path / "run"
    vectors = {w: np.eye(4, 9)[k] for k, theme in enumerate(planted.topics) for w in theme}
    lines = (f"{w} {' '.join(map(str, rng.normal(v, 0.05)))}\n" for w, v in vectors.items())
    path.write_text("".join(lines))
    options = "--option", f"word_vectors={path}", "--option", "width=6", "--epochs", 2
    options += QUICK_FLAGS
    cli("fit", planted_csv, "--out", run, "--model", "vrtm", "--topics", 4, *options)
    path.unlink()

    model = TopicModel.load(run)
    assert planted.matches(model.topics_) == [10] * 4
    embeddings = torch.load(run / "checkpoints/best.ckpt")["state_dict"]["network.embeddings"]
    rows = torch.nn.functional.normalize(
        embeddings[[list(model.tokens_).index(w) for w in vectors]]
    )
    assert ((rows @ rows.T > 0.7) == torch.block_diag(*[torch.ones(12, 12)] * 4).bool()).all()
    cli("transform", run, planted_csv, "--out", tmp_path / "shares.csv")
    output = cli(
        "evaluate", run / "checkpoints/best.ckpt", "--held-out", planted_csv, "--json"
    ).output
    assert json.loads(output)["npmi"] == pytest.approx(model.metrics_["npmi"])


@may_warn("The matrix has no vocabulary")
@may_warn("distinct texts")
def test_vectors_of_other_words_and_counts_are_refused(planted, tmp_path):
    (path := tmp_path / "other.txt").write_text("Schiff 1 2\nHafen 2 1\n")
    with pytest.raises(InputError, match="has vectors for 0 of the"):
        TopicModel(4, model="vrtm", options={"word_vectors": path}).fit(planted.texts)
    with pytest.raises(InputError, match="reads words in order"):
        TopicModel(2, model="vrtm").fit(sparse.csr_array(np.ones((30, 5), int)))


def test_a_model_of_your_own_gets_sequences_wherever_it_gets_counts(
    planted, monkeypatch, cli, tmp_path
):
    seen = []

    class Ordered(topicpiece.Network):
        reads_sequences, default_tokenizer = True, "word"

        def __init__(self, sizes):
            super().__init__()
            self.sizes, self.logits = sizes, torch.nn.Parameter(torch.randn(2, sizes.tokens))

        def document_topic(self, batch):
            ids, tokens = batch.sequences.to_padded(), self.sizes.tokens
            ones = torch.nn.functional.one_hot(ids + 1, 1 + tokens + self.sizes.stop_words)
            seen.append(torch.equal(ones.sum(1)[:, 1 : 1 + tokens], batch.counts.to_dense().long()))
            seen.append(bool((ids[:, 0] >= tokens).all()))  # "The"
            return self.logits.T[ids[:, 1]].softmax(1)

        def topic_token(self):
            return self.logits.softmax(1)

        def loss(self, batch):
            return self.document_topic(batch)[:, 0].mean()

    monkeypatch.setattr(registry, "_registered", {})
    topicpiece.register_model("ordered", Ordered)
    model = TopicModel(2, model="ordered", epochs=1, refits=1).fit(planted.texts)
    first, second = model.transform(["The violin comet", "The comet violin"])
    assert first[0] != second[0]
    model.save(tmp_path / "run")
    (tmp_path / "few.txt").write_text("\n".join(planted.texts[:9]))
    cli("evaluate", tmp_path / "run", "--held-out", tmp_path / "few.txt")
    assert len(seen) > 20
    assert all(seen)


@pytest.mark.filterwarnings("ignore:.*near duplicates:topicpiece.TopicWarning")
@may_find_no_structure
def test_random_topics_start_at_the_words_frequencies(planted):
    """From even ones, the LSTM learns the frequencies, and a topic's likeliest words are rare."""
    texts = [f"{text} rare{'abcdefgh'[row % 8]}word" for row, text in enumerate(planted.texts[:80])]
    model = TopicModel(4, model="vrtm", epochs=1, learning_rate=1e-12, pretokenized=True).fit(texts)
    counts = Counter(" ".join(texts).split())
    smoothed = np.array([counts[token] + 1 for token in model.tokens_])
    np.testing.assert_allclose(model.components_, [smoothed / smoothed.sum()] * 4, rtol=0.1)
