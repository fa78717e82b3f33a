// One term across the topics, and the chosen topic across the terms.
import { byId, data } from "../dom.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { brief, count, sentences } from "./format.js";
import { keepShown, nameOf, numberedName, view } from "./state.js";

const [MOST_ROWS, LEVEL] = [30, 0.05];
// A single coefficient of a curve means nothing, and the intercept is no effect.
const UNREADABLE = /^Intercept$|\)\[\d+\]/;
const plainTerm = (term) => term.name.replace(/\[T\.(.*?)\](?=:|$)/g, " = $1");

export function startEffects() {
  byId("effects-part").hidden = !data.effects;
  if (!data.effects) return;
  const readable = data.effects.terms.filter((term) => !UNREADABLE.test(term.name));
  const terms = readable.length ? readable : data.effects.terms;
  const [across, within] = [new Figure("effects", "h2"), new Figure("topic-effects")];
  const curves =
    terms.length < data.effects.terms.length - 1 &&
    "A curve's coefficients are only in the table. The command effects draws the curve.";
  byId("term").append(...terms.map((term) => new Option(plainTerm(term))));

  const showTerm = () => {
    const term = terms[byId("term").selectedIndex];
    const places = [...data.topics.keys()];
    const rows = places.map((k) => effectRow(numberedName(k), term, k));
    const pairs = places.map((k) => [term, k]);
    const title = data.effects.ofOutcome
      ? `Effect of each topic on ${plainTerm(term)}`
      : `Effect of ${plainTerm(term)} on each topic`;
    show(across, { title }, rows, pairs, "topics");
  };
  const showTopic = () => {
    const k = view.chosen;
    const names = { heading: "Effects", title: `Effects ${data.effects.ofOutcome ? "of" : "on"} topic ${numberedName(k)}` };
    const rows = terms.map((term) => effectRow(plainTerm(term), term, k));
    const pairs = data.effects.terms.map((term) => [term, k]);
    show(within, names, rows, pairs, "terms", curves);
  };
  byId("term").onchange = showTerm;
  keepShown(showTerm, "edited");
  keepShown(showTopic, "chosen", "edited");
}

function effectRow(label, term, k) {
  const factor = data.effects.unit ? 1 : 100;
  const [value, , low, high] = term.topics[k].map((number) => number && factor * number);
  const p = term.topics[k][4];
  const hint =
    p === null ? "" : `${brief(low)} to ${brief(high)}, adjusted p-value ${p.toPrecision(2)}`;
  const hollow = !data.effects.ofPrior && !(p !== null && p < LEVEL);
  return { label, value, low, high, hint, hollow, colour: data.topics[k].colour };
}

function show(figure, names, all, pairs, kind, more) {
  const { ofPrior, unit, caption, notes } = data.effects;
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
      `${caption}.`,
      !ofPrior && `A hollow point has an adjusted p-value of ${LEVEL} or more, or none.`,
      more,
      ...notes,
    ),
    draw: (width) => rowChart(width, rows, { axis, format: brief }),
    table: () => ({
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
