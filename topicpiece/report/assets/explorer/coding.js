// Coding the random sample. Nothing of the model is in sight, and no key waits for the server.
import { byId, element } from "../dom.js";
import { rowChart } from "./charts/rows.js";
import { Figure } from "./figure.js";
import { brief, count, percent, sentences } from "./format.js";
import { call, Refusal } from "./sources/server.js";

const [FEWEST, AHEAD, KEYS] = [20, 5, "1234567890"];
const EMPTY = "(empty)";
const texts = new Map(); // by their places in the draw
const known = []; // a code keeps its key while the page is open
let codes = [];
let place = 0;
let saving = Promise.resolve();
let unsaved = 0;
let failures = 0;
let figure;

export function startCoding() {
  figure = new Figure("coded", "h2");
  byId("coding").addEventListener("keydown", onKey);
  byId("code-form").onsubmit = (event) => {
    event.preventDefault();
    if (byId("code-field").value.trim()) give(byId("code-field").value);
  };
  byId("code-field").oninput = complete;
  byId("code-back").onclick = () => step(-1);
  byId("code-on").onclick = () => step(1);
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  addEventListener("hashchange", follow);
  follow();
}

async function follow() {
  const isCoding = location.hash === "#code";
  document.body.classList.toggle("coding", isCoding);
  [byId("coding").hidden, byId("explore").hidden] = [!isCoding, isCoding];
  byId("mode-code").ariaCurrent = isCoding ? "page" : null;
  byId("mode-explore").ariaCurrent = isCoding ? null : "page";
  if (!isCoding) return;
  await saving;
  if (!(await load(null))) return;
  byId("sample").focus();
  estimate();
}

function say(message, isTrouble = false) {
  byId("code-state").textContent = message;
  byId("code-state").classList.toggle("trouble", isTrouble);
}

function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  say(error.message, true);
}

// The sheet as it is on the disk, at a place or else at its first uncoded text.
async function load(wanted) {
  try {
    const sheet = await call("sheet", { place: wanted });
    texts.clear();
    [codes, place] = [sheet.codes, sheet.place];
    for (const text of sheet.texts) texts.set(text.place, text);
    byId("sheet").textContent = sheet.file;
    show();
    return true;
  } catch (error) {
    complain(error);
    return false;
  }
}

let isFetching = false;
async function fetchAhead() {
  const near = [place, place - 1, ...Array.from({ length: AHEAD }, (_, n) => place + n + 1)];
  const lacking = near.find((at) => at >= 0 && at < codes.length && !texts.has(at));
  if (isFetching || lacking === undefined) return;
  isFetching = true;
  try {
    const sheet = await call("sheet", { place: lacking });
    codes.push(...sheet.codes.slice(codes.length));
    const wasLacking = !texts.has(place);
    for (const text of sheet.texts) texts.set(text.place, text);
    isFetching = false;
    if (wasLacking) show();
    else if (texts.has(lacking)) fetchAhead();
  } catch (error) {
    isFetching = false;
    complain(error);
  }
}

const partsOf = (cell) =>
  (cell ?? "")
    .split(";")
    .map((part) => part.trim())
    .filter(Boolean);
const same = (a, b) => a.toLowerCase() === b.toLowerCase();
// Where the codes are numbers, a digit must mean itself.
const keyed = () => (known.some((code) => /^\d/.test(code)) ? [] : known.slice(0, KEYS.length));
const codedCount = () => codes.filter((cell) => cell && cell !== EMPTY).length;

function show() {
  const text = texts.get(place);
  const where = Object.entries(text ?? {}).flatMap(([name, value]) =>
    name.startsWith("source_") && value !== null ? `${name.slice(7)} ${value}` : [],
  );
  const absent = `This run keeps no texts. Read this one in your own file: ${where.join(", ") || `document ${text?.row}, counted from 0`}.`;
  byId("sample").textContent = text ? (text.text ?? absent) : "…";
  byId("sample").scrollTop = 0;
  byId("code-place").textContent = `Text ${count(place + 1)}`;
  byId("code-count").textContent = sentences(
    `${count(codedCount())} coded.`,
    codes[place] && `This one has ${codes[place]}.`,
    !codes.includes(null) && "That is every text.",
  );
  byId("code-field").value = "";
  byId("code-back").ariaDisabled = place === 0;
  byId("code-on").ariaDisabled = !codes[place] || place === codes.length - 1;

  const given = codes.flatMap(partsOf).filter((code) => code !== EMPTY);
  for (const code of new Set(given)) if (!known.some((own) => same(own, code))) known.push(code);
  const buttons = known.map((code, at) => {
    const ariaPressed = partsOf(codes[place]).some((own) => same(own, code));
    const onclick = (click) => click.detail > 1 || give(code);
    const key = keyed()[at] ? element("kbd", {}, KEYS[at]) : "";
    return element(
      "button",
      { type: "button", onclick, ariaPressed },
      key,
      element("bdi", {}, code),
    );
  });
  byId("codes").replaceChildren(...buttons);
  fetchAhead();
}

// A text cannot be passed over, since the ones that people skip are not a random few.
function step(by) {
  if (!(place + by in codes) || (by > 0 && !codes[place])) return;
  place += by;
  show();
}

function give(code) {
  const [at, text, was, before] = [place, texts.get(place), codes[place], failures];
  if (!text) return;
  const given = partsOf(code).join("; ") || null;
  codes[at] = given;
  unsaved++;
  say("Saving…");
  saving = saving.then(async () => {
    try {
      if (before !== failures) return; // the page has gone back to the code that failed
      const saved = await call("code", { place: at, stamp: text.draw, code, was });
      if (codes[at] === given) codes[at] = saved.code;
      if (unsaved === 1) say(`Saved, up to text ${count(at + 1)}.`);
    } catch (error) {
      const later = unsaved > 1 ? " The codes that you gave after it were not saved either." : "";
      [codes[at], place] = [was, at];
      if (!(await load(at))) show();
      failures++;
      complain(error);
      say(`Not saved. ${error.message}${later}`, true);
    } finally {
      unsaved--;
      estimate();
    }
  });
  const next = codes.indexOf(null, was ? 0 : at);
  if (next >= 0) place = next;
  byId("sample").focus({ preventScroll: true });
  show();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !byId("coder").contains(target)) return;
  if (target === byId("code-field")) {
    if (key === "Escape") byId("sample").focus();
    if (key === ";") target.selectionStart = target.selectionEnd; // which accepts what is offered
    return;
  }
  const code = key.length === 1 && keyed()[KEYS.indexOf(key)];
  if (code) {
    event.preventDefault();
    if (!event.repeat) give(code);
  } else if (key === "ArrowLeft" || key === "ArrowRight") {
    event.preventDefault();
    step(key === "ArrowLeft" ? -1 : 1);
  } else if (/^\S$|^(Dead|Process)$/u.test(key) || (key === "Enter" && target === byId("sample"))) {
    byId("code-field").focus(); // which then gets the key
  }
}

// The rest of a known code is offered, selected, so that typing on replaces it.
function complete({ target, inputType }) {
  const { value } = target;
  const begun = value.split(";").at(-1).trimStart();
  if (inputType !== "insertText" || !begun || target.selectionEnd < value.length) return;
  const fitting = known.filter((code) => same(code.slice(0, begun.length), begun));
  const [shortest] = fitting.sort((a, b) => a.length - b.length);
  if (shortest && /\p{L}/u.test(begun))
    target.setRangeText(shortest.slice(begun.length), value.length, value.length, "select");
}

// One estimate at a time, with as long a rest after it, so that the server is free to save.
let [isEstimating, isBehind] = [false, false];
async function estimate() {
  isBehind = true;
  if (isEstimating) return;
  isEstimating = true;
  while (isBehind) {
    isBehind = false;
    const began = performance.now();
    if (codedCount() - unsaved < FEWEST) {
      figure.wait(`They appear after ${FEWEST} texts.`, "Shares of your codes");
      continue;
    }
    try {
      showShares(await call("coded"));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      figure.wait(error.message, "Shares of your codes");
    }
    await new Promise((resolve) => setTimeout(resolve, performance.now() - began));
  }
  isEstimating = false;
}

function showShares({ title, codes: found, notes }) {
  const [caption, ...advice] = title.split(". ");
  const rows = found
    .toSorted((a, b) => b.share - a.share)
    .map(({ label, share, low, high }) => {
      return { label, value: share, low, high, hint: `${percent(low)} to ${percent(high)}` };
    });
  const format = (share, row) => percent(share) + (row ? ` (${row.hint})` : "");
  const tick = (share) => `${brief(100 * share)}%`;
  figure.show({
    title: "Shares of your codes",
    caption: `${caption}.`,
    advice: sentences(...advice.map((text) => `${text}.`), ...notes),
    draw: (width) => rowChart(width, rows, { axis: "share of all the texts", format, tick }),
    table: () => ({
      about: { unit: "share of all the texts, from 0 to 1, with its 95% interval" },
      columns: [["code"], ...["share", "low", "high"].map((name) => [name, percent])],
      rows: rows.map(({ label, value, low, high }) => [label, value, low, high]),
    }),
  });
}
