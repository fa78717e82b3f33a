import { byId, data, element } from "../dom.js";
import { islands, projection } from "./charts/islands.js";
import { INK, shape } from "./charts/svg.js";
import { Figure } from "./figure.js";
import { count, percent, sentences } from "./format.js";
import { topicMarker } from "./matching.js";
import { quotation } from "./reader.js";
import { latest, source } from "./source.js";
import { choose, keepShown, listen, nameOf, topicLink, view } from "./state.js";

const [ZOOMS, REACH] = [[1, 2, 4], 14];
const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ring = shape("circle", { fill: "none", stroke: INK, "stroke-width": 2, class: "ring" });
let figure;
let map = null;
let projected;
let zoom = 0;
let held = null; // the dot that was clicked, which comes back when the pointer leaves
let pointed = null;
let lastCentres = new Map(); // by the topics' numbers

export function startMap() {
  const zoomer = (name, sign, step) =>
    element("button", { ariaLabel: name, onclick: () => zoomBy(step) }, sign);
  const tools = [zoomer("Zoom in", "+", 1), zoomer("Zoom out", "−", -1)];
  figure = new Figure("map", "h2", element("span", { className: "save controls zoom" }, ...tools));
  const { canvas } = figure;
  Object.assign(canvas, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "The map. The arrow keys go from dot to dot, and Enter chooses a dot's topic",
    onkeydown: onKey,
  });
  canvas.onpointermove = (event) =>
    map && event.pointerType === "mouse" && point(nearest(event) ?? held);
  canvas.onpointerleave = () => map && point(held);
  canvas.onclick = (event) => {
    const name = event.target.closest(".name");
    const place = name || !map ? null : nearest(event);
    if (name) choose(Number(name.dataset.place));
    if (place === null) return;
    held = place;
    choose(map.topics[place]);
  };
  byId("release").onclick = () => {
    canvas.focus({ preventScroll: true });
    hold(null);
  };
  keepShown(latest(source.map, take, forget), "recounted");
  listen("chosen", () => {
    if (map?.topics[held] !== view.chosen) held = null;
  });
  for (const name of ["chosen", "searched", "edited"]) listen(name, show);
}

function forget(trouble) {
  [map, held] = [null, null];
  showPointed(null);
  figure.wait(trouble, "Map of the documents");
}

// The layout has no left or right of its own, so after an edit it is turned to match the last one.
function take({ dots, centres, ...others }) {
  const signs = [0, 1].map((axis) => {
    const before = (k) => lastCentres.get(data.topics[k].topic)?.[axis] ?? 0;
    return centres.reduce((sum, centre, k) => sum + centre[axis] * before(k), 0) < 0 ? -1 : 1;
  });
  const turned = (points) => points.map(([x, y]) => [signs[0] * x, signs[1] * y]);
  map = { ...others, dots: turned(dots), centres: turned(centres) };
  lastCentres = new Map(map.centres.map((centre, k) => [data.topics[k].topic, centre]));
  show();
}

function show() {
  if (!map) return;
  const { dots, topics, rows } = map;
  const all = data.metrics.corpus.documents;
  const sample =
    dots.length < data.withShares
      ? `a random ${count(dots.length)} of the ${count(all)} documents`
      : `the ${count(dots.length)} documents${dots.length < all ? " that have shares" : ""}`;
  figure.show({
    title: "Map of the documents",
    caption: sentences(
      `A dot for each of ${sample}, on the island of its main topic and drawn towards its others.`,
      "Neighbouring islands are alike, and long distances mean little.",
      data.topics.some((topic) => topic.model_labelled) && "A name with * is model-labelled.",
    ),
    width: 1200,
    paperWidth: 960,
    draw(width, still) {
      if (still) return islands(map, projection(map, width, 1), false);
      projected = projection(map, width, ZOOMS[zoom]);
      byId("map-part").style.setProperty("--height", `${projected.height / ZOOMS[zoom] + 1}px`);
      const drawing = islands(map, projected, true);
      circle(held, drawing);
      return drawing;
    },
    table: () => ({
      columns: [["x", String], ["y", String], ["topic", String], ["label"], ["row", String]],
      rows: dots.map((dot, at) => {
        return [...dot, data.topics[topics[at]].topic, nameOf(topics[at]), rows[at]];
      }),
    }),
  });
  hold(held);
}

function zoomBy(step) {
  if (!map) return;
  zoom = Math.min(Math.max(zoom + step, 0), ZOOMS.length - 1);
  figure.canvas.classList.toggle("zoomed", zoom > 0);
  show();
  centreOn(held === null ? map.centres[view.chosen] : map.dots[held]);
}

function centreOn(dot) {
  const [x, y] = projected.at(dot);
  figure.canvas.scrollTo(x - figure.canvas.clientWidth / 2, y - figure.canvas.clientHeight / 2);
}

// The place of the dot with the least cost, if that is under the limit.
function best(cost, limit = Number.POSITIVE_INFINITY) {
  const costs = map.dots.map((dot) => cost(...projected.at(dot)));
  const least = Math.min(...costs);
  return least < limit ? costs.indexOf(least) : null;
}

function nearest(event) {
  const { left, top } = figure.canvas.firstChild.getBoundingClientRect();
  return best((x, y) => Math.hypot(left + x - event.clientX, top + y - event.clientY), REACH);
}

function onKey(event) {
  if (!map || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") hold(null);
  if (event.key === "Enter" && held !== null) choose(map.topics[held]);
  if (!(event.key in WAYS)) return;
  event.preventDefault();
  const [right, down] = WAYS[event.key];
  const [x0, y0] = projected.at(held === null ? map.centres[view.chosen] : map.dots[held]);
  const next = best((x, y) => {
    if (held === null) return Math.hypot(x - x0, y - y0);
    const [ahead, aside] = [right * (x - x0) + down * (y - y0), down * (x - x0) + right * (y - y0)];
    return ahead > 0 ? ahead + 2 * Math.abs(aside) : Number.POSITIVE_INFINITY;
  });
  hold(next ?? held);
  if (held !== null) centreOn(map.dots[held]);
}

function hold(place) {
  held = place;
  byId("pointed-part").classList.toggle("held", held !== null);
  point(held, true);
}

function point(place, afresh) {
  if (!afresh && place === pointed) return;
  pointed = place;
  circle(place, figure.canvas.firstChild);
  showPointed(place);
}

function circle(place, drawing) {
  ring.remove();
  if (place === null) return;
  ring.setAttribute("transform", `translate(${projected.at(map.dots[place])})`);
  ring.setAttribute("r", 0.4 * projected.step + 2);
  drawing.append(ring);
}

// A document, or else the chosen topic.
const showPointed = latest(
  (place) => place !== null && data.hasTexts && source.dot(place, map.rows[place]),
  (document, place) => {
    const k = place === null ? view.chosen : map.topics[place];
    const topic = data.topics[k];
    if (document) return byId("pointed").replaceChildren(quotation(document, topicMarker(topic)));
    const hint = data.hasTexts ? "Point at a dot to read it, and click to keep it here. " : "";
    byId("pointed").replaceChildren(
      element("h3", {}, topicLink(k)),
      element("p", { className: "note" }, `${percent(topic.share)} of the corpus`),
      element("p", { dir: "auto" }, topic.shown.slice(0, 15).join(", ")),
      element("p", { className: "note" }, `${hint}Zoom in for more names.`),
    );
  },
);
