// The controls that edit a served run, and the bar that says what was done.
import { byId, data, element } from "../dom.js";
import { counted, sentences } from "./format.js";
import { quotation } from "./reader.js";
import { latest, source } from "./source.js";
import { change, Refusal } from "./sources/server.js";
import { announce, goTo, keepShown, listen, numberedName, tell, view } from "./state.js";

// Pasted with a name, these would break a saved figure or turn the text after it.
const UNSHOWN = /[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const COMMA = /[,;，、]/;
const typed = (id) => byId(id).value.replace(UNSHOWN, " ").trim();
const sentence = (text) => text?.replace(/(?<![.?!])$/, ".");
let isBusy = false;
let nameShown; // the topic and the name that the field was last filled with

// Whether it was done. `said` then gives the words for it.
async function perform(name, given, said) {
  if (isBusy) return false;
  setBusy(true);
  tell("Working…");
  try {
    await change(name, given);
    tell(sentences(said(), ...data.notes));
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tell(error.message, true);
    return false;
  } finally {
    setBusy(false);
  }
}

export const edit = (made) =>
  perform("edit", { edit: made }, () => sentence(data.served.history.at(-1)));

function setBusy(busy) {
  isBusy = busy;
  byId("explore").classList.toggle("busy", busy);
}

// The second click of a double click would meet the next topic, or the edit before.
const onClick = (id, action) => byId(id).addEventListener("click", (e) => e.detail > 1 || action());

function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

export function startEditor() {
  const number = () => data.topics[view.chosen].topic;
  onSubmit(byId("rename"), () => edit({ rename: number(), label: typed("label") }));
  onSubmit(byId("merge"), () => edit({ merge: [number(), Number(byId("other").value)] }));
  onClick("split", () => edit({ split: number() }));
  onClick("drop", () => edit({ drop: number() }));
  onClick("undo", () => {
    const undone = data.served.history.at(-1);
    if (undone) perform("undo", {}, () => `Undone: ${sentence(undone)}`);
  });
  onClick("new-topic", () => openAdding({}));
  onClick("add-picked", () => openAdding({}));
  onClick("move-picked", () => openMoving());
  onClick("unpick", unpick);
  listen("adding", openAdding);
  listen("moving", openMoving);
  for (const button of document.querySelectorAll("dialog .cancel"))
    button.onclick = () => button.closest("dialog").close();
  keepShown(showControls, "chosen", "edited");
  keepShown(showBar, "edited", "picked", "told");
  const last = data.served.history.at(-1);
  if (last) tell(`The latest edit: ${sentence(last)}`);
}

function unpick() {
  view.picked.clear();
  announce("picked");
}

const optionsOf = (places) => places.map((k) => new Option(numberedName(k), data.topics[k].topic));

function showControls() {
  const { topic, label, ownLabel, nearest } = data.topics[view.chosen];
  const others = [...new Set([...nearest, ...data.topics.keys()])].filter((k) => k !== view.chosen);
  byId("other").replaceChildren(new Option("Merge with…", ""), ...optionsOf(others));
  // A name that is half typed outlasts a refresh.
  const name = ownLabel ? label : "";
  if (nameShown !== `${topic} ${name}`) byId("label").value = name;
  nameShown = `${topic} ${name}`;
  byId("editor").hidden = byId("new-topic").hidden = Boolean(data.served.readOnly);
  byId("drop").disabled = !others.length;
}

function showBar() {
  const { history } = data.served;
  byId("undo").ariaDisabled = !history.length;
  byId("undo").title = history.at(-1) ?? "";
  byId("picked").hidden = !view.picked.size;
  byId("picked-count").textContent = `${counted(view.picked.size, "text")} selected`;
  byId("edits").hidden = !(byId("said").textContent || history.length || view.picked.size);
}

function open(dialog, action) {
  dialog.querySelector(".said").textContent = "";
  const { corpus } = data;
  onSubmit(dialog.querySelector("form"), async () => {
    // In other texts, the rows that were chosen would mean nothing.
    if ((await action()) || corpus !== data.corpus) dialog.close();
  });
  dialog.showModal();
}

// Between commas if there are any. Or else between spaces, where quotes keep a phrase together.
function entriesOf(text) {
  const parts = COMMA.test(text) ? text.split(COMMA) : text.match(/["“„][^"“”]*["“”]|\S+/g);
  return (parts ?? []).map((part) => part.replace(/["“”„]/g, "").trim()).filter(Boolean);
}

function openAdding({ words: begun = "" }) {
  const rows = [...view.picked];
  byId("new-name").value = "";
  byId("new-words").value = begun;
  byId("new-words").required = !rows.length;
  byId("new-from").textContent = rows.length
    ? `It starts from the ${counted(rows.length, "text")} that you selected, and any words.`
    : "To start from texts too, first select some in any list.";
  open(byId("adding"), async () => {
    const words = entriesOf(typed("new-words"));
    const had = new Set(data.topics.map((topic) => topic.topic));
    if (!(await edit({ add: typed("new-name"), words, rows }))) return false;
    unpick();
    byId("adding").close();
    byId("close-search").click();
    goTo(
      Math.max(
        data.topics.findIndex((topic) => !had.has(topic.topic)),
        0,
      ),
    );
    return true;
  });
}

// One document with the texts like it, or else those that are selected.
function openMoving(document) {
  const plain = (one) => quotation(one, () => [], { bare: true, folded: 280 });
  const likely = document?.shares.map(([k]) => k) ?? [];
  const places = [...new Set([...likely, ...data.topics.keys()])];
  const others = places.filter((k) => k !== document?.main);
  byId("target").replaceChildren(new Option("Choose a topic…", ""), ...optionsOf(others));
  byId("moved").replaceChildren(document ? plain(document) : "");
  const boxes = () => [...byId("alike").querySelectorAll("input")];
  const rows = () => {
    const ticked = boxes().flatMap((box) => (box.checked ? Number(box.value) : []));
    return document ? [document.row, ...ticked] : [...view.picked];
  };
  const recount = () => {
    byId("move").textContent = `Move ${counted(rows().length, "text")}`;
  };
  byId("alike").onchange = recount;
  byId("all-alike").onclick = () => {
    const checked = !boxes().every((box) => box.checked);
    for (const box of boxes()) box.checked = checked;
    recount();
  };
  showAlike(document, plain);
  recount();
  open(byId("moving"), async () => {
    const isDone = await edit({ move: rows(), to: Number(byId("target").value) });
    if (isDone && !document) unpick();
    return isDone;
  });
}

const showAlike = latest(
  (document) => document && source.like(document.row),
  (answer, _, plain) => {
    const items = (answer?.documents ?? []).map((one) => {
      const box = { type: "checkbox", value: one.row, ariaLabel: `Also move ${one.place}` };
      return element("li", {}, element("input", box), plain(one));
    });
    byId("alike").replaceChildren(...items);
    byId("alike-part").hidden = !items.length;
  },
  () => {
    byId("alike").replaceChildren();
    byId("alike-part").hidden = true;
  },
);
