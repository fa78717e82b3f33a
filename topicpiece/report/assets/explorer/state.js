// What the reader has chosen. The parts of the page listen here, and not to each other.
import { byId, data, element } from "../dom.js";

const events = new EventTarget();

// `dots` are the places of those that a search found, and `topics` has each found topic's number of
// documents by its place. `picked` are rows of texts.
export const view = { chosen: largest(), topics: null, dots: null, picked: new Set() };
export const announce = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const listen = (name, listener) =>
  events.addEventListener(name, ({ detail }) => listener(detail));

// Run `show` now, and after each of these events: "chosen", "searched", "picked", "edited" (any
// change of the run), or "recounted" (one that changes the shares, and so the topics' places).
export function keepShown(show, ...names) {
  for (const name of names) listen(name, () => show());
  show();
}

export const plainName = (k) => data.topics[k].label || data.topics[k].title;
export const nameOf = (k) =>
  plainName(k) + (data.topics[k].model_labelled ? " (model-labelled)" : "");
export const numberedName = (k) => `${data.topics[k].topic} · ${nameOf(k)}`;
export const addressOf = (k) => `#topic=${data.topics[k].topic}`;
// A notebook's frame of the report has no address of its own.
export const hasAddress = location.protocol !== "about:";

function largest() {
  const shares = data.topics.map((topic) => topic.share);
  return shares.indexOf(Math.max(...shares));
}

// A number from before a merge still finds its topic.
const placeOf = (number) =>
  data.topics.findIndex((topic) => topic.topic === number || topic.merged?.includes(number));

// Take on the run as it now is. Its topics keep their colours, and the chosen one stays chosen.
export function adopt(overview) {
  const [before, recounted] = [data.topics, overview.edition !== data.edition];
  keepColours(before, overview.topics);
  if (overview.corpus !== data.corpus) view.picked.clear();
  const { topic, nearest } = before[view.chosen];
  Object.assign(data, overview);
  const places = [topic, ...nearest.map((k) => before[k].topic)].map(placeOf);
  view.chosen = places.find((k) => k >= 0) ?? largest();
  if (location.hash.startsWith("#topic=")) history.replaceState(null, "", addressOf(view.chosen));
  if (recounted) {
    [view.topics, view.dots] = [null, null];
    announce("recounted");
  }
  for (const name of document.querySelectorAll("bdi[data-topic]")) {
    const k = placeOf(Number(name.dataset.topic));
    if (k >= 0) name.textContent = numberedName(k);
  }
  announce("edited");
}

// A new topic gets the one of the new colours that is least like those in use.
function keepColours(before, topics) {
  const colours = new Map(before.map((topic) => [topic.topic, topic.colour]));
  const offered = topics.map((topic) => topic.colour);
  const parts = (colour) => colour.match(/\w\w/g).map((part) => Number.parseInt(part, 16));
  const apart = (a, b) => Math.hypot(...parts(a).map((part, at) => part - parts(b)[at]));
  const room = (colour) => Math.min(...[...colours.values()].map((used) => apart(colour, used)));
  // Where many topics are new, the run has been fitted again.
  if (topics.filter(({ topic }) => !colours.has(topic)).length > 5) return;
  for (const topic of topics) {
    topic.colour =
      colours.get(topic.topic) ?? offered.reduce((a, b) => (room(b) > room(a) ? b : a));
    colours.set(topic.topic, topic.colour);
  }
}

// Back returns to the topic before, unless the reader is only `passing` through.
export function choose(k, passing = false) {
  if (hasAddress) {
    const isStep = !passing && k !== view.chosen;
    if (isStep) history.replaceState(null, "", addressOf(view.chosen));
    history[isStep ? "pushState" : "replaceState"](null, "", addressOf(k));
  }
  view.chosen = k;
  announce("chosen");
}

export function goTo(k, passing = false) {
  choose(k, passing);
  jumpTo(byId("topic-part"));
}

export function jumpTo(part) {
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView();
}

// A click with a key held down is the browser's, which may open a tab.
export function onPlainClick(action) {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    action();
  };
}

export function swatch(k) {
  const dot = element("span", { className: "swatch" });
  dot.style.background = data.topics[k].colour;
  return dot;
}

export function topicLink(k) {
  const link = { href: addressOf(k), onclick: onPlainClick(() => goTo(k)) };
  const name = element("bdi", {}, numberedName(k));
  name.dataset.topic = data.topics[k].topic;
  return element("a", link, swatch(k), name);
}

// A line at the foot of the window, and in any dialog that covers it.
export function tell(message, isTrouble = false) {
  for (const line of document.querySelectorAll("#said, dialog[open] .said")) {
    if (line.textContent !== message) line.textContent = message; // or it is read out again
    line.classList.toggle("trouble", isTrouble);
  }
  announce("told");
}

export function followAddress() {
  const follow = () => {
    const number = Number(/^#topic=(\d+)$/.exec(location.hash)?.[1]);
    if (Number.isNaN(number)) return;
    if (placeOf(number) >= 0) return goTo(placeOf(number), true);
    byId("warnings").hidden = false;
    byId("warnings").append(element("p", {}, `The link is to topic ${number}, which is not here.`));
  };
  addEventListener("hashchange", follow);
  follow();
}
