import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from topicpiece.text import capitals, meaning, negation, patterns

USED = (
    *(capitals._ENDS_SENTENCE, capitals._FIRST_CAPITAL, capitals._OPENS_QUOTE, negation.AROUND),
    *(meaning._NO_WORD, meaning._LOOSE_SIGNS, r"\p{Lu}", r"^\pL+ing(?:$|\PL)", r"[0-9]|\pL-\pL"),
)


def test_a_few_strings_give_what_arrow_gives():
    letters = regex.findall(patterns.AGREED, "".join(map(chr, range(0x2100))))
    pieces = [*"aZ7 .-'’(:#é", "ing", "NOTE"]
    random = np.random.default_rng(0)
    made = ["".join(random.choice(pieces, random.integers(6))) for _ in range(300)]
    alone = [[start + letter for letter in letters] for start in ("", "1 1", "11")]
    groups = [made, ["end.\n", "a\vb"], *(s[at : at + 300] for s in alone for at in (0, 300))]
    for strings in map(pa.array, groups):
        for pattern in USED:
            found = pc.match_substring_regex(strings, pattern).to_pylist()
            assert patterns.having(strings, pattern).tolist() == found
        for pattern in USED[3:6]:
            new = pc.replace_substring_regex(strings, pattern, " ")
            assert patterns.replaced(strings, pattern, " ").equals(new)
