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


def stop_words(language: str) -> set[str]:
    """Lower-case stop words; none for a language without a list."""
    if language == "en":
        return set(_ENGLISH.split())
    return {word.lower() for word in stopwordsiso.stopwords(language)}
