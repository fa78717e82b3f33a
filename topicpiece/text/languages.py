"""What differs by language beside stop words and lemmas: segmenting, and telling a wrong one."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import regex
import stopwordsiso
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from topicpiece.errors import InputError, TopicWarning
from topicpiece.spelling import spelled
from topicpiece.text import strings
from topicpiece.text.stop_words import stop_words

SEGMENTED = ("zh", "ja")
_SHORT_WORDS = (*SEGMENTED, "ko", "hi", "mr", "bn", "gu", "vi")
_SAMPLE_CHARACTERS = 100_000
_FEWEST_STOP_WORDS = 40  # to judge a language by
_CHUNK = regex.compile(r".{1,4000}", regex.DOTALL)  # MeCab fails on very long input
_JAPANESE_CONTENT = ("名詞", "動詞", "形容詞", "形状詞")  # nouns, verbs, both kinds of adjective


def check_known(language: str) -> None:
    if language == "th":
        raise InputError(
            "Thai needs segmenting first: put spaces between the words and pass "
            f"{spelled('cleaning.pretokenized', True)}."
        )
    known = (SUPPORTED_LANGUAGES | stopwordsiso.langs()) - {"th"}
    if language not in known:
        raise InputError(f"Unknown language {language!r}. Choose from {', '.join(sorted(known))}.")


def min_word_length(language: str) -> int:
    return 2 if language in _SHORT_WORDS else 3


@cache
def segmenter(language: str) -> Callable[[str], list[str]]:
    """For a language of `SEGMENTED`. Japanese gives content words, in their dictionary form."""
    if language == "zh":
        import rjieba

        return rjieba.cut
    try:
        import fugashi

        tagger = fugashi.Tagger()
    except (ImportError, RuntimeError):
        raise InputError(
            "Japanese needs a segmenter. Run `pip install fugashi unidic-lite`."
        ) from None

    def segment(text: str) -> list[str]:
        return [
            word.feature.orthBase or word.surface
            for chunk in _CHUNK.findall(text.replace("\0", " "))
            for word in tagger(chunk)
            if word.feature.pos1 in _JAPANESE_CONTENT and word.feature.pos2 != "非自立可能"
        ]

    return segment


def warn_if_other(texts: pa.ChunkedArray, language: str) -> None:
    """Judged by script, and then by which language's stop words the texts are full of."""
    text = strings.normalize(" ".join(strings.sample(texts, _SAMPLE_CHARACTERS).to_pylist()))
    letters, han, kana, thai = (
        len(regex.findall(pattern, text))
        for pattern in (r"\p{L}", r"\p{Han}", r"[\p{Hiragana}\p{Katakana}]", r"\p{Thai}")
    )
    if han + kana + thai > 0.4 * letters:
        likely = "th" if thai > han + kana else "ja" if kana > 0.2 * han else "zh"
    else:
        words = Counter(regex.findall(r"[\p{L}\p{M}]+", text))
        found = {
            code: sum(words[word] for word in stop_words(code))
            for code in sorted({language, *stopwordsiso.langs()})
        }
        likely = max(found, key=found.__getitem__)
        listed = stopwordsiso.has_lang(language) or likely == "en"
        if not listed or found[likely] < max(
            2 * found[language], _FEWEST_STOP_WORDS, 0.2 * words.total()
        ):
            return
    if likely != language:
        warnings.warn(
            f"The texts do not look like the language {language!r}, so stop words and lemmas will "
            f"be wrong. Try {spelled('cleaning.language', likely)}.",
            TopicWarning,
            stacklevel=2,
        )
