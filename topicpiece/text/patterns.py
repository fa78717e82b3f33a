"""Arrow's regular expressions, without its wait where the strings are few.

Arrow compiles a pattern at each call, which takes a millisecond or more for a class such as `\\pL`.
`regex` keeps its patterns, and is used for the characters on which the two agree. A pattern must
have no `\\w`, `\\d`, `\\b` or `(?i)`, since Arrow reads those in ASCII, and must not match nothing.
"""

from __future__ import annotations

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

# Latin letters, common signs and the plain space. Their classes do not depend on Unicode's version.
AGREED = r"[ -~\xa1-\u024f\u2010-\u2027]"
_FEW_STRINGS, _FEW_CHARACTERS = 400, 4000

_compiled = cache(regex.compile)


def having(strings: pa.Array, pattern: str) -> np.ndarray:
    """A mask of those with a match."""
    if (few := _few(strings)) is None:
        return pc.match_substring_regex(strings, pattern).to_numpy(False)
    return np.fromiter(map(bool, map(_compiled(pattern).search, few)), bool, len(few))


def replaced(strings: pa.Array, pattern: str, new: str) -> pa.Array:
    """With `new`, which is plain text, in place of each match."""
    if (few := _few(strings)) is None:
        return pc.replace_substring_regex(strings, pattern, new)
    return pa.array([_compiled(pattern).sub(new, string) for string in few], strings.type)


def _few(strings: pa.Array) -> list[str] | None:
    if len(strings) > _FEW_STRINGS or strings.null_count or strings.nbytes > 3 * _FEW_CHARACTERS:
        return None
    whole = "".join(few := strings.to_pylist())
    is_few = len(whole) <= _FEW_CHARACTERS and _compiled(f"{AGREED}*").fullmatch(whole)
    return few if is_few else None
