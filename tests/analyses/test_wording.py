import warnings

import numpy as np
import pytest
from matplotlib import font_manager
from scipy import sparse

from topicpiece import TopicModel, TopicWarning
from topicpiece.analyses.distinctive_words import marked


def test_planted_wording_is_found_in_its_own_topic(planted, tmp_path):
    sides = np.resize(["north", "south"], len(planted.texts))
    texts = [
        text.replace("violin", "fiddle") if side == "south" else text
        for text, side in zip(planted.texts, sides, strict=True)
    ]
    model = TopicModel(4, refits=0).fit(texts, metadata={"side": sides})
    music = next(k for k, words in enumerate(model.topics_) if "melody" in words)
    table = model.wording("side")
    clearest = table[table["z"] > 4]
    assert clearest[["topic", "group", "word"]].to_numpy().tolist() == [
        [music, "north", "violin"],
        [music, "south", "fiddle"],
    ]
    assert clearest["elsewhere"].max() < 1e-9
    axes = model.plot_wording("side", topics=[music]).axes[1]
    assert axes.get_yticklabels()[0].get_text() == "fiddle"


def test_rates_and_scores_agree_with_a_loop(on_disk):
    rng = np.random.default_rng(0)
    members = np.arange(90) % 3
    counts = rng.poisson(rng.gamma(2, 3, (3, 12))[members] * rng.gamma(2, 1, (90, 12))) * 1.0
    counts[0, 0] = 5000  # one text's own word marks nothing
    shares, word_topic = rng.uniform(0.5, 2, (90, 2)), rng.uniform(0.5, 2, (12, 2))
    ratios = sparse.csr_array(counts)
    found = marked(lambda rows: (ratios[rows], shares[rows]), word_topic, members, 12)
    assert {marks.topic for marks in found} == {0, 1}
    assert len(found) >= 4
    for topic, group, words, here, elsewhere, z in found:
        counts = ratios.toarray() * np.outer(shares[:, topic], word_topic[:, topic])
        rates, variance = [], 0
        for rows in (members == group, members != group):
            part, sizes = counts[rows], counts.sum(1)
            others = 1 - (sizes / np.bincount(members, sizes)[members])[rows, None]
            rates.append(part.sum(0) / part.sum())
            residuals = (part - np.outer(part.sum(1), rates[-1])) / others
            variance += (residuals**2).sum(0) / part.sum() ** 2
        np.testing.assert_allclose([here, elsewhere], np.array(rates)[:, words])
        np.testing.assert_allclose(z, ((rates[0] - rates[1]) / np.sqrt(variance))[words])
        assert group != 0 or 0 not in words


def test_a_script_without_a_font_gives_one_warning(run_folder, tmp_path, monkeypatch):
    usual = [font for font in font_manager.fontManager.ttflist if "DejaVu" in font.name]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", usual)
    model = TopicModel.load(run_folder).rename_topics({0: "जलवायु परिवर्तन"})
    figure = model.plot_topics()
    with pytest.warns(TopicWarning, match="Noto Sans Devanagari") as caught:
        figure.savefig(tmp_path / "topics.png")
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        figure.savefig(tmp_path / "topics.pdf")
