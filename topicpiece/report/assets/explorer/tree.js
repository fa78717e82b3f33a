import { data } from "../dom.js";
import { caption, GREY, shape, sheet, wrapped } from "./charts/svg.js";
import { Figure } from "./figure.js";
import { percent } from "./format.js";
import { latest, source } from "./source.js";
import { addressOf, goTo, keepShown, listen, nameOf, numberedName, onPlainClick } from "./state.js";

const [COLUMN, GAP, INDENT, BAR, NUMBER] = [330, 28, 16, 40, 46];
const LINE = { stroke: "#b4bcc8", fill: "none" };
const isTopic = (node) => "topic" in node;
const total = (node) =>
  node.children.reduce((sum, child) => sum + total(child), data.topics[node.topic]?.share ?? 0);
let tree = null;

export function startTree() {
  const figure = new Figure("tree", "h2");
  const take = (answer) => {
    tree = answer;
    show(figure);
  };
  const forget = (trouble) => {
    tree = null;
    figure.wait(trouble, "Tree of the topics");
  };
  keepShown(latest(source.tree, take, forget), "recounted");
  listen("edited", () => tree && show(figure));
}

function show(figure) {
  const branches = "A branch has the words that its topics share, and their total share.";
  const inner =
    "A topic holds what the documents of all those under it have in common. Bars are the topics' own shares.";
  const caption = tree.own
    ? `The model's own tree. ${"branches" in data.topics[0] ? branches : inner}`
    : `Topics are grouped if they use the same words and occur in the same documents. ${branches}`;
  const columns = [["branch"], ["topic", String], ["label"], ["share", percent]];
  const about = { unit: "mean share of a document, from 0 to 1" };
  const table = () => ({ about, columns, rows: tree.nodes.flatMap((node) => listed(node, [])) });
  const paperWidth = Math.max(700, 115 * Math.sqrt(data.topics.length)); // for a page's shape
  figure.show({ title: "Tree of the topics", caption, width: 1200, paperWidth, draw, table });
}

function listed(node, path) {
  const topic = data.topics[node.topic];
  const name = topic ? nameOf(node.topic) : node.words.join(", ");
  const own = topic ? [[path.join(" / "), topic.topic, name, topic.share]] : [];
  return [...own, ...node.children.flatMap((child) => listed(child, [...path, name]))];
}

// The main branches stand in columns, each in the shortest. A lone root goes above them all.
function draw(width, still) {
  const [root, ...others] = tree.nodes;
  const crowned = !others.length && root.children.length > 0;
  const nodes = (crowned ? root.children : tree.nodes).toSorted((a, b) => total(b) - total(a));
  const across = Math.max(
    1,
    Math.min(nodes.length, Math.floor((width + GAP) / (COLUMN + GAP - 10))),
  );
  const each = Math.min((width + GAP) / across - GAP, 560);
  const top = crowned && branch({ ...root, children: [] }, 0, 0, each, still);
  const heights = Array(across).fill(crowned ? top.bottom + 12 : 0);
  const drawn = nodes.map((node) => {
    const column = heights.indexOf(Math.min(...heights));
    const left = column * (each + GAP);
    const made = branch(node, left + (crowned ? INDENT : 0), heights[column], left + each, still);
    const stem = `M6 ${top.middle + 5}V${top.bottom + 6}H${left + 6}V${made.middle}h${INDENT - 6}`;
    heights[column] = made.bottom + 12;
    return [crowned && shape("path", { d: stem, ...LINE }), made.drawing];
  });
  return sheet(width, Math.max(...heights), drawn, top.drawing);
}

function branch(node, left, top, right, still) {
  const weight = node.children.length ? 700 : 400;
  const name = isTopic(node) ? numberedName(node.topic) : node.words.join(", ");
  const lines = wrapped(
    name,
    right - left - INDENT - NUMBER - (isTopic(node) ? BAR : 0) - 6,
    12.5,
    weight,
  );
  const middle = top + 12;
  let bottom = top + 10 + 14 * lines.length;
  const text = caption(lines, left + INDENT, (top + bottom) / 2, {
    "font-size": 12.5,
    "font-weight": weight,
  });
  const share = isTopic(node) ? data.topics[node.topic].share : total(node);
  const number = caption(percent(share), right, middle, {
    "text-anchor": "end",
    fill: GREY,
    "font-weight": weight,
  });
  const row = { x: left, y: top, width: right - left, height: bottom - top };
  const own = isTopic(node)
    ? leaf(node.topic, row, still, text, number)
    : [shape("circle", { cx: left + 6, cy: middle, r: 3, fill: GREY }), text, number];
  const below = node.children.map((child) => {
    const made = branch(child, left + INDENT, bottom, right, still);
    bottom = made.bottom;
    const stem = `M${left + 6} ${middle}V${made.middle}h${INDENT}`;
    return [shape("path", { d: stem, ...LINE }), made.drawing];
  });
  return { drawing: shape("g", { class: "branch" }, below, own), middle, bottom };
}

function leaf(k, row, still, ...texts) {
  const { colour: fill, share } = data.topics[k];
  const largest = Math.max(...data.topics.map((topic) => topic.share));
  const length = Math.max(1, (BAR * share) / largest);
  const parts = [
    shape("rect", { ...row, fill: "none", "pointer-events": "all" }),
    shape("circle", { cx: row.x + 6, cy: row.y + 12, r: 5, fill }),
    shape("rect", {
      x: row.x + row.width - NUMBER - BAR,
      y: row.y + 8,
      width: length,
      height: 8,
      rx: 2,
      fill,
    }),
    ...texts,
  ];
  if (still) return parts;
  const link = shape("a", { href: addressOf(k) }, parts);
  link.onclick = onPlainClick(() => goTo(k));
  return link;
}
