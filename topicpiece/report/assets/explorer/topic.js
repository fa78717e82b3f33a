// The chosen topic: what is known of it, its words and its documents.
import { byId, data, element } from "../dom.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { saveButtons, tableButtons } from "./files.js";
import { brief, count, percent, quoted } from "./format.js";
import { topicMarker } from "./matching.js";
import { meaningOf } from "./meanings.js";
import { pager, quotation } from "./reader.js";
import { browse } from "./search.js";
import { latest, source } from "./source.js";
import {
  addressOf,
  hasAddress,
  keepShown,
  nameOf,
  numberedName,
  swatch,
  topicLink,
  view,
} from "./state.js";
import { badge, measures } from "./table.js";

const PIECES = "raw pieces";
let typical = null;

export function startTopic() {
  const figure = new Figure("words");
  figure.canvas.before(byId("method").closest("p"));
  keepShown(offerMethods, "recounted");
  byId("method").onchange = () => showWords(figure);
  byId("link").hidden ||= !hasAddress;
  byId("all-texts").onclick = () => browse(view.chosen);
  byId("save-documents").append(saveButtons(...tableButtons("the documents", documentTable)));
  keepShown(showAbout, "chosen", "edited");
  keepShown(() => showWords(figure), "chosen", "edited");
  const ask = () => data.hasTexts && source.typical(view.chosen);
  keepShown(latest(ask, showDocuments, awaitDocuments), "chosen", "recounted");
}

// What a saved table must say of its topic.
export const aboutTopic = (k) => ({ topic: data.topics[k].topic, label: nameOf(k) });

function offerMethods() {
  const chosen = byId("method").value;
  const methods = [...Object.keys(data.topics[0].bars), ...(data.onWords ? [] : [PIECES])];
  byId("method").replaceChildren(...methods.map((m) => new Option(m, m, false, m === chosen)));
}

function showAbout() {
  const k = view.chosen;
  const topic = data.topics[k];
  byId("topic").replaceChildren(swatch(k), element("bdi", {}, numberedName(k)));
  byId("link").href = addressOf(k);
  byId("description").hidden = !topic.description;
  if (topic.description)
    byId("description").textContent = `${topic.description} (model-labelled, by ${topic.llm})`;
  const chips = measures().map(([key, name, term, format]) => {
    const value = element("strong", {}, format(topic[key]));
    return element("span", { className: "chip" }, `${name} `, value, meaningOf(term));
  });
  const warning = topic.weak ? badge("weak: quote its share with care") : "";
  byId("measures").replaceChildren(...chips, warning);
  const nearest = topic.nearest.map((n) => element("span", { className: "chip" }, topicLink(n)));
  byId("about").replaceChildren(
    element("p", {}, origins(topic).join(" ")),
    element("p", { hidden: !nearest.length }, "Most alike: ", ...nearest),
  );
}

function origins(topic) {
  const measure = Number.isFinite(topic.probability) ? "probability" : "confidence";
  const articles = topic.runners_up?.map((name) => name.label).join("; ");
  return [
    topic.source &&
      `Matches the article ${quoted(topic.source)}, ${measure} ${topic[measure].toFixed(2)}.`,
    articles && `Nearest articles: ${articles}.`,
    topic.keywords?.length && `Guided by your keywords: ${topic.keywords.join(", ")}.`,
    data.newTopics.includes(topic.topic) && "New in the last update.",
    topic.added && "Added by you.",
    topic.merged?.length && `Merged with ${topic.merged.join(", ")}.`,
    Number.isInteger(topic.split_from) && `Split from topic ${topic.split_from}.`,
    Number.isInteger(topic.parent) && `Under topic ${topic.parent}.`,
  ].filter(Boolean);
}

function showWords(figure) {
  const { colour, bars, tokens } = data.topics[view.chosen];
  const method = byId("method").value;
  const [kind, measure, pairs, format] =
    method === PIECES
      ? ["Pieces", "probability", tokens, (value) => `${brief(100 * value)}%`]
      : ["Words", "occurrences", bars[method], (value) => count(Math.round(value))];
  const rows = pairs.map(([label, value]) => ({ label, value, colour }));
  const axis = `${measure} in the topic`;
  const tick = method === PIECES ? format : brief;
  figure.show({
    heading: kind,
    title: `${kind} of topic ${numberedName(view.chosen)}`,
    draw: (width) => rowChart(width, rows, { axis, format, tick, bars: true }),
    table: () => ({
      about: { ...aboutTopic(view.chosen), unit: axis },
      columns: [[kind.toLowerCase().slice(0, -1)], [measure, format]],
      rows: pairs,
    }),
  });
}

function awaitDocuments(trouble) {
  typical = null;
  byId("save-documents").inert = true;
  byId("documents").style.minHeight = `${byId("documents").offsetHeight}px`;
  byId("documents").replaceChildren(
    element("p", { className: "note waiting" }, trouble ?? "Working…"),
  );
}

function showDocuments(answer) {
  const topic = data.topics[view.chosen];
  typical = answer ? answer.documents.map((one, at) => [one, answer.shares[at]]) : [];
  byId("save-documents").inert = false;
  byId("save-documents").hidden = !typical.length;
  byId("all-texts").hidden = !(answer && topic.texts);
  byId("all-texts").textContent = data.served ? `Read all ${count(topic.texts)}` : "Read more";
  const marker = topicMarker(topic);
  const quotes = (some) => some.map(([one, share]) => quotation(one, marker, { share }));
  const from = (first) => typical.slice(first, first + 5);
  const none = answer ? "No document has enough of this topic." : "This run keeps no texts.";
  const list = typical.length ? pager(typical.length, from(0), from, quotes) : [none];
  byId("documents").replaceChildren(...list);
  byId("documents").style.minHeight = null;
}

function documentTable() {
  return {
    title: `Typical documents of topic ${numberedName(view.chosen)}`,
    about: { ...aboutTopic(view.chosen), unit: "the topic's share of the document, from 0 to 1" },
    columns: [["source"], ["share", percent], ...data.cells.map((name) => [name]), ["text"]],
    rows: typical.map(([{ place, cells, text, cut }, share]) => {
      return [place, share, ...cells, cut && !text.endsWith("…") ? `${text}…` : text];
    }),
  };
}
