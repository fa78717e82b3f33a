"""LDA (Blei, Ng and Jordan 2003), with the term weights of Wilson and Chew (2010)."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import numpy as np
import torch

from topicpiece.models.mixture import Mixture
from topicpiece.support.options import About
from topicpiece.training.gibbs import Tomotopy
from topicpiece.training.network import Sizes
from topicpiece.training.plan import SamplingPlan

TermWeight = Annotated[
    Literal["idf", "uniform"], About("how much each token counts", shortcut=True)
]


class LDA(Mixture):
    trained_by = Tomotopy(SamplingPlan(sweeps=1000))  # the BPE paper's
    default_tokenizer = "word"
    sampler_class = "LDAModel"

    def __init__(self, sizes: Sizes, term_weight: TermWeight = "uniform", **priors: Any) -> None:
        super().__init__(sizes, **priors)
        self.term_weight = term_weight

    @staticmethod
    def usual_eta(tokens: int) -> float:
        return 0.01

    def new_sampler(self, seed: int) -> Any:
        import tomotopy

        return getattr(tomotopy, self.sampler_class)(
            tw=tomotopy.TermWeight.IDF if self.term_weight == "idf" else tomotopy.TermWeight.ONE,
            k=len(self.log_alpha),
            alpha=self.first_alpha,
            eta=self.token_prior,
            seed=seed,
        )

    def copy_state(self, sampler: Any) -> None:
        tokens = np.array(list(sampler.used_vocabs), dtype=np.int64)
        counted = np.zeros(self.assigned.shape, np.int64)
        for document in sampler.docs:
            np.add.at(counted, (tokens[document.words], document.topics), 1)
        self.assigned.numpy()[:] = counted
        if self.term_weight == "idf":
            idf = np.log(len(sampler.docs) / sampler.used_vocab_df)
            self.token_weight[tokens] = torch.from_numpy(idf).float()
        self.copy_prior(sampler)

    def copy_prior(self, sampler: Any) -> None:
        self.log_alpha.copy_(torch.tensor(sampler.alpha).log())
