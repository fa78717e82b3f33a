"""Further keywords for a keyword topic."""

from __future__ import annotations

from collections.abc import Mapping

from topicpiece.recovery.recoverer import Recoverer

_MOST = 8
_LEAST_PART, _LEAST_OCCURRENCES = 0.6, 3


def suggested(
    keywords: Mapping[str, list[str]],
    numbers: list[int],
    words: list[list[str]],
    recoverer: Recoverer,
) -> list[list[str]]:
    """For each topic, those of its `words` that are mostly its own. A free topic gets none."""
    vocabulary, occurrences = recoverer.vocabulary, recoverer.topic_word
    places = {word: place for place, word in enumerate(vocabulary.words)}
    needed = (_LEAST_PART * recoverer.known.frequencies()).clip(min=_LEAST_OCCURRENCES)
    taken = {word for some in keywords.values() for word in some}
    found = []
    for number, best, own in zip(numbers, words, occurrences >= needed, strict=True):
        others = [word for word in best if own[places[word]] and word not in taken]
        found.append(list(map(vocabulary.show, others[:_MOST])) if number < len(keywords) else [])
    return found
