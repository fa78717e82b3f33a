import { byId, data, element } from "../dom.js";
import { addEdit } from "./editor.js";
import { outcome } from "./edits.js";
import { count, counted, percent } from "./format.js";
import { meaningOf } from "./meanings.js";
import { keepShown, onPlainClick } from "./state.js";

export function startHeader() {
  const { npmi, topic_uniqueness: uniqueness, corpus, dropped, no_topic: unfit } = data.metrics;
  const documents = counted(corpus.documents, "document");
  const inputs = data.inputs.length > 3 ? `${data.inputs.length} files` : data.inputs.join(", ");
  document.title = `${counted(data.topics.length, "topic")} in ${inputs || documents}`;
  byId("heading").textContent = document.title;
  const tokens = data.onWords ? "words" : `${count(corpus.distinct_tokens)} pieces`;
  byId("summary").append(
    `${documents} · ${count(corpus.distinct_words)} distinct words · ${data.model} on ${tokens}`,
    ...(unfit ? [` · ${counted(unfit, "document")} in no topic`, meaningOf("texts")] : []),
    ...[` · NPMI ${npmi.toFixed(3)}`, meaningOf("NPMI")],
    ...[` · topic uniqueness ${uniqueness.toFixed(2)}`, meaningOf("uniqueness")],
  );
  for (const place of document.querySelectorAll("[data-term]"))
    place.append(meaningOf(place.dataset.term));
  for (const part of document.querySelectorAll("[data-part]:not([hidden])")) {
    const link = { href: `#${part.id}`, onclick: onPlainClick(() => jumpTo(part)) };
    byId("parts").append(element("a", link, part.dataset.part));
  }

  const weak = data.topics.filter((topic) => topic.weak).map((topic) => topic.topic);
  const notes = data.warnings.map((warning) => [warning]);
  if (weak.length)
    notes.push([`Weak topics, to quote with care: ${weak.join(", ")}.`, meaningOf("weak")]);
  if (dropped) {
    const text = `Dropped topics had ${percent(dropped.share)} of the corpus. `;
    notes.push([text, ...dropped.topics.map(restorer)]);
  }
  byId("warnings").hidden = !notes.length;
  byId("warnings").append(...notes.map((parts) => element("p", {}, ...parts)));
}

function jumpTo(part) {
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView();
}

function restorer(restore) {
  const onclick = () => addEdit({ restore });
  const button = element("button", { className: "controls", onclick }, `Restore ${restore}`);
  keepShown(() => {
    button.disabled = outcome.restored.has(restore);
  }, "edited");
  return button;
}
