export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const brief = (number) => Number(number.toPrecision(3)).toLocaleString("en", DIGITS);
export const quoted = (text) => (/^["“].*["”]$/.test(text) ? text : `“${text}”`);
// Empty and false parts are left out.
export const sentences = (...parts) => parts.filter(Boolean).join(" ");

const DIGITS = { maximumFractionDigits: 12 };
