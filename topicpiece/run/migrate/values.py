"""What a stored run meant by each setting that its `run.json` does not state.

It lacks a key because its release had no such setting, and so behaved in one fixed way. These are
those ways, written out so that no change of a default can reach an old run. Never change a value.
A new setting needs a line here only if the runs from before it did not behave as its default does.
"""

from __future__ import annotations

from typing import Any

SETTINGS: dict[str, dict[str, Any]] = {
    "data": {
        "path": None,
        "text_column": None,
        "id_column": None,
        "header": True,
        "encoding": "utf-8",
        "split": "none",
        "embeddings": None,
        "keep_text": True,
        "dataset": "none",
    },
    "cleaning": {
        "language": "en",
        "pretokenized": False,
        "lemmatize": True,
        "extra_stop_words": [],
        "phrases": True,
        "min_word_length": None,
        "min_word_count": None,
        "min_document_words": None,
        "split_compounds": False,
        "spacy_model": None,
        "stop_words": None,
        "keep_words": None,
        "phrase_list": None,
        "rules": 1,
    },
    "tokenizer": {"name": "bpe", "pieces": None},
    "model": {
        "name": "prodlda",
        "topics": 20,
        "shares": "encoder",  # of a model that has one
        "refits": 0,
        "embedding_model": "sentence-transformers/all-MiniLM-L6-v2",
        "embed": False,
        "metadata": [],
        "keywords": None,
        "options": {},
    },
    "trainer": {
        "start": "clusters",
        "epochs": None,
        "patience": 8,
        "batch_size": None,
        "learning_rate": None,
        "validation_share": 0.05,
        "precision": "auto",
        "kernel": "torch",
        "compile": False,
        "device": "auto",
        "devices": 1,
        "nodes": 1,
        "workers": None,
        "prior_interval": None,
        "score_epochs": False,
        "arguments": {},
    },
    "recovery": {"method": "attribution", "shortlist": 100, "prune": "rst"},
    "knowledge": {"source": None, "articles": 100_000, "candidates": 10, "min_confidence": 0.2},
}
OPTIONS: dict[str, Any] = {  # of the built-in models
    "hidden_units": 256,
    "layers": 1,
    "dropout": 0.1,
    "alpha": 1.0,
    "eta": None,
    "term_weight": "idf",
    "zeta": 1.0,
    "eta_sum": None,
    "xi": 1.0,
    "source_prior": "smoothed",
    "levels": 3,
    "numbers": None,
    "lists": None,
    "anchoring": 0.6,
    "background": 0.5,
    "word_vectors": None,
    "width": 64,
    "window": 32,
    "predicted": 256,
    "prior": 0.5,
    "dimensions": 100,
    "concentration": 10.0,
}
# Options that a model gained after others had them. Its older runs store values that it never read.
GAINED: dict[str, Any] = {name: {"xi": 0.0, "source_prior": "smoothed"} for name in ("hlda", "ntm")}
GAINED["admixture"] = {"meaning": 0.0}
# The options that version 1 also stored beside the model's name, whichever model it was.
SHORTCUTS = (
    *("hidden_units", "layers", "dropout", "alpha", "eta", "term_weight"),
    *("zeta", "xi", "source_prior", "levels"),
)
