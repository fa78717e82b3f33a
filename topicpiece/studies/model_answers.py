"""An embedding model's answers to the intrusion tasks."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from topicpiece.inputs.documents import Documents
from topicpiece.studies.key import FORMAT_VERSION, Key
from topicpiece.support.errors import InputError
from topicpiece.support.files import write_json
from topicpiece.text.embeddings import embed
from topicpiece.text.phrases import JOINER


def write_model_answers(key: Key, model: str, device: str, path: Path) -> int:
    """The intruder is the word least like the others, or the topic least like the document."""
    asked = {n: q for n, q in enumerate(key.questions, 1) if q.intruder is not None}
    if not asked:
        raise InputError("A model can take only the intrusion tasks, and this study has none.")
    texts = {
        number: [*(" ".join(words).replace(JOINER, " ") for words in q.options), q.text]
        for number, q in asked.items()
    }
    distinct = sorted({text for some in texts.values() for text in some})
    vectors = embed(Documents.from_texts(distinct).texts, model, device)
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    unit = dict(zip(distinct, vectors, strict=True))
    answers = {}
    for number, (*options, text) in texts.items():
        choices = np.array([unit[option] for option in options])
        against = choices.sum(0) if asked[number].task == "word" else unit[text]
        answers[number] = {"choice": int((choices @ against).argmin()) + 1}
    header = {"format_version": FORMAT_VERSION, "study": key.study, "participant": model}
    write_json(header | {"model_labelled": True, "answers": answers}, path)
    return len(answers)
