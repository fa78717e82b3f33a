// What a search means. `server/search.py` has the same rule of what matches.
//
// A query is a list of terms, and a text must have all of them. A term is a list of words that
// follow each other, and a word is filled by any of its `forms`, of which the first was typed.
import { negatorsFor } from "./negation.js";

const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
// What carries a word on. In a script without spaces, a word may end anywhere.
const LETTER = `(?![${UNSPACED.map((name) => `\\p{scx=${name}}`).join("")}])[\\p{L}\\p{M}\\p{N}]`;
const IS_LETTER = new RegExp(LETTER, "u");
const ACRONYM = /^(?=(.*\p{Lu}){2})[\p{Lu}.&]{2,5}$/u;
const AROUND = /^[(["“„«‘',;:¿¡]+|[)\]"”»’'.,;:!?。，？]+$/g;

export function parsed(text) {
  // Signs alone, such as ":)", are what is sought.
  const around = /[\p{L}\p{N}]/u.test(text) ? AROUND : /["“”„]/g;
  const terms = [...text.matchAll(/["“„]([^"“”]*)["”“]?|\S+/g)].map(([string, quoted]) => {
    // The signs within a phrase are a part of it, as in "Mr. Speaker".
    const bare = (quoted ?? string).trim().replace(around, "").split(/\s+/);
    return bare.filter(Boolean).map((word) => {
      const cased = ACRONYM.test(word);
      const isLoose = quoted === undefined && !cased;
      return { forms: [word, ...(isLoose ? negatorsFor(word) : [])], cased, inflected: isLoose };
    });
  });
  return terms.filter((term) => term.length);
}

// With its accents composed or not, and with either apostrophe. One flag cannot say that only some
// words of a phrase are cased, so each letter stands with its other case.
function spelled(form, cased) {
  const letter = (character) => {
    const cases = cased ? [] : [character.toLowerCase(), character.toUpperCase()];
    const all = "'’".includes(character) ? ["'", "’"] : [character, ...cases];
    const single = all.filter((one) => [...one].length === 1);
    return `[${single.map((one) => `\\u{${one.codePointAt(0).toString(16)}}`).join("")}]`;
  };
  const spellings = new Set([form.normalize("NFC"), form.normalize("NFD")]);
  return `(?:${[...spellings].map((spelling) => [...spelling].map(letter).join("")).join("|")})`;
}

export function patternOf(term) {
  const words = term.map(({ forms, cased }) => {
    const bounded = forms.map((form) => {
      const [first, last] = [[...form][0], [...form].at(-1)].map((end) => IS_LETTER.test(end));
      const body = spelled(form, cased);
      // Looking back only from a match is many times quicker than from every place.
      return body + (first ? `(?<!${LETTER}${body})` : "") + (last ? `(?!${LETTER})` : "");
    });
    return `(?:${bounded.join("|")})`;
  });
  return new RegExp(words.join("\\s+"), "gu");
}

// The typed form, and those of the others that the text has.
export function formsIn(text, word) {
  const occurs = (form) => patternOf([{ ...word, forms: [form] }]).test(text);
  return word.forms.filter((form, at) => !at || occurs(form));
}

// A function from a text to the starts and ends of the terms in it.
export function markerOf(terms) {
  const any = new RegExp(terms.map((term) => patternOf(term).source).join("|") || "[]", "gu");
  return (text) => [...text.matchAll(any)].map(({ index, 0: own }) => [index, index + own.length]);
}
