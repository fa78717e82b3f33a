// One term across the topics, and the chosen topic across the terms.
import { byId, data } from "../dom.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { brief, count, sentences } from "./format.js";
import { latest, source } from "./source.js";
import { keepShown, listen, nameOf, numberedName, view } from "./state.js";

const [MOST_ROWS, LEVEL] = [30, 0.05];
// A single coefficient of a curve means nothing, and the intercept is no effect.
const UNREADABLE = /^Intercept$|\)\[\d+\]/;
const plainTerm = (term) => term.name.replace(/\[T\.(.*?)\](?=:|$)/g, " = $1");
let effects = null;
let terms;
let across;
let within;

export function startEffects() {
  [across, within] = [new Figure("effects", "h2"), new Figure("topic-effects")];
  const forget = (trouble) => {
    effects = null;
    byId("effects-part").hidden = byId("topic-effects").hidden = !data.hasEffects;
    for (const figure of [across, within]) figure.wait(trouble, "Effects");
  };
  keepShown(
    latest(() => data.hasEffects && source.effects(), take, forget),
    "recounted",
  );
  byId("term").onchange = showTerm;
  listen("edited", showTerm);
  for (const name of ["chosen", "edited"]) listen(name, showTopic);
}

function take(answer) {
  if (!answer) return;
  effects = answer;
  const readable = effects.terms.filter((term) => !UNREADABLE.test(term.name));
  terms = readable.length ? readable : effects.terms;
  const chosen = byId("term").value;
  const names = terms.map(plainTerm);
  byId("term").replaceChildren(...names.map((n) => new Option(n, n, false, n === chosen)));
  showTerm();
  showTopic();
}

function showTerm() {
  if (!effects) return;
  const term = terms[byId("term").selectedIndex];
  const places = [...data.topics.keys()];
  const rows = places.map((k) => effectRow(numberedName(k), term, k));
  const pairs = places.map((k) => [term, k]);
  const title = effects.ofOutcome
    ? `Effect of each topic on ${plainTerm(term)}`
    : `Effect of ${plainTerm(term)} on each topic`;
  show(across, { title }, rows, pairs, "topics");
}

function showTopic() {
  if (!effects) return;
  const k = view.chosen;
  const names = {
    heading: "Effects",
    title: `Effects ${effects.ofOutcome ? "of" : "on"} topic ${numberedName(k)}`,
  };
  const rows = terms.map((term) => effectRow(plainTerm(term), term, k));
  const pairs = effects.terms.map((term) => [term, k]);
  const curves =
    terms.length < effects.terms.length - 1 &&
    "A curve's coefficients are only in the table. The command effects draws the curve.";
  show(within, names, rows, pairs, "terms", curves);
}

function effectRow(label, term, k) {
  const factor = effects.unit ? 1 : 100;
  const [value, , low, high] = term.topics[k].map((number) => number && factor * number);
  const p = term.topics[k][4];
  const hint =
    p === null ? "" : `${brief(low)} to ${brief(high)}, adjusted p-value ${p.toPrecision(2)}`;
  const hollow = !effects.ofPrior && !(p !== null && p < LEVEL);
  return { label, value, low, high, hint, hollow, colour: data.topics[k].colour };
}

function show(figure, names, all, pairs, kind, more) {
  const { ofPrior, unit, caption, advice } = effects;
  const rows = all.filter((row) => row.value !== null);
  const hidden = rows.length - MOST_ROWS;
  if (hidden > 0 || kind === "topics") rows.sort((a, b) => b.value - a.value);
  if (hidden > 0) rows.splice(MOST_ROWS / 2, hidden);
  const axis = unit ?? "difference in share, in percentage points";
  const numbers = ["estimate", "std_error", "low", "high"].map((name) => [name, brief]);
  figure.show({
    ...names,
    caption: sentences(
      hidden > 0 && `The highest and the lowest ${MOST_ROWS / 2} of ${count(all.length)} ${kind}.`,
      caption,
      !ofPrior && `A hollow point has an adjusted p-value of ${LEVEL} or more, or none.`,
    ),
    advice: sentences(advice, more),
    draw: (width) => rowChart(width, rows, { axis, format: brief }),
    table: () => ({
      about: { unit: unit ?? "difference in share, where 0.01 is a percentage point" },
      columns: [
        ["topic", String],
        ["label"],
        ["term"],
        ...numbers,
        ["p_value", (p) => p.toPrecision(2)],
      ],
      rows: pairs.map(([term, k]) => [
        data.topics[k].topic,
        nameOf(k),
        term.name,
        ...term.topics[k],
      ]),
    }),
  });
}
