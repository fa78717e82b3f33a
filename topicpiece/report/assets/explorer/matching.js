// Which words of a text are the model's words.
import { data } from "../dom.js";
import { negationsIn, negatorOf } from "./negation.js";

const { pattern, unspaced } = data.reading;
const TOKEN = new RegExp(pattern, "gu");
const FORMS = new Map(); // the model's words for each written form that is more than its lower case
const LONGEST = 64; // letters of a word

const lower = (text) => text.normalize().toLowerCase().replaceAll("’", "'");
const tokensOf = (text) => text.match(TOKEN) ?? [];
const wordsOf = (token) => FORMS.get(token) ?? FORMS.get(lower(token)) ?? [token, lower(token)];

const known = new Map();
// All that a phrase may know a written word by: itself, the parts of a compound, and their lemmas.
function keysOf(token) {
  if (!known.has(token)) {
    const parts = [token, ...token.split(/[-'’_]/)];
    const keys = parts.flatMap((part) => [lower(part), ...wordsOf(part)]);
    known.set(token, [...new Set([...keys, ...negatorOf(token)])]);
  }
  return known.get(token);
}

export function learn(forms) {
  for (const [form, words] of Object.entries(forms)) FORMS.set(form, words);
  known.clear();
}

// A word of a query, with the forms that are known to be the same word of the model.
export function inflected(word) {
  if (!word.inflected) return word;
  const typed = lower(word.forms[0]);
  const own = wordsOf(typed);
  // The words of a compound would each find too much.
  const keys = new Set([typed, ...(own.length === 1 ? own : [])]);
  const kin = [...keys];
  for (const [form, words] of FORMS)
    if (words.length === 1 && keys.has(words[0])) kin.push(lower(form));
  const others = kin.filter((form) => form !== typed && /^[\p{L}\p{M}\p{N}]+$/u.test(form));
  return { ...word, forms: [...new Set([...word.forms, ...others])] };
}

// Where a text has any of these strings, in a script without spaces.
function occurrences(text, strings) {
  const longestFirst = strings.toSorted((a, b) => b.length - a.length);
  const choices = longestFirst.map((string) => string.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const found = choices.length ? [...text.matchAll(new RegExp(choices.join("|"), "gi"))] : [];
  return found.map((match) => [match.index, match.index + match[0].length]);
}

// Where a text has a token that `wanted` accepts, or one of the phrases.
function spans(text, wanted, phrases = []) {
  const tokens = [...text.matchAll(TOKEN)];
  const same = (token, part) => token && keysOf(token[0]).includes(part);
  const found = [];
  for (let at = 0; at < tokens.length; at++) {
    const phrase = phrases.find((parts) => parts.every((part, n) => same(tokens[at + n], part)));
    if (!phrase && !wanted(tokens[at][0])) continue;
    const start = tokens[at].index;
    at += phrase ? phrase.length - 1 : 0;
    found.push([start, tokens[at].index + tokens[at][0].length]);
  }
  return found;
}

// A function from a text to the starts and ends of a topic's words in it.
export function topicMarker({ words, shown }) {
  if (unspaced) return (text) => occurrences(text, shown);
  const own = new Set(words);
  const phrases = shown.filter((word) => word.includes(" ")).map((p) => tokensOf(p).map(lower));
  phrases.sort((a, b) => b.length - a.length);
  return (text) => {
    const plain = spans(text, (token) => wordsOf(token).some((word) => own.has(word)), phrases);
    return withNegations(text, plain, own);
  };
}

// In a negation the model sees only the negated word, so that alone is marked, from its negator on.
function withNegations(text, plain, own) {
  let found = plain;
  for (const [place, { start, prefix }] of negationsIn(text)) {
    const token = tokensOf(text.slice(place, place + LONGEST))[0];
    const isOwn = wordsOf(token).some((word) => own.has(prefix + word));
    // A phrase that holds the negator, or a negated phrase, is marked already.
    if (!isOwn && found.some(([from, to]) => from < place && to > place)) continue;
    found = found.filter(([from, to]) => to <= start || from > place);
    if (isOwn) found.push([start, place + token.length]);
  }
  return found.sort((a, b) => a[0] - b[0]);
}
