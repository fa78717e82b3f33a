"""Where a corpus overrules the dictionary on which forms are one word.

A dictionary joins "vacuna" (vaccine) to "vacuno" (cattle), and "training" to "train".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import sparse

from topicpiece.kernels import ragged
from topicpiece.text.corpus import Corpus
from topicpiece.text.lexicon import PLURAL_IN_S, Lexicon

_FEWEST_TEXTS = 3  # with a form, to learn anything of it
_FEWEST_COMPARED, _MOST_TEXTS = 5, 50  # of each form's texts
_CONTEXT_WORDS = 2000  # the commonest, by which they are compared
_PAIRS = 256  # at a time
_SURE = 6  # times the distance that chance puts between two sets of texts
_ALIKE = 0.25  # of what each form's own texts have in common


def learn_lemmas(
    block: Corpus, tokens: Mapping[str, list[int]], lexicon: Lexicon
) -> dict[str, str]:
    """`Rules.lemmas`. `tokens` has the block's strings that hold each token."""
    lemma_of, texts = _forms(block, tokens, lexicon)
    forms = list(lemma_of)
    singular_of = _singulars(lemma_of) if lexicon.rules.language in PLURAL_IN_S else {}
    # Only a noun has a plural: "meetings" shows that "meeting" is more than a form of "meet".
    nouns = {one for plural, one in singular_of.items() if lemma_of[plural] == one}
    word_of = {form: form if form in nouns else lemma_of[form] for form in forms}
    word_of |= {plural: word_of[one] for plural, one in singular_of.items()}

    rows = {form: row for row, form in enumerate(forms)}
    texts = _summed(texts, [rows[singular_of.get(form, form)] for form in forms], len(forms))
    uses = np.diff(texts.indptr).tolist()
    groups = defaultdict[str, list[str]](list)
    for form in sorted(forms, key=lambda form: -uses[rows[form]]):
        if form not in singular_of and not lexicon.is_dropped(word_of[form]):
            groups[word_of[form]].append(form)
    # Each form is compared with the lemma itself, or else with the commonest form.
    heads = {w: next((f for f in own if f.lower() == w), own[0]) for w, own in groups.items()}
    pairs = [
        (f, heads[w]) for w, own in groups.items() for f in own if f.lower() != heads[w].lower()
    ]
    numbers = {word: n for n, word in enumerate(dict.fromkeys([*groups, *word_of.values()]))}
    words = np.array([numbers[word_of[form]] for form in forms], int)
    places = np.array([[rows[form] for form in pair] for pair in pairs], int).reshape(-1, 2)
    for (form, _), apart in zip(pairs, _differ(texts, words, places), strict=True):
        if apart:
            word_of[form] = form.lower()

    # A word whose lemma the corpus never writes is called as the corpus calls it: "pending".
    written = {token.lower() for token in tokens}
    called = {
        word: head.lower()
        for word, head in heads.items()
        if word not in written and head.lower() not in _plurals(word)
    }
    word_of |= {plural: word_of[one] for plural, one in singular_of.items()}
    changed = {form: called.get(w, w) for form, w in word_of.items() if w != lemma_of[form]}
    return dict(sorted((called | changed).items()))


def _forms(
    block: Corpus, tokens: Mapping[str, list[int]], lexicon: Lexicon
) -> tuple[dict[str, str], sparse.csr_array]:
    """The forms that several texts have, with their lemmas; and those texts, a row for each."""
    uses = np.bincount(block.ids, minlength=len(block.words)).tolist()
    strings, spellings = defaultdict[str, list[int]](list), {}
    for token, own in tokens.items():
        if (len(own) > 1 or (own and uses[own[0]] > 1)) and token.isalpha():
            word = lexicon.spelling(token)
            if len(word) >= lexicon.rules.min_word_length and word not in lexicon.stops:
                form = lexicon.form_of(token, word)
                strings[form] += own
                spellings[form] = token, word
    held, starts = ragged.flatten(list(strings.values()))
    shape = len(strings), len(block.words)
    holders = sparse.csr_array((np.ones(len(held), np.float32), held, starts), shape)
    texts = sparse.csr_array(block.counts(holders.T.tocsr()).T)
    kept = np.diff(texts.indptr) >= _FEWEST_TEXTS
    forms = [form for form, is_kept in zip(strings, kept.tolist(), strict=True) if is_kept]
    return {form: lexicon.lemma_as_written(*spellings[form]) for form in forms}, texts[kept]


def _singulars(lemma_of: Mapping[str, str]) -> dict[str, str]:
    """A plural goes where its singular does, though a dictionary takes "vacunas" for a verb."""
    found = {}
    for form, lemma in lemma_of.items():
        if lemma != form and (form.endswith("s") or form in _plurals(lemma)):
            one = lemma if form in _plurals(lemma) else form[:-1]
            if one in lemma_of:
                found[form] = one
    return {plural: one for plural, one in found.items() if one not in found}


def _plurals(word: str) -> tuple[str, ...]:
    return f"{word}s", f"{word}es", f"{word[:-1]}ies", f"{word}x", f"{word[:-1]}ux"


def _summed(texts: sparse.csr_array, rows: list[int] | np.ndarray, size: int) -> sparse.csr_array:
    """1 in each of the new `rows` for the texts of any old row that goes there."""
    count = texts.shape[0]
    moves = sparse.csr_array((np.ones(count, np.float32), (rows, np.arange(count))), (size, count))
    summed = moves @ texts
    summed.data[:] = 1
    return summed


def _differ(texts: sparse.csr_array, words: np.ndarray, pairs: np.ndarray) -> list[bool]:
    """For pairs of forms, whether the texts with only one are surely unlike those with the other.

    `texts` has a row for each form, and `words` their numbers, the commonest first.
    """
    if not len(pairs):
        return []
    size = min(int(words.max()) + 1, _CONTEXT_WORDS)
    present = _summed(texts, words, int(words.max()) + 1)[:size]
    idf = np.log(texts.shape[1] / np.diff(present.indptr).clip(min=1)).astype(np.float32)
    weighted = present.T.tocsr() @ sparse.diags_array(idf)
    rows = sparse.diags_array(1 / np.sqrt(weighted.power(2).sum(1)).clip(min=1e-9)) @ weighted
    mean, squares, found = rows.sum(0) / np.float32(rows.shape[0]), rows.power(2), []
    for some in np.split(pairs, range(_PAIRS, len(pairs), _PAIRS)):
        sides = texts[some[:, 0]], texts[some[:, 1]]
        both, own = sides[0] * sides[1], words[some[:, 0]]
        itself = np.flatnonzero(own < size), own[own < size]  # which is no evidence
        centres, within, noise, enough = [], [], 0.0, np.ones(len(some), bool)
        for side in sides:
            chosen = _thinned(side - both)
            counts = np.diff(chosen.indptr).astype(np.float32)
            enough &= counts >= _FEWEST_COMPARED
            counts = counts.clip(min=2)
            centre, spread = ((chosen @ m).toarray() / counts[:, None] for m in (rows, squares))
            spread -= centre**2
            centre -= mean
            centre[itself] = spread[itself] = 0
            centres.append(centre)
            within.append(np.vecdot(centre, centre) - spread.sum(1) / (counts - 1))
            noise += np.sqrt(np.vecdot(spread, spread)) / counts
        across = np.vecdot(*centres)
        alike = across >= _ALIKE * np.sqrt(np.prod(np.clip(within, 1e-9, None), 0))
        found += (enough & ~alike & (sum(within) - 2 * across > _SURE * noise)).tolist()
    return found


def _thinned(texts: sparse.csr_array) -> sparse.csr_array:
    """At most `_MOST_TEXTS` of each row's, evenly spaced."""
    counts = np.diff(texts.indptr)
    kept = counts.clip(max=_MOST_TEXTS)
    starts = ragged.offsets_of(kept)
    row = np.repeat(np.arange(len(counts)), kept)
    places = texts.indptr[row] + (np.arange(len(row)) - starts[row]) * counts[row] // kept[row]
    return sparse.csr_array((texts.data[places], texts.indices[places], starts), texts.shape)
