"""The stop words of version 3 of the rules: function words, and no nouns.

The lists here are model-labelled. A form whose lemma is listed goes too, so few inflections are.
"""

from __future__ import annotations

import stopwordsiso

from topicpiece.text.stop_words import stop_words

# In place of those of stopwords-iso, which are full of nouns.
_OWN = {
    "fr": """
le la les l un une des du de d au aux ce cet cette ces c ceci cela ça celui celle ceux celles ci là
mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs mien tien sien nôtre vôtre je j tu t
il elle on nous vous ils elles me m te se s moi toi soi lui eux y en qui que qu quoi dont où quel
quelle quels quelles lequel laquelle lesquels lesquelles auquel auxquels auxquelles duquel desquels
desquelles tout toute tous toutes chaque chacun chacune aucun aucune nul certain certaine certains
certaines plusieurs quelque quelques quelqu quiconque autre autres autrui même mêmes tel telle tels
telles rien divers diverses celui-ci celle-ci ceux-ci celles-ci celui-là lui-même elle-même
eux-mêmes à après avant avec chez contre dans depuis derrière dès devant durant entre envers hors
jusque jusqu malgré outre par parmi pendant pour près sans sauf selon sous sur vers via voici voilà
auprès autour lors afin dessus dessous au-delà au-dessus et ou mais donc or ni car si comme quand
lorsque lorsqu puisque puisqu quoique parce tandis sinon cependant pourtant toutefois néanmoins
ainsi alors puis ensuite enfin pourquoi comment combien ne n pas non oui plus moins très trop peu
assez beaucoup tant autant aussi également encore déjà toujours jamais souvent parfois ici ailleurs
partout maintenant bien seulement surtout notamment plutôt presque environ vraiment tellement
peut-être quant aujourd hui aujourd'hui etc être suis es est sommes êtes sont étais était étions
étiez étaient été étant fut furent sera seront serait seraient soit soient avoir ai as a avons avez
ont avais avait aviez avaient eu ayant eut aura auront aurait auraient ait aient faire fait font
aller vais va vont dire dit peux peut pouvons pouvez peuvent pouvait pouvaient pourra pourrait
pourraient pu puisse dois doit devons devez doivent devait devra devrait devraient dû falloir faut
cest jai quil quelle nest cétait deux trois quatre cinq six sept huit dix premier première deuxième
troisième mme
""",
    "de": """
der die das den dem des ein eine einen einem einer eines kein keine keinen keinem keiner keines ich
du er sie es wir ihr mich dich sich uns euch mir dir ihm ihn ihnen man mein meine meinen meinem
meiner dein deine sein seine seinen seinem seiner seines ihre ihren ihrem ihrer ihres unser unsere
unseren unserem unserer euer eure dies diese dieser dieses diesen diesem jene jener jenes jede jeder
jedes jeden jedem alle aller alles allen allem beide beiden einige einigen manche mancher mehrere
viel viele vielen wenig wenige mehr meist meisten andere anderer anderes anderen anderem anders
solche solcher solchen welche welcher welches welchen welchem wer wen wem was dessen deren denen
derselbe dieselbe dasselbe selbst selber etwas nichts jemand niemand einander ab an am ans auf aus
außer ausser bei beim bis durch für gegen gegenüber gemäß hinter in im ins mit nach neben ohne per
pro seit statt trotz über um unter von vom vor während wegen zu zum zur zwischen innerhalb außerhalb
und oder aber sondern denn doch jedoch dass daß ob obwohl weil wenn falls als wie sowie sowohl weder
entweder bevor nachdem indem sodass bzw usw also daher deshalb deswegen darum dennoch trotzdem
allerdings außerdem zudem zwar sonst da dabei dadurch dafür dagegen damit danach daran darauf daraus
darin darüber darunter davon davor dazu wo wobei wodurch woher wohin womit warum wieso wann nicht
nein ja nur auch noch schon bereits sehr so ganz gar etwa fast eher eben mal wohl halt sogar kaum
ziemlich eigentlich vielleicht immer nie niemals oft manchmal wieder dann nun jetzt heute hier dort
hin her je zurück zusammen weiter einmal erst bin bist ist sind seid war warst sei seien wäre wären
gewesen haben habe hab hast hat habt hatte hatten hätte hätten gehabt werden werde wirst wird wurde
wurden würden worden geworden können kann kannst konnte konnten könnte könnten müssen muss muß
musste mussten sollen soll sollte sollten wollen will wollte dürfen darf mögen mag möchte lassen
machen tun gehen geben gibt gab sagen zwei drei vier fünf sechs sieben acht neun zehn
""",
    "es": """
el la los las lo un una uno unos unas al del este esta esto estos estas ese esa eso esos esas aquel
aquella aquello aquellos aquellas éste ésta éstos éstas ése ésa yo tú tu él ella ello ellos ellas
nosotros nosotras vosotros vosotras usted ustedes vos me te se nos os le les mí ti sí conmigo
contigo consigo mi mis tus su sus mío mía míos tuyo tuya tuyos suyo suya suyos suyas nuestro nuestra
nuestros nuestras vuestro vuestra vuestros que qué quien quién quienes quiénes cual cuál cuales
cuáles cuyo cuya cuyos cuyas cuanto cuánto cuanta cuantos cuántos cuantas todo toda todos todas cada
otro otra otros otras mismo misma mismos mismas algún alguno alguna algunos algunas ningún ninguno
ninguna cualquier cualquiera varios varias ambos ambas demás tal tales algo alguien nada nadie mucho
mucha muchos muchas poco poca pocos pocas tanto tanta tantos tantas bastante demasiado a ante bajo
con contra de desde durante en entre hacia hasta mediante para por según sin sobre tras través
dentro fuera cerca encima debajo delante detrás antes después y e o u ni pero sino aunque porque
pues si como cómo cuando cuándo donde dónde mientras además entonces luego así asimismo no más mas
menos muy tan también tampoco ya aún aun todavía siempre nunca jamás casi solo sólo solamente
incluso quizá quizás aquí ahí allí allá acá ahora hoy bien etc ser soy eres es somos son era eras
eran fue fueron sido siendo sea seas sean será serán sería estar estoy estás está estamos están
estaba estaban estuvo esté haber he has ha hemos han hay había habían hubo haya hayas hayan habrá
habría tener tengo tiene tienen tenía hacer hace hacen hizo ir voy va vas vamos van decir dice dijo
dicho dicha dichos dichas puedo puede puedes podemos pueden podía podían pudo pudieron podrá podrán
podría podrían pueda puedan debe debemos deben debería debido dos tres cuatro cinco seis siete ocho
nueve diez
""",
    "it": """
il lo la i gli le l un uno una del dello della dei degli delle dell al allo alla ai agli alle all
dal dallo dalla dai dagli dalle dall nel nello nella nei negli nelle nell sul sullo sulla sui sugli
sulle sull col coi io tu lui lei egli ella esso essa essi esse noi voi loro me te sé se mi ti si ci
vi ne li c mio mia miei mie tuo tua tuoi tue suo sua suoi sue nostro nostra nostri nostre vostro
vostra vostri vostre proprio propria propri proprie questo questa questi queste quest quello quella
quelli quelle quel quei quegli quell ciò che chi cui quale quali qual quanto quanta quanti quante
tutto tutta tutti tutte ogni ognuno ciascuno altro altra altri altre stesso stessa stessi stesse
alcuno alcuna alcuni alcune qualche qualcuno qualcosa qualsiasi nessun nessuno nessuna niente nulla
tale tali entrambi molto molta molti molte poco poca pochi poche tanto tanta tanti tante troppo di d
a ad da in con su per tra fra senza sopra sotto dentro fuori verso contro dopo prima durante presso
oltre fino circa attraverso tramite e ed o oppure ma però anche né perché poiché come quando dove
mentre quindi dunque allora poi così cioè infatti invece inoltre tuttavia comunque pure non no sì
più meno già ancora sempre mai spesso quasi solo soltanto soprattutto forse qui qua lì là ora adesso
oggi ecco ecc essere sono sei è siamo siete ero era erano fu furono sia siano sarà saranno sarebbe
fosse essendo stata state avere aver ho hai ha abbiamo avete hanno aveva avevano ebbe abbia avrà
avrebbe avuto fare fa fanno fatto stare sta stanno andare va venire viene vengono venne dire posso
può possiamo possono poteva potrà potrebbe potuto devo deve dobbiamo devono doveva dovrà dovrebbe
dovuto due tre quattro cinque sette otto nove dieci
""",
    "pt": """
o a os as um uma uns umas ao aos à às do da dos das no na nos nas num numa dum duma pelo pela pelos
pelas eu tu ele ela eles elas nós vós você vocês me te se vos lhe lhes lo la los las mim ti si
comigo consigo dele dela deles delas nele nela meu minha meus minhas teu tua teus tuas seu sua seus
suas nosso nossa nossos nossas vosso vossa este esta estes estas isto esse essa esses essas isso
aquele aquela aqueles aquelas aquilo deste desta destes destas disto desse dessa desses dessas disso
daquele daquela neste nesta nestes nestas nisto nesse nessa nisso naquele naquela que quê quem qual
quais cujo cuja cujos quanto quanta quantos todo toda todos todas tudo cada outro outra outros
outras mesmo mesma mesmos mesmas próprio própria próprios algum alguma alguns algumas nenhum nenhuma
qualquer vários várias ambos tal tais algo alguém nada ninguém muito muita muitos muitas pouco pouca
poucos poucas tanto tanta tantos bastante demais de em por para pra pro com sem sob sobre entre até
desde após ante perante contra durante através dentro fora antes depois além apesar e ou nem mas
porém contudo todavia embora porque pois como quando onde enquanto então assim portanto não sim mais
menos tão também já ainda sempre nunca quase só apenas somente talvez aqui ali aí lá cá agora hoje
bem etc ser sou é somos são era eram foi foram sido sendo seja sejam será serão seria fosse estar
estou está estás estamos estão estava estavam esteve ter tenho tem têm temos tinha tinham teve haver
há havia houve fazer faz fez ir vou vai vais vamos vão dizer diz disse posso pode podes podemos
podem podia pôde poderá poderia possa deve devemos devem deveria dois duas três quatro cinco seis
sete oito nove dez
""",
    "ms": """
ada adalah akan amat anda antara apa apabila atas atau bagaimana bagaimanapun bagi bahawa banyak
bawah beberapa beliau belum berada berkata boleh bukan dalam dan dapat dari daripada demikian dengan
di dia hanya hingga ia iaitu ialah ini itu jika juga kami kamu kata katanya ke kepada kerana ketika
kini kita lagi lain lebih mahu mana manakala masih melalui mempunyai mengenai menjadi menurut mereka
merupakan mungkin namun oleh pada paling para perlu pula pun sahaja sama sangat saya sebagai sebelum
sebuah secara sedang sehingga sejak sekarang selain selama selepas semasa sementara semua sendiri
seorang seperti serta setiap sini sudah supaya tanpa telah tentang terhadap tersebut tetapi tiada
tidak untuk walaupun yang satu dua tiga empat lima enam
""",
}
_ADDED = {
    # Contractions that lack their apostrophe or their end. "ill", "shed" and "wed" are words.
    "en": """
aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mightnt mustnt neednt shant
shouldnt wasnt werent wont wouldnt im ive youre youve youll youd hes shes itll itd weve theyre
theyve theyll theyd thats thatll theres heres whats whos whod wheres whens whys hows lets couldve
shouldve wouldve mightve mustve yall y'all gonna wanna gotta dunno aren couldn didn doesn hadn hasn
isn mustn needn shouldn wasn weren wouldn
""",
    "zh": "没有 已经 不会 不能 应该 可能 这种 那种 以后 之后 之前 之间 非常 接著 沿著 跟著",
}
# The nouns, and the other words with a subject, that the remaining lists hold.
_CONTENT = {
    "af": "dag",
    "ar": """
اطار اعادة الوقت اليوم ايام ايار برس زيارة سنة سنوات شخصا صباح عام عاما عامة عدد عين قوة لقاء للامم
لوكالة مايو مساء نهاية يوم حار شرع كرب وقف
""",
    "bg": """
автентичен време глас година години годишен ден дни евтин екип живот забавям заспал лесен лош мек
месец мокър нов нова нови новина син смях харесва часа юмрук
""",
    "bn": "উত্তর কাজ কাজে চেষ্টা দিন নতুন প্রাথমিক বক্তব্য ব্যবহার",
    "ca": "estat fi llarg mode ús veu",
    "cs": """
chuti clanek clanku clanky den design email nove novy nové nový strana tema téma tipy večer zpravy
zprávy článek články článku
""",
    "da": "lille mand ny nyt stor store tag",
    "el": "αληθεια αριστερα",
    "en": "mine",
    "eo": "doktoro fraŭlino sinjorino sinjoro",
    "fa": """
آباد اثر استفاده اعلام امور بخش بزرگ جدید جریان جلوگیری جناح خدمات راه روز روزانه زمان زمینه سالانه
عمل فکر مجانی مردم نام نگاه وضع
""",
    "fi": """
aika aikaa aikajen ajan apu asia asiaa asian asiasta asiat asioiden asioihin asioita kuusi sataa
vaikea vaikean vaikeat vuoden vuosi vuosien vuosina vuotta
""",
    "he": "דרך נגר",
    "hi": "घर वर्ग",
    "hu": "búcsú cikk cikkek cikkeket lehetőség napot nagy új úr év évben évek éves évi",
    "id": """
bagian bapak baru bekerja besar bulan cara hari ibu jawaban jumlah kasus keadaan kecil keinginan
masa masalah panjang penting persoalan pertanyaan pihak rasa soal tahun tempat tinggi umum waktu
""",
    "ko": "시각 시간 아이 양자 전자 전후 타인 기타",
    "la": "re rebus rem res",
    "nl": "weg wezen recent missen",
    "no": """
arbeid bruke folk lage lang makt måte navn ny part punkt rett riktig slutt start stille tid tilstand
verdi vite
""",
    "pl": "kierunku lat nowe roku sposób",
    "ro": "acord capat drept fata frumos mare mod nevoie noroc nou spate timp vreme zi",
    "sl": """
januar februar marec april maj junij julij avgust september oktober november december ponedeljek
torek sreda četrtek petek sobota nedelja dan datum dolg gospa gospod leto mesec pravo primer reč
stran stvar
""",
    "so": "albaabkii",
    "sv": """
beslut beslutat beslutit dag dagar dagarna dagen del delen enkel enkelt enkla hög höger likställd
likställda långsam långsamt nummer sex viktig viktigt vänster vänstra
""",
    "sw": "muda sauti watu",
    "th": "วัน ผล",
    "tl": "panahon paggawa paraan katiyakan",
    "tr": "iş kaynak",
    "vi": """
anh bà bài bác bông bạn bản bộ cao cha chuyện cây cơ căn duy lớn ngày người nhà năm nơi nền răng số
thanh tháng tấn việc ông ý điều
""",
    "yo": "ọjọ́",
    "zh": "人们 全体 当地 本地 对比 替代 结果",
}
_SHARED = {"nb": "no", "nn": "no", "bs": "hr", "hbs": "hr"}

# Nouns that are spelled as a form of "to be" or "to have". They are never taken for that verb...
NOUNS = {"es": ("estado",), "pt": ("estado",), "it": ("stato", "stati"), "ca": ("estat",)}
# ...but go where they follow its pronoun or auxiliary.
AS_VERBS = {
    "fr": r"(?i)\b(nous|nous en|nous y|nous les|[nl]['’]) ?avions\b",
    "es": r"(?i)\b(h[ae]|ha[ns]|hemos|hab[íi]an?|hayan?|haber|hubiera) estado\b",
    "pt": r"(?i)\b(tenho|t[eê]m|temos|tinham?|ter) estado\b",
    "it": r"(?i)(è|\be'|\b(?:sono|siamo|era|erano|sia|siano|essere|fosse|sarebbe|mai)) stat[oi]\b",
    "ca": r"(?i)\b(h[ae]|han|hem|havia|havien|haver) estat\b",
}


def function_words(language: str) -> set[str]:
    """Lower-case words; none for a language without a list."""
    language = _SHARED.get(language, language)
    listed = set(_OWN[language].split()) if language in _OWN else stop_words(language)
    content = _CONTENT.get(language, "")
    # The Persian list spells many words in two ways, and marks a vowel in some.
    content += f" {content.replace('ی', 'ي').replace('ک', 'ك')} اثرِ" if language == "fa" else ""
    return listed.difference(content.split()).union(_ADDED.get(language, "").split())


def listed_languages() -> set[str]:
    return set(stopwordsiso.langs())
