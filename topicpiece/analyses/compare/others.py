"""Other tools' results, scored as a run is, on its texts."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from topicpiece.analyses.compare.groups import Group, Member
from topicpiece.analyses.compare.labels import MODEL, TOKENIZER
from topicpiece.analyses.compare.scoring import ON_REFERENCE, flattened, summaries
from topicpiece.evaluation.diversity import inverted_rbo, topic_uniqueness
from topicpiece.evaluation.measuring import measured
from topicpiece.evaluation.references import reference_of
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.inputs.other_tools import read_shares, read_topics
from topicpiece.inputs.partition import TRAINING
from topicpiece.run.results import Results
from topicpiece.run.run import Run
from topicpiece.support.errors import InputError, TopicWarning
from topicpiece.support.spelling import spelled
from topicpiece.topics import text_scores
from topicpiece.topics.checks import Checks
from topicpiece.topics.held_out import unseen_of
from topicpiece.topics.other_words import as_cleaned, over_words

_TOPICS, _SHARES, _TEST_SHARES = "topics", "shares", "test_shares"
_SUFFIXES = (".txt", ".csv", ".tsv", ".npy")


def other_groups(
    paths: Sequence[Path], ours: Sequence[Group], checks: Checks, device: torch.device
) -> list[Group]:
    """A scored group for each folder. The first of `ours` gives the texts and their cleaning."""
    if not paths:
        return []
    host, groups = ours[0].members[0], list[Group]()
    run = Run.load(host.folder, device)
    if run.data.unordered and checks.reference is None:
        raise InputError(
            f"{host.folder} keeps no texts to score other tools on. Give {spelled('reference')}."
        )
    for path in paths:
        members = [_scored(f, seed, host, run, checks) for seed, f in enumerate(_seeds(path))]
        label = path.resolve().name
        if label in (group.label for group in (*ours, *groups)):
            label = f"{path.as_posix()}/"
        groups.append(Group({MODEL: path, TOKENIZER: "word"}, members, label, is_ours=False))
    return groups


def _seeds(path: Path) -> list[Path]:
    if not path.is_dir():
        raise InputError(f"{path} is not a folder. Name one that holds a tool's results.")
    inside = [p for p in sorted(path.iterdir()) if p.is_dir() and not p.name.startswith(".")]
    folders = [path] if _file(path, _TOPICS) else inside or [path]
    if lacking := [folder for folder in folders if not _file(folder, _TOPICS)]:
        raise InputError(f"{lacking[0]} has no {_TOPICS}.txt or {_TOPICS}.csv.")
    return folders


def _file(folder: Path, name: str) -> Path | None:
    found = [path for suffix in _SUFFIXES if (path := folder / f"{name}{suffix}").is_file()]
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def _scored(folder: Path, seed: int, host: Member, run: Run, checks: Checks) -> Member:
    model, device = run.model, run.recoverer.device
    given = read_topics(_file(folder, _TOPICS) or folder)
    words = as_cleaned(list(given.values()), model)
    read_ours = set(model.vocabulary.words).issuperset(w for topic in given.values() for w in topic)
    theirs = set() if read_ours else {word for topic in words for word in topic}
    corpus = reference_of(
        over_words(run.data.corpus, model, theirs), not model.record.data.has_order
    )
    if run.data.unordered:
        scores = {"topic_uniqueness": topic_uniqueness(words), "inverted_rbo": inverted_rbo(words)}
        own_npmi = [math.nan] * len(words)
    else:
        words = _within(words, set(corpus.words), folder)
        found, own_npmi = summaries({"": words}, corpus, device)
        scores = found[""]
    listed, ranking = words, own_npmi
    if (reference := checks.reference_for(model, theirs)) is not None:
        if checks.within_reference:
            known = set(reference.words)
            listed = [[word for word in topic if word in known] for topic in words]
        found, ranking = summaries({"": listed}, reference, device)
        scores |= {ON_REFERENCE + key: value for key, value in found[""].items()}
    whose = f"The topics of {folder}"
    scores |= measured(checks.asked, listed, reference or corpus, device, whose=whose)[1]
    shown = [list(map(model.vocabulary.show, topic)) for topic in words]
    scores |= _of_documents(folder, list(given), shown, run, checks)

    topics = [
        {"topic": number, "words": own, "shown": forms, "npmi": npmi}
        for number, own, forms, npmi in zip(given, words, shown, own_npmi, strict=True)
    ]
    record = replace(host.record, settings=replace(host.record.settings, seed=seed))
    results = Results(topics, host.results.metrics)
    return Member(folder, record, results, False, host.vocabulary, scores, ranking=ranking)


def _within(topics: list[list[str]], known: set[str], folder: Path) -> list[list[str]]:
    """Less the words that the cleaned texts lack, such as the "won" of "won't"."""
    if lacking := sorted({word for topic in topics for word in topic[:SCORED_WORDS]} - known):
        warnings.warn(
            f"The cleaned texts lack {len(lacking)} of the first words of {folder}, so the next "
            f"take their place: {', '.join(lacking[:10])}{', ...' if lacking[10:] else ''}",
            TopicWarning,
            stacklevel=2,
        )
    topics = [[word for word in topic if word in known] for topic in topics]
    if short := sum(len(topic) < SCORED_WORDS for topic in topics):
        warnings.warn(
            f"Cleaning leaves under {SCORED_WORDS} words in {short} of the {len(topics)} topics of "
            f"{folder}, so their scores rest on fewer. Write 50 words for each.",
            TopicWarning,
            stacklevel=2,
        )
    return topics


def _of_documents(
    folder: Path, numbers: list[int], shown: list[list[str]], run: Run, checks: Checks
) -> dict[str, float]:
    def shares(name: str, texts: int, which: str) -> np.ndarray | None:
        if path := _file(folder, name):
            return read_shares(path, numbers, texts, which)
        message = f"{folder} has no file {name}, and so no scores of the {which} texts."
        warnings.warn(message, TopicWarning, stacklevel=2)
        return None

    own, metrics = None, {}
    if checks.labels is not None or checks.asks("topic_intrusion"):
        own = shares(_SHARES, len(run.data.corpus), TRAINING)
    if checks.labels is not None and own is not None:
        unseen = unseen_of(run.model.record, run.sources.held_out, checks.held_out)
        new = shares(_TEST_SHARES, len(unseen.documents), unseen.name) if unseen else None
        if unseen is None or new is not None:
            metrics = text_scores.of_labels(checks.labels, own, run.columns, unseen, new)
    return flattened(metrics | text_scores.of_intrusion(checks, shown, own, run.sources))
