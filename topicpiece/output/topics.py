"""Topics as a reader sees them: their names and words, and their table in the terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from topicpiece.evaluation.measures import OF_LABELS, Measure
from topicpiece.settings import WEAK
from topicpiece.support.characters import harmless_line
from topicpiece.support.spelling import spelled

_SHOWN_WORDS = 10
_LABEL_WIDTH = 44
_SHOWN_FRAMES = 5


def print_results(
    topics: Sequence[Mapping[str, Any]], metrics: Mapping[str, Any], model: str
) -> None:
    labels = ["name", *(harmless_line(_name(topic)) for topic in topics)]
    width = min(max(map(len, labels)), _LABEL_WIDTH)
    header, *labels = (f"{label:{width}}  " for label in labels)
    stable = any("stability" in topic for topic in topics)
    judged = "stability  " if stable else "      " if any(map(is_weak, topics)) else ""
    texts = ["texts", *(f"{topic['texts']:,}" if "texts" in topic else "-" for topic in topics)]
    counted, *texts = (count.rjust(max(map(len, texts))) for count in texts)
    print(f"topic  share  {counted}    npmi  {judged}{header}words")
    for topic, label, count in zip(topics, labels, texts, strict=True):
        scores = f"{topic['topic']:5}  {topic['share']:5.1%}  {count}  {topic['npmi']:6.3f}  "
        if stable:
            scores += f"{topic['stability']:4.2f} "
        if judged:
            scores += "weak  " if is_weak(topic) else "      "
        print(f"{scores}{label}{harmless_line(first_words(topic, _SHOWN_WORDS, ' | '))}")
    _print_about_names(topics)
    if having := [topic for topic in topics if topic.get("suggested")]:
        print("\nFurther keywords to consider:")
        for topic in having:
            print(f"{topic['topic']:5}  {harmless_line(', '.join(topic['suggested']))}")
    print_scores(metrics, len(topics))
    if stable:
        mean = fmean(topic["stability"] for topic in topics)
        print(
            f"Stability {mean:.2f}: the share of a topic's words that come back in refits "
            "on samples"
        )
    unstable = [topic for topic in topics if topic.get("stability", 1) < WEAK]
    by_chance = [topic for topic in topics if not topic.get("above_chance", True)]
    for cause, some in ((f"with under {WEAK}", unstable), ("as no better than chance", by_chance)):
        if some:
            numbers = ", ".join(str(topic["topic"]) for topic in some)
            print(f"Weak, {cause}: {'topics' if len(some) > 1 else 'topic'} {numbers}")
    if no_topic := metrics.get("no_topic"):
        print(f"Texts that fit no topic, and are not among any topic's texts: {no_topic:,}")
    if repeats := metrics.get("repeats"):
        _print_repeats(repeats)
    line = f"Model {model}, {len(topics)} topics"
    if choice := metrics.get("topic_choice"):
        line += _how_chosen(choice["curve"])
        if choice["finer"]:
            line += f". About as good: {', '.join(map(str, choice['finer']))}"
    print(line)


def _how_chosen(curve: Sequence[Mapping[str, float]]) -> str:
    if not curve:
        return ", the fewest, since the texts have no structure"
    by = "the texts' neighbours" if "modularity" in curve[0] else "stability and coherence"
    return f", chosen by {by}"


def first_words(topic: Mapping[str, Any], count: int, between: str = ", ") -> str:
    """The topic's first words in one string, as the corpus writes them."""
    return between.join(topic["shown"][:count])


def title_of(topic: Mapping[str, Any]) -> str:
    """What a reader sees: its label, marked if a language model gave it, or else its title."""
    mark = " (model-labelled)" if topic.get("model_labelled") else ""
    return f"{topic['label'] or topic['title']}{mark}"


def _name(topic: Mapping[str, Any]) -> str:
    name = str(topic["label"] or topic["title"])
    if has_probability(topic):
        return f"{name} ({topic['probability']:.2f})"
    return f"{name} *" if topic.get("model_labelled") else name


def has_probability(topic: Mapping[str, Any]) -> bool:
    """Whether its label is an article's, with a probability. Not if the user renamed it."""
    source = topic.get("probability") is not None and topic["source"]
    return bool(source) and f"{topic['label']}: ".startswith(f"{source}: ")


def _print_about_names(topics: Sequence[Mapping[str, Any]]) -> None:
    if any(topic.get("no_article") is not None for topic in topics):
        named = f"{sum(map(has_probability, topics))} of {len(topics)} topics"
        print(f"\n{named} have an article's name. In brackets is the probability that it is right.")
    if models := sorted({topic.get("llm") or "" for topic in topics} - {""}):
        named = harmless_line(" and ".join(models))
        print(f"\n* Model-labelled, as are these descriptions, by {named}:")
        for topic in (topic for topic in topics if topic["description"]):
            print(f"{topic['topic']:5}  {harmless_line(topic['description'])}")


def _print_repeats(repeats: Mapping[str, Any]) -> None:
    if frames := repeats["frames"]:
        print(f"Left out as repeated frames, unless you give {spelled('cleaning.keep_words')}:")
        for frame in frames[:_SHOWN_FRAMES]:
            print(f"{frame['count']:7,} times  {harmless_line(frame['shown'])}")
        if len(frames) > _SHOWN_FRAMES:
            print(f"  and {len(frames) - _SHOWN_FRAMES:,} more, under repeats in metrics.json")
    if repeats["only_frames"]:
        print(f"Texts that are only a frame, and have no shares: {repeats['only_frames']:,}")
    if repeats["duplicates"]:
        print(f"Texts that are duplicates of an earlier one: {repeats['duplicates']:,}")


def is_weak(topic: Mapping[str, Any]) -> bool:
    return bool(topic.get("stability", 1) < WEAK or not topic.get("above_chance", True))


def print_scores(metrics: Mapping[str, Any], topics: int) -> None:
    line = "NPMI {npmi:.3f}, topic uniqueness {topic_uniqueness:.2f}"
    if metrics.get("parameters", metrics).get("whole_documents"):
        line = line.replace(",", " over whole documents,")
    if topics > 50:
        line += "; of the best 50: {npmi_top50:.3f} and {topic_uniqueness_top50:.2f}"
    line = line.format(**metrics)
    for measure in map(Measure.of, metrics.get("parameters", metrics).get("measures", ())):
        if measure.key in metrics:
            line += f"; {measure.heading} {metrics[measure.key]:.3f}"
    print(f"\n{line}")
    if labelled := metrics.get("model_labelled"):
        print(f"Model-labelled by {harmless_line(labelled['llm'])}")
    if texts := metrics.get("scored_texts"):
        names = OF_LABELS | {"f1": "macro-F1", "perplexity": "perplexity"}
        scores = [f"{shown} {metrics[key]:.3f}" for key, shown in names.items() if key in metrics]
        own = metrics["parameters"]["reference"] != "other"
        counted = "the training texts" if own else "the reference"
        print(f"Of the {texts} texts: {'; '.join(scores)}. Coherence is counted on {counted}")
