"""`python -m benchmarks.un_texts BUNDLE OUT N`: every Nth cleaned UN paragraph, as a table."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import PAPERS_CLEANING, Corpora, as_documents

if __name__ == "__main__":
    bundle, out, every = sys.argv[1:]
    corpus = Corpora(Path(bundle)).frequent_un(PAPERS_CLEANING)
    texts = as_documents(corpus.take(np.arange(0, len(corpus), int(every)))).texts
    pq.write_table(pa.table({"text": texts}), out)
