"""A run's texts come back whole, and a few are fetched without the rest."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicpiece.inputs.documents import Documents, origins_of
from topicpiece.run import texts
from topicpiece.run.sources import Sources
from topicpiece.support.errors import InputError

LENGTHS = np.random.default_rng(0).choice([0, 9, 200, 999, 1000, 1001, 9000], 120)
TEXTS = [(f"{row}é" * length)[:length] for row, length in enumerate(LENGTHS)]
ROWS = np.random.default_rng(1).integers(0, len(TEXTS), 60)


@pytest.fixture
def sources(on_disk, monkeypatch, tmp_path):
    monkeypatch.setattr(texts, "GROUP_BYTES", 1000)
    files = pa.chunked_array([[f"{row // 7}.csv" for row in range(len(TEXTS))]], pa.large_string())
    origins = origins_of(len(TEXTS), np.arange(len(TEXTS)), files)
    made = Sources.of(Documents(Documents.from_texts(TEXTS).texts, {}, origins=origins), True)
    made.save(tmp_path / "run")
    return made


def test_texts_come_back_even_when_their_folder_has_gone(sources, tmp_path):
    stored = Sources.load(tmp_path / "run", True, len(TEXTS))
    shutil.rmtree(tmp_path / "run")
    stored.save(tmp_path)
    for one in (sources, stored, Sources.load(tmp_path, True, len(TEXTS))):
        assert one.texts(ROWS) == [TEXTS[row] for row in ROWS]
        assert (one.text(119), one.texts([])) == (TEXTS[119], [])
        assert one.origins.to_pylist() == sources.origins.to_pylist()
        assert one.same_origins(sources)
    assert not stored.same_origins(Sources(origins=sources.origins[:-1]))
    assert pq.read_table(tmp_path / "excerpts.parquet")[0].to_pylist() == [t[:1000] for t in TEXTS]


def test_only_the_wanted_texts_are_read(sources, tmp_path):
    path = tmp_path / "run/excerpts.parquet"
    path.write_bytes(b"PAR1" + b"\xff" * 40 + path.read_bytes()[44:])
    stored = Sources.load(tmp_path / "run", True, len(TEXTS))
    assert stored.texts(range(20, 120)) == TEXTS[20:]
    with pytest.raises(InputError, match=r"excerpts\.parquet is damaged"):
        stored.text(0)


def test_an_earlier_release_has_one_row_group_and_no_remainders(sources, tmp_path):
    pq.write_table(pa.table({"text": [t[:1000] for t in TEXTS]}), tmp_path / "excerpts.parquet")
    found = Sources.load(tmp_path, True, len(TEXTS)).texts(ROWS)
    assert found == [TEXTS[row][:1000] + "…" * (len(TEXTS[row]) >= 1000) for row in ROWS]
    with pytest.raises(InputError, match="damaged"):
        Sources.load(tmp_path, True, len(TEXTS) + 1)
