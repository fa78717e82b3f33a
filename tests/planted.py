"""A corpus drawn from known topics."""

from dataclasses import dataclass

import numpy as np

THEMES = [
    "harbour vessel anchor sailor cargo voyage captain lighthouse compass mast rudder tide",
    "violin trumpet melody concert orchestra rhythm piano chorus drum flute tempo opera",
    "wheat barley tractor harvest meadow cattle plough orchard fertiliser barn sheep pasture",
    "galaxy planet comet orbit telescope nebula asteroid eclipse rocket gravity meteor lunar",
]
TITLES = ["Seafaring", "Music", "Farming", "Astronomy"]
HOSTILE = ["</script><script>alert(1)</script>", "=cmd()", "50%_&\\{$x$}", "<b>%{x}</b>"]
COMMON = "thing people year place number example".split()  # noqa: SIM905


@dataclass
class Planted:
    texts: list[str]
    shares: np.ndarray
    topics: list[list[str]]

    @property
    def main_topics(self):
        return self.shares.argmax(1)

    def matches(self, found):
        """For each planted topic, the most of its words in the first ten of a found topic."""
        return [max(len(set(topic) & set(words[:10])) for words in found) for topic in self.topics]

    def embeddings(self, seed=0):
        noise = np.random.default_rng(seed).normal(0, 0.05, (len(self.texts), 8))
        return (self.shares @ np.eye(4, 8) + noise).astype(np.float32)


def planted_articles():
    """An article on each theme that has two thirds of its words, among articles on other things."""
    articles = {
        title: f"{' '.join(theme.split()[:8] * 2)} history century"
        for title, theme in zip(TITLES, THEMES, strict=True)
    }
    return articles | {
        "Cooking": "oven flour butter recipe wheat kitchen people history",
        "Chess": "bishop knight pawn castle captain tournament number year",
        "Geology": "granite basalt erosion mineral volcano century",
    }


def planted_corpus(documents=480, seed=0):
    """Mixtures of the themes, as LDA would draw them, with a fifth of the words common to all."""
    rng = np.random.default_rng(seed)
    topics = [theme.split() for theme in THEMES]
    shares = rng.dirichlet([0.15] * len(topics), documents)
    texts = []
    for share in shares:
        drawn = rng.choice(len(topics), rng.integers(20, 40), p=share)
        words = [rng.choice(COMMON if rng.random() < 0.2 else topics[k]) for k in drawn]
        texts.append(f"The {' '.join(words)}.")
    return Planted(texts, shares, topics)
