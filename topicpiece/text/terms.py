"""What a corpus's own writing says of its acronyms, names, compounds and spellings."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse

from topicpiece.kernels import ragged
from topicpiece.text.capitals import Capitals
from topicpiece.text.corpus import Corpus
from topicpiece.text.forms import learn_lemmas
from topicpiece.text.lemmas import NOUNS_HAVE_CAPITALS, entry_of
from topicpiece.text.lexicon import LONGEST_ACRONYM, Lexicon
from topicpiece.text.rules import MARK, Rules
from topicpiece.text.segmenters import simplified
from topicpiece.text.strings import Block

R = TypeVar("R", bound=Rules)
_OFTEN = 0.25  # a spelling's share that shows a term, in a corpus that stresses words in capitals
_OVER_STRESS = 30  # or so many times the share at which its stop words are stressed
_USUAL = 0.75  # from this share, the term is meant where case says nothing
_BARE = 0.4  # "Apple" mostly stands with no article or other capital. "the Government" does not
_LOOK_ALIKE = 0.05  # rarer than this beside its term, an ordinary word is taken for a slip
_FEWEST_TEXTS = 3  # with each of two spellings, to compare their senses
_SURE = 6  # times the distance that chance puts between two sets of texts
_ALIKE = 0.35  # of what each spelling's own texts have in common
_DETERMINERS = "the a an this that these those my our your his her its their each every any no all"
_ABBREVIATIONS = frozenset(("dr", "st", "jr", "sr", "co", "mt", "ft", "lt", "rt", "oh", "hi"))
# Kept apart in English texts that have no capitals to go by.
_WITHOUT_CAPITALS = ("aids", "ai", "eu", "uk", "un", "tv", "pc", "ev", "vr", "hr", "tb", "ui", "ux")


@dataclass
class _Counts:
    """Of tokens, as they are written."""

    every: Counter[str]
    telling: Counter[str]  # where their case says something
    bare: Counter[str]  # with no article, capital or number beside
    after_article: Counter[str]
    strings: dict[str, list[int]]  # that hold it


def learn(block: Block, rules: R) -> R:
    """`block` is a sample of the corpus, cut at white space."""
    counts = _counted(block, Lexicon(replace(rules, terms=None)))
    spellings = _spellings(counts.every, first := Lexicon(rules))
    if first.is_chinese:
        spellings |= _traditional(counts.every)
    rules = replace(rules, terms={}, spellings=spellings)
    lexicon = Lexicon(rules)
    words = Counter[str]()
    for token, count in counts.every.items():
        if "-" in token or "&" in token:
            words[lexicon.spelling(token)] += count
    least = max(2, len(block.ids) ** 0.25 / 6)
    terms, usual = _Terms(counts, lexicon, _Senses(block)).found()
    compounds = sorted(word for word, count in words.items() if count >= least)
    if rules.rules > 2 and rules.lemmatize:
        plain = {token: own for token, own in counts.strings.items() if token not in terms}
        rules = replace(rules, lemmas=learn_lemmas(block, plain, lexicon))
    return replace(rules, terms=terms, usual=usual, compounds=compounds)


def _counted(block: Block, lexicon: Lexicon) -> _Counts:
    capitals, ids, size = Capitals.of(block, lexicon), block.ids, len(block.words)
    places = capitals.places[~capitals.blind]
    capital = np.zeros(len(ids) + 1, bool)
    capital[capitals.places] = True
    determiners = set(_DETERMINERS.split())
    article = np.array([string.lower() in determiners for string in block.words], bool)
    runs_on = np.array([string[-1:].isalpha() for string in block.words], bool)
    joined_before = (capital[places - 1] & runs_on[ids[places - 1]]) | article[ids[places - 1]]
    number = np.array([string[:1].isdigit() for string in block.words], bool)
    after = capital[places + 1] | number[ids[(places + 1).clip(max=len(ids) - 1)]]
    bare = ~joined_before & ~(after & runs_on[ids[places]])
    strings = defaultdict[str, list[int]](list)
    for place, string in enumerate(block.words):
        for whole in lexicon.tokens(string):
            for token in lexicon.script.at_apostrophes(whole) if "'" in whole else (whole,):
                strings[token].append(place)
    holders, starts = ragged.flatten(list(strings.values()))

    def of_tokens(of_strings: np.ndarray) -> Counter[str]:
        sums = np.diff(ragged.offsets_of(of_strings[holders])[starts]).tolist()
        return Counter({token: n for token, n in zip(strings, sums, strict=True) if n})

    def uses(where: np.ndarray) -> np.ndarray:
        return np.bincount(ids[where], minlength=size)

    every = np.bincount(ids, minlength=size)
    blind = uses(capitals.places[capitals.blind])
    caseless = uses(np.repeat(capitals.caseless, block.lengths))
    return _Counts(
        every=of_tokens(every),
        telling=of_tokens(every - blind - caseless),
        bare=of_tokens(uses(places[bare])),
        after_article=of_tokens(uses(places[article[ids[places - 1]]])),
        strings=strings,
    )


def _spellings(tokens: Counter[str], lexicon: Lexicon) -> dict[str, str]:
    """`Rules.spellings`. A change from "co-operation" to "cooperation" would look like a trend."""
    variants, script = defaultdict[str, dict[str, int]](dict), lexicon.script
    for token, count in tokens.items():
        word = script.lower(token)
        if word not in lexicon.stops and len(skeleton := script.skeleton(word)) > 2:
            variants[skeleton][word] = variants[skeleton].get(word, 0) + count
    return {
        skeleton: max(sorted(words), key=words.__getitem__)
        for skeleton, words in sorted(item for item in variants.items() if len(item[1]) > 1)
        if skeleton not in lexicon.stops and not skeleton.isdigit()
    }


def _traditional(tokens: Counter[str]) -> dict[str, str]:
    """By their simplified spelling, the Chinese words that are usually written another way."""
    common = (token for token, count in reversed(tokens.most_common()) if count >= _FEWEST_TEXTS)
    usual = {simplified(token): token for token in common}
    return {plain: token for plain, token in sorted(usual.items()) if plain != token}


class _Senses:
    """Whether two spellings mean one thing, by the other words of their texts."""

    def __init__(self, block: Corpus) -> None:
        self._block = block

    @cached_property
    def _texts(self) -> tuple[sparse.csr_array, sparse.csc_array, np.ndarray]:
        """As tf-idf rows of unit length; the same by string; and their mean."""
        present = self._block.counts().sign()
        weighted = present * np.log(len(self._block) / present.sum(axis=0).clip(min=1))
        lengths = np.sqrt(weighted.power(2).sum(axis=1)).clip(min=1e-9)
        rows = sparse.csr_array(weighted / lengths[:, None])
        return rows, present.tocsc(), rows.mean(axis=0)

    def are_one(self, these: list[int], those: list[int]) -> bool | None:
        """Each is some of the block's strings. None if the texts with just one of them do not tell.

        The texts with "Parliament" are like those with "parliament". Those with "Apple" are like
        each other, and no more like those with "apple" than any text is.
        """
        rows, by_string, mean = self._texts
        texts = [np.unique(by_string[:, strings].indices) for strings in (these, those)]
        texts = [np.setdiff1d(texts[0], texts[1]), np.setdiff1d(texts[1], texts[0])]
        if min(map(len, texts)) < _FEWEST_TEXTS:
            return None
        others = np.ones(len(mean))
        others[[*these, *those]] = 0
        centres, within, noise = [], [], 0.0
        for chosen in texts:
            count, some = len(chosen), rows[chosen]
            centre = (some.mean(axis=0) - mean) * others
            centres.append(centre)
            own = some.power(2).mean(axis=0) - 2 * mean * some.mean(axis=0) + mean**2
            noise += np.linalg.norm((own - centre**2) * others) / count
            within.append((count * centre @ centre - own @ others) / (count - 1))
        across = centres[0] @ centres[1]
        if min(within) > 0 and across >= _ALIKE * np.sqrt(within[0] * within[1]):
            return True
        return False if sum(within) - 2 * across > _SURE * noise else None


class _Terms:
    def __init__(self, counts: _Counts, lexicon: Lexicon, senses: _Senses) -> None:
        self._senses = senses
        self._counts, self._lexicon, self._rules = counts, lexicon, lexicon.rules
        self._forms = defaultdict[str, list[str]](list)
        for token in filter(str.isalpha, counts.every):
            self._forms[lexicon.spelling(token)].append(token)
        self._lemmas = Counter[str]()  # as ordinary words, in lower case
        for word in self._forms.keys() - lexicon.stops:
            if count := counts.every[word]:
                self._lemmas[lexicon.lemma(word)] += count
        stops = [
            word for word in lexicon.stops if len(word) > 2 and not lexicon.may_be_acronym(word)
        ]
        upper = sum(counts.telling[word.upper()] for word in stops)
        lower = sum(counts.telling[word.lower()] for word in stops)
        self._fewest = int(counts.every.total() ** 0.25 / 6)  # uses, to set a term apart
        self._least = min(_OFTEN, _OVER_STRESS * (upper + 1) / (lower + 1))

    def found(self) -> tuple[dict[str, str], dict[str, str]]:
        """`Rules.terms` and `Rules.usual`."""
        terms, usual = dict[str, str](), dict[str, str]()
        lexicon, telling = self._lexicon, self._counts.telling
        for word, forms in sorted(self._forms.items()):
            if forms == [word] and word not in _WITHOUT_CAPITALS:  # as most are
                continue
            total = sum(telling[form] for form in forms)
            if not total and word in _WITHOUT_CAPITALS and self._rules.language == "en":
                usual[word] = word
            ordinary, short = lexicon.is_ordinary(word), len(word) < self._rules.min_word_length
            if forms == [word] or not (ordinary or short or lexicon.lemma(word) != word):
                continue  # nothing would drop it, spoil it or take it for another
            named = [form for form in forms if self._is_term(form, word, total)]
            count = sum(telling[form] for form in named)
            shared = ordinary and self._has_look_alike(word, count)
            if not named or (shared and self._is_one_word(named, word)):
                continue
            term = word + MARK if shared else word
            if not (shared or short or word in lexicon.stops):  # "Aids" and "AIDS" are styles
                named = list(dict.fromkeys([*named, word.upper(), word.title()]))
                count = sum(telling[form] for form in named)
            terms |= dict.fromkeys(named, term)
            # Texts in lower case say nothing, unless they are about something else.
            unsaid = self._counts.every[word] - telling[word]
            if ordinary and unsaid and self._in_one_sense(named, word) is False:
                total += unsaid
            if word not in lexicon.stops and count >= (_USUAL if ordinary else 0.5) * total:
                usual[word] = term
                if not ordinary:
                    terms[word] = terms[word.upper()] = term
        return terms, usual

    def _has_look_alike(self, word: str, count: int) -> bool:
        """Whether the ordinary word is more than a slip, beside a term of this count."""
        return self._lemmas[word] > (_LOOK_ALIKE if self._lemmas[word] > 2 else _OFTEN) * count

    def _is_one_word(self, forms: list[str], word: str) -> bool:
        """With the ordinary word. In doubt, a capital makes a name, and all capitals are stress."""
        counts = self._counts
        if not set(forms).isdisjoint(self._rules.listed_words):
            return False
        if sum(counts.telling[form] for form in forms) < self._fewest:
            return True
        alike = self._in_one_sense(forms, word)
        if alike or not all(map(str.isupper, forms)):
            return bool(alike)
        # "a GOOD phone" has an article as "the SALT talks" has, but is the rarer spelling.
        uses = sum(counts.telling[form] for form in forms)
        articles = sum(counts.after_article[form] for form in forms)
        has_article, lower = articles >= _OFTEN * uses, counts.every[word]
        if alike is None:
            return not (has_article and uses >= lower)
        return not (has_article or uses >= _OFTEN * (uses + lower))

    def _in_one_sense(self, forms: list[str], word: str) -> bool | None:
        strings = self._counts.strings
        return self._senses.are_one([n for form in forms for n in strings[form]], strings[word])

    def _is_term(self, form: str, word: str, total: int) -> bool:
        lexicon, count = self._lexicon, self._counts.telling[form]
        if form in self._rules.listed_words and form != word:
            return True
        if not form.isupper():
            titled = form.istitle() and self._rules.language not in NOUNS_HAVE_CAPITALS
            return titled and len(word) > 1 and self._is_name(form, word, total)
        if not (count and lexicon.may_be_acronym(word)):
            return False
        if not lexicon.is_ordinary(word):
            return True
        often = count >= _OFTEN * total or (count >= 3 and count >= self._least * total)
        return often and len(word) <= LONGEST_ACRONYM

    def _is_name(self, form: str, word: str, total: int) -> bool:
        """Only one that the usual steps would drop, spoil, or take for an ordinary word."""
        lexicon, telling = self._lexicon, self._counts.telling
        if word in lexicon.stops or telling[form] < _OFTEN * total:
            return False
        entry, bare = entry_of(form, self._rules.dictionary), self._counts.bare[form]
        lower, lemma = telling[word], lexicon.lemma(word)
        if not total:  # it only ever begins a sentence
            return entry == form and lemma != word
        if len(word) < self._rules.min_word_length:
            return bare >= max(_BARE * total, 1) and word not in _ABBREVIATIONS
        stands_alone = bare >= (_BARE / 4 if entry == form else _BARE) * telling[form]
        stands_alone &= entry == form or self._rules.language == "en"
        if lemma == word:
            return stands_alone and self._has_look_alike(word, telling[form])
        # "Governments" and "Москвы" are inflections of words that have a capital themselves.
        if capital := telling[lemma.title()]:
            inflected = capital >= _OFTEN * (capital + telling[lemma])
        else:
            inflected = entry == lemma.title() and not telling[lemma]
        attested = telling[form] > 1 or entry == form
        return attested and not inflected and (stands_alone or 2 * lower <= telling[form])
