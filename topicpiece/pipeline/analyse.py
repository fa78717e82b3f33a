"""From a trained model to readable, scored topics."""

from __future__ import annotations

import warnings
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from topicpiece.corpus.corpus import Corpus
from topicpiece.corpus.tokenizers import WordTokenizer
from topicpiece.corpus.vocabulary import Vocabulary
from topicpiece.errors import TopicWarning
from topicpiece.evaluation import coherence, protocol
from topicpiece.evaluation.diversity import duplicate_topics
from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.pipeline.checks import Checks, means
from topicpiece.pipeline.stopwatch import Stopwatch
from topicpiece.recovery import attribution
from topicpiece.recovery.ranking import top_words
from topicpiece.recovery.words import recover_by_mean
from topicpiece.references import TextReference
from topicpiece.run.inputs import Inputs
from topicpiece.run.model import Model
from topicpiece.run.results import Results
from topicpiece.settings import RecoverySettings

_SHOWN_TOKENS = 25


def analyse(
    model: Model,
    data: Inputs,
    recovery: RecoverySettings,
    device: torch.device,
    watch: Stopwatch,
    checks: Checks,
) -> tuple[Results, np.ndarray]:
    """The results and the document-by-topic matrix."""
    vocabulary = model.vocabulary
    document_topic = model.document_topic(data, device)
    watch.lap("infer")

    known = data.corpus.restrict(vocabulary.words)
    topic_token = model.network.topic_token().to(device)
    other = checks.reference_for(model)
    allowed = checks.allowed_words(model, other)
    words = recover(topic_token, vocabulary, known, document_topic, recovery, allowed)
    watch.lap("recover")

    reference = other or TextReference(known)
    scores = reference.score(coherence.WordPairs(words, SCORED_WORDS), device)
    further = checks.other_coherence(words, reference, SCORED_WORDS, device)
    watch.lap("score")

    usable = ~np.isnan(document_topic[:, :1])
    shares = document_topic.mean(axis=0, where=usable, dtype=np.float64)
    tokens = np.array(vocabulary.tokens, dtype=object)
    best_tokens = topic_token.topk(min(_SHOWN_TOKENS, len(tokens))).indices.cpu().numpy()
    topics = [
        {
            "topic": topic,
            "label": None,
            "share": float(shares[topic]),
            "npmi": scores.npmi[topic],
            **{name: values[topic] for name, values in further.items()},
            **{name: values[topic] for name, values in model.network.topic_details().items()},
            "words": words[topic],
            "tokens": tokens[best_tokens[topic]].tolist(),
        }
        for topic in range(len(words))
    ]
    metrics = {
        **protocol.summary(words, scores.npmi),
        **means(further),
        "missing_words": scores.missing_words,
        "warnings": _warn(words, scores.missing_words),
        "parameters": {
            "top_words": SCORED_WORDS,
            "window": reference.window,
            "epsilon": coherence.EPSILON,
            "best_topics": min(protocol.BEST_TOPICS, len(words)),
            "reference": "training corpus" if other is None else "other",
            "within_reference": checks.within_reference,
            "recovery": asdict(recovery),
        },
        "corpus": _statistics(model, data.corpus, known),
        "timings": watch.seconds,
    }
    return Results(topics, metrics), document_topic


def recover(
    topic_token: Tensor,
    vocabulary: Vocabulary,
    corpus: Corpus,
    document_topic: np.ndarray,
    settings: RecoverySettings,
    allowed: np.ndarray | None = None,
) -> list[list[str]]:
    """Each topic's words. `corpus` is over the vocabulary's words, and `allowed` a mask of them."""
    words, word_token = vocabulary.words, vocabulary.word_token
    if settings.method != "attribution":
        whole_words = isinstance(vocabulary.tokenizer, WordTokenizer)
        return recover_by_mean(topic_token, words, word_token, settings, whole_words, allowed)
    theta = torch.from_numpy(document_topic)
    attributed = attribution.attribute(topic_token, word_token, corpus.counts(), theta)
    return top_words(attribution.relevance(attributed), words, word_token, allowed=allowed)


def missing_words_warning(missing: list[str]) -> str:
    return (
        f"The reference lacks {len(missing)} of the topics' words, and their pairs score -1: "
        f"{', '.join(missing[:10])}{', ...' if len(missing) > 10 else ''}"
    )


def _statistics(model: Model, whole: Corpus, known: Corpus) -> dict[str, float]:
    """The BPE paper's Table 3."""
    pieces = model.vocabulary.word_token.sum(axis=1).astype(np.int64)
    return {
        "documents": len(known),
        "training_documents": int((known.lengths >= model.record.data.min_document_words).sum()),
        "words": len(known.ids),
        "tokens": int(known.frequencies() @ pieces),
        "rare_word_share": 1 - len(known.ids) / len(whole.ids),
        "distinct_words": len(known.words),
        "distinct_tokens": len(model.vocabulary.piece_ids),
        "one_piece_words": int((pieces == 1).sum()),
    }


def _warn(words: list[list[str]], missing: list[str]) -> list[str]:
    messages = []
    if duplicates := duplicate_topics(words):
        messages.append(
            f"{len(duplicates)} of {len(words)} topics collapsed into near duplicates of others "
            f"(numbers {', '.join(map(str, duplicates))}). Try fewer topics, more epochs or more "
            "documents."
        )
    if short := [str(k) for k, topic in enumerate(words) if len(topic) < SCORED_WORDS]:
        messages.append(
            f"Under {SCORED_WORDS} words were recovered for {len(short)} of {len(words)} topics "
            f"(numbers {', '.join(short)}). Their NPMI rests on fewer pairs."
        )
    if missing:
        messages.append(missing_words_warning(missing))
    for message in messages:
        warnings.warn(message, TopicWarning, stacklevel=2)
    return messages
