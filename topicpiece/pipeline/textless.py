"""A run from which no text can be read back: what `--no-text` stores, and what a pickle holds."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from topicpiece.evaluation.words import SCORED_WORDS
from topicpiece.run.documents import Shares
from topicpiece.run.networks import Uninstalled
from topicpiece.run.run import Run
from topicpiece.run.sources import Sources
from topicpiece.text import frames
from topicpiece.text.concealing import shared_words
from topicpiece.topics.shares import run_shares


def without_texts(run: Run, shared: Collection[str], keeps_metadata: bool = True) -> Run:
    """Its corpus has only the vocabulary's words and the `shared` ones, in no order.

    What the rest would be needed for again is kept instead: the scores, and the shares.
    """
    model, old, record = run.model, run.recoverer, run.model.record
    data = run.data.concealed({*shared, *model.vocabulary.words}, record.data.counted)
    data = replace(data, unordered=record.data.has_order)
    if data.metadata is not None and not keeps_metadata:
        data = replace(data, metadata=None, lacks="columns")
    # Pieces and static vectors also read the words that are now hidden.
    if data.shares is None and (data.lacks or record.data.meaning or not old.on_words):
        if not any(model.curation.changes):
            data = replace(data, shares=old.document_topic)
        elif not isinstance(model.network, Uninstalled):
            own = run_shares(model.unedited(), run.data, old.device)
            data = replace(data, shares=own.topics)
    curation = model.curation
    if not run.data.unordered:
        scores = [[topic["words"][:SCORED_WORDS], topic["npmi"]] for topic in run.results.topics]
        curation = replace(curation, npmi=scores)
    record = replace(
        record,
        settings=replace(record.settings, data=replace(record.settings.data, keep_text=False)),
        data=replace(record.data, concealed=True),
    )
    model = replace(model, record=record, curation=curation)
    shares = Shares(old.document_topic, old.dropped)
    recoverer = model.recoverer(data.corpus, shares, old.device)
    sources = Sources(origins=run.sources.origins)
    if repeats := run.results.metrics.get("repeats"):
        metrics = run.results.metrics | {"repeats": frames.concealed(repeats)}
        run = replace(run, results=replace(run.results, metrics=metrics))
    return replace(run, model=model, data=data, recoverer=recoverer, sources=sources)


def without_documents(run: Run) -> Run:
    """Without their texts, their columns or their places in the user's files."""
    corpus = run.data.corpus
    shared = corpus.words if run.model.record.data.counted else shared_words(corpus)
    run = without_texts(run, shared, keeps_metadata=False)
    curation = replace(run.model.curation, report={})  # whose options name columns
    return replace(run, model=replace(run.model, curation=curation), columns={}, sources=Sources())
