import { byId, data, element } from "../dom.js";
import { edit } from "./editor.js";
import { count, counted, percent } from "./format.js";
import { meaningOf } from "./meanings.js";
import { browse } from "./search.js";
import { jumpTo, keepShown, onPlainClick } from "./state.js";

export function startHeader() {
  for (const place of document.querySelectorAll("[data-term]"))
    place.append(meaningOf(place.dataset.term));
  keepShown(showSummary, "edited");
  keepShown(showWarnings, "edited");
  keepShown(showParts, "recounted");
}

function showSummary() {
  const { npmi, topic_uniqueness: uniqueness, corpus, no_topic: unfit } = data.metrics;
  const documents = counted(corpus.documents, "document");
  const inputs = data.inputs.length > 3 ? `${data.inputs.length} files` : data.inputs.join(", ");
  document.title = `${counted(data.topics.length, "topic")} in ${inputs || documents}`;
  byId("heading").textContent = document.title;
  const tokens = data.onWords ? "words" : `${count(corpus.distinct_tokens)} pieces`;
  byId("summary").replaceChildren(
    `${documents} · ${count(corpus.distinct_words)} distinct words · ${data.model} on ${tokens}`,
    ...(unfit ? [` · ${counted(unfit, "document")} in no topic`, meaningOf("texts")] : []),
    ...[` · NPMI ${npmi.toFixed(3)}`, meaningOf("NPMI")],
    ...[` · topic uniqueness ${uniqueness.toFixed(2)}`, meaningOf("uniqueness")],
  );
}

function showParts() {
  const link = (name, id, action) =>
    element("a", { href: `#${id}`, onclick: onPlainClick(action) }, name);
  const parts = [...document.querySelectorAll("[data-part]:not([hidden])")];
  byId("parts").replaceChildren(
    data.hasTexts ? link("Texts", "results", browse) : "",
    ...parts.map((part) => link(part.dataset.part, part.id, () => jumpTo(part))),
  );
}

function showWarnings() {
  const weak = data.topics.filter((topic) => topic.weak).map((topic) => topic.topic);
  const notes = [data.served?.readOnly, ...data.warnings].filter(Boolean).map((note) => [note]);
  if (weak.length)
    notes.push([`Weak topics, to quote with care: ${weak.join(", ")}.`, meaningOf("weak")]);
  const { dropped } = data.metrics;
  if (dropped) {
    const text = `Dropped topics had ${percent(dropped.share)} of the corpus. `;
    notes.push([
      text,
      ...(data.served && !data.served.readOnly ? dropped.topics.map(restorer) : []),
    ]);
  }
  byId("warnings").hidden = !notes.length;
  byId("warnings").replaceChildren(...notes.map((parts) => element("p", {}, ...parts)));
}

function restorer(restore) {
  const onclick = (click) => click.detail > 1 || edit({ restore });
  return element("button", { className: "controls", onclick }, `Restore ${restore}`);
}
