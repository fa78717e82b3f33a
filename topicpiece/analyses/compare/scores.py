"""Tables of each group's scores, as means and deviations over its seeds."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from topicpiece.analyses.compare.groups import Group
from topicpiece.analyses.compare.labels import varying_keys
from topicpiece.analyses.compare.scoring import BASELINE, OF_PIECES, OF_WORDS, ON_REFERENCE
from topicpiece.evaluation.protocol import BEST_TOPICS
from topicpiece.evaluation.references import is_by_documents
from topicpiece.inputs.documents import Documents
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
    "c_v": Column("C_V", ".3f"),
    "umass": Column("UMass", ".2f"),
    "perplexity": Column("perplexity", ",.0f"),
    "purity": Column("purity", ".3f"),
    "nmi": Column("NMI", ".3f"),
}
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
        divided = column.name in names and len(numbers) > 1
        places += [(place, base) for base in (numbers if divided else [None])]
    columns = [
        replace(column, name=f"{column.name} ({noun} {numbers[base]})") if base else column
        for column, base in ((table.columns[place], base) for place, base in places)
    ]
    rows = [
        [row[place] if base in (None, own) else None for place, base in places]
        for row, own in zip(table.rows, bases, strict=True)
    ]
    return replace(table, columns=columns, rows=rows)


def summary(groups: Sequence[Group], checks: Checks) -> Table:
    many = any(len(m.words) > BEST_TOPICS for group in groups for m in group.members)
    keys = [k for k in _SCORES if any(spread(g, k) for g in groups) and (many or "50" not in k)]
    rows = [[g.label, len(g.members), *(spread(g, key) for key in keys)] for g in groups]
    columns = [GROUP, Column("seeds", "d"), *(_SCORES[key] for key in keys)]
    if any(group.members[0].record.traits.finds_topics for group in groups):
        columns.append(Column("topics", ".1f"))
        for row, group in zip(rows, groups, strict=True):
            row.append(Spread.of(len(member.words) for member in group.members))
    title = "Mean and standard deviation over the seeds"
    if checks.measures and checks.reference is not None:
        title += f". The reference gives {' and '.join(_SCORES[m].name for m in checks.measures)}"
    table = _by_corpus(Table("summary", title, columns, rows), groups, checks)
    return apart(table, ["perplexity"], [group.tokens for group in groups], "tokens")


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
    names = ["NPMI", "best-50 NPMI", "C_V", "UMass"]
    if isinstance(checks.reference, Documents):
        names += ["reference NPMI", "reference best-50 NPMI"]
    whole = [
        g.label for g in owners if g.members[0].results.metrics["parameters"]["window"] is None
    ]
    whole += ["the reference"] if is_by_documents(checks.reference) else []
    if whole:
        note = f"NPMI is over whole documents for {'; '.join(dict.fromkeys(whole))}"
        table = replace(table, title=f"{table.title}. {note}")
    return apart(table, names, [group.corpus for group in owners], "corpus")


def _variant(group: Group, name: str, key: str) -> Spread:
    return Spread.of(member.variants[name][key] for member in group.members)
