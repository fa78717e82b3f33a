"""The HDP (Teh et al. 2006), Source-LDA and IntTM: one sampler, with parts of it switched off.

Once sampled, each is LDA with an eta for each token of each topic.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, cast

from topicpiece.models.mixture import ZETA, Mixture, Zeta
from topicpiece.support.options import About
from topicpiece.training.gibbs import GibbsTrainer
from topicpiece.training.job import Job, Trained
from topicpiece.training.network import Network, Sizes, Trainer
from topicpiece.training.plan import SamplingPlan

if TYPE_CHECKING:
    from topicpiece.models.hdp.chain import Chain
    from topicpiece.models.hdp.sampler import Sampler

Xi = Annotated[
    float, About("the share of topics with an article as prior", least=0, most=1, shortcut=True)
]
SourcePrior = Annotated[
    Literal["smoothed", "paper"], About("how an article becomes a prior", shortcut=True)
]
EtaSum = Annotated[
    float | None, About("eta times the vocabulary's size, if no eta is given", above=0)
]


class Sampling(GibbsTrainer):
    def train(self, network: Network, job: Job) -> Trained:
        from topicpiece.models.hdp.trainer import sample  # which imports numba

        return sample(network, job, cast(Family, network).build_sampler)


class Family(Mixture):
    trained_by: ClassVar[Trainer] = Sampling(SamplingPlan())
    default_tokenizer = "word"

    zeta, xi, source_prior = ZETA, 0.0, ""  # for a model that lacks the option

    @staticmethod
    def chain() -> type[Chain]:
        from topicpiece.models.hdp.chain import Chain  # which imports numba

        return Chain

    @staticmethod
    def sampler() -> type[Sampler]:
        from topicpiece.models.hdp.sampler import Sampler  # likewise

        return Sampler

    def build_sampler(self, job: Job) -> Sampler:
        """A sampler of the job's texts, with its articles as priors if xi is above 0."""
        from topicpiece.models.hdp.base import BaseMeasure
        from topicpiece.models.hdp.chain import Text

        word_token, matcher, eta = job.word_token, job.matcher, self.token_prior
        text = Text.of(job.corpus, job.rows, word_token)
        if matcher is None or self.xi == 0:
            matcher = None
            base = BaseMeasure.without_articles(text.vocabulary, eta)
        else:
            library, plain_token = matcher.library, matcher.library.plain_word @ word_token
            if self.source_prior == "smoothed":
                base = BaseMeasure.smoothed(library, plain_token, eta)
            else:
                base = BaseMeasure.literal(library.counts @ plain_token, eta)
        fixed = not self.finds_topics
        learns_alpha = job.plan["prior_interval"] > 0
        chain = self.chain()(text, base, self.zeta, job.plan["workers"], fixed, learns_alpha)
        candidates = job.settings.knowledge.candidates
        return self.sampler()(chain, matcher, self.xi, self.source_prior, candidates)

    @classmethod
    def labelled_share(cls, options: Mapping[str, Any]) -> float:
        return float(options.get("xi", cls.xi))


class HDP(Family):
    finds_topics = True

    def __init__(
        self, sizes: Sizes, zeta: Zeta = ZETA, eta_sum: EtaSum = None, **others: Any
    ) -> None:
        if eta_sum and not others.get("eta"):
            others["eta"] = eta_sum / sizes.tokens
        super().__init__(sizes, **others)
        self.zeta = zeta


class Baseline(HDP):
    """A model that the IntTM paper's section 4.3 extends. It takes articles if xi is above 0."""

    def __init__(
        self, sizes: Sizes, xi: Xi = 0.0, source_prior: SourcePrior = "smoothed", **others: Any
    ) -> None:
        super().__init__(sizes, **others)
        self.xi, self.source_prior = xi, source_prior


class SourceLDA(Family):
    reads_knowledge = True
    published: ClassVar = {"model.source_prior": "paper"}

    def __init__(
        self, sizes: Sizes, xi: Xi = 1.0, source_prior: SourcePrior = "smoothed", **others: Any
    ) -> None:
        super().__init__(sizes, **others)
        self.xi, self.source_prior = xi, source_prior


class IntTM(SourceLDA, HDP):
    """Source-LDA's priors on the HDP's open number of topics."""
