"""A model's name means the published model, and its scores are of its own output."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score

from tests.networks import EMBEDDED
from topicpiece import Network, TopicModel, register_model
from topicpiece.models import BUILT_IN, registry
from topicpiece.models.registry import model_spec
from topicpiece.pipeline.request import Request
from topicpiece.settings import Settings
from topicpiece.training.trainers import Lightning

pytestmark = pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")

NEURAL = [name for name in BUILT_IN if isinstance(model_spec(name).trainer, Lightning)]


@pytest.fixture(scope="module")
def themes(tmp_path_factory):
    """Four themes of 150 words each. With few words, any random projection would part them."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("themes")
    labels = rng.integers(4, size=600)
    texts = [" ".join(f"w{k}x{n}" for n in rng.integers(150, size=20)) for k in labels]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(folder / "texts.csv", index=False)
    np.save(folder / "vectors.npy", rng.normal(size=(600, 64)) + 4 * np.eye(4, 64)[labels])
    return folder, labels


@pytest.fixture
def scores(themes, cli, tmp_path):
    def of(name, *options):
        folder, network = themes[0], model_spec(name).network
        options += ("--embeddings", folder / "vectors.npy") * network.reads_embeddings
        options += ("--topics", 4) * (not network.finds_topics)
        given = "--model", name, "--pretokenized", "--out", tmp_path, "--overwrite", *options
        cli("fit", folder / "texts.csv", *given)
        found = json.loads(cli("evaluate", tmp_path, "--labels", "label", "--json").output)
        firsts = [[word[1] for word in topic["words"][:10]] for topic in found["topics"]]
        found["one_theme"] = np.mean([max(words.count(k) for words in firsts) for k in "0123"])
        return found

    return of


# Word vectors from the corpus, and distances between embeddings, know the themes untrained.
@pytest.mark.parametrize("name", [name for name in NEURAL if name not in EMBEDDED])
def test_an_untrained_model_scores_near_chance(name, scores):
    found = scores(name, "--epochs", 1, "--learning-rate", 1e-12)
    assert found["nmi"] < 0.15
    assert found["npmi"] < 0
    assert found["one_theme"] < 5.5  # of a theme, the best of four random topics has about 4 words


def test_training_is_what_lifts_the_scores(scores):
    found = scores("prodlda", "--epochs", 30)
    assert (found["nmi"] > 0.9, found["npmi"] > 0, found["one_theme"]) == (True, True, 10)


def test_nmi_is_the_encoders_while_the_tables_are_fitted(scores, themes, cli, tmp_path):
    def nmi_of_the_table():
        shares = pd.read_parquet(tmp_path / "documents.parquet").filter(regex=r"^topic_\d")
        return normalized_mutual_info_score(themes[1], shares.to_numpy().argmax(1))

    scores("prodlda", "--epochs", 2, "--shares", "encoder")
    encoders = nmi_of_the_table()
    assert scores("prodlda", "--epochs", 2)["nmi"] == pytest.approx(encoders)
    assert nmi_of_the_table() > encoders + 0.05
    cli("compare", tmp_path, "--labels", "label", "--out", tmp_path / "tables")
    assert pd.read_csv(tmp_path / "tables/summary.csv")["NMI"][0] == pytest.approx(encoders)


@pytest.mark.parametrize("name", BUILT_IN)
def test_what_is_left_open_is_the_papers(name, articles_csv):
    keys = {"model.name": name, "knowledge.source": str(articles_csv)}
    found = Request.of(Settings.from_keys(keys)).settings
    assert (found.tokenizer.name, found.model.shares) == ("word", "fitted")
    assert found.recovery.method == ("attribution" if name == "admixture" else "hmean")
    assert (found.recovery.shortlist, found.recovery.prune) == (100, "rst")
    assert (found.trainer.start == "random") == (name in NEURAL)


@pytest.mark.parametrize("name", ["prodlda", "lda"])
def test_words_are_ranked_by_probability(name, planted):
    model = TopicModel(4, model=name, epochs=5).fit(planted.texts)
    for words, chances in zip(model.topics_, model.components_, strict=True):
        ranked = chances[[model.tokens_.index(word) for word in words]]
        np.testing.assert_array_equal(ranked, np.sort(chances)[::-1][:25])


def test_a_text_with_no_known_word_keeps_the_encoders_shares(planted):
    new, vectors = ["zzyzx qwertz", planted.texts[0]], planted.embeddings()
    fitted, encoders = (
        TopicModel(4, model="zeroshot_tm", epochs=5, shares=shares)
        .fit(planted.texts, embeddings=vectors)
        .transform(new, embeddings=vectors[:2])
        for shares in ("auto", "encoder")
    )
    assert np.isfinite(fitted).all()
    assert (fitted == encoders).all(1).tolist() == [True, False]


class SlowStarter(Network):
    """Its loss rises for 100 steps, and then falls until the 300th."""

    def __init__(self, sizes):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.randn(sizes.topics, sizes.tokens))
        self.register_buffer("steps", torch.zeros(()))

    def loss(self, batch):
        self.steps += self.training
        return 0 * self.logits.sum() + torch.minimum(self.steps, (self.steps - 300).abs() / 2) + 1

    def topic_token(self):
        return self.logits.softmax(1)

    def document_topic(self, batch):
        return (batch.counts.to_dense() @ self.logits.T).softmax(1)


def test_a_slow_starter_is_not_stopped_at_its_first_epoch(planted, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    register_model("slow", SlowStarter)
    training = TopicModel(4, model="slow").fit(planted.texts).metrics_["training"]
    assert (training["best_epoch"], len(training["history"])) == (43, 51)  # of 7 steps each
