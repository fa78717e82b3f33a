import { byId, data, element } from "../dom.js";
import { saveButtons, tableButtons } from "./files.js";
import { count, counted, percent } from "./format.js";
import { meaningOf } from "./meanings.js";
import { addressOf, choose, goTo, keepShown, nameOf, onPlainClick, swatch, view } from "./state.js";

const fixed = (digits) => (number) => number.toFixed(digits);
// The measures that these topics have: the key, the name, the glossary's entry, and the format.
export const measures = () =>
  [
    ["share", "Share", "share", percent],
    ["texts", "Texts", "texts", count],
    ["npmi", "NPMI", "NPMI", fixed(3)],
    ["stability", "Stability", "stability", fixed(2)],
  ]
    .filter(([key]) => key in data.topics[0])
    .map(([key, name, term, format]) => [key, name, term, (n) => (n == null ? "–" : format(n))]);
export const badge = (text) => element("span", { className: "badge" }, text);

const columns = () => [["topic", "#"], ["name", "Topic"], ...measures()];
const STEPS = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" };
const sorting = { key: "share", descending: true, wasAsked: false };
let rows = new Map();

export function startTable() {
  keepShown(() => byId("columns").replaceChildren(...columns().map(heading)), "recounted");
  byId("save-topics").append(saveButtons(...tableButtons("the table of topics", asTable)));
  keepShown(showRows, "searched", "edited");
  keepShown(markChosen, "chosen");
}

function heading([key, name, term]) {
  const onclick = () => {
    sorting.descending = sorting.key === key ? !sorting.descending : Boolean(term);
    Object.assign(sorting, { key, wasAsked: true });
    showRows();
    byId("rows").closest(".scroll").scrollTop = 0;
  };
  const cell = { scope: "col", className: key === "name" ? "" : "number" };
  const sorter = element("button", { onclick, className: "sorter" }, name);
  return element("th", cell, sorter, term ? meaningOf(term) : "");
}

function showRows() {
  const { key, descending } = sorting;
  const compare = (a, b) =>
    key === "name" ? nameOf(a).localeCompare(nameOf(b)) : data.topics[a][key] - data.topics[b][key];
  const order = [...(view.topics ?? data.topics).keys()];
  order.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  const isByFound = view.topics && !sorting.wasAsked;
  if (isByFound) order.sort((a, b) => view.topics.get(b) - view.topics.get(a));
  rows = new Map(order.map((k) => [k, row(k)]));
  byId("rows").replaceChildren(...rows.values());
  const isPart =
    data.texts?.documents.length < data.metrics.corpus.documents ||
    data.texts?.documents.some((one) => one.cut);
  byId("filtered").hidden = !view.topics;
  byId("filtered").textContent =
    `The search finds ${order.length} of ${counted(data.topics.length, "topic")}.${isPart ? " Its counts are of the texts that this page holds." : ""}`;
  columns().forEach(([own], at) => {
    const direction = descending ? "descending" : "ascending";
    byId("columns").children[at].ariaSort = own === key && !isByFound ? direction : null;
  });
  markChosen();
  if (isByFound) byId("rows").closest(".scroll").scrollTop = 0;
}

// The table is one stop for the Tab key, and the arrow keys move within it.
function row(k) {
  const [topic, found] = [data.topics[k], view.topics?.get(k)];
  const link = element("a", { href: addressOf(k) }, swatch(k), element("bdi", {}, nameOf(k)));
  const said = new Set(nameOf(k).toLowerCase().split(", "));
  const more = topic.shown.filter((word) => !said.has(word.toLowerCase())).slice(0, 7);
  const words = element("div", { className: "note", dir: "auto" }, more.join(", "));
  const numbers = measures().map(([key, , , format], at, all) => {
    const mark = at === all.length - 1 && topic.weak ? badge("weak") : "";
    return element("td", { className: "number" }, format(topic[key]), mark);
  });
  const made = element(
    "tr",
    { onclick: onPlainClick(() => (isInSight(byId("topic")) ? choose(k) : goTo(k))) },
    element("td", { className: "number" }, `${topic.topic}`),
    element("td", {}, link, found ? badge(`${count(found)} found`) : "", words),
    ...numbers,
  );
  made.dataset.place = k;
  link.onkeydown = (event) => {
    const next = made[STEPS[event.key]];
    if (!next || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    choose(Number(next.dataset.place), true);
    next.querySelector("a").focus();
  };
  return made;
}

function isInSight(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return top >= 0 && bottom < innerHeight;
}

function markChosen() {
  const stop = rows.get(view.chosen) ?? byId("rows").firstChild;
  for (const [k, made] of rows) {
    made.ariaCurrent = k === view.chosen ? "true" : null;
    made.querySelector("a").tabIndex = made === stop ? 0 : -1;
  }
  const box = byId("rows").closest(".scroll");
  const below = (stop?.offsetTop ?? 0) - box.scrollTop;
  if (below < 30 || below > box.clientHeight - 40) box.scrollTop += below - box.clientHeight / 3;
}

function asTable() {
  const numbers = measures().map(([key, , , format]) => [key, format]);
  return {
    title: view.topics ? `Topics with ${byId("search").value}` : "Topics",
    columns: [["topic", String], ["label"], ...numbers, ["words"]],
    about: { unit: "share is the mean share of a document, from 0 to 1" },
    rows: [...rows.keys()].map((k) => {
      const topic = data.topics[k];
      const words = topic.shown.slice(0, 10).join(", ");
      return [topic.topic, nameOf(k), ...numbers.map(([key]) => topic[key]), words];
    }),
  };
}
