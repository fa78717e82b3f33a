"""From runs to a study's key."""

from __future__ import annotations

import warnings
from collections.abc import Sequence, Set
from itertools import islice
from pathlib import Path

import numpy as np

from topicpiece.errors import InputError, TopicWarning
from topicpiece.run.record import Record
from topicpiece.run.run import Run
from topicpiece.settings import TASKS
from topicpiece.studies import intrusion
from topicpiece.studies.key import Key, Question, Subject
from topicpiece.studies.pairs import pair_questions

_INTRUSIONS = {"word": intrusion.word_questions, "topic": intrusion.topic_questions}
_NEEDS = {
    "word": "topics with few numeric or obscure words (see --dictionary)",
    "topic": "four or more topics with few numeric or obscure words (see --dictionary)",
    "pairs": "runs of two models whose topics share 4 or 5 of their first 10 words",
}


def make_key(
    folders: Sequence[Path],
    tasks: Sequence[str] | None,
    count: int,
    seed: int,
    dictionary: Set[str] | None,
) -> Key:
    """`count` questions for each run and task. Without `tasks`, all that the runs allow."""
    if count < 1 or seed < 0:
        raise InputError("--questions must be at least 1, and --seed at least 0.")
    runs = [Run.load(folder) for folder in folders]
    subjects = _subjects(folders, [run.model.record for run in runs])
    possible = {
        "word": True,
        "topic": all(run.excerpts is not None for run in runs),
        "pairs": len({subject.model for subject in subjects}) > 1,
    }
    questions: list[Question] = []
    for task in (task for task in TASKS if (task in tasks if tasks else possible[task])):
        rng, found = np.random.default_rng([seed, TASKS.index(task)]), {}
        if task == "pairs":
            found["the runs"] = pair_questions(runs, subjects, count, rng)
        for number, run in enumerate(runs if task in _INTRUSIONS else ()):
            is_common = intrusion.common_words(run.model.cleaner.language, dictionary)
            found[str(folders[number])] = [
                *islice(_INTRUSIONS[task](run, number, is_common, rng), count)
            ]
        if tasks and not any(found.values()):
            raise InputError(f"The task {task!r} needs {_NEEDS[task]}.")
        for name, some in found.items():
            if (real := sum(None not in question.subjects for question in some)) < count:
                message = f"Only {real} {task!r} questions from {name}: they need {_NEEDS[task]}."
                warnings.warn(message, TopicWarning, stacklevel=2)
        every = [question for some in found.values() for question in some]
        questions += [every[place] for place in rng.permutation(len(every))]
    if not questions:
        raise InputError(f"No question can be made: they need {_NEEDS['word']}.")
    return Key.of(seed, subjects, questions)


def _subjects(folders: Sequence[Path], records: Sequence[Record]) -> list[Subject]:
    """Runs that differ only in seed, data or cleaning are one model, as in IntTM's Table 2.

    Each corpus may have its own knowledge source. Two for one corpus make two models.
    """
    settings = [record.settings for record in records]
    keys = [
        s.to_keys()
        | {"tokenizer.name": Path(s.tokenizer.name).name}
        | {"knowledge.source": Path(s.knowledge.source or "").name}
        for s in settings
    ]
    apart = ["data.", "cleaning.", "seed", "trainer.device", "trainer.score_epochs", "model.name"]
    shaped = {(r.data.fingerprint, r.data.knowledge) for r in records if r.data.knowledge}
    if len(shaped) == len(dict(shaped)):
        apart.append("knowledge.")
    subjects = []
    for folder, record, values in zip(folders, records, keys, strict=True):
        name = record.settings.model.name
        peers = [other for other in keys if other["model.name"] == name]
        differing = [
            f"{key.removesuffix('.name').rpartition('.')[2]}={value}"
            for key, value in values.items()
            if not key.startswith(tuple(apart)) and any(other.get(key) != value for other in peers)
        ]
        xi = record.traits.labelled_share(record.settings.model.options)
        subjects.append(Subject(str(folder), " ".join([name, *differing]), xi))
    return subjects
