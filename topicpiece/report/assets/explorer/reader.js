// Documents, with words marked.
import { data, element } from "../dom.js";
import { count, percent } from "./format.js";
import { latest } from "./source.js";
import { announce, listen, topicLink, view } from "./state.js";

const [A_PAGE, FOLDED] = [5, 900];

listen("picked", () => {
  for (const box of document.querySelectorAll(".pick"))
    box.checked = view.picked.has(Number(box.value));
});

function marked(text, spans, from, to) {
  const parts = [from ? "…" : ""];
  let done = from;
  for (const [start, end] of spans.filter((span) => span[0] >= from && span[1] <= to)) {
    parts.push(text.slice(done, start), element("mark", {}, text.slice(start, end)));
    done = end;
  }
  return [...parts, text.slice(done, to), to < text.length ? "…" : ""];
}

// A long text is folded to its start or, with `seek`, to its first mark. A `bare` one has no links.
export function quotation(document, marker, { share, seek, bare, folded = FOLDED } = {}) {
  const { text, cut, cells, shares, main, place } = document;
  const spans = marker(text);
  const atSpace = (at) => at + Math.max(text.slice(at, at + 30).search(/\s/), 0);
  const long = text.length > 1.3 * folded;
  const from = long && seek && spans[0]?.[1] > folded ? atSpace(spans[0][0] - 200) : 0;
  const to = long ? Math.min(atSpace(from + folded), text.length) : text.length;
  const body = element("p", { dir: "auto", className: "text" });
  const button = element("button", { type: "button", className: "controls fold", hidden: !long });
  const show = (whole) => {
    body.replaceChildren(...marked(text, spans, ...(whole ? [0, text.length] : [from, to])));
    button.textContent = whole ? "Fold" : "Read all";
    button.onclick = () => show(!whole);
  };
  show(false);

  const about = [place, ...cells.flatMap((cell, at) => (cell ? `${data.cells[at]} ${cell}` : []))];
  if (share) about.push(`share ${percent(share)}`);
  if (main < 0) about.push(shares.length ? "fits no topic" : "has no shares");
  if (cut) about.push("only its beginning is in this page");
  const foot = element("p", { className: "note source" }, about.join(" · "), " ", button);
  if (bare) return element("blockquote", {}, body, foot);
  const topics = shares
    .filter(([, part], at) => !share && (!at || part >= 0.1))
    .map(([k, part]) => element("span", { className: "chip" }, topicLink(k), ` ${percent(part)}`));
  const links = element("p", { className: "note" }, ...topics);
  (topics.length ? links : foot).append(...actions(document));
  return element("blockquote", {}, body, foot, links);
}

function actions(document) {
  if (!data.served || data.served.readOnly) return [];
  const { row, place } = document;
  const onchange = ({ target }) => {
    view.picked[target.checked ? "add" : "delete"](row);
    announce("picked");
  };
  const box = { type: "checkbox", className: "pick", value: row, onchange };
  const pick = element("input", {
    ...box,
    checked: view.picked.has(row),
    ariaLabel: `Select ${place}`,
  });
  const onclick = () => announce("moving", document);
  const move = element(
    "button",
    { className: "move", onclick, ariaLabel: `Move ${place}` },
    "Move…",
  );
  return [
    element("span", { className: "actions controls" }, element("label", {}, "Select", pick), move),
  ];
}

// A few of `total` at a time. `more(first)` gives what `quotes` needs, as `opening` is for its own.
export function pager(total, opening, more, quotes) {
  const list = element("div", {});
  const status = element("span", { className: "note", role: "status" });
  const [back, on] = ["Previous", "Next"].map((name) => element("button", {}, name));
  const show = (answer, first) => {
    const last = Math.min(first + A_PAGE, total);
    list.replaceChildren(...quotes(answer).slice(0, A_PAGE));
    status.textContent = `${count(first + 1)} to ${count(last)} of ${count(total)}`;
    // Not `disabled`, which would take the focus away at the last page.
    [back.ariaDisabled, on.ariaDisabled] = [first === 0, last === total];
    back.onclick = () => first > 0 && turn(first - A_PAGE);
    on.onclick = () => last < total && turn(last);
  };
  const turn = latest(more, show);
  show(opening, opening.first ?? 0);
  const hidden = total <= A_PAGE;
  return [element("p", { className: "pager controls", hidden }, back, on, status), list];
}
