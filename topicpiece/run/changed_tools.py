"""The lemmatiser and the encoder lie outside a run, and can change under the same name."""

from __future__ import annotations

import warnings
from functools import cache
from importlib.metadata import distributions

import numpy as np

from topicpiece.run.model import Model
from topicpiece.support.errors import TopicWarning
from topicpiece.text import spacy_lemmas

_SEGMENTERS = {
    "zh": ("rjieba", "opencc"),
    "ja": ("fugashi", "unidic-lite"),
    "ko": ("kiwipiepy",),
    "th": ("pythainlp",),
}
_NOISE = 0.01  # another device or precision moves an embedding by less than this share


def warn_of_changes(model: Model, probe: list[float]) -> None:
    """`probe` is today's encoder's, if one was used. What a run did not record is passed over."""
    record, cleaner = model.record, model.cleaner
    packages = [] if cleaner.pretokenized else list(_SEGMENTERS.get(cleaner.language, ()))
    if cleaner.lemmatize or cleaner.split_compounds:
        packages.append("simplemma")
    if cleaner.spacy_model:
        packages.append("spacy")
    for name in packages:
        now = _installed(name)
        if now and now != (then := record.versions.get(name, now)):
            _warn(f"This run's words came from {name} {then}, and {now} is installed", "words")
    pipeline, then_probe = record.data.spacy_pipeline, record.data.encoder_probe
    if pipeline and pipeline != spacy_lemmas.digest(cleaner.spacy_model):
        _warn(f"The spaCy pipeline {cleaner.spacy_model!r} has changed since the fit", "words")
    if len(probe) == len(then_probe) > 0:
        moved = np.linalg.norm(np.subtract(probe, then_probe))
        if moved > _NOISE * np.linalg.norm(then_probe):
            _warn("The embedding model has changed since the fit", "embeddings")


@cache
def _installed(package: str) -> str | None:
    return next((found.version for found in distributions(name=package)), None)


def _warn(cause: str, what: str) -> None:
    effect = f"New texts may get other {what}, and shares that do not compare with the run's"
    warnings.warn(f"{cause}. {effect}. Restore it, or fit again.", TopicWarning, stacklevel=3)
