"""How a corpus is divided among processes."""

import numpy as np
import pyarrow as pa
import pytest

from topicpiece.text.sections import Sections
from topicpiece.training.division import _rounds


@pytest.mark.parametrize("processes", [2, 3, 8])
def test_a_neural_models_portions_are_equal_and_mirror_the_corpus(processes, on_disk):
    held_out, training = np.arange(21), np.arange(21, 8000)
    first, *later = _rounds(held_out, training, processes, row_bytes=8, seed=0)
    division = [np.concatenate(blocks) for blocks in zip(*later, strict=True)]
    assert len(later) > 1
    assert np.array_equal(np.sort(np.concatenate([*first, *division])), np.arange(8000))
    assert np.ptp([len(rows) for rows in division]) <= 1
    for rows in division:
        assert (rows.mean() / 8000, (rows % 2).mean()) == pytest.approx((0.5, 0.5), abs=0.06)


@pytest.mark.parametrize("seed", range(20))
def test_parts_cover_the_texts_in_order_and_none_is_empty(seed):
    rng = np.random.default_rng(seed)
    parts = int(rng.integers(2, 9))
    sizes = rng.pareto(0.3, parts + rng.integers(20)).clip(max=1e5).astype(int)
    spans = Sections(pa.chunked_array([["a" * size for size in sizes]])).divided(parts, 4)
    assert (len(spans), all(spans)) == (parts, True)
    assert [row for span in spans for row in span] == list(range(len(sizes)))


def test_parts_hold_equal_text_and_begin_at_the_encoders_blocks():
    texts = pa.chunked_array([["a" * 3000] * 200 + ["a" * 1000] * 600])
    first, second = Sections(texts).divided(2, 8)
    assert first.stop % 8 == 0
    assert texts[: first.stop].nbytes == pytest.approx(texts[second.start :].nbytes, rel=0.1)
