"""Files that are joined without being encoded again, against the tables that went in."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from topicpiece.support import parquet_joining


@pytest.mark.parametrize("seed", range(6))
def test_the_joined_file_has_every_row_of_its_parts(seed):
    random = np.random.default_rng(seed)
    options = {name: bool(random.integers(2)) for name in ("use_dictionary", "write_statistics")}
    tables, footers, whole = [], [], b""
    for size in random.integers(1, 3000, random.integers(1, 5)):
        numbers = random.integers(50, size=size)
        cells = {"text": ["é" * n for n in numbers], "list": [[n, None] for n in numbers]}
        tables.append(pa.table(cells | {"share": pa.array(numbers / 7, mask=numbers < 5)}))
        pq.write_table(tables[-1], file := io.BytesIO(), row_group_size=100, **options)
        footers.append(parquet_joining.moved_footer(file.getvalue(), len(whole)))
        whole += file.getvalue()
    joined = pq.ParquetFile(pa.BufferReader(whole + parquet_joining.ending(footers)))
    assert joined.metadata.num_rows == sum(map(len, tables))
    assert joined.read().equals(pa.concat_tables(tables))
