// How the run was made, and what the page does not hold.
import { byId, data, element } from "../dom.js";
import { lineChart } from "./charts/lines.js";
import { Figure } from "./figure.js";
import { saveButtons, tableButtons } from "./files.js";
import { count, counted } from "./format.js";
import { keepShown } from "./state.js";

const figures = new Map();
const format = (number) => `${Number(number.toPrecision(6))}`;

export function startAbout() {
  const table = () => ({ title: "Settings", columns: [["setting"], ["value"]], rows: settings() });
  byId("save-settings").append(saveButtons(...tableButtons("the settings", table)));
  keepShown(show, "recounted");
}

const settings = () =>
  Object.entries(data.settings).map(([name, value]) => [name, `${value ?? "default"}`]);

function show() {
  byId("left-out").replaceChildren(...leftOut().map((text) => element("li", {}, text)));
  for (const figure of figures.values()) figure.canvas.parentNode.hidden = true;
  const step = "train_loss" in (data.history[0] ?? {}) ? "epoch" : "sweep";
  const losses = { train_loss: "training", val_loss: "validation" };
  const [up, names] =
    step === "epoch" ? ["loss", losses] : ["log-likelihood a token", { log_likelihood: null }];
  curves("training", { title: "Training" }, data.history, "epoch", names, { across: step, up });
  const counts = [{ topics: null }, { across: step, up: "topics" }];
  curves("training-topics", { title: "Topics during training" }, data.history, "epoch", ...counts);
  if (data.metrics.topic_choice) showChoice(data.metrics.topic_choice);

  const cells = (row) => row.map((cell) => element("td", {}, cell));
  byId("settings").replaceChildren(...settings().map((row) => element("tr", {}, ...cells(row))));
}

function leftOut() {
  const { documents: all, distinct_words: words } = data.metrics.corpus;
  const held = data.texts?.documents ?? [];
  const cut = held.filter((document) => document.cut).length;
  const listed = data.words ? Object.keys(data.words.index).length : words;
  return [
    !data.hasTexts && "It holds no text, since the run keeps none.",
    data.texts &&
      held.length < all &&
      `It holds ${count(held.length)} of the ${count(all)} documents: each topic's most typical, and a random sample for the map. A search reads only these.`,
    all > data.withShares &&
      `Its figures leave out ${counted(all - data.withShares, "document")} without shares, such as those with no usable word.`,
    cut && `Of ${counted(cut, "long document")} it holds only the beginning.`,
    listed < words &&
      `A search knows the commonest ${count(listed)} of the model's ${count(words)} words.`,
    !data.hasEffects && "It has no effects. “topicpiece report RUN --formula” adds them.",
    !("stability" in data.topics[0]) &&
      "The topics have no stability. A fit with --refits measures it.",
    !data.served &&
      "This file is for reading. “topicpiece open RUN” searches every text, has every view by period and group, saves tables as LaTeX, and edits and codes.",
    "The shares of topics, groups and periods rest on all the documents that have shares.",
  ].filter(Boolean);
}

function showChoice({ curve, topics }) {
  if (!curve.length) return;
  const caption =
    "modularity" in curve[0]
      ? "Each text is linked to its ten nearest. The score is the part of those links that stay within a cluster, less twice what the clusters' sizes explain. The marked number is at the start of the peak."
      : "Four fits on samples at each number. The score is their stability, less the part of topics that repeat another, plus their NPMI by whole documents. The marked number is the smallest peak that is nearly the highest. A later peak is a finer division that the texts support too.";
  const names = { score: "score", stability: "stability", npmi: "NPMI", modularity: "modularity" };
  const axes = { across: "topics", up: "score", log: true, mark: topics };
  curves("choice", { title: "The number of topics", caption }, curve, "topics", names, axes);
}

// A line for each of `names` that the records have.
function curves(id, texts, records, x, names, axes) {
  const keys = Object.keys(names).filter((key) => records.some((record) => record[key] != null));
  if (!keys.length) return;
  const lines = keys.map((key) => ({
    name: keys.length > 1 && names[key],
    points: records
      .filter((record) => record[key] != null)
      .map((record) => ({ x: record[x], y: record[key], label: axes.log && `${record[x]}` })),
  }));
  if (!figures.has(id)) figures.set(id, new Figure(id));
  byId(id).hidden = false;
  figures.get(id).show({
    ...texts,
    draw: (width) => lineChart(width, lines, { format, ...axes }),
    table: () => ({
      columns: [[axes.across, String], ...keys.map((key) => [key, format])],
      rows: records.map((record) => [x, ...keys].map((key) => record[key])),
    }),
  });
}
