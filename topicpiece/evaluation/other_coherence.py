"""C_V and UMass, as Röder, Both and Hinneburg (2015) define them."""

from __future__ import annotations

import math

import torch

from topicpiece.evaluation.coherence import EPSILON, WordPairs
from topicpiece.evaluation.words import Topics
from topicpiece.text.corpus import Corpus

C_V_WINDOW = 110


def c_v(topics: Topics, corpus: Corpus, top_words: int | None, device: torch.device) -> list[float]:
    """The mean cosine between each word's NPMI with the topic's words and the sum of those vectors.

    Words that the reference lacks would all point one way and agree, so each scores -1 instead.
    """
    table = WordPairs(topics, top_words)
    total, singles, pairs = (part.cpu() for part in table.count(corpus, C_V_WINDOW, device))
    real = table.members >= 0
    present = real & (singles[table.members] > 0)
    places = real.shape[1]
    first, second = torch.triu_indices(places, places, 1)
    vectors = torch.eye(places, dtype=torch.float64).repeat(len(real), 1, 1)
    scores = table.by_topic(table.pair_npmi(total, singles, pairs))
    vectors[:, first, second] = vectors[:, second, first] = scores
    vectors *= present.unsqueeze(1) & present.unsqueeze(2)
    cosines = torch.cosine_similarity(vectors, vectors.sum(1, keepdim=True), dim=2)
    means = (torch.where(present, cosines, -1.0) * real).sum(1) / real.sum(1)
    return torch.where(real.sum(1) > 1, means, -1.0).tolist()


def umass(
    topics: Topics, corpus: Corpus, top_words: int | None, device: torch.device
) -> list[float]:
    """The mean log probability that a document with a word holds each later word of the topic.

    A pair with a word that the reference lacks gets the lowest score, log epsilon.
    """
    table = WordPairs(topics, top_words)
    total, singles, pairs = table.count_documents(corpus)
    documents = total.clamp(min=1)
    joint, alone = pairs[:-1].double() / documents, singles[table.members].double() / documents
    first, second = torch.triu_indices(alone.shape[1], alone.shape[1], 1)
    scores = ((table.by_topic(joint) + EPSILON) / alone[:, first]).log()
    worst = math.log(EPSILON)
    known = alone[:, first] * alone[:, second] > 0
    return table.means(torch.where(known, scores, worst), worst).tolist()


BY_NAME = {"c_v": c_v, "umass": umass}
