"""One round of the sampler: new sources, merges, and some sweeps. And the topics at its end."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, cast

import numpy as np
import torch
from scipy.special import entr

from topicpiece.knowledge.matching import SUPERSET, Matcher
from topicpiece.knowledge.naming import Name, name
from topicpiece.knowledge.probabilities import fitting, weighed
from topicpiece.models.hdp import sources
from topicpiece.models.hdp.chain import Chain, State
from topicpiece.models.hdp.merging import merged
from topicpiece.models.hdp.sources import Evidence
from topicpiece.models.hdp.start import first_state
from topicpiece.models.mixture import Mixture
from topicpiece.training.job import Job
from topicpiece.training.network import Network

_TINY = 0.1  # of a typical topic's size
_SAME_SUBJECT = 0.3  # the cosine with an article above which its topics are one


@dataclass(frozen=True)
class Sampler:
    chain: Chain
    matcher: Matcher | None  # None if no topic has a source
    xi: float
    source_prior: str
    candidates: int

    state_type: ClassVar[type[State]] = State

    def start(self, network: Network, job: Job, rng: np.random.Generator) -> State:
        topics, alpha = job.settings.model.topics, cast(Mixture, network).first_alpha
        return first_state(self.chain, topics, alpha, job.plan["sweeps"], rng)

    def round(
        self, state: State, sweeps: int, redraw: bool, merge: bool, rng: np.random.Generator
    ) -> State:
        chain, aim = self.chain, 0.0
        if self.matcher:
            aim = sources.next_aim(state.steering, self.xi)
        if self.matcher and redraw:
            counts = state.counts(chain.text)
            evidence = self._evidence(state)
            probabilities = sources.label_probabilities(evidence, self.reported(state), aim)
            drawn, points = sources.draw_components(
                counts, evidence, probabilities, chain.base, rng
            )
            state = replace(state, sources=drawn, points=points)
            if merge:
                state = self._one_topic_an_article(state, drawn)
        if merge and not chain.fixed:
            state = merged(state, chain.text, chain.base)
        state = chain.run(state, sweeps, aim, rng)
        share = float((state.sources[self.reported(state)] != chain.base.free).mean())
        return replace(state, steering=[*state.steering, [aim, share]])

    def finished(self, state: State) -> State:
        """With one topic for each article that fits, whatever was born since the merging."""
        if self.matcher is None:
            return state
        best = np.array([item.candidates[0] for item in self._evidence(state)])
        return self._one_topic_an_article(state, best)

    def reported(self, state: State) -> np.ndarray:
        """The topics of a result. The process always holds some of a few tokens, which are not."""
        shares = np.bincount(state.assigned, minlength=state.topics) / len(state.assigned)
        typical = np.exp(-entr(shares).sum())
        return np.flatnonzero(self.chain.fixed | (shares >= _TINY * typical))

    def names(self, state: State) -> list[Name] | None:
        """The likeliest article of each reported topic, for the share xi that most want one."""
        return self._names(state, self.reported(state))

    def weights(self, state: State) -> dict[str, torch.Tensor]:
        """The network's state dict."""
        kept = self.reported(state)
        return self._word_priors(state, kept) | _tensors(
            assigned=state.counts(self.chain.text)[kept].T,
            log_alpha=np.log(state.gamma * state.tau[kept]),
        )

    def _word_priors(self, state: State, kept: np.ndarray) -> dict[str, torch.Tensor]:
        deltas = [self.chain.base.delta(state.sources[k], state.points[k]) for k in kept]
        return _tensors(eta=np.column_stack(deltas), token_weight=np.ones(len(deltas[0])))

    def _names(self, state: State, reported: np.ndarray) -> list[Name] | None:
        if self.matcher is None:
            return None
        evidence = self._evidence(state)
        labelled = self._labelled(evidence, reported)
        words, names = self._words(state), []
        for k in reported:
            # The sampler's own weights are all but 0 and 1, whether the article is right or not.
            if self.source_prior == "smoothed":  # whose best prior is often too narrow a name
                matches, none = fitting(self.matcher, words[k], self.candidates)
            else:
                matches, none = weighed(self.matcher, words[k], evidence[k].candidates)
            names.append(name(matches, none, k in labelled, self.matcher.library.titles))
        return names

    def _labelled(self, evidence: list[Evidence], reported: np.ndarray) -> list[int]:
        keenest = sorted(reported, key=lambda topic: -evidence[topic].log_odds)
        return keenest[: round(self.xi * len(reported))]

    def _words(self, state: State) -> np.ndarray:
        assert self.matcher is not None
        return self.matcher.plain(state.word_counts(self.chain.text))

    def _evidence(self, state: State) -> list[Evidence]:
        matcher, base, text = self.matcher, self.chain.base, self.chain.text
        assert matcher is not None

        def of(counts: np.ndarray, words: np.ndarray, source: int) -> Evidence:
            if self.source_prior == "smoothed":
                return Evidence.by_likeness(counts, matcher.match(words, self.candidates), base)
            found = np.union1d(matcher.superset(words, SUPERSET * self.candidates), source)
            return Evidence.by_likelihood(counts, found[found < base.free], base)

        return list(map(of, state.counts(text), self._words(state), state.sources))

    def _one_topic_an_article(self, state: State, articles: np.ndarray) -> State:
        """Labelled topics with the same article become one, unless it fits them loosely."""
        assert self.matcher is not None
        if self.chain.fixed:
            return state
        words, targets = self._words(state), np.arange(state.topics)
        largest: dict[int, int] = {}
        for k in np.flatnonzero(state.sources != self.chain.base.free).tolist():
            if self.matcher.cosines(words[k], articles[k : k + 1])[0] >= _SAME_SUBJECT:
                targets[k] = largest.setdefault(articles[k], k)
        return state.regrouped(targets)


def _tensors(**arrays: np.ndarray) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(a.astype(np.float32, "C")) for name, a in arrays.items()}
