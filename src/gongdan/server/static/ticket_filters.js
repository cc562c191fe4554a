// Choosing which tickets to see, in the queue and in the list. The choice lives in the address.
import { api, desk } from "./api.js";
import { h, select } from "./dom.js";
import { say } from "./words.js";

const NAMES = ["status", "batch", "category", "department"];
const BATCHES_OFFERED = 50;

export function wantedIn(values) {
  const wanted = Object.fromEntries(NAMES.map((name) => [name, values.get(name) || null]));
  return { ...wanted, batch: Number(wanted.batch) || null };
}

/** The address of the review view with some values changed; null removes one. */
export function reviewLink(changes, values = "") {
  const next = new URLSearchParams(values);
  for (const [name, value] of Object.entries(changes)) value ? next.set(name, value) : next.delete(name);
  return `#review?${next}`;
}

export async function filterRow(values, statuses) {
  const [{ items }, departments] = await Promise.all([api(`batches?limit=${BATCHES_OFFERED}`), api("ticket-departments")]);
  const choices = {
    status: statuses.map((status) => [status, say(`page_tickets.status_${status}`)]),
    batch: items.map(({ number, name }) => [String(number), `${number} · ${name}`]),
    category: desk.status.categories.map((name) => [name]),
    department: departments.map((name) => [name]),
  };
  const filter = (name) => {
    const chosen = values.get(name) ?? "";
    const offered = !chosen || choices[name].some(([value]) => value === chosen) ? choices[name] : [[chosen], ...choices[name]];
    const onchange = ({ target }) => (location.hash = reviewLink({ [name]: target.value }, values));
    return offered.length > 0 && select([["", say(`page_tickets.any_${name}`)], ...offered], chosen, { onchange, "aria-label": say(`page_tickets.any_${name}`) });
  };
  return h("div.row.filters", NAMES.map(filter));
}
