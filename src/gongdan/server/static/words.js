// The page's words, from the same catalogue as the server's messages.

export const language = localStorage.getItem("language") ?? "zh";
let catalogue = {};

export async function loadWords() {
  const response = await fetch("messages", { headers: { "accept-language": language } });
  if (!response.ok) throw new Error(response.statusText);
  catalogue = await response.json();
}

export const count = (number) => number.toLocaleString("en");
// Rounded down, so that 94.99% never reads as a promise of 95% kept.
export const percent = (share, digits = 1) => `${(Math.floor(share * 10 ** (digits + 2) + 1e-9) / 10 ** digits).toFixed(digits)}%`;
export const when = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

/** Fills {name}, {name:,}, {name:.1%} and {name:.2f}, as the server does. */
export function say(code, values = {}) {
  if (!(code in catalogue)) throw new Error(`No message ${code}`);
  return catalogue[code].replace(/\{(\w+)(?::(,|\.(\d)([%f])))?\}/g, (_, name, format, digits, kind) => {
    const value = values[name];
    if (format === ",") return count(value);
    if (kind) return kind === "%" ? percent(value, Number(digits)) : value.toFixed(digits);
    return Array.isArray(value) ? value.join(language === "zh" ? "、" : ", ") : value;
  });
}
