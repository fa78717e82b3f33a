// The parts as `report.html` holds them. Its texts may be a sample, and may be cut.
import { data } from "../../dom.js";
import { inflected, learn } from "../matching.js";
import { formsIn, patternOf } from "../query.js";

const A_PAGE = 5;
if (!data.served) learn(data.words.forms);

export const fileSource = {
  map: () => data.map,
  tree: () => data.tree,
  effects: () => data.effects,
  words: () => data.words,
  dot: (place) => data.texts.documents[place],
  search,
  shares(at, k) {
    const view = data.prevalence[at];
    const own = ["shares", "margins", "texts", "kept"].map((key) => [key, view[key]?.[k]]);
    return { ...view, ...Object.fromEntries(own) };
  },
  typical: (k) => ({
    documents: data.texts.typical[k].map(([place]) => data.texts.documents[place]),
    shares: data.texts.typical[k].map(([, share]) => share),
  }),
};

function search({ terms: typed, ranges, topic, first }) {
  const { documents, groups } = data.texts;
  const terms = typed.map((term) => term.map(inflected));
  const having = (places, some) =>
    some
      .map((term) => patternOf(term))
      .reduce((left, pattern) => {
        return left.filter((at) => documents[at].text.search(pattern) >= 0);
      }, places);
  const isWithin = (at) =>
    ranges.every(([column, from, to]) => from <= groups[column][at] && groups[column][at] <= to);

  const matching = having([...documents.keys()].filter(isWithin), terms);
  const byTopic = data.topics.map(() => 0);
  for (const at of matching) if (documents[at].main >= 0) byTopic[documents[at].main]++;
  const places = matching.filter((at) => topic === null || documents[at].main === topic);
  const patterns = terms.map((term) => patternOf(term));
  const score = ({ text, shares }) => {
    if (!terms.length) return topic === null ? 0 : (shares[0]?.[1] ?? 0);
    return patterns.reduce((sum, p) => sum + text.match(p).length, 0) / (text.length + 500);
  };
  const ranked = places.map((at) => [documents[at], score(documents[at])]);
  ranked.sort((a, b) => b[1] - a[1]);
  const all = matching.map((at) => documents[at].text).join("\n");
  const asTyped = typed.map((term) => term.map((word) => ({ ...word, forms: [word.forms[0]] })));
  return {
    documents: ranked.slice(first, first + A_PAGE).map(([document]) => document),
    first,
    count: places.length,
    asTyped: having(places, asTyped).length,
    asPhrase: having(places, terms[1] ? [terms.flat()] : []).length,
    found: terms.map((term) => term.map((word) => formsIn(all, word))),
    byTopic,
    dots: places.filter((at) => at < data.map.dots.length),
    read: documents.length,
    cut: terms.length ? documents.filter((document) => document.cut).length : 0,
  };
}
