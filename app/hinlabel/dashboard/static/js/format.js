// Numbers and names as people read them.

export const count = (n) => n.toLocaleString("en");
export const counted = (n, noun, plural = `${noun}s`) => `${count(n)} ${n === 1 ? noun : plural}`;
export const compact = (n) => n.toLocaleString("en", { notation: "compact" });
export const figure = (x) => x.toLocaleString("en", { maximumSignificantDigits: 3 });
export const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
export const moment = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" });
export const nameOf = (item) => item.name || item.id;
export const sum = (numbers) => numbers.reduce((total, n) => total + n, 0);

export function shortened(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}
