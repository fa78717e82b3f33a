"""ETM, ECRTM and FASTopic on a simulated card."""

import numpy as np
import pytest

from tests.networks import EMBEDDED
from tests.no_card.cards import simulated_card
from topicpiece import TopicModel
from topicpiece.models.registry import model_spec
from topicpiece.training.module import TopicModule


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
@pytest.mark.parametrize("name", EMBEDDED)
def test_no_step_waits_and_the_cpu_gives_the_same_shares(name, planted, monkeypatch):
    texts, network = planted.texts[:60], model_spec(name).network
    beside = {"embeddings": planted.embeddings()[:60]} if network.reads_embeddings else {}
    model = TopicModel(4, model=name, epochs=2, shares="encoder")
    with simulated_card(monkeypatch) as card:
        shares = model.fit_transform(texts, **beside)
    assert card.work[TopicModule.training_step]
    assert card.work[network.document_topic]
    assert not card.waits[TopicModule.training_step]
    again = model.set_params(device="cpu").transform(texts, **beside)
    np.testing.assert_allclose(again, shares, atol=1e-6)
