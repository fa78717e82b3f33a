import psutil
import pytest
from torch import nn

from topicpiece import InputError, Network, TopicModel, register_model
from topicpiece.models import registry
from topicpiece.support import limits


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"hidden_units": 10_000_000}, "Lower hidden_units"),
        ({"hidden_units": 1_000_000}, "Lower hidden_units"),
        ({"hidden_units": 50_000, "layers": 2}, "the encoder"),
        ({"layers": 10_000_000}, "limit for layers"),
        ({"model": "auto", "pieces": 10**10}, "limit for pieces"),
        ({"n_topics": 20, "model": "hlda", "levels": 10_000_000}, "limit for levels"),
    ],
)
def test_huge_sizes_are_refused(parameters, message, planted):
    with pytest.raises(InputError, match=message):
        TopicModel(**{"n_topics": 2, "model": "prodlda"} | parameters).fit(planted.texts)


@pytest.mark.parametrize("options", [{"width": 10**7}, {"width": 10**13}, {"depth": 10**7}])
def test_so_are_those_of_ones_own_model(options, planted, monkeypatch):
    class Wide(Network):
        def __init__(self, sizes, width: int = 100, depth: int = 1):
            super().__init__()
            self.layers = nn.ModuleList(nn.Linear(100, width) for _ in range(depth))

    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(limits, "WEIGHTS", 1_000_000 if "depth" in options else limits.WEIGHTS)
    register_model("wide", Wide)
    with pytest.raises(InputError, match="wide is too large"):
        TopicModel(2, model="wide", options=options).fit(planted.texts)


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "4000"}),
        ("0::/", {"memory.max": "4000"}),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": "4000"}),
    ],
)
def test_a_containers_or_a_jobs_limit_on_memory_counts(line, files, tmp_path):
    assert limits.memory(tmp_path) == psutil.virtual_memory().total
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": f"1:cpu:/\n{line}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert limits.memory(tmp_path) == 4000
