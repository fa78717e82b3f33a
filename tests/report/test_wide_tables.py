from dataclasses import replace

import numpy as np
import pyarrow as pa

from topicpiece.report import groupings
from topicpiece.run.run import Run


def test_only_the_columns_that_are_shown_are_grouped(run_folder, monkeypatch):
    run, read = Run.load(run_folder), []
    rows = np.arange(len(run.data.corpus))
    columns = {f"q{n}": (rows + n) % 5 for n in range(200)}
    columns |= {f"score{n}": np.sin(rows + n) for n in range(200)}
    columns["day"] = np.datetime_as_string(np.datetime64("2020-01-01") + rows)
    for name in ("groups_of", "holds_dates"):
        real = getattr(groupings, name)
        monkeypatch.setattr(groupings, name, lambda *a, real=real: read.append(a[1]) or real(*a))
    run = replace(run, columns={name: pa.chunked_array([c]) for name, c in columns.items()})
    shown = groupings.shown_columns(run, None, None, None)
    assert [groups.name for groups in shown.found] == ["day", "q0", "q1", "q2", "q3", "q4"]
    assert len(set(read)) < 10
    assert "'q14' and 185 more are left out" in shown.notes[0]
