"""The neural trees on a simulated card."""

import pandas as pd
import pytest

from tests.no_card.cards import simulated_card
from topicpiece.models.nesting import Level
from topicpiece.models.registry import model_spec
from topicpiece.training.module import TopicModule


@pytest.mark.filterwarnings("ignore::topicpiece.TopicWarning")
@pytest.mark.parametrize("model", ["sawetm", "ntsntm"])
def test_no_step_waits_and_the_cpu_gives_the_same_shares(
    model, planted_csv, cli, tmp_path, monkeypatch
):
    options = "--model", model, "--epochs", 1, "--batch-size", 200, "--start", "clusters"
    with simulated_card(monkeypatch) as card:
        cli("fit", planted_csv, "--out", tmp_path / "run", *options)
    assert card.work[Level.of_clusters]
    assert card.work[TopicModule.training_step]
    assert card.work[model_spec(model).network.document_topic]
    assert not card.waits[TopicModule.training_step]

    new = tmp_path / "new.parquet"
    cli("transform", tmp_path / "run", planted_csv, "--out", new, "--device", "cpu")
    tables = map(pd.read_parquet, (tmp_path / "run/documents.parquet", new))
    pd.testing.assert_frame_equal(*tables, atol=1e-6)
