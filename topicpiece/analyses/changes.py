"""What an update changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from topicpiece.analyses.cells import with_shares
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.output.tables import Table, styled
from topicpiece.support import mapped
from topicpiece.text.concealing import HIDDEN
from topicpiece.text.corpus import Corpus

if TYPE_CHECKING:
    from topicpiece.run.run import Run

_MANY_REPEATS = 0.2  # of the new documents; fewer are a corpus's usual copies
_OF_THE_FIRST = 3  # five words
_FEW_WORDS = 5  # which two people may write alike


def between(old: Run, new: Run) -> dict[str, Any]:
    """The new documents, words and topics, and each topic's change, for `metrics.json`."""
    first, shares = len(old.data.corpus), new.recoverer.document_topic
    earlier = {topic["topic"]: topic for topic in old.results.topics}
    sums = sum(np.nansum(block, 0, np.float64) for block in mapped.blocks_of(shares[first:]))
    arrived = np.asarray(sums) / max(with_shares(shares[first:]).sum(), 1)
    last = {t["topic"]: t for u in old.results.metrics.get("updates", [])[-1:] for t in u["topics"]}
    topics, show = [], new.model.vocabulary.show
    for topic, share in zip(new.results.topics, arrived.tolist(), strict=True):
        before = earlier.get(topic["topic"], {})
        now, then = topic["words"][:SCORED_WORDS], before.get("words", [])[:SCORED_WORDS]
        change = {
            "topic": topic["topic"],
            "share_before": before.get("share"),
            "share_of_new": share,
            "gained": [show(word) for word in now if word not in then],
            "lost": [show(word) for word in then if word not in now],
            "label": topic["label"],
            "words": now,
            "first_words": _first_words(last.get(topic["topic"], {}), before) or now,
        }
        topics.append(change)
    return {
        "from_run": old.model.record.key,
        "first_row": first,
        "documents": len(shares) - first,
        "new_words": len(new.model.vocabulary.words) - len(old.model.vocabulary.words),
        "new_topics": [number for number in new.results.numbers if number not in earlier],
        "topics": topics,
    }


def _first_words(last: Mapping[str, Any], before: Mapping[str, Any]) -> list[str]:
    """What a topic had when it was made, or last named or edited. `last` is its last change."""
    words = before.get("words", [])[:SCORED_WORDS]
    is_untouched = last.get("words") == words and last["label"] == before["label"]
    return list(last["first_words"] if is_untouched else words)


def drifted(update: Mapping[str, Any]) -> list[int]:
    """The topics that have lost most of their first words, at once or over several updates."""
    return [topic["topic"] for topic in update["topics"] if _has_drifted(topic)]


def _has_drifted(topic: Mapping[str, Any]) -> bool:
    """The last words of a topic of short texts come and go, so some of the first must go too."""
    gone = [word not in topic["words"] for word in topic["first_words"]]
    return sum(gone) > SCORED_WORDS / 2 and sum(gone[: SCORED_WORDS // 2]) >= _OF_THE_FIRST


def table(update: Mapping[str, Any]) -> Table:
    rows = []
    for topic in update["topics"]:
        words = "new" if topic["topic"] in update["new_topics"] else _words(topic)
        rows.append([topic["topic"], topic["share_before"], topic["share_of_new"], words])
    styles = {"topic": "d", "share before": ".1%", "of new texts": ".1%", "first ten words": ""}
    numbers = ", ".join(map(str, update["new_topics"])) or "none"
    title = (
        f"Added {update['documents']:,} documents, from row {update['first_row']:,}, and "
        f"{update['new_words']:,} words. New topics: {numbers}"
    )
    return Table("update", title, styled(styles), rows)


def _words(topic: Mapping[str, Any]) -> str:
    moved = [*(f"+{word}" for word in topic["gained"]), *(f"-{word}" for word in topic["lost"])]
    return ", ".join(moved) or "the same"


def repeated(old: Corpus, new: Corpus) -> int:
    """How many of the new documents have just the words of an old one, if that is many."""
    marks = np.random.default_rng(0).integers(1, 2**62, len(old.words) + 1)
    if HIDDEN in old.words:  # it stands for any word that the run lacks
        marks[-1] = marks[old.words.index(HIDDEN)]

    def digests(corpus: Corpus, word_marks: np.ndarray) -> Iterator[np.ndarray]:
        for block in corpus.blocks():
            sums = np.concatenate([[0], word_marks[block.ids].cumsum()])  # which may wrap around
            yield np.diff(sums[block.offsets])[block.lengths >= _FEW_WORDS]

    earlier = np.concatenate([[0], *digests(old, marks)])  # the 0 is no document's
    earlier.sort()
    later = digests(new, marks[new.numbers_in(old.words)])
    count = sum((earlier.take(earlier.searchsorted(d), mode="clip") == d).sum() for d in later)
    return int(count) if count > _MANY_REPEATS * len(new) else 0
