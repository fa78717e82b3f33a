// Which words of a text are the model's words, or those of a query.
import { data } from "../dom.js";
import { negationsIn, negatorOf } from "./negation.js";

const { pattern, unspaced } = data.words;
const TOKEN = new RegExp(pattern, "gu");
const FORMS = new Map(Object.entries(data.words.forms));
const SHOWN = new Map(Object.entries(data.words.shown));
const LONGEST = 64; // letters of a word

export const spelled = (word) => SHOWN.get(word) ?? word;
const lower = (text) => text.normalize().toLowerCase().replaceAll("’", "'");
const tokensOf = (text) => text.match(TOKEN) ?? [];
const wordsOf = (token) => FORMS.get(token) ?? FORMS.get(lower(token)) ?? [token, lower(token)];

const known = new Map();
// All that a search may know a written word by: itself, the parts of a compound, and their lemmas.
function keysOf(token) {
  if (!known.has(token)) {
    const parts = [token, ...token.split(/[-'’_]/)];
    const keys = parts.flatMap((part) => [lower(part), ...wordsOf(part)]);
    known.set(token, [...new Set([...keys, ...negatorOf(token)])]);
  }
  return known.get(token);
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

// Whole words in any inflection. A text must have all of them.
export class Query {
  constructor(text) {
    this.terms = unspaced ? text.split(/\s+/).filter(Boolean) : tokensOf(text);
    this.keys = this.terms.map((term) => {
      const words = wordsOf(term);
      // The words of a compound would each find too much.
      return new Set([lower(term), ...(/[-&]/.test(term) && words.length > 1 ? [] : words)]);
    });
  }

  isIn(text) {
    if (unspaced) return this.terms.every((term) => lower(text).includes(lower(term)));
    const tokens = tokensOf(text);
    return this.keys.every((keys) => tokens.some((t) => keysOf(t).some((key) => keys.has(key))));
  }

  isPhraseIn(text) {
    if (unspaced) return lower(text).includes(lower(this.terms.join(" ")));
    const tokens = tokensOf(text);
    const has = (token, keys) => token && keysOf(token).some((key) => keys.has(key));
    return tokens.some((_, at) => this.keys.every((keys, n) => has(tokens[at + n], keys)));
  }

  marker = (text) => {
    if (unspaced) return occurrences(text, this.terms);
    return spans(text, (t) => keysOf(t).some((key) => this.keys.some((keys) => keys.has(key))));
  };
}
