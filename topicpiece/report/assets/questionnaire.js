import { byId, element } from "./dom.js";
import { card } from "./questionnaire/cards.js";
import { parts, unanswered } from "./questionnaire/parts.js";
import { download } from "./questionnaire/saving.js";
import { clear, linkedId, restore, sheet, update } from "./questionnaire/sheet.js";
import { goTo, showStatus } from "./questionnaire/status.js";

const reminder = element(
  "p",
  { className: "warning", role: "alert" },
  "Answer every question of this part before you go on. If you are unsure, guess.",
);
let hasMoved = false; // whether the last click put another question under the pointer
const begun = () => Object.keys(sheet.choices).length > 0;

function show() {
  const last = sheet.part === parts.length - 1;
  byId("part").textContent =
    parts.length > 1 ? `Part ${sheet.part + 1} of ${parts.length}` : "Questions";
  byId("questions").replaceChildren(...parts[sheet.part].map(card));
  byId("onward").hidden = last;
  byId("save").className = last ? "primary" : "";
  byId("participant").value = sheet.participant;
  byId("participant").readOnly = Boolean(linkedId);
  showStatus();
}

function resume() {
  byId("unkept").hidden = restore();
  byId("resumed").hidden = !begun();
  byId("other").hidden = Boolean(linkedId);
  show();
}

function change(changes) {
  byId("unkept").hidden = update(changes);
  showStatus();
}

function showFromTop() {
  byId("resumed").hidden = true;
  show();
  scrollTo(0, 0);
  byId("part").focus({ preventScroll: true });
}

// The second click of a double click would answer that question.
addEventListener(
  "click",
  (event) => {
    hasMoved &&= event.detail > 1;
    if (!hasMoved) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

byId("questions").oninput = ({ target }) =>
  change({ choices: { ...sheet.choices, [target.name]: target.value }, saved: false });
byId("participant").oninput = ({ target }) => change({ participant: target.value, saved: false });

byId("next").onclick = () => {
  const [gap] = unanswered(parts[sheet.part]);
  hasMoved = true;
  if (gap) {
    byId(`question-${gap.number}`).prepend(reminder);
    goTo(gap);
  } else {
    change({ part: sheet.part + 1 });
    showFromTop();
  }
};

byId("save").onclick = () => {
  if (byId("participant").reportValidity()) {
    download();
    change({ saved: true });
    byId("receipt").scrollIntoView({ block: "nearest" });
  }
};

byId("afresh").onclick = () => {
  hasMoved = true;
  clear();
  showFromTop();
};

// After Back, or a change in another tab, the page must not show or store an older state.
addEventListener("pageshow", ({ persisted }) => persisted && resume());
addEventListener("storage", resume);
addEventListener("beforeunload", (event) => {
  if (!byId("unkept").hidden && begun() && !sheet.saved) event.preventDefault();
});
resume();
