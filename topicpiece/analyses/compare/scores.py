"""Tables of each group's scores, as means and deviations over its seeds."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import fmean, mode
from typing import Any

from topicpiece.analyses.compare.groups import Group
from topicpiece.analyses.compare.labels import varying_keys
from topicpiece.analyses.compare.scoring import BASELINE, OF_PIECES, OF_WORDS, ON_REFERENCE
from topicpiece.evaluation.measures import COHERENCES, DIVERSITIES, OF_LABELS
from topicpiece.evaluation.protocol import BEST_TOPICS
from topicpiece.evaluation.references import is_by_documents
from topicpiece.inputs.documents import Documents
from topicpiece.inputs.partition import PARTS, TRAINING
from topicpiece.output.tables import Column, Spread, Table
from topicpiece.settings import MEANS
from topicpiece.topics.checks import Checks

GROUP = Column("group")
_LEAST_BASE = 0.05  # of a ratio of NPMI. Two seeds can differ by half of that
_SCORES = {
    "npmi": Column("NPMI", ".3f"),
    "topic_uniqueness": Column("TU", ".2f"),
    "npmi_top50": Column("best-50 NPMI", ".3f"),
    "topic_uniqueness_top50": Column("best-50 TU", ".2f"),
    "inverted_rbo": Column("inverted RBO", ".3f"),
    "stability": Column("stability", ".2f"),
    f"{ON_REFERENCE}npmi": Column("reference NPMI", ".3f"),
    f"{ON_REFERENCE}npmi_top50": Column("reference best-50 NPMI", ".3f"),
    f"{ON_REFERENCE}topic_uniqueness_top50": Column("reference best-50 TU", ".2f"),
}
_OF_TEXTS = {
    f"{texts} {key}": Column(
        name if texts == TRAINING else f"{texts} {name}", ".3f" if key in OF_LABELS else ".1%"
    )
    for texts in (*PARTS, "held-out")
    for key, name in (OF_LABELS | {"without_shares": "texts without shares"}).items()
} | {"perplexity": Column("perplexity", ",.0f")}
_STATISTICS = {
    "documents": Column("documents", ","),
    "training_documents": Column("trained on", ","),
    "words": Column("words", ","),
    "tokens": Column("tokens", ","),
    "rare_word_share": Column("rare words", ".2%"),
    "distinct_words": Column("distinct words", ","),
    "distinct_tokens": Column("distinct tokens", ","),
    "one_piece_words": Column("one-piece words", ","),
}


def spread(group: Group, key: str) -> Spread | None:
    values = [member.scores[key] for member in group.members if key in member.scores]
    return Spread.of(values) if values else None


def apart(table: Table, names: Collection[str], bases: Sequence[str], noun: str) -> Table:
    """The table with each named column in several, one for each base that its rows count on."""
    numbers = {base: number for number, base in enumerate(dict.fromkeys(bases), 1)}
    places: list[tuple[int, str | None]] = []
    for place, column in enumerate(table.columns):
        having = {
            base for base, row in zip(bases, table.rows, strict=True) if row[place] is not None
        }
        divided = column.name in names and len(having) > 1
        places += (
            [(place, base) for base in numbers if base in having] if divided else [(place, None)]
        )
    columns = [
        replace(column, name=f"{column.name} ({noun} {numbers[base]})")
        if base is not None
        else column
        for column, base in ((table.columns[place], base) for place, base in places)
    ]
    rows = [
        [row[place] if base in (None, own) else None for place, base in places]
        for row, own in zip(table.rows, bases, strict=True)
    ]
    return replace(table, columns=columns, rows=rows)


def summary(groups: Sequence[Group], checks: Checks) -> Table:
    many = any(len(m.words) > BEST_TOPICS for group in groups for m in group.members)
    usual = {key: column for key, column in _SCORES.items() if many or "50" not in key}
    table = _scores("summary", groups, checks, usual | _asked(checks) | _OF_TEXTS)
    ours = (group.members[0].record.traits.finds_topics for group in groups if group.is_ours)
    if not any(ours) and all(group.is_ours for group in groups):
        return table
    sizes = (Spread.of(len(member.words) for member in group.members) for group in groups)
    rows = [[*row, size] for row, size in zip(table.rows, sizes, strict=True)]
    return replace(table, columns=[*table.columns, Column("topics", ".1f")], rows=rows)


def results(groups: Sequence[Group], checks: Checks) -> Table:
    """For a paper: only the measures that were asked for, or else NPMI and TU."""
    side = "" if checks.reference is None else ON_REFERENCE
    usual = {key: _SCORES[key] for key in (f"{side}npmi", "topic_uniqueness")}
    of_texts = {key: column for key, column in _OF_TEXTS.items() if "without_shares" not in key}
    wanted = ({} if checks.asks(*COHERENCES, *DIVERSITIES) else usual) | _asked(checks) | of_texts
    table = _scores("results", groups, checks, wanted)
    columns = [Column("model"), replace(table.columns[1], detail=True), *table.columns[2:]]
    seeds = _usual({group.label: len(group.members) for group in groups})
    topics = _usual({g.label: fmean(len(m.words) for m in g.members) for g in groups})
    note = f"Mean ± standard deviation. Seeds: {seeds}. Topics: {topics}. {table.note}"
    return replace(table, title="Results", columns=columns, note=note, stacked=True)


def _usual(numbers: dict[str, float]) -> str:
    """Such as `20 (bertopic 16)`."""
    usual = mode(numbers.values())
    others = ", ".join(
        f"{name} {number:.4g}" for name, number in numbers.items() if number != usual
    )
    return f"{usual:.4g} ({others})" if others else f"{usual:.4g}"


def _asked(checks: Checks) -> dict[str, Column]:
    return {m.key: Column(m.heading, ".2f" if m.name == "umass" else ".3f") for m in checks.asked}


def _scores(name: str, groups: Sequence[Group], checks: Checks, wanted: dict[str, Column]) -> Table:
    """The columns that any group has. Figures that cannot be compared do not share one."""
    keys = [key for key in wanted if any(spread(group, key) for group in groups)]
    keys = [k for k in keys if "without" not in k or any(_is_above_0(g, k) for g in groups)]
    rows = [[g.label, len(g.members), *(spread(g, key) for key in keys)] for g in groups]
    columns = [GROUP, Column("seeds", "d"), *map(wanted.__getitem__, keys)]
    title = "Mean and standard deviation over the seeds"
    table = _by_corpus(Table(name, title, columns, rows, note=_note(keys, checks)), groups, checks)
    tests = ["" if checks.held_out else group.test_rows for group in groups]
    of_labels = [wanted[key].name for key in keys if key in _OF_TEXTS and key != "perplexity"]
    table = apart(table, of_labels, tests, "texts")
    tokens = [f"{group.tokens} {test}" for group, test in zip(groups, tests, strict=True)]
    return apart(table, ["perplexity"], tokens, "tokens")


def _is_above_0(group: Group, key: str) -> bool:
    return any(member.scores.get(key) for member in group.members)


def _note(keys: Sequence[str], checks: Checks) -> str:
    """Which texts the figures are of, where their columns do not say."""
    counted = [m.heading for m in checks.asked if m.name in COHERENCES and m.key in keys]
    is_own = checks.reference is None
    notes = {
        "Coherence is counted on the training texts.": is_own and bool(counted or "npmi" in keys),
        "NPMI is counted on the training texts.": not is_own and "npmi" in keys,
        f"The reference gives {' and '.join(counted)}.": not is_own and bool(counted),
        "Purity and NMI are of the training texts.": f"{TRAINING} nmi" in keys,
        "F1 is the macro average, of an SVM fitted to the training texts' shares.": any(
            key.endswith(" f1") for key in keys
        ),
        "Perplexity is of the held-out texts' second halves.": "perplexity" in keys,
    }
    if checks.llm is not None:
        notes[f"Intrusion is model-labelled by {checks.llm.name}."] = True
    return " ".join(text for text, holds in notes.items() if holds)


def settings(groups: Sequence[Group]) -> Table:
    keys = varying_keys([group.settings for group in groups])
    rows = [
        [
            g.label,
            *(None if g.settings.get(k) is None else str(g.settings[k]) for k in keys),
            ", ".join(str(m.folder) for m in g.members),
        ]
        for g in groups
    ]
    columns = [GROUP, *map(Column, keys), Column("runs")]
    return Table("settings", "The settings that differ, and the runs", columns, rows)


def corpora(groups: Sequence[Group]) -> Table:
    """The BPE paper's Table 3."""
    rows: list[list[Any]] = []
    for group in groups:
        member = group.members[0]
        pieces = None if group.on_words else member.scores.get("reference_pieces")
        rows.append([group.label, *map(member.results.metrics["corpus"].get, _STATISTICS), pieces])
    columns = [GROUP, *_STATISTICS.values(), Column("pieces that are reference words", ",")]
    return Table("corpora", "The corpus as each group's model reads it", columns, rows)


def shortlist(groups: Sequence[Group]) -> Table:
    """The BPE paper's Table 4."""
    rows, corpora = [], []
    for group in (group for group in groups if not group.on_words):
        for mean in reversed(MEANS):
            corpora.append(group.corpus)
            full, short = (_variant(group, name, "npmi") for name in (f"full {mean}", mean))
            rows.append([group.label, mean, full, short, abs(full.mean - short.mean)])
    names = "full", "shortlist", "gap"
    columns = [GROUP, Column("score"), *(Column(name, ".3f") for name in names)]
    table = Table("shortlist", "Mean NPMI of all topics, with and without shortlist", columns, rows)
    return apart(table, names, corpora, "corpus")


def recoveries(groups: Sequence[Group], checks: Checks) -> Table:
    """The BPE paper's Table 5, with each NPMI as a share of the word model's, ranked alike."""
    sides = {"": ""}
    if f"{ON_REFERENCE}npmi" in groups[0].members[0].scores:
        sides[ON_REFERENCE] = "reference "
    columns = [GROUP, Column("recovery")]
    for side in sides.values():
        styles = {"NPMI": ".3f", "TU": ".2f", "kept": ".0%"}
        columns += [Column(side + name, style) for name, style in styles.items()]
    rows, owners = [], []
    for group in groups:
        words = group if group.on_words else group.word_model(groups)
        for name in OF_WORDS if group.on_words else OF_PIECES:
            row: list[Any] = [group.label, name]
            for side in sides:
                key = f"{side}npmi_top50"
                npmi = _variant(group, name, key)
                alike = name if name in OF_WORDS else BASELINE
                base = _variant(words, alike, key).mean if words else 0
                uniqueness = _variant(group, name, f"{side}topic_uniqueness_top50")
                row += [npmi, uniqueness, npmi.mean / base if base >= _LEAST_BASE else None]
            rows.append(row)
            owners.append(group)
    table = Table("recoveries", "The best 50 topics under each recovery", columns, rows)
    return _by_corpus(table, owners, checks)


def _by_corpus(table: Table, owners: Sequence[Group], checks: Checks) -> Table:
    """The table with each coherence in a column for each corpus.

    A reference's texts are cut down to each run's words. A stored one is the same for all.
    """
    names = ["NPMI", "best-50 NPMI"]
    if isinstance(checks.reference, Documents | None):
        names += [measure.heading for measure in checks.asked if measure.name in COHERENCES]
    if isinstance(checks.reference, Documents):
        names += ["reference NPMI", "reference best-50 NPMI"]
    whole = [
        g.label for g in owners if g.members[0].results.metrics["parameters"]["window"] is None
    ]
    whole += ["the reference"] if is_by_documents(checks.reference) else []
    if whole:
        note = f"NPMI is over whole documents for {'; '.join(dict.fromkeys(whole))}"
        table = replace(table, note=f"{table.note} {note}.".lstrip())
    return apart(table, names, [group.corpus for group in owners], "corpus")


def _variant(group: Group, name: str, key: str) -> Spread:
    return Spread.of(member.variants[name][key] for member in group.members)
