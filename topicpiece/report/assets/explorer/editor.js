// The controls that make edits, and the bar that saves them.
import { byId, data, element } from "../dom.js";
import { changeEdits, followOtherTabs, newId, outcome } from "./edits.js";
import { saveFile } from "./files.js";
import { counted } from "./format.js";
import { announce, keepShown, numberedName, view } from "./state.js";

// Pasted with a name, these would break a saved figure or turn the text after it.
const UNSHOWN = /[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

export function addEdit(edit) {
  if (JSON.stringify(edit) === JSON.stringify(outcome.edits.at(-1)?.edit)) return; // a double click
  changeEdits((entries) => [...entries, { id: newId(), edit }]);
  announce("edited");
}

function remove({ id }, click) {
  if (click.detail > 1) return; // the next edit has moved under the pointer
  changeEdits((entries) => entries.filter((entry) => entry.id !== id));
  announce("edited");
  if (!click.target.isConnected || !outcome.edits.length)
    byId(outcome.edits.length ? "edit-count" : "topic-part").focus({ preventScroll: true });
}

export function startEditor() {
  const number = () => data.topics[view.chosen].topic;
  const onSubmit = (id, made) => {
    // Not the form's own event, which a notebook's frame does not allow.
    byId(id).querySelector("button").onclick = (event) => {
      event.preventDefault();
      if (byId(id).reportValidity()) addEdit(made());
    };
  };
  const typed = () => byId("label").value.replace(UNSHOWN, " ").trim();
  onSubmit("rename", () => ({ rename: number(), label: typed() }));
  onSubmit("merge", () => ({ merge: [number(), Number(byId("other").value)] }));
  byId("split").onclick = () => addEdit({ split: number() });
  byId("drop").onclick = () => addEdit({ drop: number() });
  byId("undo").onclick = (click) => remove(outcome.edits.at(-1), click);
  byId("save-edits").onclick = save;
  keepShown(showControls, "chosen", "edited");
  keepShown(showList, "edited");
  followOtherTabs(() => announce("edited"));
}

function showControls() {
  const k = view.chosen;
  const { label, ownLabel, gone, fate, canSplit } = outcome.topics[k];
  const others = [...new Set([...data.topics[k].nearest, ...data.topics.keys()])].filter(
    (other) => other !== k && !outcome.topics[other].gone,
  );
  const options = others.map((other) => new Option(numberedName(other), data.topics[other].topic));
  byId("other").replaceChildren(new Option("Merge with…", ""), ...options);
  byId("label").value = ownLabel ? label : "";
  const focused = document.activeElement;
  const hadFocus = byId("editor").contains(focused);
  for (const control of byId("editor").querySelectorAll("input, select, button"))
    control.disabled = gone;
  byId("drop").disabled ||= !others.length;
  byId("split").disabled ||= !canSplit;
  if (hadFocus && focused.disabled) byId("topic-part").focus({ preventScroll: true });
  const small = canSplit ? "" : "This topic has too few different documents to be split.";
  byId("fate").textContent = fate
    ? `This topic is ${fate}. The page shows it as it was until you apply your edits.`
    : small;
}

function showList() {
  const { edits } = outcome;
  const left = edits.filter(({ fits }) => !fits).length;
  const items = edits.map((entry) => {
    const onclick = (click) => remove(entry, click);
    const button = element("button", { onclick, ariaLabel: `Remove: ${entry.said}` }, "Remove");
    return element("li", {}, entry.said, " ", button);
  });
  byId("edits").hidden = !edits.length;
  byId("save-edits").disabled = left === edits.length;
  byId("edit-count").textContent =
    `${counted(edits.length, "edit")}, not yet in the run${left ? `, with ${left} left out` : ""}`;
  byId("edit-list").replaceChildren(...items);
  byId("edits-state").textContent = edits.at(-1)?.said ?? "";
}

function save() {
  const fitting = outcome.edits.filter(({ fits }) => fits);
  const [edits, ids] = ["edit", "id"].map((name) => fitting.map((entry) => entry[name]));
  const file = `${JSON.stringify({ ...data.editsHeader, edits, ids }, null, 1)}\n`;
  const input = data.inputs[0]?.replace(/\.\w+$/, "") ?? "";
  const now = new Date().toLocaleString("sv"); // which has the year first
  const name = saveFile(file, "application/json", `edits ${input} ${now}`, "json");
  byId("edits-state").replaceChildren(
    "Saved. Now run ",
    element("code", {}, `topicpiece edit RUN --apply ${name}`),
    " and load the report again. In Python, call ",
    element("code", {}, `model.apply_edits("${name}")`),
    ".",
  );
}
