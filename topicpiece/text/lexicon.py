"""Versions 2 and 3 of the cleaning rules: which word each token is."""

from __future__ import annotations

from functools import cache

import regex

from topicpiece.text import negation
from topicpiece.text.function_words import NOUNS
from topicpiece.text.lemmas import NOUNS_HAVE_CAPITALS, entry_of, is_word, lemma_of, split_compound
from topicpiece.text.lists import Lists, word_of
from topicpiece.text.phrases import JOINER
from topicpiece.text.rules import MARK, MAX_WORD_LENGTH, Rules
from topicpiece.text.scripts import Script
from topicpiece.text.segmenters import simplified
from topicpiece.text.strings import Block
from topicpiece.text.tokens import DOTTED, Tokens

Found = tuple[tuple[str, str], ...]  # words, each with what was written for it

PLURAL_IN_S = ("en", "fr", "es", "pt", "ca", "gl")
LONGEST_ACRONYM = 5  # that spells a word. A longer one is a heading, a byline or stress

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d'·]*")
_PLURAL_ACRONYM = regex.compile(r"\p{Lu}{2,}s")
_PARTS = regex.compile(r"-(?!\d)|&")  # "COVID-19-related" has two
_QUANTITY = regex.compile(r"^[\d.-]+(\D*).*")
_NUMBERED_NAME = regex.compile(r"\d-\p{Lu}\p{L}*")
# After a number these make an amount, a time or an ordinal.
_UNITS = """
    s st nd rd th x k m b bn mn mln bln tn p c am pm h hr hrs min mins sec secs yr yrs yo d pc pct
    g mg kg t lb lbs oz l ml mm cm km ft in mph kph kmh kb mb gb tb kbps mbps hz khz mhz ghz w kw mw
    kwh v mah f e er ère re ème eme o a º ª te ter ten de ste й го
"""
_NOT_AMOUNTS = regex.compile(r"(?i)[2-6]g|[234]d|[48]k|401k|(?-i:3M)")
# Written in capitals, other English stop words are stressed, and these may be acronyms.
_ENGLISH_ACRONYMS = frozenset(("us", "who", "it", "its", "ms", "me", "he", "per", "via"))
_NOT_ACRONYMS = frozenset(("ok", "rt", "eg", "ie", "ii", "am"))
_NO_PLURALS = frozenset(("measles", "shingles", "customs", "goods", "odds", "premises"))
_PRONOUNS_HANG_ON = ("fr", "pt", "ca", "ro")  # "dit-il"
_IN_PHRASE = r"\p{L}[\p{L}\p{M}\u200c]+"
# What comes before the words, the words, and what comes after. An elided article is "before".
_PHRASE = regex.compile(
    rf"([^\w@]*(?:(?!O')\p{{L}}{{1,2}}')?)({_IN_PHRASE}(?: {_IN_PHRASE})*)((?:'\p{{L}}{{1,4}})?\W*)"
)


class Lexicon:
    """A token is *blind* where its case says nothing, as `capitals` finds."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.script = rules, Script(rules.language)
        self.lists = Lists(rules)
        self.tokens = Tokens(rules, self.lists.single)
        self.stops = frozenset(rules.stop_words)
        self.is_chinese = rules.language == "zh" and rules.rules > 2  # in either script
        self._dictionary = rules.dictionary
        self._terms = rules.terms or {}
        self._units = frozenset(_UNITS.split())
        self._compounds = frozenset(rules.compounds)
        self._phrases = {*rules.phrases, *self.lists.phrases}
        self.of_token = cache(self._read)
        self.parts = cache(self._parts)
        self.spelling = cache(self._spelling)
        self.lemma = cache(self._lemma)
        self.may_negate = cache(self._may_negate)
        self._entries: dict[str, list[str]] = {}  # the user's, for each negated word
        for entry, string in self.lists.negations.items():
            for word, _ in self._negated(string, False)[:1]:
                self._entries.setdefault(word, []).append(word_of(entry, rules.language))

    def found(self, string: str, blind: bool = False) -> Found:
        """In a string between white space, or in a joined phrase. It may be of a negation."""
        if string.startswith(negation.SIGNS):
            return self._of_negation(string, blind)
        if " " not in string:
            if len(tokens := self.tokens(string)) == 1:
                return self.of_token(tokens[0], blind)
            return tuple(pair for token in tokens for pair in self.of_token(token, blind))
        if listed := self.lists.phrase_in(string):
            return () if self.lists.drops(listed[0]) else (listed,)
        match = _PHRASE.fullmatch(self.script.plain(string))
        return ((self.parts(string)[1], match[2]),) if match else ()

    def words(self, string: str) -> list[str]:
        return [word for word, _ in self.found(string)]

    def with_negations(self, block: Block) -> Block:
        if not self.rules.negates:
            return block
        return negation.marked(block, self.rules.language, self.may_negate)

    def if_kept(self, token: str) -> Found:
        """Of a negator, which otherwise gives no word of its own."""
        token = self.script.plain(token)
        return self.of_token(token, False) if self.lists.kept(token) else ()

    def _may_negate(self, string: str) -> bool:
        """Whether a string with a sign begins with a word, and not one to keep as it is."""
        if " " in string:
            return bool(self.found(string[1:]))
        tokens = self.tokens(string[1:])
        if not tokens or not self.of_token(tokens[0], False):
            return False
        is_listed = self._negated(string, False)[0][0] in self._entries
        return is_listed or not self.lists.kept(tokens[0])

    def _of_negation(self, string: str, blind: bool) -> Found:
        if string.startswith(negation.SPENT):
            before, spent = negation.parts_of_spent(string)
            return self.found(before, blind) + self.if_kept(spent)
        found = self._negated(string, blind)
        entries = self._entries.get(found[0][0], []) if found else []
        self.lists.matched.update(entries)
        return found[1:] if any(map(self.lists.has, entries)) else found

    def _negated(self, string: str, blind: bool) -> Found:
        if not (found := self.found(string[1:], blind)):
            return ()
        (word, written), *rest = found
        return ((negation.prefixes(self.rules.language)[string[0]] + word, written), *rest)

    def _spelling(self, token: str) -> str:
        """In lower case, and as the corpus usually spells it."""
        if token.isascii() and token.isalpha() and "I" not in token and not self.is_chinese:
            word = token.lower()  # the usual case, which is its own skeleton
            return word if word in self.stops else self.rules.spellings.get(word, word)
        word = self.script.lower(token)
        if "ı" in word and token.isascii() and not self._is_turkish(word):
            word = token.lower()
        if self.is_chinese and not self.lists.has(word):
            word = simplified(word)
        if not self.rules.spellings or word in self.stops:
            return word
        return self.rules.spellings.get(self.script.skeleton(word), word)

    def _is_turkish(self, word: str) -> bool:
        """Of a word whose I may be foreign, as in "IMF", or have lost its dot, as in "Istanbul"."""
        language = self.rules.language
        if word in self.stops or word.count("ı") > 1:
            return True
        known = entry_of(word, language) or entry_of(word.title(), language)
        return bool(known and len(word) > 3 and not entry_of(f"İ{word[1:]}", language))

    def is_ordinary(self, word: str) -> bool:
        return word in self.stops or (len(word) > 2 and is_word(word, self._dictionary))

    def may_be_acronym(self, word: str) -> bool:
        if word not in self.stops:
            return len(word) > 1 and word not in _NOT_ACRONYMS
        return word in _ENGLISH_ACRONYMS if self.rules.language == "en" else 1 < len(word) < 4

    def is_acronym(self, token: str) -> bool:
        """For one that spells a word the corpus decides, since capitals also stress a word."""
        if not token.isupper() or not self.may_be_acronym(word := self.spelling(token)):
            return False
        unlearned = self.rules.terms is None and len(token) < 5
        learned = token in self._terms and len(token) <= LONGEST_ACRONYM
        if learned or unlearned or not self.is_ordinary(word):
            return True
        # One that the dictionary has, and would take for an inflection, needs no other evidence.
        known = word.endswith("s") and entry_of(token, self._dictionary) == token
        return known and word not in self.stops and self.lemma(word) != word

    def _lemma(self, word: str) -> str:
        if not self.rules.lemmatize or (word in _NO_PLURALS and self.rules.language == "en"):
            return word
        lemma = lemma_of(word, self._dictionary).replace("i\u0307", "i")  # from "İ"
        if lemma == word:
            return word
        if not word.isalpha() and not _LETTERS.fullmatch(word):
            return lemma if word in (f"{lemma}s", f"{lemma}es") else word  # not "oil-produce"
        # A few dictionary entries expand to phrases or abbreviations with full stops.
        return self.script.plain(lemma) if lemma.isalpha() or _LETTERS.fullmatch(lemma) else word

    def lemma_as_written(self, token: str, word: str) -> str:
        """The dictionary's, where a capital or an ending shows a noun. `word` is the spelling."""
        rules = self.rules
        if rules.lemmatize and rules.language in NOUNS_HAVE_CAPITALS and token.istitle():
            noun = entry_of(token, rules.language)  # "Haus" is no form of "hausen"
            if noun and noun.isalpha():
                return noun.lower()
        lemma = self.lemma(word)
        if lemma in self.stops and rules.rules > 2:  # "oil wells" has no stop word
            is_plural = word == f"{lemma}s" and rules.language in PLURAL_IN_S
            return word if is_plural or word in NOUNS.get(rules.language, ()) else lemma
        return lemma

    def form_of(self, token: str, word: str) -> str:
        """As `Rules.lemmas` has it."""
        return token if self.rules.language in NOUNS_HAVE_CAPITALS and token.istitle() else word

    def is_dropped(self, word: str) -> bool:
        """Of a phrase or its word: whether a list has it, or its lemma."""
        if word in self.stops:
            return True
        if not self.rules.listed_stops:
            return False
        return self.lists.has(word) or self.lists.has(self.lemma(word))

    def _read(self, token: str, blind: bool) -> Found:
        if kept := self.lists.kept(token):
            return ((self._terms.get(token, kept), token),)
        word = self.spelling(token)
        if len(word) > MAX_WORD_LENGTH or self.lists.drops(word):
            return ()
        if term := self._term(token, word, blind):
            dropped = self.lists.drops(term) or self.lists.drops(term.removesuffix(MARK))
            return () if dropped or len(term) < self.rules.min_term_length else ((term, token),)
        if word in self.stops:  # before the lemma, or "us" would be "we", and "won't" "won"
            return ()
        if not (word.isalpha() and token.isalpha()) and (parts := self._taken_apart(token, word)):
            return tuple(pair for part in parts if part for pair in self.of_token(part, blind))
        plain = word.isalpha() or _LETTERS.fullmatch(word)
        if len(word) < (self.rules.min_word_length if plain else self.rules.min_term_length):
            return ()
        if (phrase := word.replace("-", JOINER)) in self._phrases:
            self.lists.matched.update({phrase} & self.lists.phrases)
            return () if self.lists.drops(phrase) else ((phrase, token.replace("-", " ")),)
        split = self.rules.split_compounds and plain
        halves = split_compound(word, self._dictionary) if split else [word]
        last = token if plain else _PARTS.split(token)[-1]
        ends_in_term = last != token and self._term(last, self.spelling(last), blind)  # anti-AIDS
        least = self.rules.min_word_length if plain else 0
        if len(halves) > 1:
            written = halves if self.rules.rules > 2 else [token, token]
            pairs = zip(map(self.lemma, halves), written, strict=True)
            return tuple(pair for pair in pairs if self._stays(pair[0], least))
        lemma = word if ends_in_term else self.lemma_as_written(token, word)
        if learned := self.rules.lemmas:
            lemma = learned.get(self.form_of(token, word)) or learned.get(lemma, lemma)
        return ((lemma, token),) if self._stays(lemma, least) else ()

    def _stays(self, lemma: str, least: int) -> bool:
        return len(lemma) >= least and lemma not in self.stops and not self.lists.drops(lemma)

    def _term(self, token: str, word: str, blind: bool) -> str | None:
        """An acronym or a name, which is not lemmatised and may be short."""
        if "." in token and DOTTED.fullmatch(token):
            word = word.replace(".", "")
            known = word not in _NOT_ACRONYMS and (word != "pm" or token.isupper())
            return self._terms.get(word.upper(), word) if known else ""
        if blind:
            return self.rules.usual.get(word)
        if token in self._terms or token.islower():
            return self._terms.get(token)
        if self.rules.lemmatize and _PLURAL_ACRONYM.fullmatch(token):
            return self._terms.get(token[:-1], word[:-1])
        inner_capital = len(token) == 2 and token[0].islower()  # "pH"
        return word if token.isalpha() and (inner_capital or self.is_acronym(token)) else None

    def _taken_apart(self, token: str, word: str) -> list[str] | None:
        """None for a token that is one word. `[""]` for one that is none."""
        if "." in token and DOTTED.fullmatch(token):
            return [""]
        if "'" in token and (parts := self.script.at_apostrophes(token)) != [token]:
            return parts
        parts = _PARTS.split(token)
        if token[0].isdigit():
            unit = _QUANTITY.sub(r"\1", parts[0]).lower()
            if len(parts) > 1:  # "7-Eleven" and "3-D", but not "30-year-old"
                return None if _NUMBERED_NAME.fullmatch(token) else parts
            if _NOT_AMOUNTS.fullmatch(token) or (unit and unit not in self._units):
                return [unit] if len(unit) > 3 and self.is_ordinary(unit) else None  # "5years"
            return [""]
        if len(parts) == 1:
            return None
        ends_in_stop = self.script.lower(parts[-1]) in self.stops
        if ends_in_stop and self.rules.language in _PRONOUNS_HANG_ON and not self.is_ordinary(word):
            return parts
        whole = (
            not parts[-1].isalpha()
            or word in self._compounds
            or ("-" not in word and "&" not in word)
            or word.replace("-", JOINER) in self._phrases
            or self.is_ordinary(word)
        )
        return None if whole or not all(map(self._stands_alone, parts)) else parts

    def _stands_alone(self, part: str) -> bool:
        word = self.script.lower(part)
        named = (len(part) > 2 and not part.islower()) or (len(part) > 1 and part.isupper())
        return len(part) > 1 and (named or self.is_ordinary(word) or not part.isalpha())

    def _parts(self, string: str) -> tuple[bool, str, bool]:
        """As `phrases.Parts` describes. An acronym, or a word to keep as it is, joins none."""
        if string.startswith(negation.SIGNS):
            return False, "", False
        bare = string.rstrip(".,;:")
        if bare.isascii() and bare.isalpha() and bare[1:].islower():  # the usual case
            kept = self.lists.kept(bare)
            return (False, "", False) if kept else (True, self.spelling(bare), bare == string)
        if not (match := _PHRASE.fullmatch(self.script.plain(string))):
            return False, "", False
        tokens = match[2].split()
        if any(self.is_acronym(token) or self.lists.kept(token) for token in tokens):
            return False, "", False
        return not match[1], JOINER.join(map(self.spelling, tokens)), not match[3]
