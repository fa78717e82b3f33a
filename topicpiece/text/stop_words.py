"""Stop words by language."""

from __future__ import annotations

import stopwordsiso

# Function words only. The stopwords-iso list for English also holds "state", "world", "research"
# and hundreds more that belong in topics.
_ENGLISH = """
a an the this that these those each every either neither some any no none all both few fewer many
much more most less least other others another such same own several enough

i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves one ones oneself thee thou thy
who whom whose which what whoever whatever whichever someone somebody something anyone anybody
anything everyone everybody everything nobody nothing

be am is are was were been being have has had having do does did done doing can cannot could may
might must shall should will would ought let get gets got getting go goes going went gone
say says said saying make makes made making

ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mightn't mustn't
needn't shan't shouldn't wasn't weren't won't wouldn't ll re ve

aboard about above across after against along alongside amid amidst among amongst around as at
before behind below beneath beside besides between beyond by despite down during except for from in
inside into like near of off on onto out outside over per since than through throughout till to
toward towards under underneath unlike until unto up upon versus via with within without

and or but nor so yet if unless although though because whereas while whilst whether when whenever
where wherever whereby wherein whereof why how however therefore thus hence then thence thereby
therein thereof thereto thereon thereafter therefor hereby herein hereto herewith heretofore
hereafter moreover furthermore nevertheless nonetheless otherwise meanwhile instead accordingly

not never ever always often sometimes again already also almost just only even still too very quite
rather really indeed perhaps maybe well here there now once else elsewhere anywhere everywhere
somewhere nowhere anyway away together further yes etc

two three four five six seven eight nine ten mr mrs ms
"""
# Its Russian list holds "war", "country", "law" and many more. Lemmas suffice here, because the
# list is applied both before and after lemmatising.
_RUSSIAN = """
я ты он она оно мы вы они себя меня мне мной тебя тебе тобой его ему им нём нем него нему ним её ее
ей ею неё нее ней нас нам нами вас вам вами их ими них ними себе собой мой твой свой наш ваш этот
это эта эти тот та то те такой таков весь вся всё все сам самый каждый любой другой иной некоторый
несколько кто что какой который чей сколько никто ничто ничего никакой нечто некто

быть был была было были есть будет будут будучи стать мочь может можно нельзя нужно надо должен
являться иметь сказать говорить

в во на с со к ко у о об обо от до из за по под над при про для без через между перед после около
среди против вокруг возле кроме вместо ради сквозь вдоль благодаря согласно

и а но или либо да ни не нет же ли бы ведь вот вон даже лишь только уже ещё еще тоже также чтобы
чтоб если хотя как так когда тогда пока потому поэтому почему зачем однако зато будто словно чем
тем чего того том где куда откуда там тут здесь туда сюда везде всегда никогда иногда теперь сейчас
потом затем снова опять очень совсем почти слишком более менее больше меньше много мало просто
именно вообще конечно разве пусть

один два три четыре пять шесть семь восемь девять десять оба
"""
# Nouns that its other lists hold.
_CONTENT = {
    "fr": "état droite force valeur nouveaux début essai parole personnes sujet voie mot pièce",
    "de": "jahr jahre jahren mensch menschen recht zeit tag tage tagen teil mann ordnung",
    "es": "estado estados trabajo empleo valor verdad tiempo poder horas días",
    "it": "paese vita consiglio stato stati città mondo persone",
}


def stop_words(language: str) -> set[str]:
    """Lower-case stop words; none for a language without a list."""
    if own := {"en": _ENGLISH, "ru": _RUSSIAN}.get(language):
        return set(own.split())
    listed = {word.lower() for word in stopwordsiso.stopwords(language)}
    return listed.difference(_CONTENT.get(language, "").split())
