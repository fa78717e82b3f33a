// The drawing of the map.
import { data } from "../../dom.js";
import { plainName, view } from "../state.js";
import { caption, INK, shape, sheet, textWidth, wrapped } from "./svg.js";

const [MARGIN, TALLEST, WIDEST_STEP, LABEL_WIDTH] = [22, 620, 18, 112];

// A narrow screen gets the map upright. `step` is the distance between neighbours.
export function projection({ dots, centres }, width, zoom) {
  const bounds = [0, 1].map((axis) => {
    const values = [...dots, ...centres].map((point) => point[axis]);
    return { low: Math.min(...values), size: Math.max(...values) - Math.min(...values) || 1 };
  });
  const [across, down] = width < 520 ? [1, 0] : [0, 1];
  const fitting = [(width - 2 * MARGIN) / bounds[across].size, TALLEST / bounds[down].size];
  const step = zoom * Math.min(...fitting, WIDEST_STEP);
  const left = (zoom * width - step * bounds[across].size) / 2;
  const at = (point) => [
    left + step * (point[across] - bounds[across].low),
    zoom * MARGIN + step * (point[down] - bounds[down].low),
  ];
  const height = Math.round(step * bounds[down].size + 2 * zoom * MARGIN);
  return { at, step, width: zoom * width, height };
}

// `live` is for the screen, which shows the chosen topic and what a search found.
export function islands({ dots, topics, centres }, { at, step, width, height }, live) {
  const paths = data.topics.map(() => ({ all: "", lit: "" }));
  dots.forEach((dot, place) => {
    const mark = `M${at(dot).map((value) => value.toFixed(1))}h.01`;
    paths[topics[place]].all += mark;
    if (!live || (view.dots?.has(place) ?? true)) paths[topics[place]].lit += mark;
  });
  // A stroke of no length with round ends is a dot, and one path draws a topic's thousands fast.
  const layer = (key, size, opacity) => {
    const pen = { class: key, "stroke-width": size * step, "stroke-linecap": "round", opacity };
    const drawn = paths.map((path, k) =>
      shape("path", { d: path[key], stroke: data.topics[k].colour }),
    );
    return shape("g", pen, drawn);
  };
  return sheet(
    width,
    height,
    layer("all", 2.3, 0.13),
    layer("lit", 0.74, 1),
    names(centres.map(at), width, height, live),
  );
}

// The largest topics first, each by its first term. Those that then have room get their second.
function names(centres, width, height, live) {
  const { topics: all } = data;
  const first = (k) => (live && k === view.chosen) + (live && Boolean(view.topics?.has(k)));
  const order = [...all.keys()].sort((a, b) => first(b) - first(a) || all[b].share - all[a].share);
  const largest = Math.max(...all.map((topic) => topic.share));
  const room = (width * height) / all.length;
  const placed = new Map();
  for (const terms of room < 9000 ? [1] : [1, 2]) {
    for (const k of order) {
      const size = Math.round((room < 12000 ? 9.3 : 11) + 3 * Math.sqrt(all[k].share / largest));
      const { label, model_labelled: byModel } = all[k];
      const parts = label ? [label + (byModel ? "*" : "")] : plainName(k).split(", ");
      const lines = parts.slice(0, terms).flatMap((term) => wrapped(term, LABEL_WIDTH, size, 700));
      const w = Math.max(...lines.map((line) => textWidth(line.trim(), size, 700))) + 6;
      const h = 1.15 * size * lines.length + 3;
      const [x, y] = centres[k];
      const inside = Math.min(Math.max(x, w / 2), width - w / 2);
      const others = [...placed].flatMap(([other, box]) => (other === k ? [] : box));
      const box = [0, -9, 9]
        .map((shift) => ({ x: inside, y: y + shift, w, h, lines, size }))
        .find((tried) => !others.some((other) => overlap(tried, other)));
      if (box) placed.set(k, box);
    }
  }
  return [...placed].map(([k, box]) => nameplate(k, box, live && k === view.chosen));
}

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.w + b.w) / 2 && Math.abs(a.y - b.y) < (a.h + b.h) / 2;

function nameplate(k, { x, y, w, h, lines, size }, chosen) {
  const plate = {
    x: x - w / 2,
    y: y - h / 2,
    width: w,
    height: h,
    rx: 4,
    opacity: chosen ? 0.9 : 0.78,
  };
  const font = { "text-anchor": "middle", "font-size": size, "font-weight": 700 };
  return shape(
    "g",
    { class: "name", "data-place": k },
    shape("rect", { ...plate, fill: chosen ? INK : "#fff" }),
    caption(lines, x, y, { ...font, fill: chosen ? "#fff" : INK }),
  );
}
