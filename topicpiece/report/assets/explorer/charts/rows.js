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

// A bar or a point beside each name. A row has a `label` and a `value`, and may have `low`, `high`,
// `hollow`, a `colour` and a `hint`. `format` writes its value, and also gets the row.
export function rowChart(width, rows, { axis, format, tick = format, bars = false }) {
  const widest = (texts) => Math.max(0, ...texts.map((text) => textWidth(text)));
  const left = Math.min(widest(rows.map((row) => row.label)) + 1, 0.42 * width) + 10;
  const right = width - widest(rows.map((row) => format(row.value, row))) - 12;
  const ends = rows.flatMap((row) => [row.value, row.low ?? 0, row.high ?? 0]);
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const x = scale(low, high, left + (low < 0 ? 5 : 0), right);

  let bottom = 2;
  const drawn = rows.map((row) => {
    const lines = wrapped(row.label, left - 10);
    const height = 6 + 14 * lines.length;
    const y = bottom + height / 2;
    bottom += height;
    return shape(
      "g",
      { class: "row" },
      row.hint && shape("title", {}, row.hint),
      caption(lines, left - 8, y, { "text-anchor": "end", class: "name" }),
      bars ? bar(row, x, y) : point(row, x, y),
      caption(format(row.value, row), width - 1, y, {
        "text-anchor": "end",
        fill: GREY,
        class: "value",
      }),
    );
  });
  const grid = ticks(low, high, (right - left) / 50).map((value) => [
    shape("path", { d: `M${x(value)} 0V${bottom + 3}`, stroke: value ? GRID : "#98a2b0" }),
    caption(tick(value), x(value), bottom + 13, { "text-anchor": "middle", fill: GREY }),
  ]);
  const name = wrapped(axis, 2 * (width - (left + right) / 2));
  const middle = { "text-anchor": "middle", fill: GREY };
  const title = caption(name, (left + right) / 2, bottom + 24 + 7 * name.length, middle);
  return sheet(width, bottom + 27 + 14 * name.length, grid, drawn, title);
}

function bar({ value, colour = ACCENT }, x, y) {
  return shape("rect", {
    x: x(0),
    y: y - 7,
    width: x(value) - x(0),
    height: 14,
    rx: 2,
    fill: colour,
  });
}

function point({ value, low, high, hollow, colour = ACCENT }, x, y) {
  const stroke = { stroke: colour, "stroke-width": 1.6 };
  return [
    low != null && shape("path", { d: `M${x(low)} ${y}H${x(high)}`, class: "interval", ...stroke }),
    shape("circle", { cx: x(value), cy: y, r: 3.6, fill: hollow ? "#fff" : colour, ...stroke }),
  ];
}
