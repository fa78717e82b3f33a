"""Whether a topic's words follow more of a pattern than those that a fit finds in shuffled texts.

NPMI alone cannot tell. On short texts many pairs never meet, so a real topic's is often below 0.
And a model chooses words that did meet, so on shuffled texts they too seem to go together. The
constants are what `benchmarks/chance.py` supports.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from topicpiece.text.corpus import Corpus

_CLEAR_NPMI = 0.05  # in windows. A topic above this needs no other evidence
_TOLERANCE = 1.1  # of an expected count, which is only approximate
_MOST_A_PAIR = 5  # so that two words which are written as one do not make a topic
_RARE_PAIR = 0.25  # off, if it is expected less than once: a model has many such to choose from
_WORDS = 15  # of a topic. In a few hundred short texts, ten have too few pairs that meet
_LEAST, _A_ROOT, _MOST = 30, 0.4, 70  # evidence that is needed, by the root of the documents
_DOCUMENTS, _A_TOPIC = 50_000, 500  # that are counted


def above_chance(
    topics: Sequence[Sequence[str]], corpus: Corpus, npmi: Sequence[float] | None = None
) -> list[bool]:
    """`npmi` is each topic's, if it was counted in windows."""
    found = np.zeros(len(topics), bool) if npmi is None else np.array(npmi) > _CLEAR_NPMI
    if len(doubtful := np.flatnonzero(~found)):
        step = len(corpus) // max(_DOCUMENTS, _A_TOPIC * len(topics)) + 1
        sample = corpus.take(np.arange(0, len(corpus), step)) if step > 1 else corpus
        needed = min(_LEAST + _A_ROOT * np.sqrt(len(sample)), _MOST)
        found[doubtful] = evidence([topics[k][:_WORDS] for k in doubtful.tolist()], sample) > needed
    return found.tolist()


def evidence(topics: Sequence[Sequence[str]], corpus: Corpus) -> np.ndarray:
    """For each topic, a sum of Poisson log likelihood ratios over its pairs of words.

    Each compares the documents that hold both words with those expected from the documents'
    lengths. Fewer count too: short texts that say "great" or "excellent" seldom say both.
    """
    words = list(dict.fromkeys(word for topic in topics for word in topic))
    places = {word: place for place, word in enumerate(words)}
    restricted = corpus.restrict(words)
    blocks = (block.counts().sign() for block in restricted.blocks())
    together = sum((holds.T @ holds for holds in blocks), sparse.csr_array((len(words),) * 2))
    rates = restricted.frequencies() / max(len(corpus.ids), 1)
    lengths, documents = np.unique(corpus.lengths, return_counts=True)
    found = []
    for topic in topics:
        own = [places[word] for word in topic]
        seen = together[own][:, own].toarray().astype(float)
        # The chance that a document of each length holds each word; beside another word, it has
        # one place less. Words come in bursts, so both are scaled to the documents that hold it.
        alone, beside = (
            1 - (1 - rates[own]) ** n[:, None] for n in (lengths, (lengths - 1).clip(min=0))
        )
        scale = seen.diagonal() / (documents @ alone).clip(min=1e-12)
        expected = (documents[:, None] * alone * scale).T @ (beside * scale)
        pairs = np.triu_indices(len(own), 1)
        found.append(_of_pairs(seen[pairs], (expected + expected.T)[pairs] / 2).sum())
    return np.array(found)


def _of_pairs(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    nearest = seen.clip(expected / _TOLERANCE, expected * _TOLERANCE).clip(min=1e-12)
    ratios = xlogy(seen, seen / nearest) - seen + nearest
    return ratios.clip(max=_MOST_A_PAIR) - _RARE_PAIR * (expected < 1)
