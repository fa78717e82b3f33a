"""A study's key: its questions with all that the participants must not see."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from topicpiece.support.errors import InputError, check_version
from topicpiece.support.files import read_json, write_json

FORMAT_VERSION = 1  # of the key, and of the answers that the questionnaire saves
FILE = "key.json"


@dataclass(frozen=True)
class Subject:
    """One of the runs that are studied."""

    run: str
    model: str  # the same for runs that are scored together
    xi: float | None
    # A key may lack these, and is the same study without them.
    family: str = field(default="", compare=False)  # the model, whatever its xi and source
    source: str = field(default="", compare=False)  # where that tells runs apart
    corpus: str = field(default="", compare=False)


@dataclass(frozen=True)
class Question:
    task: str
    options: list[list[str]]  # words: one, a topic's eight, or a group's ten
    subjects: list[int | None]  # the run's number; for a pair, each side's, and None for a dummy
    topics: list[int | None]  # that each option comes from
    intruder: int | None = None  # its place among the options, from 0
    row: int | None = None  # of the document
    text: str = ""


@dataclass(frozen=True)
class Key:
    """A question's number is its place in the list, from 1."""

    seed: int
    subjects: list[Subject]
    questions: list[Question]
    study: str = field(default="")  # ties answers to their questions

    @classmethod
    def of(cls, seed: int, subjects: list[Subject], questions: list[Question]) -> Key:
        shown = json.dumps([[question.options, question.text] for question in questions])
        # The letter keeps a spreadsheet from reading it as a number.
        return cls(seed, subjects, questions, f"s{hashlib.sha256(shown.encode()).hexdigest()[:10]}")

    def save(self, path: Path) -> None:
        write_json({"format_version": FORMAT_VERSION, **asdict(self)}, path)

    @classmethod
    def load(cls, path: Path) -> Key:
        """From the file, or from the study's folder."""
        path = path / FILE if path.is_dir() else path
        try:
            values = read_json(path)
            check_version(values["format_version"], FORMAT_VERSION, path)
            subjects = [Subject(**subject) for subject in values["subjects"]]
            questions = [Question(**question) for question in values["questions"]]
            return cls(values["seed"], subjects, questions, values["study"])
        except InputError:
            raise
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(
                f"{path} is damaged, or is not a study's key. Give the folder from `study make` "
                "first, and then the answers."
            ) from error
