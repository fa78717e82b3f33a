import logging
from types import SimpleNamespace

import psutil
import pytest

from tests.warned import may_repeat_topics
from topicpiece import InputError, TopicModel


@pytest.mark.parametrize("model", ["lda", "hlda", "hdp"])
def test_a_sampler_that_the_machine_cannot_hold_is_refused(model, planted, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=1e9 + 1e5))
    with pytest.raises(InputError, match=r"needs about 1\.0 GB.*admixture.*a sample of"):
        TopicModel(model=model).fit(planted.texts)


@may_repeat_topics
def test_a_sampler_says_how_many_tokens_it_will_hold(planted, caplog):
    texts = [text.removeprefix("The ").removesuffix(".") for text in planted.texts]
    with caplog.at_level(logging.INFO, "topicpiece"):
        TopicModel(4, model="lda", epochs=1, pretokenized=True).fit(texts)
    tokens = sum(len(text.split()) for text in texts)
    assert f"Sampling {tokens:,} tokens needs about 1.0 GB of memory" in caplog.text
