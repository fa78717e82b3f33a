// The chosen topic's share by group or by period.
import { byId, data, element } from "../dom.js";
import { lineChart } from "./charts/lines.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { brief, count, counted, percent, sentences } from "./format.js";
import { latest, source } from "./source.js";
import { keepShown, listen, numberedName, view } from "./state.js";
import { aboutTopic } from "./topic.js";

const [GROUPS, ORDERED, LINES, FIRST_LINES] = [15, 30, 8, 4];
const AXIS = "mean share of a document";
const tick = (share) => `${brief(100 * share)}%`;
const precise = (share) => `${(100 * share).toFixed(2)}%`;
const added = new Set(); // the groups or the lines that the reader chose
let figure;
let found = null; // the chosen topic's shares in the chosen view
let offered; // the view whose groups are in the lists

export function startPrevalence() {
  figure = new Figure("prevalence");
  figure.canvas.before(byId("by").closest("p")); // where a taller drawing does not move it
  const ask = () => data.prevalence.length && source.shares(byId("by").selectedIndex, view.chosen);
  const load = latest(ask, take, (trouble) => {
    found = null;
    figure.wait(trouble);
  });
  byId("by").onchange = () => load();
  for (const id of ["from", "to", "end"]) byId(id).onchange = show;
  byId("add").onchange = ({ target }) => {
    if (target.selectedIndex) added.add(target.value);
    if (found?.lines && added.size > LINES) added.delete([...added][0]);
    target.selectedIndex = 0;
    show();
  };
  keepShown(offerViews, "recounted");
  keepShown(load, "chosen", "recounted");
  listen("edited", show);
}

function viewName({ by, column, period }) {
  const plain = !period || column.toLowerCase() === period;
  return plain ? by : `${column} (${period}s)${by.slice(column.length)}`;
}

// A list keeps its choice, if it still has it.
function offer(id, names, usual = 0) {
  const at = names.indexOf(byId(id).value);
  byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
  byId(id).selectedIndex = at < 0 ? usual : at;
}

function offerViews() {
  byId("prevalence-part").hidden = !data.prevalence.length;
  offer("by", data.prevalence.map(viewName));
}

function take(answer) {
  if (!answer) return;
  found = answer;
  const { starts, labels, lines, groups, numeric } = found;
  if (offered !== viewName(found)) {
    offered = viewName(found);
    added.clear();
    for (const id of ["from", "to"]) byId(id).replaceChildren();
    byId("end").value = numeric && groups <= ORDERED ? "in their order" : "highest";
  }
  const periods = [...new Set(starts ? labels : [])];
  offer("from", periods);
  offer("to", periods, periods.length - 1);
  byId("from-part").hidden = byId("to-part").hidden = !starts;
  byId("end-part").hidden = Boolean(starts);
  byId("add-part").hidden = starts && !lines;
  const own = found.kept?.toSorted((a, b) => a - b).map((group) => labels[group]) ?? labels;
  const names = lines ? [...new Set(lines)].sort() : starts ? [] : own;
  byId("add").replaceChildren(new Option("a group…"), ...names.map((n) => new Option(n, n)));
  show();
}

// A group of one cluster has no interval.
function cellsOf(found) {
  return found.shares.map((share, at) => {
    const [group, margin] = [found.kept?.[at] ?? at, found.margins[at]];
    const low = margin === null ? null : Math.max(0, share - margin);
    const high = margin === null ? null : Math.min(1, share + margin);
    const [label, line, documents] = ["labels", "lines", "documents"].map((n) => found[n]?.[group]);
    const interval = margin === null ? "no interval" : `${percent(low)} to ${percent(high)}`;
    const name = line ? `${label}, ${line}` : label;
    const [texts, leftOut] = [found.texts[at], found.leftOut[group]];
    const counts = [texts, documents, found.noTopic[group], leftOut];
    const main = `the main topic in ${count(texts)} of ${counted(documents, "document")}`;
    const hint = `${name}: ${percent(share)} (${interval}), ${main}`;
    const start = found.starts?.[group];
    return { group, label, line, start, documents, counts, leftOut, value: share, low, high, hint };
  });
}

function show() {
  if (!found) return;
  const { cells, draw, note } = (found.starts ? overTime : byGroup)(found, cellsOf(found));
  const lone = !found.untested && cells.filter((cell) => cell.low === null).length;
  const leftOut = cells.reduce((sum, cell) => sum + cell.leftOut, 0);
  const units = found.cluster
    ? `clustered by ${found.cluster}`
    : "with documents taken as independent";
  const unit = found.cluster ? `a single ${found.cluster}` : "a single document";
  const drawn = found.lines ? "point" : found.starts ? "period" : "group";
  const names = [found.column, ...(found.lines ? [found.linesBy] : [])];
  figure.show({
    heading: `Share by ${viewName(found)}`,
    title: `Share of topic ${numberedName(view.chosen)} by ${viewName(found)}`,
    caption: sentences(
      note,
      `${found.untested ?? `95% confidence intervals, ${units}. They ${found.refits}`}.`,
      lone && `No interval for ${counted(lone, drawn)} with ${unit}.`,
      found.undated && `Left out: ${counted(found.undated, "document")} without a date.`,
      leftOut &&
        `Left out: ${counted(leftOut, "document")} with no usable word${data.metrics.dropped ? ", or on a dropped topic" : ""}.`,
    ),
    draw,
    table: () => ({
      about: { ...aboutTopic(view.chosen), unit: `${AXIS}, from 0 to 1, with its 95% interval` },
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
  // Of very many groups, the file has only as many of the lowest as of the highest.
  const most = found.kept ? Math.min(GROUPS, all.length / 2) : GROUPS;
  let cells = { highest: all.slice(0, most), lowest: all.slice(-most) }[end] ?? all;
  if (added.size) cells = all.filter((cell) => added.has(cell.label));
  if (end === "in their order") cells.sort((a, b) => a.group - b.group);
  const ends = end === "highest" || end === "lowest" ? end : "highest and lowest";
  const which = added.size ? "A choice of" : `The ${ends}`;
  const note = sentences(
    cells.length < found.groups &&
      `${which} ${count(cells.length)} of ${count(found.groups)} groups.`,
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
  const names = linesShown(all);
  const cells = all.filter(
    (cell) => names.has(cell.line) && from <= cell.start && cell.start <= to,
  );
  const yearly = ["year", "decade"].includes(found.period);
  // In data of every second year, one year without any is no gap.
  const numbers = starts.map((start) => periodNumber(start, found.period));
  const step = Math.min(...numbers.slice(1).map((number, at) => number - numbers[at]));
  const colour = found.lines ? null : data.topics[view.chosen].colour;
  const lines = [...Map.groupBy(cells, (cell) => cell.line)].map(([name, own]) => {
    const points = own.map((cell, at) => {
      const x = yearly ? Number(cell.start.slice(0, 4)) : Date.parse(cell.start);
      const [now, last] = [cell, own[at - 1] ?? cell].map((c) =>
        periodNumber(c.start, found.period),
      );
      const label = yearly ? null : cell.label;
      return { ...cell, x, y: cell.value, label, apart: now - last > step };
    });
    return { name, colour, points };
  });
  const axes = { across: found.column, up: AXIS, format: tick, fromZero: true };
  const empty = (width) => rowChart(width, [], { axis: AXIS, format: percent });
  const every = new Set(found.lines).size;
  const which = added.size
    ? `A choice of ${names.size}`
    : `The ${names.size} with the most documents,`;
  const note = cells.length
    ? names.size < every && `${which} of ${count(every)} groups.`
    : "No document is of these groups and periods.";
  return { cells, note, draw: cells.length ? (width) => lineChart(width, lines, axes) : empty };
}

// Those that the reader chose, or all if they are few, or else the largest.
function linesShown(cells) {
  if (added.size) return added;
  const sizes = new Map();
  for (const { line, documents } of cells) sizes.set(line, (sizes.get(line) ?? 0) + documents);
  const names = [...sizes.keys()].sort((a, b) => sizes.get(b) - sizes.get(a));
  return new Set(names.length > LINES ? names.slice(0, FIRST_LINES) : names);
}

// Periods that follow each other differ by the same.
function periodNumber(start, period) {
  const day = new Date(start);
  return ["day", "week"].includes(period)
    ? day.getTime()
    : 12 * day.getUTCFullYear() + day.getUTCMonth();
}
