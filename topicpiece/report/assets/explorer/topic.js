// The chosen topic: what is known of it, its words and its documents.
import { byId, data, element } from "../dom.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { saveButtons, tableButtons } from "./files.js";
import { brief, count, percent, quoted } from "./format.js";
import { topicMarker } from "./matching.js";
import { meaningOf } from "./meanings.js";
import { pages, quotation } from "./reader.js";
import {
  addressOf,
  hasAddress,
  keepShown,
  numberedName,
  swatch,
  topicLink,
  view,
} from "./state.js";
import { badge, MEASURES } from "./table.js";

const PIECES = "raw pieces";

export function startTopic() {
  const figure = new Figure("words");
  figure.canvas.before(byId("method").closest("p"));
  const methods = [...Object.keys(data.topics[0].bars), ...(data.onWords ? [] : [PIECES])];
  byId("method").append(...methods.map((method) => new Option(method)));
  byId("method").onchange = () => showWords(figure);
  byId("link").hidden = !hasAddress;
  if (data.texts)
    byId("save-documents").append(saveButtons(...tableButtons("the documents", documentTable)));
  keepShown(showAbout, "chosen", "edited");
  keepShown(() => showWords(figure), "chosen", "edited");
  keepShown(showDocuments, "chosen");
}

function showAbout() {
  const k = view.chosen;
  const topic = data.topics[k];
  byId("topic").replaceChildren(swatch(k), element("bdi", {}, numberedName(k)));
  byId("link").href = addressOf(k);
  byId("description").hidden = !topic.description;
  if (topic.description)
    byId("description").textContent = `${topic.description} (model-labelled, by ${topic.llm})`;
  const measures = MEASURES.map(([key, name, term, format]) => {
    const value = element("strong", {}, format(topic[key]));
    return element("span", { className: "chip" }, `${name} `, value, meaningOf(term));
  });
  const warning = topic.weak ? badge("weak: quote its share with care") : "";
  byId("measures").replaceChildren(...measures, warning);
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
    table: () => ({ columns: [[kind.toLowerCase().slice(0, -1)], [measure, format]], rows: pairs }),
  });
}

function showDocuments() {
  const typical = data.texts?.typical[view.chosen];
  const marker = topicMarker(data.topics[view.chosen]);
  const quote = ([place, share]) => quotation(place, marker, { share });
  const none = data.texts ? "No document has enough of this topic." : "This run keeps no texts.";
  byId("documents").replaceChildren(...(typical?.length ? pages(typical, quote) : [none]));
}

function documentTable() {
  const { columns, documents, typical } = data.texts;
  return {
    title: `Typical documents of topic ${numberedName(view.chosen)}`,
    columns: [["source"], ["share", percent], ...columns.map((name) => [name]), ["text"]],
    rows: typical[view.chosen].map(([at, share]) => {
      const { place, cells, text, cut } = documents[at];
      return [place, share, ...cells, cut && !text.endsWith("…") ? `${text}…` : text];
    }),
  };
}
