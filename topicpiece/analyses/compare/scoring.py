"""One run's figures for a comparison: those that it stored, and those that need its model."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import torch

from topicpiece.analyses.compare.groups import Member
from topicpiece.evaluation import protocol
from topicpiece.evaluation.coherence import WordPairs
from topicpiece.evaluation.measures import INTRUSIONS, OF_LABELS
from topicpiece.evaluation.measuring import measured
from topicpiece.evaluation.references import Reference, reference_of
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.run.run import Run
from topicpiece.settings import MEANS, RecoverySettings
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.topics import text_scores
from topicpiece.topics.checks import Checks
from topicpiece.topics.summary import WITHOUT_ORDER, missing_words_warning

ON_REFERENCE = "reference_"  # in front of a score's name
BASELINE = "probability"
OF_WORDS = {BASELINE: RecoverySettings("hmean"), "attribution": RecoverySettings("attribution")}
OF_PIECES = {
    "gmean": RecoverySettings("gmean", prune="none"),
    "hmean": RecoverySettings("hmean", prune="none"),
    "hmean + RPS": RecoverySettings("hmean", prune="rps"),
    "hmean + RST": RecoverySettings("hmean", prune="rst"),
    "attribution": RecoverySettings("attribution"),
}
_SHORTLISTED = {mean: RecoverySettings(mean, prune="none") for mean in MEANS}
_FULL = {f"full {mean}": RecoverySettings(mean, 0, "none") for mean in MEANS}

Topics = list[list[str]]


def score_member(member: Member, checks: Checks, recoveries: bool, device: torch.device) -> None:
    member.ranking = [topic["npmi"] for topic in member.results.topics]
    member.scores = protocol.summary(member.words, member.ranking)
    if checks == Checks() and not recoveries and not member.record.data.held_out:
        return

    run = Run.load(member.folder, device)
    model, recoverer = run.model, run.recoverer
    if model.record.key != member.record.key or any(model.curation.changes):
        raise InputError(
            f"Another command changed the topics of {member.folder} while they were being "
            "compared. Repeat this one."
        )
    if recoveries and run.data.unordered:
        warnings.warn(f"{member.folder}: {WITHOUT_ORDER}", TopicWarning, stacklevel=2)
    vocabulary, settings, known = model.vocabulary, member.record.settings, recoverer.known
    corpus = reference_of(known, run.data.unordered or not model.record.data.has_order)
    reference = checks.reference_for(model)
    allowed = checks.allowed_words(model, reference)
    variants: dict[str, RecoverySettings] = {}
    if recoveries:
        on_words = settings.tokenizer.name == "word"
        variants = OF_WORDS if on_words else OF_PIECES | _SHORTLISTED | _FULL

    def recovered(limited: bool) -> dict[str, Topics]:
        wanted = variants | ({"": settings.recovery} if limited else {})
        lists = {n: recoverer.words(r, allowed if limited else None) for n, r in wanted.items()}
        return {"": member.words} | lists  # the nameless one is the run's own recovery

    checks.require_order(run.data)
    found, _ = summaries(recovered(False), corpus, device)
    listed, whose = member.words, f"The topics of {member.folder}"
    if allowed is not None or min(map(len, listed)) < checks.most_words:
        listed = recoverer.words(settings.recovery, allowed, checks.most_words)
    member.scores |= measured(checks.asked, listed, reference or corpus, device, whose=whose)[1]
    shown = [topic["shown"] for topic in member.results.topics]
    kept = run.data, recoverer, run.columns, run.sources
    member.scores |= flattened(text_scores.of_run(checks, model, *kept, shown))
    if reference is not None:
        there, member.ranking = summaries(recovered(allowed is not None), reference, device)
        for name, scores in there.items():
            found[name] |= {ON_REFERENCE + key: value for key, value in scores.items()}
        whole = {token.lstrip("▁Ġ") for token in vocabulary.tokens if token[0] in "▁Ġ"}
        member.scores["reference_pieces"] = len(whole.intersection(reference.words))
    member.scores = found.pop("") | member.scores
    member.variants = found


def flattened(metrics: Mapping[str, Any]) -> dict[str, float]:
    """The numbers among them. One that is of labels says of which texts, as `test nmi` does."""
    of_labels = [key for key in (*OF_LABELS, "without_shares") if key in metrics]
    scores = {f"{metrics['scored_texts']} {key}": metrics[key] for key in of_labels}
    return scores | {key: metrics[key] for key in ("perplexity", *INTRUSIONS) if key in metrics}


def summaries(
    variants: Mapping[str, Topics], reference: Reference, device: torch.device
) -> tuple[dict[str, dict[str, float]], list[float]]:
    """Each variant's summary, and the NPMI of the first one's topics, from one pass."""
    everything = [topic for topics in variants.values() for topic in topics]
    found = reference.score(WordPairs(everything, SCORED_WORDS), device)
    if found.missing_words:
        warnings.warn(missing_words_warning(found.missing_words), TopicWarning, stacklevel=2)
    scores = found.npmi
    size = len(scores) // len(variants)
    each = {
        name: protocol.summary(topics, scores[number * size : (number + 1) * size])
        for number, (name, topics) in enumerate(variants.items())
    }
    return each, scores[:size]
