// Finding texts by their words, their topic and their groups, and the topics that use a word.
import { byId, data, element } from "../dom.js";
import { count, counted, quoted, sentences } from "./format.js";
import { inflected } from "./matching.js";
import { markerOf, parsed, patternOf } from "./query.js";
import { pager, quotation } from "./reader.js";
import { latest, source } from "./source.js";
import {
  announce,
  jumpTo,
  keepShown,
  listen,
  nameOf,
  numberedName,
  topicLink,
  view,
} from "./state.js";

const [MOST_WORDS, MOST_TOPICS, SUGGESTED, PAUSE] = [4, 8, 6, 200];
const typed = () => byId("search").value.trim();
let first = 0; // of the texts in sight, where the list stays through an edit
let timer; // of the search that follows typing
let isBrowsing = false; // the list is open, with or without words
let shown = { byTopic: null, named: [], using: [] }; // what each kind of answer says of the topics

export function startSearch() {
  byId("search").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE);
  };
  byId("filters").onchange = search;
  byId("close-search").onclick = () => {
    isBrowsing = false;
    byId("search").value = "";
    byId("search").focus();
    search();
  };
  byId("as-topic").onclick = () => announce("adding", { words: typed() });
  keepShown(offerFilters, "edited");
  listen("edited", () => byId("results").hidden || search(true));
}

// All the texts, or those of one topic.
export function browse(k) {
  isBrowsing = true;
  if (k !== undefined) {
    byId("search").value = "";
    byId("in-topic").value = data.topics[k].topic;
  }
  search();
  jumpTo(byId("results"));
}

function offerFilters() {
  byId("filters").hidden = !data.hasTexts;
  const chosen = byId("in-topic").value;
  const topics = data.topics.map((topic, k) => new Option(numberedName(k), topic.topic));
  byId("in-topic").replaceChildren(new Option("any", ""), ...topics, new Option("none", "none"));
  byId("in-topic").value = chosen;
  if (byId("in-topic").selectedIndex < 0) byId("in-topic").selectedIndex = 0;

  const key = JSON.stringify(data.filters);
  if (byId("in-groups").dataset.key === key) return;
  byId("in-groups").dataset.key = key;
  const filters = data.filters.map(({ column, dated, labels }) => {
    const list = (ariaLabel) =>
      element("select", { ariaLabel }, ...["any", ...labels].map((label) => new Option(label)));
    const lists = dated ? [list(`${column} from`), " to ", list(`${column} to`)] : [list(column)];
    return element("span", {}, element("bdi", {}, column), " ", ...lists);
  });
  byId("in-groups").replaceChildren(...filters);
}

function question() {
  const ranges = [...byId("in-groups").children].flatMap((filter, at) => {
    const ends = [...filter.querySelectorAll("select")].map((list) => list.selectedIndex - 1);
    if (ends.every((end) => end < 0)) return [];
    const last = ends.at(-1) < 0 ? data.filters[at].labels.length - 1 : ends.at(-1);
    return [[at, ...[Math.max(ends[0], 0), last].sort((a, b) => a - b)]];
  });
  const { value, selectedIndex } = byId("in-topic");
  const topic = value === "" ? null : value === "none" ? -1 : selectedIndex - 1;
  return { terms: parsed(typed()), ranges, topic, first };
}

function search(wasEdited) {
  // Or it would repeat this search, and turn the list back to its first page.
  if (wasEdited !== true) clearTimeout(timer);
  const isOpen = Boolean(typed()) || isBrowsing;
  byId("results").hidden = !isOpen;
  if (!isOpen)
    for (const list of byId("filters").querySelectorAll("select")) list.selectedIndex = 0;
  if (wasEdited === true) byId("results").style.minHeight = `${byId("results").offsetHeight}px`;
  else first = 0;
  if (wasEdited === true || !isOpen)
    for (const id of ["found-count", "found-topics", "found-words", "found-documents"])
      byId(id).replaceChildren();
  byId("as-topic").hidden = !(typed() && data.served && !data.served.readOnly);
  shown = { byTopic: null, named: [], using: [] };
  findTexts(isOpen && data.hasTexts && question(), typed());
  findWords(parsed(typed()), typed());
}

const findTexts = latest(
  (asked) => asked && source.search(asked),
  (answer, asked, text) => {
    byId("results").ariaBusy = byId("results").style.minHeight = null;
    view.dots = answer ? new Set(answer.dots) : null;
    if (answer) showTexts(answer, asked, text);
    filterTopics();
  },
  (trouble) => {
    byId("results").ariaBusy = trouble ? null : "true";
    if (!trouble && byId("found-count").textContent) return;
    byId("found-count").textContent = trouble ?? (data.hasTexts ? "Searching…" : "");
    if (trouble) for (const id of ["found-topics", "found-documents"]) byId(id).replaceChildren();
  },
);

function showTexts(answer, asked, text) {
  shown.byTopic = asked.terms.length ? answer.byTopic : null;
  byId("found-count").textContent = summary(answer, asked, text);
  byId("found-topics").replaceChildren(...(asked.topic === null ? spread(answer) : []));
  const terms = asked.terms.map((term, t) =>
    term.map((word, w) => ({ ...word, forms: answer.found[t][w] })),
  );
  const marker = markerOf(terms);
  const quotes = ({ documents }) => documents.map((one) => quotation(one, marker, { seek: true }));
  const more = (wanted) => {
    first = wanted;
    return source.search({ ...asked, first });
  };
  byId("found-documents").replaceChildren(...pager(answer.count, answer, more, quotes));
}

// A count of a sample, or of cut texts, must not pass for one of the corpus.
function summary({ count: found, asTyped, asPhrase, found: forms, read, cut }, asked, text) {
  const all = data.metrics.corpus.documents;
  const isSample = read < all;
  const isNarrowed = asked.ranges.length > 0 || asked.topic !== null;
  const total = [
    counted(found, "document"),
    isSample && `of the ${count(read)} that this page holds`,
    isNarrowed && "with these filters",
    cut > 0 && `(counting only the beginnings of ${counted(cut, "long text")})`,
  ].filter(Boolean);
  const others = forms.flat().flatMap((own) => own.slice(1));
  const cased = asked.terms.flat().filter((word) => word.cased);
  // The count of a phrase knows nothing of the signs between its terms.
  const mayBePhrase = asked.terms.length > 1 && !/[.,;:!?)]\s|\s\(/.test(text);
  return sentences(
    `${asked.terms.length ? `${quoted(text)} is in ` : ""}${total.join(" ")}.`,
    isSample && `That is no count of all ${count(all)}, which “topicpiece open” searches.`,
    found > 0 && mayBePhrase && `${count(asPhrase)} of them have it as a phrase.`,
    asTyped < found &&
      `${count(asTyped)} have it as you typed it, and the others as ${others.slice(0, 8).join(", ")}${others[8] ? " and more" : ""}.`,
    cased.length > 0 && `${cased.map((word) => word.forms[0]).join(", ")} counts only in capitals.`,
    /\p{L}\*|\s(OR|AND|NOT)\s/u.test(text) &&
      "Here *, OR, AND and NOT are plain text. A document must have every word.",
  );
}

function spread({ byTopic, count: found }) {
  const places = [...byTopic.keys()].filter((k) => byTopic[k]);
  places.sort((a, b) => byTopic[b] - byTopic[a]);
  const chips = places.slice(0, MOST_TOPICS).map((k) => {
    const onclick = () => {
      byId("in-topic").value = data.topics[k].topic;
      byId("in-topic").focus();
      search();
    };
    const ariaLabel = `Show only the ${count(byTopic[k])} in topic ${data.topics[k].topic}`;
    const only = element("button", { className: "tally", onclick, ariaLabel }, count(byTopic[k]));
    return element("span", { className: "chip" }, topicLink(k), " ", only);
  });
  const rest = places.slice(MOST_TOPICS);
  const sum = (some) => some.reduce((total, k) => total + byTopic[k], 0);
  const others = [
    rest.length > 0 && `${count(sum(rest))} in ${counted(rest.length, "other topic")}`,
    found > sum(places) && `${count(found - sum(places))} in no topic`,
  ].filter(Boolean);
  return found ? ["By main topic: ", ...chips, others.join(", ")] : [];
}

// The model's words that hold the query, the shortest and then the commonest first.
const findWords = latest(
  (terms) => terms.length && source.words(),
  (known, terms, text) => {
    byId("found-words").replaceChildren();
    if (!known) return filterTopics();
    const patterns = terms.map((term) => patternOf(term.map(inflected)));
    const has = (string) => patterns.every((pattern) => string.search(pattern) >= 0);
    const spelled = (word) => (Object.hasOwn(known.shown, word) ? known.shown[word] : word);
    const parts = (word) => spelled(word).split(/[ -]/).length;
    const all = Object.keys(known.index);
    const words = all.filter((word) => has(spelled(word)));
    words.sort((a, b) => parts(a) - parts(b)).splice(MOST_WORDS);
    shown.using = words.flatMap((word) => topicsOf(known.index[word]).map(([k]) => k));
    shown.named = [...data.topics.keys()].filter((k) =>
      [nameOf(k), ...data.topics[k].shown].some(has),
    );
    const lines = words.map((word) => wordLine(spelled(word), known.index[word]));
    const others = shown.named.filter((k) => !shown.using.includes(k));
    const links = others.map((k) => element("span", { className: "chip" }, topicLink(k)));
    if (links.length) lines.push(["Among the names or first words of ", ...links]);
    if (!lines.length && !terms[1]) {
      const lacking = `${quoted(text)} is not among the model's ${count(all.length)} commonest words.`;
      lines.push([sentences(lacking, suggestions(text, all.map(spelled)))]);
    }
    if (!data.hasTexts)
      lines.push([
        `This run keeps no texts, so a search for ${quoted(text)} reads only its words.`,
      ]);
    byId("found-words").append(...lines.map((line) => element("p", {}, ...line)));
    filterTopics();
  },
);

// A word's entry has its occurrences, and then its main topics, each with its percentage of those.
const topicsOf = ([, ...rest]) => rest.flatMap((k, at) => (at % 2 ? [] : [[k, rest[at + 1]]]));

function wordLine(word, entry) {
  const topics = topicsOf(entry);
  const chips = topics.map(([k, part]) =>
    element("span", { className: "chip" }, topicLink(k), ` ${part}%`),
  );
  const rest = 100 - topics.reduce((sum, [, part]) => sum + part, 0);
  const times = ` occurs ${counted(entry[0], "time")} as a word of the model: `;
  return [element("strong", {}, word), times, ...chips, rest > 1 ? `${rest}% in other topics` : ""];
}

function suggestions(text, words) {
  for (let length = text.length; length >= Math.max(3, text.length - 3); length--) {
    const start = text.slice(0, length).toLowerCase();
    const near = words.filter((word) => word.toLowerCase().startsWith(start)).slice(0, SUGGESTED);
    if (near.length) return `Words that begin alike: ${near.join(", ")}.`;
  }
}

// The table keeps the topics of the query's words, and those of its documents.
function filterTopics() {
  const { byTopic, named, using } = shown;
  const having = [...(byTopic ?? []).keys()].filter((k) => byTopic[k]);
  const places = [...named, ...using, ...having];
  view.topics = typed() ? new Map(places.map((k) => [k, byTopic?.[k] ?? 0])) : null;
  announce("searched");
}
