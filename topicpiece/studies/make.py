"""From runs to a study's key, and its folder."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Sequence, Set
from pathlib import Path

import numpy as np

from topicpiece.run.record import Record
from topicpiece.run.run import Run
from topicpiece.settings import TASKS
from topicpiece.studies import forms
from topicpiece.studies.key import FILE, Key, Question, Subject
from topicpiece.studies.pairs import pair_questions
from topicpiece.studies.shown import Shown
from topicpiece.studies.topic_intrusion import topic_questions
from topicpiece.studies.word_intrusion import word_questions
from topicpiece.support.errors import InputError, TopicWarning

log = logging.getLogger(__name__)

_INTRUSIONS = {"word": word_questions, "topic": topic_questions}
# In the order of asking. Lists of a topic's words solve its word question, so those come first.
# The lists beside a document would show which groups of a pair are real, so those come last.
_NEEDS = {
    "word": (
        "topics with few numeric or obscure words (see --dictionary), and with other first words "
        "than the topics already asked about"
    ),
    "pairs": "runs of two models whose topics share 4 or 5 of their first 10 words",
    "topic": "four or more topics with few numeric or obscure words (see --dictionary)",
}


def make_key(
    folders: Sequence[Path],
    tasks: Sequence[str] | None,
    count: int,
    seed: int,
    dictionary: Set[str] | None,
    discovered: str | None = None,
) -> Key:
    """`count` questions for each run and task. Without `tasks`, all that the runs allow.

    If `discovered` names one of the runs' knowledge sources, all the others count as provided.
    """
    if count < 1 or seed < 0:
        raise InputError("--questions must be at least 1, and --seed at least 0.")
    runs = [Run.load(folder) for folder in folders]
    subjects = _subjects(folders, [run.model.record for run in runs], discovered)
    possible = {
        "word": True,
        "topic": all(run.excerpts is not None for run in runs),
        "pairs": len({subject.model for subject in subjects}) > 1,
    }
    shown = [Shown(run, number, dictionary) for number, run in enumerate(runs)]
    questions: list[Question] = []
    for task in (task for task in _NEEDS if (task in tasks if tasks else possible[task])):
        rng = np.random.default_rng([seed, TASKS.index(task)])
        if task == "pairs":
            every = pair_questions(shown, subjects, count, rng)
            found = {"the runs": every}
        else:
            every = _INTRUSIONS[task](shown, count, rng)
            found = {str(f): [q for q in every if q.subjects == [n]] for n, f in enumerate(folders)}
        if tasks and not every:
            raise InputError(f"The task {task!r} needs {_NEEDS[task]}.")
        for name, some in found.items():
            if (real := sum(None not in question.subjects for question in some)) < count:
                message = f"Only {real} {task!r} questions from {name}: they need {_NEEDS[task]}."
                warnings.warn(message, TopicWarning, stacklevel=2)
        questions += [every[place] for place in rng.permutation(len(every))]
    if not questions:
        raise InputError(f"No question can be made: they need {_NEEDS['word']}.")
    return Key.of(seed, subjects, questions)


def write_study(
    made: Key, out: Path, completion_code: str | None = None, upload_url: str | None = None
) -> None:
    if (out / FILE).exists() and Key.load(out) != made:
        raise InputError(f"{out} holds another study, whose answers need its key. Choose another.")
    out.mkdir(parents=True, exist_ok=True)
    made.save(out / FILE)
    forms.write_forms(made, out / forms.FOLDER, completion_code, upload_url)
    log.info("Hand out the %d questions in %s", len(made.questions), out / forms.FOLDER)
    log.info("Keep %s to yourself", out / FILE)


def _subjects(
    folders: Sequence[Path], records: Sequence[Record], discovered: str | None
) -> list[Subject]:
    """Runs that differ only in seed, data or cleaning are one model, as in IntTM's Table 2.

    Each corpus may have its own knowledge source. Two for one corpus make two models.
    """
    sources = [Path(record.settings.knowledge.source or "").name for record in records]
    if discovered:
        kinds = {"": "", Path(discovered).name: "discovered"}
        sources = [kinds.get(source, "provided") for source in sources]
    keys = [
        s.to_keys() | {"tokenizer.name": Path(s.tokenizer.name).name, "knowledge.source": source}
        for s, source in zip((record.settings for record in records), sources, strict=True)
    ]
    apart = ["data.", "cleaning.", "seed", "trainer.device", "trainer.score_epochs", "model.name"]
    shaped = {(r.data.fingerprint, r.data.knowledge) for r in records if r.data.knowledge}
    if len(shaped) == len(dict(shaped)) and not discovered:
        apart.append("knowledge.")
    subjects = []
    for folder, record, values in zip(folders, records, keys, strict=True):
        name = record.settings.model.name
        peers = [other for other in keys if other["model.name"] == name]
        differing = {
            key: f"{key.removesuffix('.name').rpartition('.')[2]}={value}"
            for key, value in values.items()
            if not key.startswith(tuple(apart)) and any(other.get(key) != value for other in peers)
            if value != ""
        }
        swept = "model.options.xi", "knowledge.source"
        rest = (differing[key] for key in differing if key not in swept)
        subject = Subject(
            str(folder),
            model=" ".join([name, *differing.values()]),
            xi=record.traits.labelled_share(record.settings.model.options),
            family=" ".join([name, *rest]),
            source="" if "knowledge." in apart else values["knowledge.source"],
            corpus=", ".join(record.settings.data.paths) or record.data.fingerprint[:8],
        )
        subjects.append(subject)
    return subjects
