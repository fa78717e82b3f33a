"""Whether the answers are true, on corpora whose classes are known. See docs/quality.md."""

from __future__ import annotations

from functools import partial
from statistics import fmean

import numpy as np
import torch

from benchmarks import contenders, labelled
from benchmarks.baselines import BASELINES
from benchmarks.contenders import Answer, Contender, frequent, ours
from benchmarks.corpora import Corpora
from benchmarks.labelled import Labelled
from benchmarks.measure import timed
from benchmarks.table import Table
from topicpiece import TopicModel, npmi, topic_uniqueness
from topicpiece.models import BUILT_IN
from topicpiece.models.registry import model_spec

SEEDS = (0, 1, 2)
MODELS = [name for name in BUILT_IN if name not in BASELINES]  # which have their own benchmark


def trust(corpora: Corpora, device: torch.device) -> None:
    sides = {name: ours(name, corpora, device) for name in MODELS}
    sides = {
        "admixture": sides.pop("admixture"),
        "admixture with embeddings": ours("admixture", corpora, device, embedded=True),
        **sides,
        "prodlda from clusters": ours("prodlda", corpora, device, start="clusters"),
        "NMF": contenders.nmf,
        "tomotopy's LDA": contenders.tomotopy_lda,
        "BERTopic": contenders.bertopic,
        "BERTopic with k-means": partial(contenders.bertopic, k_means=True),
    }
    for corpus in (labelled.bbc(corpora), labelled.wiki(corpora)):
        compare(corpus, sides, mixtures=True)
    # Its two largest classes hold four fifths of it, so few of its pairs would have the others.
    compare(labelled.reuters(corpora), sides, mixtures=False)
    trust_short(corpora, device)


def trust_short(corpora: Corpora, device: torch.device) -> None:
    """The part of `trust` that is on short texts."""
    sides = {
        "admixture": ours("admixture", corpora, device),
        "admixture with embeddings": ours("admixture", corpora, device, embedded=True),
        "admixture on words alone": ours("admixture", corpora, device, options={"meaning": 0}),
        "NMF": contenders.nmf,
        "BERTopic": contenders.bertopic,
        "BERTopic with k-means": partial(contenders.bertopic, k_means=True),
        "Turftopic's SensTopic": contenders.turftopic,
    }
    for read in (labelled.banking, labelled.titles, labelled.bills):
        compare(read(corpora), sides, mixtures=False)


def elsewhere(corpora: Corpora, device: torch.device) -> None:
    """Short texts, few texts, many small classes, and another language."""
    sides = {name: ours(name, corpora, device) for name in ("admixture", "prodlda")}
    sides |= {"NMF": contenders.nmf, "tomotopy's LDA": contenders.tomotopy_lda}
    table = Table("NMI / contrast / stability, 3 seeds", "corpus", *sides)
    for corpus in (
        labelled.bbc(corpora).beginnings("BBC, first 15 words", 15),
        labelled.wiki(corpora).beginnings("Wiki-25, first 20 words", 20),
        labelled.reuters(corpora).beginnings("Reuters-8, first 10 words", 10),
        labelled.bbc(corpora).sample("BBC, 200 articles", 200),
        labelled.reuters(corpora, skipped=2, classes=20),
        labelled.french(corpora, "French"),
    ):
        found = ([side(corpus, seed) for seed in SEEDS] for side in sides.values())
        table.row(corpus.name, *(_shown(*_truth(answers, corpus)) for answers in found))


def compare(corpus: Labelled, sides: dict[str, Contender], mixtures: bool) -> None:
    """Times leave out the embedding, and the peers' leave out the cleaning too."""
    assert len(corpus.embeddings) == len(corpus.words)
    table = Table(
        f"{corpus.name}: {len(corpus.texts):,} documents, K = {corpus.topics}, means of 3 seeds",
        *(
            "model",
            "topics",
            "NMI",
            "contrast",
            "stability",
            "mixture error",
            "NPMI",
            "TU",
            "seconds",
        ),
    )
    for name, side in sides.items():
        seconds, answers = zip(*(timed(partial(side, corpus, seed)) for seed in SEEDS), strict=True)
        error = ""
        if mixtures:
            mixed, truth = corpus.mixed
            error = f"{labelled.mixture_error(side(mixed, 0).shares, mixed.classes, truth):.3f}"
        table.row(
            *(name, f"{fmean(len(answer.topics) for answer in answers):.0f}"),
            *(f"{value:.2f}" for value in _truth(answers, corpus)),
            *(error, f"{_npmi(answers, corpus):.3f}"),
            *(f"{fmean(topic_uniqueness(a.topics) for a in answers):.2f}", f"{min(seconds):.1f}"),
        )


def defaults(corpora: Corpora, device: torch.device) -> None:
    """Each model on words and on pieces, both by attribution, and LDA's two weights. One seed."""
    speeches = corpora.read("un_paragraphs").texts.to_pylist()[::32]
    small = [labelled.wiki(corpora), labelled.bbc(corpora).sample("BBC, 200 articles", 200)]
    others = [
        labelled.wiki(corpora).beginnings("Wiki-25, first 20 words", 20),
        labelled.french(corpora, "French"),
        labelled.french(corpora, "French, no lemmas", lemmatize=False),
        Labelled("UN-10K, K = 40", speeches, np.arange(len(speeches)) % 40),
    ]
    table = Table("NMI / NPMI", "model", "tokens", *(corpus.name for corpus in small + others))
    for name in MODELS:
        weights = ("uniform", "idf") if "term_weight" in model_spec(name).options else (None,)
        # The rest are kin of these, and are slow or need embeddings or an English source.
        tried = small + others * (name in ("admixture", "prodlda", "lda", "hdp"))
        for tokenizer, weight in ((t, w) for t in ("word", "bpe") for w in weights):
            options = {"tokenizer": tokenizer} | ({"term_weight": weight} if weight else {})
            cells = []
            for corpus in tried:
                answer = ours(name, corpora, device, recovery="attribution", **options)(corpus, 0)
                agreement = f"{answer.nmi(corpus):.2f} / "
                cells.append(
                    f"{agreement * (corpus is not others[-1])}{_npmi([answer], corpus):.2f}"
                )
            table.row(name, ", ".join(options.values()), *cells)


def topic_count(corpora: Corpora, device: torch.device) -> None:
    table = Table("--topics auto", "corpus", "classes", "chosen with seeds 0, 1, 2", "seconds")
    long = labelled.bbc, labelled.wiki, labelled.reuters
    for read in (*long, labelled.banking, labelled.titles, labelled.bills):
        corpus = read(corpora)
        models = [TopicModel("auto", seed=s, device=device.type, **corpus.options) for s in SEEDS]
        seconds = min(timed(partial(model.fit, corpus.texts))[0] for model in models)
        chosen = ", ".join(str(len(model.topics_)) for model in models)
        table.row(corpus.name, corpus.topics, chosen, f"{seconds:.0f}")


def _truth(answers: list[Answer], corpus: Labelled) -> tuple[float, float, float]:
    return (
        fmean(answer.nmi(corpus) for answer in answers),
        fmean(labelled.contrast(answer.shares, corpus.classes) for answer in answers),
        labelled.stability([answer.topics for answer in answers]),
    )


def _npmi(answers: list[Answer], corpus: Labelled) -> float:
    return fmean(fmean(npmi(answer.topics, frequent(corpus)).npmi) for answer in answers)


def _shown(*values: float) -> str:
    return " / ".join(f"{value:.2f}" for value in values)
