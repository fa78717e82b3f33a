"""The libraries that find words where spaces do not."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import regex

from topicpiece.support.errors import InputError

Segmenter = Callable[[str], list[str]]
FIRST_SEGMENTED = ("zh", "ja")  # by the first rules too
SCRIPTS = {
    "zh": r"\p{Han}",
    "ja": r"\p{Han}\p{Hiragana}\p{Katakana}ー",
    "ko": r"\p{Hangul}",
    "th": r"\p{Thai}",
}
_EXTRAS = {
    "ja": ("Japanese", "fugashi unidic-lite"),
    "ko": ("Korean", "kiwipiepy"),
    "th": ("Thai", "pythainlp"),
}
_CHUNK = regex.compile(r".{1,4000}", regex.DOTALL)  # MeCab fails on very long input
_JAPANESE_CONTENT = ("名詞", "動詞", "形容詞", "形状詞")  # nouns, verbs, both kinds of adjective
_KOREAN_CONTENT = ("NNG", "NNP", "VV", "VA", "XR")  # nouns, verbs, adjectives and their roots


@cache
def segmenter(language: str) -> Segmenter:
    """Japanese and Korean give their content words, in the dictionary's form."""
    try:
        return {"zh": _chinese, "ja": _japanese, "ko": _korean, "th": _thai}[language]()
    except (ImportError, RuntimeError):
        name, packages = _EXTRAS[language]
        raise InputError(f"{name} needs a segmenter. Run `pip install {packages}`.") from None


def either_chinese(text: str) -> list[str]:
    """jieba knows simplified words only, so traditional ones are cut where those would be."""
    plain = simplified(text)
    words = segmenter("zh")(plain if len(plain) == len(text) else text)
    return [text[a:b] for a, b in pairwise(accumulate(map(len, words), initial=0))]


def simplified(text: str) -> str:
    # Taiwan's table knows more variants, but would change some text that is simplified already.
    is_simplified = text.isascii() or _converter("t2s").convert(text) == text
    return text if is_simplified else _converter("tw2s").convert(text)


@cache
def _converter(table: str) -> Any:
    import opencc

    return opencc.OpenCC(table)


def _chinese() -> Segmenter:
    import rjieba

    return rjieba.cut


def _japanese() -> Segmenter:
    import fugashi

    tagger = fugashi.Tagger()
    return lambda text: [
        word.feature.orthBase or word.surface
        for chunk in _CHUNK.findall(text.replace("\0", " "))
        for word in tagger(chunk)
        if word.feature.pos1 in _JAPANESE_CONTENT and word.feature.pos2 != "非自立可能"
    ]


def _korean() -> Segmenter:
    from kiwipiepy import Kiwi

    kiwi = Kiwi(num_workers=1, load_multi_dict=False)
    return lambda text: [
        token.lemma for token in kiwi.tokenize(text) if token.tag.split("-")[0] in _KOREAN_CONTENT
    ]


def _thai() -> Segmenter:
    from pythainlp.tokenize import word_tokenize

    return lambda text: word_tokenize(text, engine="newmm-safe")
