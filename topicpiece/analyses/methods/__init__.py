"""What a paper must say of a run: a paragraph, its references, and how to fit it again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from statistics import fmean
from typing import TYPE_CHECKING

from topicpiece.analyses.methods.repeating import moves_by_hand, repeating
from topicpiece.analyses.refits import refits_note
from topicpiece.analyses.sample import sample_of
from topicpiece.models.registry import paper_of
from topicpiece.output.topics import is_weak
from topicpiece.support.characters import harmless

if TYPE_CHECKING:
    from topicpiece.run.model import Model
    from topicpiece.run.results import Results
    from topicpiece.run.run import Run

_NPMI = (
    "Lau et al. 2014",
    "Lau, J. H., Newman, D. and Baldwin, T. (2014). Machine reading tea leaves: Automatically "
    "evaluating topic coherence and topic model quality. Proceedings of EACL, 530–539.",
)
_PIECES = (
    "Lim and Lauw 2025",
    "Lim, J. P. and Lauw, H. W. (2025). Interpreting topic models in byte-pair encoding space. "
    "Proceedings of COLING.",
)
_ERRORS = (
    "Bell and McCaffrey 2002",
    "Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology 28, 169–181.",
)
_ADJUSTMENT = (
    "Benjamini and Hochberg 1995",
    "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: A practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, "
    "289–300.",
)
_CORRECTION = (
    "Angelopoulos et al. 2023",
    "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I. and Zrnic, T. (2023). "
    "Prediction-powered inference. Science 382, 669–674.",
)
_CODED_ERRORS = (
    "Egami et al. 2023",
    "Egami, N., Hinck, M., Stewart, B. M. and Wei, H. (2023). Using imperfect surrogates for "
    "downstream inference: Design-based supervised learning for social science applications of "
    "large language models. Advances in Neural Information Processing Systems 36.",
)

Cite = Callable[[str, str], str]  # takes a citation and its reference, and gives the citation


def methods(run: Run) -> str:
    model, results = run.model, run.results
    references: set[str] = set()

    def cite(citation: str, reference: str) -> str:
        references.add(reference)
        return citation

    sentences = [*_texts(model, results), *_fit(model, results, cite), *_edits(model, results)]
    sentences += [*_left_out(run), *_checks(model, results, cite)]
    refits = refits_note(run.refits.count if run.refits else 0)
    analyses = (
        f"Confidence intervals for topic shares use bias-reduced robust errors ({cite(*_ERRORS)})"
        f", and {refits}. P-values are adjusted across topics ({cite(*_ADJUSTMENT)})."
    )
    coded = (
        "We coded a random sample of the texts, predicted the others' codes by ridge regression, "
        f"and corrected the codes' shares ({cite(*_CORRECTION)}) and effects "
        f"({cite(*_CODED_ERRORS)}) by the predictions' errors in that sample."
    )
    parts = [
        " ".join(sentences),
        f"If you report prevalence, effects or trends with their defaults:\n{analyses}",
        f"If you report a coded sample:\n{coded}",
        "\n".join(["References", *sorted(references)]),
        repeating(model, results),
    ]
    return harmless("\n\n".join(parts))


def _texts(model: Model, results: Results) -> Iterator[str]:
    record, cleaner, corpus = model.record, model.cleaner, results.metrics["corpus"]
    unit = "paragraphs" if record.settings.data.split == "paragraphs" else "documents"
    version = record.versions.get("topicpiece", "")
    yield f"We analysed {corpus['documents']:,} {unit} with topicpiece {version}."
    if held := [f"{size:,} {part} {unit}" for part, size in record.data.held_out.items()]:
        yield f"A further {_listed(held)} had no part in the cleaning or the training."
    if cleaner.pretokenized or record.data.counted:
        yield "Their words were taken as given."
    else:
        cleaning = record.settings.cleaning
        own = " and our own" if cleaning.extra_stop_words or cleaning.stop_words else ""
        steps = [f"removed the usual{own} stop words"]
        if cleaner.frames:
            steps.append("removed passages that the corpus repeats (such as sign-offs)")
        if cleaner.lemmatize or cleaner.spacy_model:
            steps.append("reduced words to their dictionary forms")
        if cleaner.phrases or cleaner.listed_phrases:
            steps.append("joined phrases into single terms")
        if cleaner.negates:
            steps.append('kept negations (as in "not work")')
        yield f"Cleaning (language: {cleaner.language}) {_listed(steps)}."
    words, least = f"{corpus['distinct_words']:,} words", record.data.min_word_count
    kept = f"the {words} that occur at least {least} times" if least > 1 else f"all {words}"
    yield (
        f"We kept {kept}, and trained on the {corpus['training_documents']:,} {unit} with at least "
        f"{record.data.min_document_words} of them."
    )


def _fit(model: Model, results: Results, cite: Cite) -> Iterator[str]:
    record, settings = model.record, model.record.settings
    name = f"the model {settings.model.name}"
    if paper := paper_of(settings.model.name):
        name = paper[0].format(cite(*paper[1:]))
    yield f"We fitted {name}, with the random seed {settings.seed}."
    updates = results.metrics.get("updates", ())
    topics = model.topics - sum(len(update["new_topics"]) for update in updates)
    if record.topic_choice:
        yield f"The number of topics, {topics}, was {_how_chosen(record.topic_choice['curve'])}."
    else:
        yield f"It {'found' if record.traits.finds_topics else 'had'} {topics} topics."
    if settings.tokenizer.name != "word":
        yield f"It read pieces of words, from which whole words were recovered ({cite(*_PIECES)})."
    if record.data.embedding_size:
        source = "our own encoder" if record.data.own_embeddings else settings.model.encoder
        yield f"It read the documents' embeddings from {source}."
    if record.data.meaning:
        yield "Beside the words, it read each document's static word vectors from WordLlama."
    if record.data.metadata:
        yield f"Its prior depended on {_listed(record.data.metadata)}."
    if keywords := settings.model.keywords:
        each = "; ".join(f"{label}: {', '.join(words)}" for label, words in keywords.items())
        yield f"Keywords guided {_counted(len(keywords), 'topic')} ({each})."
    if updates:
        added = sum(update["documents"] for update in updates)
        yield (
            f"Of the documents, {added:,} came later, in {_counted(len(updates), 'update')} that "
            f"added {_counted(model.topics - topics, 'topic')}."
        )


def _how_chosen(curve: list[dict[str, float]]) -> str:
    if not curve:
        return "the fewest that was tried, since the texts showed no structure"
    if "modularity" in curve[0]:
        return "chosen by how well the topics keep neighbouring texts together (modularity)"
    return "chosen by their stability and coherence"


def _edits(model: Model, results: Results) -> Iterator[str]:
    curation, steps = model.curation, []
    for added in curation.added:
        seeds = [f"the words {', '.join(added['words'])}"] if added["words"] else []
        if added["rows"]:
            seeds.append(_counted(len(added["rows"]), "chosen text"))
        steps.append(f"added a topic of the texts that are like {_listed(seeds)}")
    if moved := sum(len(move["rows"]) for move in moves_by_hand(curation)):
        steps.append(f"moved {_counted(moved, 'text')} to a topic of our choice")
    if curation.splits:
        steps.append(f"split {_counted(len(curation.splits), 'topic')} in two")
    if merged := curation.merged_into:
        kept = len(set(merged.values()))
        steps.append(f"merged {len(merged) + kept} topics into {kept}")
    if curation.dropped:
        share = results.metrics["dropped"]["share"]
        steps.append(
            f"dropped {_counted(len(curation.dropped), 'topic')} ({share:.1%} of the corpus)"
        )
    if steps:
        yield f"We then {_listed(steps)}, which left {len(results.topics)}."
    if llms := sorted({t.get("llm") or "" for t in results.topics if t.get("model_labelled")}):
        yield f"Topics were labelled by a language model ({_listed(llms)})."
    if any(topic.get("source") for topic in results.topics):
        yield "Topics were matched to articles, whose titles name them."
    if own := set(curation.labels).difference(curation.keywords).intersection(results.numbers):
        yield f"We named {_counted(len(own), 'topic')} ourselves."


def _left_out(run: Run) -> Iterator[str]:
    sample = sample_of(run)
    _, no_topic, left_out = sample.totals()
    if left_out:
        why = sample.why_left_out.removeprefix("Left out ")
        yield f"We left {_counted(left_out, 'text')} out of the topics' shares {why}."
    if no_topic:
        yield f"No topic fitted {_counted(no_topic, 'text')}, which we kept in the shares."


def _checks(model: Model, results: Results, cite: Cite) -> Iterator[str]:
    topics, metrics = results.topics, results.metrics
    kind = "NPMI" if metrics["parameters"]["window"] else "NPMI over whole documents"
    yield f"The topics' mean coherence is {metrics['npmi']:.3f} ({kind}; {cite(*_NPMI)})."
    if "stability" in topics[0]:
        refits = _counted(model.record.settings.model.refits or 0, "refit")
        mean = fmean(topic["stability"] for topic in topics)
        yield (
            f"In {refits} on samples of the documents, {mean:.0%} of a topic's first ten words "
            "came back on average."
        )
    if weak := sum(map(is_weak, topics)):
        verb = "is" if weak == 1 else "are"
        yield f"Of the {len(topics)} topics, {weak} {verb} unstable or no better than chance."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
