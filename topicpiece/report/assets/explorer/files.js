// Saving. Users' text stays text in each format, by the rules of the command's own tables.
import { data, element } from "../dom.js";
import { latest } from "./source.js";
import { call } from "./sources/server.js";

const FORMULA = /^[=+\-@\t\r]/;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;
const LONGEST_CELL = 600; // in LaTeX
const NOT_ASCII = /\P{ASCII}/u;

export function saveFile(content, type, title, suffix) {
  const name = [...title.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")];
  // Both ends tell what it is, and 70 characters stay within any file system's limit.
  if (name.length > 70) name.splice(40, name.length - 69, "-");
  const href = URL.createObjectURL(new Blob([content], { type }));
  const download = `${name.join("").replace(/^-|-$/g, "")}.${suffix}`;
  element("a", { href, download }).click();
}

export function saveButton(format, what, onclick) {
  return element("button", { ariaLabel: `Save ${what} as ${format}`, onclick }, format);
}

export const saveButtons = (...buttons) =>
  element("span", { className: "save controls" }, "Save ", ...buttons);

// `made` gives a title, rows, and `columns`: for each name, how its numbers are shown, or null.
// `about` has what holds for every row, which a CSV file must say, and a paper's caption does.
export function tableButtons(what, made) {
  const saveCsv = () => saveFile(csv(made()), "text/csv", made().title, "csv");
  const buttons = [saveButton("CSV", what, saveCsv)];
  if (data.served) buttons.push(saveButton("LaTeX", what, () => saveLatex(made())));
  return buttons;
}

// The server lays it out, as it does the commands' tables.
function saveLatex({ title, caption, columns, rows }) {
  const shown = (value, at) => {
    const letters = [...(value == null ? "-" : (columns[at][1] ?? String)(value))];
    return letters.slice(0, LONGEST_CELL).join("") + (letters.length > LONGEST_CELL ? "..." : "");
  };
  const table = {
    title: caption ? `${title}. ${caption}` : title,
    names: columns.map(([name]) => name),
    numeric: columns.map(([, format]) => Boolean(format)),
    rows: rows.map((row) => row.map(shown)),
  };
  const save = (text) => saveFile(text, "application/x-tex", title, "tex");
  latest(() => call("latex", table), save)();
}

function csv({ columns, rows, about = {} }) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const mark = FORMULA.test(value) && !NUMBER.test(value) ? "'" : "";
    return `"${mark}${value.replaceAll('"', '""')}"`;
  };
  const names = columns.map(([name]) => name);
  const more = Object.keys(about).map((name) => (names.includes(name) ? `${name}_2` : name));
  const all = [[...names, ...more], ...rows.map((row) => [...row, ...Object.values(about)])];
  const lines = all.map((row) => `${row.map(cell)}\n`);
  // Excel garbles accents without the mark, and other programs are better off without it.
  return (lines.some((line) => NOT_ASCII.test(line)) ? "\ufeff" : "") + lines.join("");
}
