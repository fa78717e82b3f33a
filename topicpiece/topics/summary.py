"""From a trained model to readable, scored topics."""

from __future__ import annotations

import logging
import warnings
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch

from topicpiece.distributed.group import Group
from topicpiece.evaluation import coherence, protocol
from topicpiece.evaluation.chance import above_chance
from topicpiece.evaluation.diversity import duplicate_topics
from topicpiece.evaluation.measuring import measured
from topicpiece.evaluation.references import Reference, reference_of
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.recovery.recoverer import Recoverer
from topicpiece.recovery.suggestions import suggested
from topicpiece.run.documents import Shares, main_topics
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.settings import RecoverySettings
from topicpiece.support import mapped
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.stopwatch import Stopwatch
from topicpiece.text.corpus import Corpus
from topicpiece.topics import shares
from topicpiece.topics.checks import Checks
from topicpiece.training.outputs import tree_of

log = logging.getLogger(__name__)

WITHOUT_ORDER = (
    "The run does not keep its words' order, so NPMI is now counted on whole documents. It does "
    "not compare with the fit's. To count it in windows, evaluate the run with the texts as its "
    "reference."
)
SORTED = (
    "The texts' words are sorted, so NPMI is counted on whole documents. It does not compare with "
    "NPMI in windows."
)
NO_STRUCTURE = (
    "These topics are about what shuffled words would give. The texts have no structure that this "
    "model can find, or are too few. Check that they are the right column, or add more."
)
_PASS_BY_CHANCE = 0.1  # of the topics
_SHOWN_TOKENS = 25


@dataclass(frozen=True)
class Summed:
    """What the processes of a fit find together, since it needs every document's words."""

    recoverer: Recoverer  # with its attribution
    scores: coherence.Coherence


def summed_over(
    group: Group, model: Model, held: Recoverer, own: Recoverer, watch: Stopwatch
) -> Summed:
    """`held` is of the documents that this process holds, and `own` of its part of the corpus."""
    watch.lap("infer")
    held.attribute_from(own, group.summed)
    words = group.from_first(lambda: held.words(model.record.settings.recovery))
    watch.lap("recover")
    pairs = coherence.WordPairs(words, SCORED_WORDS)
    if model.record.data.has_order:
        counts = pairs.count(own.known, coherence.WINDOW, own.device)
    else:
        counts = pairs.count_documents(own.known)
    scores = pairs.coherence(*map(group.summed, counts))
    watch.lap("score")
    return Summed(held, scores)


def analyse(
    model: Model,
    data: Inputs,
    recovery: RecoverySettings,
    device: torch.device,
    watch: Stopwatch,
    checks: Checks,
    found: Shares | None = None,
    before: Run | None = None,
    summed: Summed | None = None,
) -> tuple[Results, Recoverer]:
    """The scored topics and their recoverer. `found` are the documents' shares, if known.

    `before` is the run before an edit. What it knows of the corpus is not counted again, nor is
    what a fit has `summed`.
    """
    if not found and (data.lacks or data.shares is not None):
        found = shares.run_shares(model, data, device)
    found = found or shares.fitted_and_shares(model, data, device)[1]
    vocabulary, document_topic, dropped = model.vocabulary, found.topics, _dropped(model, found)
    watch.lap("infer")

    recoverer = summed.recoverer if summed else model.recoverer(data.corpus, found, device)
    if before:
        recoverer.knowing(before.recoverer)
    topic_token, details = recoverer.topic_token, tree_of(model.network, model.topics)
    if "parent" in details:
        details["parent"] = model.curation.kept_parents(details["parent"])
    known, other = recoverer.known, checks.reference_for(model)
    allowed = checks.allowed_words(model, other)
    words = recoverer.words(recovery, allowed)
    watch.lap("recover")

    reference = other or reference_of(known, data.unordered or not model.record.data.has_order)
    earlier = None if data.unordered else before
    scores = summed.scores if summed else _scores(words, reference, device, earlier)
    window, notes = reference.window, []
    if data.unordered and other is None:
        if stored := _stored_npmi(model, words):
            scores, window = replace(scores, npmi=stored), coherence.WINDOW
        else:
            notes.append(WITHOUT_ORDER)
    elif other.by_documents if other else model.record.data.sorted_words:
        notes.append(SORTED)
    for note in notes:
        log.info(note)
    checks.require_order(data)
    longer = recoverer.words(recovery, allowed, checks.most_words) if checks.most_words else words
    further, overall = measured(checks.asked, longer, reference, device)
    real = above_chance(words, known, scores.npmi if window else None)
    watch.lap("score")

    mean_shares = _mean(document_topic)
    no_topic, *texts = np.bincount(
        main_topics(document_topic, model.unfit) + 1, None, 1 + len(words)
    )
    no_topic -= sum(int(np.isnan(block[:, 0]).sum()) for block in mapped.blocks_of(document_topic))
    tokens = np.array(vocabulary.tokens, dtype=object)
    best_tokens = topic_token.topk(min(_SHOWN_TOKENS, len(tokens))).indices.cpu().numpy()
    topics = [
        {
            "topic": number,
            "label": None,
            "share": float(mean_shares[topic]),
            "texts": int(texts[topic]),
            "npmi": scores.npmi[topic],
            "above_chance": real[topic],
            **{name: values[topic] for name, values in further.items()},
            **{name: _detail(name, values, model, number) for name, values in details.items()},
            "words": words[topic],
            "tokens": tokens[best_tokens[topic]].tolist(),
            "shown": list(map(vocabulary.show, words[topic])),
        }
        for topic, number in enumerate(model.numbers)
    ]
    if keywords := model.record.data.keywords:
        further_keywords = suggested(keywords, model.numbers, words, recoverer)
        topics = [t | {"suggested": some} for t, some in zip(topics, further_keywords, strict=True)]
    metrics = {
        "model": model.record.settings.model.name,
        **protocol.summary(words, scores.npmi),
        **overall,
        "missing_words": scores.missing_words,
        "warnings": [*_warn(words, model, scores.missing_words, real), *notes],
        "parameters": {
            "top_words": SCORED_WORDS,
            "window": window,
            "whole_documents": reference.by_documents and window is None,
            **checks.parameters,
            "epsilon": coherence.EPSILON,
            "best_topics": min(protocol.BEST_TOPICS, len(words)),
            "reference": "training corpus" if other is None else "other",
            "within_reference": checks.within_reference,
            "recovery": asdict(recovery),
        },
        "corpus": _statistics(model, data.corpus, known),
        "no_topic": int(no_topic),
        **dropped,
        "timings": watch.seconds,
    }
    return Results(model.curation.applied(topics), metrics), recoverer


def missing_words_warning(missing: list[str]) -> str:
    return (
        f"The reference lacks {len(missing)} of the topics' words, and their pairs score -1: "
        f"{', '.join(missing[:10])}{', ...' if len(missing) > 10 else ''}"
    )


def _scores(
    words: list[list[str]], reference: Reference, device: torch.device, before: Run | None
) -> coherence.Coherence:
    """Only the topics whose first words have changed are counted."""
    earlier = before.results.topics if before else []
    known = {tuple(topic["words"][:SCORED_WORDS]): topic["npmi"] for topic in earlier}
    firsts = [tuple(topic[:SCORED_WORDS]) for topic in words]
    missing: list[str] = []
    if changed := [list(first) for first in firsts if first not in known]:
        found = reference.score(coherence.WordPairs(changed, SCORED_WORDS), device)
        known |= zip(map(tuple, changed), found.npmi, strict=True)
        missing = found.missing_words
    return coherence.Coherence([known[first] for first in firsts], missing)


def _detail(name: str, values: list[Any], model: Model, number: int) -> Any:
    """A topic's place in the model's tree. An added one stands at the top."""
    if (place := model.curation.place(number)) is not None:
        return values[place]
    return [] if name == "branches" else None


def _stored_npmi(model: Model, topics: list[list[str]]) -> list[float] | None:
    """The scores from when the words had their order, if every topic has one."""
    stored = {frozenset(words): npmi for words, npmi in model.curation.npmi}
    scored = [frozenset(words[:SCORED_WORDS]) for words in topics]
    return [stored[words] for words in scored] if stored.keys() >= set(scored) else None


def _mean(shares: np.ndarray) -> np.ndarray:
    """Each topic's mean share, over the documents that have shares."""
    total = np.zeros(shares.shape[1])
    documents = 0
    for block in mapped.blocks_of(shares):
        usable = block[~np.isnan(block[:, 0])]
        # Row after row, so that the last bits do not depend on where the blocks end.
        total = np.vstack([total, usable]).sum(0)
        documents = documents + len(usable)
    return total / documents


def _dropped(model: Model, found: Shares) -> dict[str, Any]:
    if found.dropped is None:
        return {}
    kept = sum(int((~np.isnan(block[:, 0])).sum()) for block in mapped.blocks_of(found.topics))
    if not kept:
        raise InputError("That would leave no document a topic. Drop fewer.")
    emptied = sum(int((~np.isnan(block)).sum()) for block in mapped.blocks_of(found.dropped)) - kept
    share = float(_mean(found.dropped[:, None])[0])
    return {"dropped": {"topics": model.curation.dropped, "share": share, "documents": emptied}}


def _statistics(model: Model, whole: Corpus, known: Corpus) -> dict[str, float]:
    """The BPE paper's Table 3."""
    pieces = model.vocabulary.word_token.sum(axis=1).astype(np.int64)
    least = model.record.data.min_document_words
    return {
        "documents": len(known),
        "training_documents": sum(int((block.lengths >= least).sum()) for block in known.blocks()),
        "words": len(known.ids),
        "tokens": int(known.frequencies() @ pieces),
        "rare_word_share": 1 - len(known.ids) / len(whole.ids),
        "distinct_words": len(known.words),
        "distinct_tokens": len(model.vocabulary.piece_ids),
        "one_piece_words": int((pieces == 1).sum()),
    }


def _warn(words: list[list[str]], model: Model, missing: list[str], real: list[bool]) -> list[str]:
    numbers = model.numbers
    messages = [] if np.mean(real) > _PASS_BY_CHANCE else [NO_STRUCTURE]
    if duplicates := [str(numbers[k]) for k in duplicate_topics(words)]:
        fault, cure = "collapsed into", "Try fewer topics, more epochs or more documents."
        if model.curation.made:
            fault, cure = "are", "Merge them, or take back the split or the addition."
        messages.append(
            f"{len(duplicates)} of {len(words)} topics {fault} near duplicates of others "
            f"(numbers {', '.join(duplicates)}). {cure}"
        )
    short = [str(k) for k, topic in zip(numbers, words, strict=True) if len(topic) < SCORED_WORDS]
    if short:
        messages.append(
            f"Under {SCORED_WORDS} words were recovered for {len(short)} of {len(words)} topics "
            f"(numbers {', '.join(short)}). Their NPMI rests on fewer pairs."
        )
    if missing:
        messages.append(missing_words_warning(missing))
    for message in messages:
        warnings.warn(message, TopicWarning, stacklevel=2)
    return messages
