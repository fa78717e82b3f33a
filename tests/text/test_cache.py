import os

import pytest
from filelock import FileLock

from tests.commands import run_command
from topicpiece import InputError
from topicpiece.support import cache_space
from topicpiece.text import cache


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path))
    monkeypatch.setenv("TOPICPIECE_CACHE_GB", "3e-6")  # three entries
    return tmp_path


def use(key, kind="corpus", size=1000):
    with cache.entry(kind, key, ".safetensors") as path:
        if not path.exists():
            path.write_bytes(bytes(size))
    for entry in cache_space.entries():  # a clock's step may be longer than this test
        os.utime(entry.path, (entry.used - 10,) * 2)
    return path


def kept():
    return {entry.path for entry in cache_space.entries()}


def test_the_entry_unused_for_longest_goes_first():
    first, _, third = use(1), use(2, "embeddings"), use(3)
    use(1)
    assert {use(4), first, third} == kept()


def test_an_entry_above_the_limit_stays_until_the_next_use():
    use(1)
    assert {use(2, size=5000)} == kept()
    assert {use(3)} == kept()


def test_clearing_spares_other_files_other_kinds_and_what_is_in_use(root, capsys):
    busy, _, other = use(1), use(2), use(3, "embeddings")
    (own := root / "corpus" / "interviews.parquet").write_text("mine")
    with FileLock(busy.with_suffix(".lock")):
        run_command("cache", "clear", "corpus")
    assert kept() == {busy, other}
    assert "in use" in capsys.readouterr().out
    run_command("cache", "clear")
    assert [path for path in root.rglob("*") if path.is_file()] == [own]


def test_the_list_gives_sizes_and_the_limit(root, monkeypatch, capsys):
    monkeypatch.setenv("TOPICPIECE_CACHE_GB", "1.5")
    use(1, size=2_000_000), use(2, size=500_000)
    run_command("cache", "list")
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[:4] == ["corpus", "2", "2.5", "MB"]
    assert lines[-1].startswith(f"2.5 MB in {root}. The limit is 1.5 GB")


@pytest.mark.parametrize("limit", ["lots", "-1", "nan"])
def test_a_wrong_limit_is_named(limit, monkeypatch):
    monkeypatch.setenv("TOPICPIECE_CACHE_GB", limit)
    with pytest.raises(InputError, match="TOPICPIECE_CACHE_GB must be a number"):
        use(1)
