// Where a text negates a word, as cleaning finds it. `text/negation.py` explains the roles.
import { data } from "../dom.js";

const rules = data.reading.negation;
const ROLES = new Map(Object.entries(rules?.roles ?? {}));
const AROUND = rules && new RegExp(rules.around, "g");
const PATTERN = rules && new RegExp(rules.pattern, "g");

function roleOf(string) {
  const lower = string.toLowerCase();
  if (ROLES.has(lower)) return ROLES.get(lower);
  const opener = ROLES.get(lower.replace(AROUND, ""));
  if (opener && rules.openers.includes(opener)) return opener;
  const word = lower.match(/^\p{L}+/u)?.[0];
  if (!word || rules.spared.includes(word)) return ".";
  return /.ing$/.test(word) ? "g" : "w";
}

// By the place of each negated word: where its negation starts, and what begins the model's word.
export function negationsIn(text) {
  const found = new Map();
  if (!rules) return found;
  const strings = [...text.matchAll(/\S+/g)];
  const letters = strings.map((string) => roleOf(string[0])).join("");
  for (const match of letters.matchAll(PATTERN)) {
    const [first, last] = [strings[match.index], strings[match.index + match[0].length - 1]];
    const start = first.index + (first[0].match(rules.before)?.[0].length ?? 0);
    found.set(last.index, { start, prefix: rules.prefixes[match[1] ? 1 : 0] });
  }
  return found;
}

// The word by which the model writes a negator: "not" for "doesn't".
export function negatorOf(token) {
  return rules && "Nn".includes(roleOf(token)) ? [rules.prefixes[0].slice(0, -1)] : [];
}

// The other way: all that a search for "not" should find.
export function negatorsFor(word) {
  if (word.toLowerCase() !== rules?.prefixes[0].slice(0, -1)) return [];
  const others = [...ROLES.keys()].filter(
    (other) => other !== word.toLowerCase() && negatorOf(other)[0],
  );
  // The table has no apostrophes.
  return [...new Set(others.flatMap((other) => [other.replace(/(?<=.)nt$/, "n't"), other]))];
}
