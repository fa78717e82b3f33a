"""No debris gets past the quick look for it."""

import numpy as np
import pyarrow as pa

from topicpiece.kernels import marks
from topicpiece.text import strings


def test_only_texts_with_a_sign_are_marked():
    signed = ["a &amp; b", "<p>a", r"\emph{a}", "CO$_2$", "gov-\nern", "gov\xad ern", "gov‐\tern"]
    plain = ["", "well-known café", "ends in-", " and goes on"]
    texts = pa.array(["<cut off>", *signed, *plain], pa.large_string())[1:]
    found = np.empty(len(texts), bool)
    marks.mark(*strings.bytes_of(texts), found)
    assert found.tolist() == [True] * len(signed) + [False] * len(plain)
