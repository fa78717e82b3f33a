"""On a simulated card, the next block is tokenised while one is embedded."""

import threading

import numpy as np

from tests.no_card.cards import CUDA, simulated_card
from tests.text.test_embeddings import NAME, tokenised_by
from topicpiece.inputs.documents import Documents
from topicpiece.text import embeddings
from topicpiece.text.chunks import Embedder


def test_later_blocks_are_tokenised_once_and_in_another_thread(hub, monkeypatch):
    hub(NAME, "config.json")
    encoder = embeddings._load_encoder(NAME, "cpu")
    texts = [f"{'ship ' * (number % 3)}number {number}" for number in range(10)]
    expected = encoder.encode(texts)
    monkeypatch.setattr(embeddings, "BLOCK_DOCUMENTS", 4)
    seen = tokenised_by(encoder, monkeypatch)
    with simulated_card(monkeypatch) as card:
        found = embeddings.Encoder(encoder.to(CUDA)).embed(Documents.from_texts(texts).texts)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert card.work[Embedder.embed_block]
    here = [(text, thread is threading.current_thread()) for text, thread in seen if text in texts]
    assert here == [(text, number < 4) for number, text in enumerate(texts)]
