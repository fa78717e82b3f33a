import {
  ACCENT,
  caption,
  GREY,
  GRID,
  scale,
  shape,
  sheet,
  textWidth,
  ticks,
  wrapped,
} from "./svg.js";

const COLOURS = [ACCENT, "#d55e00", "#009e73", "#b0589a", "#c79100", "#3fa5dc", "#555", "#7a4b1e"];
const DASHES = ["none", "6 3", "2 2", "8 2 2 2"]; // for print in grey
const HEIGHT = 300;

// A line has `points`, and may have a `name` and a `colour`. A point has `x` and `y`, and may have
// `low`, `high`, a `hint`, and a `label` for the axis. The line breaks before one that is `apart`.
// `mark` is an x to draw a rule at.
export function lineChart(width, lines, { across, up, format, fromZero, log, mark }) {
  const points = lines.flatMap((line) => line.points);
  const range = (values) => [
    values.reduce((a, b) => Math.min(a, b)),
    values.reduce((a, b) => Math.max(a, b)),
  ];
  const heights = points.flatMap((point) => [point.y, point.low ?? point.y, point.high ?? point.y]);
  const [low, high] = range(fromZero ? [0, ...heights] : heights);
  const levels = ticks(low, high, 6);
  const left = 28 + Math.max(0, ...levels.map((level) => textWidth(format(level))));
  const { keys, top } = legend(lines, left, width);
  const bottom = top + HEIGHT;
  const warp = log ? Math.log : Number;
  const [first, last] = range(points.map((point) => point.x));
  const linear = scale(warp(first), warp(last), left + 4, width - 18);
  const [x, y] = [(value) => linear(warp(value)), scale(low, high, bottom, top)];

  const grey = (anchor) => ({ "text-anchor": anchor, fill: GREY });
  const grid = levels.map((level) => [
    shape("path", { d: `M${left} ${y(level)}H${width}`, stroke: level ? GRID : "#98a2b0" }),
    caption(format(level), left - 6, y(level), grey("end")),
  ]);
  const below = labels(points, first, last, x, width).map(([at, text]) => [
    shape("path", { d: `M${x(at)} ${bottom}v4`, stroke: "#98a2b0" }),
    caption(text, Math.min(x(at), width - textWidth(text) / 2), bottom + 14, grey("middle")),
  ]);
  const rule = { d: `M${x(mark)} ${top}V${bottom}`, stroke: GREY, "stroke-dasharray": "2 3" };
  return sheet(
    width,
    bottom + 44,
    [grid, below, keys].flat(),
    mark && shape("path", rule),
    lines.map((line, at) => drawn(line, pen(line, at), x, y)),
    caption(across, (left + width) / 2, bottom + 34, grey("middle")),
    caption(up, -(top + bottom) / 2, 8, { ...grey("middle"), transform: "rotate(-90)" }),
  );
}

const pen = (line, at) => ({
  stroke: line.colour ?? COLOURS[at % COLOURS.length],
  "stroke-dasharray": DASHES[at % DASHES.length],
  "stroke-width": 1.8,
  fill: "none",
});

function legend(lines, left, width) {
  let [x, y] = [left, 8];
  if (!lines[0].name) return { keys: [], top: y };
  const keys = lines.map((line, at) => {
    const name = wrapped(line.name, width - left - 28);
    const needed = name.length > 1 ? width : 42 + textWidth(line.name);
    if (x > left && x + needed > width + 14) [x, y] = [left, y + 17];
    const key = [
      shape("path", { d: `M${x} ${y}h22`, ...pen(line, at) }),
      caption(name, x + 27, y + 7 * (name.length - 1), { class: "name" }),
    ];
    [x, y] = [x + needed, y + 14 * (name.length - 1)];
    return key;
  });
  return { keys, top: y + 18 };
}

// Round numbers, unless the points have labels: then as many of those as have room.
function labels(points, first, last, x, width) {
  if (!points[0].label) {
    const round = ticks(first, last, width / 70).filter(
      (at) => Math.abs(at - Math.round(at)) < 1e-6,
    );
    return round.map((at) => [at, `${Math.round(at)}`]);
  }
  let free = -Infinity;
  return [...new Map(points.map((point) => [point.x, point.label]))]
    .sort((a, b) => a[0] - b[0])
    .filter(([at, text]) => {
      if (x(at) < free) return false;
      free = x(at) + 1.5 * textWidth(text) + 10;
      return true;
    });
}

// The band breaks off at a point that has no interval.
function drawn({ points }, stroke, x, y) {
  const path = (some, key) => some.map((p) => `${x(p.x).toFixed(1)} ${y(p[key]).toFixed(1)}`);
  const unbroken = (all) => {
    const stretches = [[]];
    for (const point of all) {
      if (!point || point.apart) stretches.push([]);
      if (point) stretches.at(-1).push(point);
    }
    return stretches.filter((some) => some.length);
  };
  const pieces = unbroken(points);
  const bands = unbroken(points.map((point) => point.low != null && point)).map((some) => {
    const d = `M${[...path(some, "low"), ...path(some, "high").reverse()].join("L")}Z`;
    const edge = some.length > 1 ? {} : { stroke: stroke.stroke, "stroke-width": 5 };
    return shape("path", { d, class: "band", fill: stroke.stroke, opacity: 0.2, ...edge });
  });
  const dots = points.map((point) => {
    const lone = point.low === null;
    const isAlone = pieces.some((some) => some.length === 1 && some[0] === point);
    const seen = isAlone || points.length < 30 || (lone && points.length < 120);
    const fill = !seen ? "none" : lone ? "#fff" : stroke.stroke;
    const look = { r: seen ? 3 : 6, fill, stroke: seen ? stroke.stroke : "none" };
    const place = { cx: x(point.x), cy: y(point.y), "pointer-events": "all" };
    return shape("circle", { ...place, ...look }, point.hint && shape("title", {}, point.hint));
  });
  const d = pieces.map((some) => `M${path(some, "y").join("L")}`).join("");
  const line = shape("path", { d, class: "line", ...stroke });
  return shape("g", {}, bands, line, dots);
}
