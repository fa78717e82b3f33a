"""However a corpus is cut up for cleaning, the result is the same."""

import pickle
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from tests.text.test_corpus import spelled
from topicpiece.settings import CleaningSettings
from topicpiece.support import mapped
from topicpiece.text import reader, sections, tally, workers
from topicpiece.text.cleaning import Cleaner

LEARNED = {
    "phrases": ["human_rights", "united_nations", "new_york", "new_york_city", "york_minster"],
    "terms": {"Turkey": "turkey^", "AIDS": "aids", "US": "us"},
    "usual": {"turkey": "turkey^", "aids": "aids"},
}
STRINGS = """
    the|of|.|turkey|Turkey|TURKEY|aids|AIDS|US|us|human rights|Human Rights|United Nations|United|
    Nations|new|New York|New York City|City|York Minster|rule of law|Rule of Law|bank of england|
    floods|9/11|oil-rich|govern- ment|<br>|Zorp|ZORP|ZoRp|Blick|BLICK|ships,boats|Rights|
"""


def cleaner_of(rules):
    lists = {"phrase_list": ["rule of law", "bank of england", "no such"], "keep_words": ["9/11"]}
    if rules == 1:
        cleaner = Cleaner.from_settings(CleaningSettings(rules=1))
        return replace(cleaner, phrases=LEARNED["phrases"])
    settings = CleaningSettings(extra_stop_words=["flood"], **lists)
    return replace(Cleaner.from_settings(settings), **LEARNED)


def texts_of(seed, count=40):
    generator, strings = np.random.default_rng(seed), STRINGS.split("|")
    rows = (generator.choice(strings, generator.integers(6)) for _ in range(count))
    return pa.chunked_array([[" ".join(row) for row in rows]], pa.large_string())


def seen(corpus):
    return corpus.words, corpus.shown, corpus.listed


@pytest.mark.parametrize("rules", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_parts_add_up_to_the_whole(seed, rules, monkeypatch, request):
    monkeypatch.setattr(sections, "SECTION_BYTES", 400 if seed % 2 else 4000)
    cleaner, texts = cleaner_of(rules), texts_of(seed)
    whole = cleaner.clean(texts)

    request.getfixturevalue("on_disk")
    monkeypatch.setattr(reader, "MEMO_BYTES", 1 << 30 if seed else 0)
    monkeypatch.setattr(tally, "_FEWEST_ROWS", 0)
    texts = mapped.column(texts.chunks, texts.type)
    cuts = [0, 0, *sorted(np.random.default_rng(seed).integers(40, size=4)), 40]
    parts = [cleaner.part(texts, range(*bounds)) for bounds in pairwise(cuts)]
    tallies = pickle.loads(pickle.dumps([part.tally for part in reversed(parts)]))
    corpora = [cleaner.joined(part, *tallies) for part in parts]
    assert [seen(corpus) for corpus in corpora] == [seen(whole)] * len(parts)
    assert [row for corpus in corpora if corpus for row in spelled(corpus)] == spelled(whole)


def test_a_section_numbers_its_phrases_last(monkeypatch):
    """As the releases did, whose unfinished runs could not be resumed with another order."""
    texts = ["nations human rights ships", "united nations", "boats"]
    column, cleaner = pa.chunked_array([texts], pa.large_string()), cleaner_of(1)
    first = ["nation", "human", "right", "ship", "unite"]
    assert cleaner.clean(column).words == [*first, "boat", "human_rights", "united_nations"]
    monkeypatch.setattr(sections, "SECTION_BYTES", 40)
    assert cleaner.clean(column).words == [*first, "human_rights", "united_nations", "boat"]


def test_a_reader_forgets_what_it_has_no_room_for(monkeypatch):
    monkeypatch.setattr(reader, "MEMO_BYTES", 100_000)
    one, sizes = reader.Reader(cleaner_of(2)), []
    for section in range(8):
        texts = pa.chunked_array([[f"x{section}y{n}" for n in range(200)]], pa.large_string())
        one(sections.Piece(section, texts, 0))
        sizes.append(len(one._reading._telling._strings))
    assert sizes == [200, 400] * 4


def test_a_middling_corpus_takes_threads_and_starts_no_process(monkeypatch):
    monkeypatch.setattr(sections, "SECTION_BYTES", 400)
    monkeypatch.delattr(workers, "_in_processes")
    cleaner, corpora = cleaner_of(2), []
    for cores in (1, 16):
        monkeypatch.setattr(workers, "_cores", lambda cores=cores: cores)
        corpora.append(cleaner.clean(texts_of(0, 200)))
    assert seen(corpora[0]) == seen(corpora[1])
    assert spelled(corpora[0]) == spelled(corpora[1])


UNGUARDED = """
import pickle, sys
from topicpiece.text import sections, workers

print("begun")
cleaner, texts = pickle.load(sys.stdin.buffer)
sections.SECTION_BYTES, workers._cores, workers._THREADS = 400, lambda: 2, 1
alone = cleaner.clean(texts)
workers.BYTES_A_WORKER, workers.Reader.__call__ = 1, None  # only a worker can clean now
spread = cleaner.clean(texts)
for name in ("words", "ids", "offsets", "listed"):
    assert list(getattr(alone, name)) == list(getattr(spread, name))
assert alone.shown == spread.shown
assert "torch" not in sys.modules
"""


@pytest.mark.slow
def test_processes_give_one_core_s_result_in_an_unguarded_script(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    given = pickle.dumps((cleaner_of(2), texts_of(0, 200)))
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], input=given, capture_output=True)
    assert (ran.returncode, ran.stdout.split(), ran.stderr) == (0, [b"begun"], b"")
