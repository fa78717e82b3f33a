"""How a corpus writes its words, for showing them to a reader."""

from __future__ import annotations

from collections.abc import Iterator, Set
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicpiece.text.lemmas import NOUNS_HAVE_CAPITALS, entry_of
from topicpiece.text.lexicon import Lexicon
from topicpiece.text.negation import negated
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK

_BATCH = 1 << 16
_RARE = 0.2  # a dictionary form that is rarer than this beside another form gives way to it


def shown(words: list[str], counted: pa.Table, forms: pa.Table, lexicon: Lexicon) -> dict[str, str]:
    """Phrases, and the words that the corpus mostly writes with capitals, or in another form.

    `counted` and `forms` are a tally's, and `words` are the rows of the first.
    """
    rules, found = lexicon.rules, {}
    terms = {*(rules.terms or {}).values()}

    def is_name(word: str, cased: str) -> bool:
        return word in terms or entry_of(cased, rules.dictionary) == cased

    forms = forms.append_column("row", pc.index_in(forms["word"], counted["word"]))
    order = [("row", "ascending"), ("telling", "descending"), ("key", "ascending")]
    forms = forms.select(["row", "written", "count", "telling"]).take(pc.sort_indices(forms, order))
    by_word = groupby(_rows(forms), itemgetter(0))
    row, group = next(by_word, (-1, iter(())))
    frequencies, every = counted["count"].to_numpy().tolist(), frozenset(words)
    for number, (whole, frequency) in enumerate(zip(words, frequencies, strict=True)):
        negator, word = _negator_and_word(whole, lexicon)
        written = word if lexicon.lists.kept(word) else word.replace(JOINER, " ")
        if number == row:
            own = list(group)
            row, group = next(by_word, (-1, group))
            if rules.rules > 2:
                if JOINER not in word:
                    written = _used_form(word, frequency, own, every, lexicon)
                own = [entry for entry in own if entry[1] != entry[1].lower()]
        else:
            own = []
        if own:
            _, spellings, counts, tellings = zip(*own, strict=True)
            lower, telling = frequency - sum(counts), sum(tellings)
            cased = _recased(written.removesuffix(MARK), spellings, lexicon)
            keeps_case = cased[:2].isupper() or rules.language in NOUNS_HAVE_CAPITALS
            if cased not in spellings and lower and not keeps_case:
                telling = 0  # "United" says nothing of "unite"
            is_term = word.endswith(MARK) or (telling and word in rules.usual)
            # Where no capital tells, a word that is never without one may be a known name.
            if telling > lower or is_term or (not lower and is_name(word, cased)):
                written = cased
        if negator or written != word or word.endswith(MARK):
            found[whole] = negator + written.removesuffix(MARK)
    return found


def _negator_and_word(word: str, lexicon: Lexicon) -> tuple[str, str]:
    """Such as "not " and "work". Most words have no negator."""
    plain = lexicon.rules.negates and negated(word, lexicon.rules.language)
    if not plain or word in lexicon.lists.phrases or lexicon.lists.kept(word):
        return "", word
    return word.removesuffix(plain).replace(JOINER, " "), plain


def _used_form(
    word: str, frequency: int, rows: list[tuple[Any, ...]], words: Set[str], lexicon: Lexicon
) -> str:
    """In lower case: the word itself if the corpus uses it, or else its commonest form."""
    bare = word.removesuffix(MARK)
    others: dict[str, int] = {}
    for _, written, count, _ in rows:
        form = written.lower()
        if form != bare and (form := lexicon.script.lower(written).replace(".", "")) != bare:
            others[form] = others.get(form, 0) + count
    uses = frequency - sum(others.values())
    # Two words should not look the same.
    free = [form for form in others if form not in words] or ([] if uses else list(others))
    commonest = max(sorted(free), key=others.__getitem__, default=None)
    return commonest if commonest and uses < _RARE * others[commonest] else word


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(_BATCH):
        yield from zip(*(c.to_numpy(False).tolist() for c in batch.columns), strict=True)


def _recased(word: str, written: tuple[str, ...], lexicon: Lexicon) -> str:
    """Its usual form; or, if only inflections were written, the word in their case."""
    for form in written:
        if word in (lexicon.script.lower(form), form.lower().replace(".", "").replace("& ", "")):
            return form
    cased = (
        a if lexicon.script.lower(a) == b else b for a, b in zip(written[0], word, strict=False)
    )
    return "".join(cased) + word[len(written[0]) :]
