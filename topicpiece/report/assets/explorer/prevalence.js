// The chosen topic's share by group or by period.
import { byId, data, element } from "../dom.js";
import { lineChart } from "./charts/lines.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { brief, count, counted, percent, sentences } from "./format.js";
import { keepShown, numberedName, view } from "./state.js";

const GROUPS = 15;
const AXIS = "mean share of a document";
const tick = (share) => `${brief(100 * share)}%`;
const precise = (share) => `${(100 * share).toFixed(2)}%`;
const current = () => data.prevalence[byId("by").selectedIndex];
const added = new Set(); // the groups or the lines that the reader chose
let figure;

export function startPrevalence() {
  byId("prevalence-part").hidden = !data.prevalence.length;
  if (!data.prevalence.length) return;
  figure = new Figure("prevalence");
  figure.canvas.before(byId("by").closest("p")); // where a taller drawing does not move it
  byId("by").append(...data.prevalence.map((found) => new Option(viewName(found))));
  byId("by").onchange = () => {
    offerChoices();
    show();
  };
  for (const id of ["from", "to", "end"]) byId(id).onchange = show;
  byId("add").onchange = ({ target }) => {
    if (target.selectedIndex) added.add(target.value);
    target.selectedIndex = 0;
    show();
  };
  offerChoices();
  keepShown(show, "chosen", "edited");
}

function viewName({ by, column, period }) {
  const plain = !period || column.toLowerCase() === period;
  return plain ? by : `${column} (${period}s)${by.slice(column.length)}`;
}

function offerChoices() {
  const { starts, labels, lines } = current();
  const options = (names) => [...new Set(names)].map((name) => new Option(name, name));
  added.clear();
  for (const id of ["from", "to"]) {
    byId(`${id}-part`).hidden = !starts;
    byId(id).replaceChildren(...options(starts ? labels : []));
  }
  byId("to").selectedIndex = byId("to").length - 1;
  byId("end-part").hidden = starts || labels.length <= GROUPS;
  byId("add-part").hidden = starts && !lines;
  byId("add").replaceChildren(new Option("a group…"), ...options(lines ?? (starts ? [] : labels)));
}

// A group of one cluster has no interval.
function cellsOf(found, k) {
  return found.shares[k].map((share, at) => {
    const [group, margin] = [found.kept?.[k][at] ?? at, found.margins[k][at]];
    const low = margin === null ? null : Math.max(0, share - margin);
    const high = margin === null ? null : Math.min(1, share + margin);
    const [label, line, documents] = ["labels", "lines", "documents"].map((n) => found[n]?.[group]);
    const interval = margin === null ? "no interval" : `${percent(low)} to ${percent(high)}`;
    const name = line ? `${label}, ${line}` : label;
    const [texts, leftOut] = [found.texts[k][at], found.leftOut[group]];
    const counts = [texts, documents, found.noTopic[group], leftOut];
    const main = `the main topic in ${count(texts)} of ${counted(documents, "document")}`;
    const hint = `${name}: ${percent(share)} (${interval}), ${main}`;
    const start = found.starts?.[group];
    return { label, line, start, documents, counts, leftOut, value: share, low, high, hint };
  });
}

function show() {
  const found = current();
  const { cells, draw, note } = (found.starts ? overTime : byGroup)(
    found,
    cellsOf(found, view.chosen),
  );
  const lone = !found.untested && cells.filter((cell) => cell.low === null).length;
  const leftOut = cells.reduce((sum, cell) => sum + cell.leftOut, 0);
  const units = found.cluster ? `clustered by ${found.cluster}` : "with documents taken as independent";
  const unit = found.cluster ? `a single ${found.cluster}` : "a single document";
  const drawn = found.lines ? "point" : found.starts ? "period" : "group";
  const names = [found.column, ...(found.lines ? [found.by.slice(found.column.length + 5)] : [])];
  figure.show({
    heading: `Share by ${viewName(found)}`,
    title: `Share of topic ${numberedName(view.chosen)} by ${viewName(found)}`,
    caption: sentences(
      note,
      `${found.untested ?? `95% confidence intervals, ${units}. They ${found.refits}`}.`,
      lone && `No interval for ${counted(lone, drawn)} with ${unit}.`,
      found.undated && `Left out: ${counted(found.undated, "document")} without a date.`,
      leftOut && `Left out: ${counted(leftOut, "document")} with no usable word.`,
    ),
    draw,
    table: () => ({
      columns: [
        ...names.map((name) => [name]),
        ...["share", "low", "high"].map((name) => [name, precise]),
        ...["texts", "group_total", "no_topic", "left_out"].map((name) => [name, count]),
      ],
      rows: cells.map(({ label, line, counts, value, low, high }) => {
        const numbers = [value, low, high].map((number) => number && Number(number.toFixed(5)));
        return [...[label, line].slice(0, names.length), ...numbers, ...counts];
      }),
    }),
  });
  byId("added").replaceChildren(...[...added].map(remover));
}

function remover(name) {
  const onclick = () => {
    added.delete(name);
    byId("add").focus();
    show();
  };
  return element("button", { onclick, ariaLabel: `Remove ${name}` }, `${name} ×`);
}

function byGroup(found, all) {
  const end = byId("end").value;
  all.sort((a, b) => b.value - a.value);
  let cells = { highest: all.slice(0, GROUPS), lowest: all.slice(-GROUPS), all }[end];
  if (added.size) cells = all.filter((cell) => added.has(cell.label));
  const which = added.size ? "Your choice of" : `The ${end === "lowest" ? end : "highest"}`;
  const note = sentences(
    cells.length < found.groups &&
      `${which} ${count(cells.length)} of ${count(found.groups)} groups.`,
    found.kept && `The page holds only this topic's highest ${count(all.length)}.`,
    "Each has its number of documents in brackets.",
  );
  const { colour } = data.topics[view.chosen];
  const rows = cells.map((cell) => {
    const label = `${cell.label} (${count(cell.documents)})`;
    return { ...cell, label, colour, hollow: cell.low === null };
  });
  return {
    cells,
    note,
    draw: (width) => rowChart(width, rows, { axis: AXIS, format: percent, tick }),
  };
}

function overTime(found, all) {
  const starts = [...new Set(found.starts)];
  const [from, to] = ["from", "to"].map((id) => starts[byId(id).selectedIndex]).sort();
  const chosen = all.filter((cell) => !added.size || added.has(cell.line));
  const cells = chosen.filter((cell) => from <= cell.start && cell.start <= to);
  const yearly = ["year", "decade"].includes(found.period);
  const points = cells.map((cell) => {
    const x = yearly ? Number(cell.start.slice(0, 4)) : Date.parse(cell.start);
    return { ...cell, x, y: cell.value, label: yearly ? null : cell.label };
  });
  const colour = found.lines ? null : data.topics[view.chosen].colour;
  const lines = [...Map.groupBy(points, (point) => point.line)].map(([name, points]) => {
    return { name, colour, points };
  });
  const axes = { across: found.column, up: AXIS, format: tick, fromZero: true };
  const empty = (width) => rowChart(width, [], { axis: AXIS, format: percent });
  const note = !cells.length && "No document is of these groups and periods.";
  return { cells, note, draw: cells.length ? (width) => lineChart(width, lines, axes) : empty };
}
