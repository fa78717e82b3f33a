"""A user's script: fits that test_spread.py makes in one process, and under torchrun in three."""

import gc
import os
import pickle
import sys
from functools import cache
from pathlib import Path

import numpy as np

from tests.networks import NEURAL_BASELINES, QUICK
from tests.planted import planted_corpus
from tests.training import spread_files
from topicpiece import InputError, TopicModel
from topicpiece.support import mapped
from topicpiece.text import sections

_LETTERS = "aeioulnrst"


@cache
def corpus():
    """Sorted by theme. The middle third has no usable word, and some words tie in frequency."""
    planted = planted_corpus(600)
    order = np.argsort(planted.main_topics, kind="stable")
    texts = [planted.texts[row] for row in order]
    for row, name in enumerate(["NASA", "Zebra Crossing", "quartz", "Lisbon"] * 12):
        texts[row * 12] += f" Then came {name} again."
    nothing = ["it is what it is " * 12, ""] * 400
    rows = np.r_[order[:300], [0] * len(nothing), order[300:]]
    return [*texts[:300], *nothing, *texts[300:]], planted.embeddings()[rows]


def letters(texts):
    return np.array([[text.count(letter) for letter in _LETTERS] for text in texts], np.float32)


def broken(texts):
    return letters(texts) * (np.nan if os.environ.get("RANK") == "2" else 1)


def fits(devices, files):
    texts, embeddings = corpus()

    def fitted(own=None, **parameters):
        model = TopicModel(4, device="cpu", trainer={"devices": devices}, **parameters)
        shares = model.fit_transform(texts, embeddings=own)
        return {"shares": shares, "again": model.transform(texts, embeddings=own), "model": model}

    found = {"keywords": fitted(embeddings, keywords={"Music": ["violin"]}, refits=4)}
    try:
        found["broken"] = devices > 1 and fitted(embedding_model=broken, refits=0)
    except (InputError, ConnectionError) as error:
        found["broken"] = str(error)
    found["encoder"] = fitted(
        embedding_model=letters, refits=0, score_epochs=True, options={"meaning": 0.3}
    )
    found["neural"] = fitted(embeddings, model="combined_tm", epochs=12, refits=2, **QUICK)
    for name in NEURAL_BASELINES:
        found[name] = fitted(model=name, epochs=4, refits=0, **QUICK)
    for fit in found.values():
        if isinstance(fit, dict):
            model = fit.pop("model")
            run = model._fitted
            fit |= {"topics": model.topics_, "weights": model.components_}
            fit |= {"metrics": model.metrics_, "vocabulary": run.model.vocabulary}
            fit |= {"scored": run.results.topics, "refits": run.refits}
            fit |= {"novelty": run.novelty, "unfit": run.model.unfit}
    spread_files.fit(files, devices)
    return found | {"read": spread_files.read(files, devices)}


def in_small_blocks(patch):
    patch(sections, "SECTION_BYTES", 50_000)
    patch(mapped, "BLOCK_BYTES", 1 << 15)


if __name__ == "__main__":
    gc.disable()  # collections would take seconds of each process's imports and exit
    in_small_blocks(setattr)
    found = fits(int(os.environ["WORLD_SIZE"]), Path(sys.argv[2]))
    Path(sys.argv[1], os.environ["RANK"]).write_bytes(pickle.dumps(found))
    gc.freeze()
