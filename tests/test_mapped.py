import errno
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from topicpiece import InputError
from topicpiece.inputs.opening import explained
from topicpiece.support import mapped
from topicpiece.support.files import reading


@pytest.mark.parametrize("seed", range(5))
def test_parts_join_and_rows_are_taken_as_numpy_does(on_disk, seed):
    generator = np.random.default_rng(seed)
    parts = [generator.random((size, 3)) for size in generator.integers(0, 900, 4)]
    whole = mapped.joined(parts, np.float32, (3,))
    mapped.release()
    np.testing.assert_array_equal(whole, np.concatenate(parts).astype(np.float32))
    rows = generator.integers(0, len(whole), 200)
    np.testing.assert_array_equal(mapped.take(whole, rows), whole[rows])


def test_what_is_written_to_a_spooled_array_outlasts_a_release(on_disk):
    array = mapped.joined([np.zeros(5000)], np.int64)
    array[4000] = 7
    mapped.release()
    assert array[4000] == array.sum() == 7


def test_tables_join_with_a_dictionary_each(on_disk):
    parts = [pa.table({"n": pa.array([f"{k}é", None] * 99).dictionary_encode()}) for k in range(3)]
    assert mapped.table(parts).to_pylist() == pa.concat_tables(parts).to_pylist()


@pytest.mark.parametrize("seed", range(5))
def test_a_table_is_walked_and_taken_from_as_arrow_does(on_disk, seed):
    generator = np.random.default_rng(seed)
    parts = [
        pa.table({"text": pa.array(["é" * n for n in range(size)], "string"), "n": np.arange(size)})
        for size in [*generator.integers(0, 200, 4), 0, 1, 1]
    ]
    whole, stored = pa.concat_tables(parts), mapped.table(parts)
    assert stored.equals(whole)
    assert pa.concat_tables(mapped.parts_of(whole)).equals(whole)
    assert max(part.nbytes for part in mapped.parts_of(whole)) < 3 * mapped.BLOCK_BYTES
    assert mapped.column(mapped.parts_of(stored["text"]), pa.string()).equals(whole["text"])
    assert mapped.beside({"text": stored["text"], "n": stored["n"]}).equals(whole)
    for rows in (generator.integers(0, len(whole), 50), np.arange(0)):
        assert mapped.rows_of(stored, rows).equals(whole.take(rows))
        assert mapped.rows_of(stored["n"], rows).equals(whole["n"].take(rows))
    with pytest.raises(IndexError):
        mapped.rows_of(stored, [len(whole)])


def test_tables_of_several_schemas_share_a_file(on_disk):
    a, b = pa.table({"a": [1, 2]}), pa.table({"b": ["x"]})
    assert mapped.tables([a, a, b, a[:0]]) == [pa.concat_tables([a, a]), b, a[:0]]


@pytest.mark.parametrize("rows", [0, 1, 3000])
def test_safetensors_reads_our_files_and_we_read_its(on_disk, tmp_path, rows):
    arrays = {
        "bytes": np.arange(3, dtype=np.uint8),
        "ids": np.arange(rows, dtype=np.int32),
        "vectors": np.random.default_rng(0).random((rows, 3)),
    }
    mapped.save(arrays, tmp_path / "ours")
    save_file(arrays, tmp_path / "theirs")
    for read in (load_file(tmp_path / "ours"), mapped.load(tmp_path / "theirs")):
        np.testing.assert_equal(read, arrays)
        assert all(read[name].dtype == array.dtype for name, array in arrays.items())


def test_a_cut_file_is_refused(tmp_path):
    mapped.save({"ids": np.arange(9)}, path := tmp_path / "cut")
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(SafetensorError):
        mapped.load(path)


@pytest.mark.parametrize("handler", [reading, explained])
@pytest.mark.parametrize("rows", [300, 30_000])
def test_a_full_disk_is_not_blamed_on_the_file_that_is_read(on_disk, tmp_path, handler, rows):
    resource, numbers = pytest.importorskip("resource"), np.arange(rows)
    (path := tmp_path / "sound").touch()
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for work in (
        lambda: mapped.joined([numbers], np.int64),
        lambda: mapped.table([pa.table({"n": numbers})]),
    ):
        with pytest.raises(InputError, match=r"scratch.*TOPICPIECE_CACHE"), handler(path):
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
            try:
                work()
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_too_many_open_files_are_not_taken_for_damage(tmp_path):
    (path := tmp_path / "sound").touch()
    with pytest.raises(OSError, match="Too many"), reading(path):
        raise OSError(errno.EMFILE, "Too many open files")


def test_arrays_are_joined_where_the_cache_cannot_be_written(on_disk, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TOPICPIECE_CACHE", str(tmp_path / "file" / "cache"))
    assert mapped.joined([np.arange(3), np.arange(2)], np.int64).tolist() == [0, 1, 2, 0, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_going_through_an_array_holds_only_a_block_of_it():
    code = """
import numpy as np
from topicpiece.support import mapped
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10
before = peak()
array = mapped.joined((np.ones(1 << 20) for _ in range(48)), np.float64)
assert sum(block.sum() for block in mapped.blocks_of(array)) == len(array)
assert mapped.take(array, np.arange(0, len(array), 999)).all()
assert peak() - before < array.nbytes / 4
"""
    subprocess.run([sys.executable, "-c", code], check=True)
