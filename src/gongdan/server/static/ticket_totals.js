// Counts of tickets, as the overview and a batch show them.
import { figure, h } from "./dom.js";
import { reviewLink } from "./ticket_filters.js";
import { count, say } from "./words.js";

/** Each figure leads to its tickets. `within` narrows them, as { batch: 3 } does. */
export function statusFigures(totals, within = {}) {
  const linked = (status) => h("a.grow.plain", { href: reviewLink({ ...within, list: 1, status }) }, figure(count(totals[status]), say(`page_tickets.status_${status}`)));
  return ["routed", "waiting", "decided", "dismissed"].map(linked);
}

export function categoryBars(categories, within = {}) {
  const name = (category) => (category ? h("a.text.plain", { href: reviewLink({ ...within, list: 1, category }) }, category) : h("span", say("page_tickets.no_text")));
  return h("div.bars", categories.map(({ category, rows }) => [name(category), h("progress", { value: rows, max: categories[0].rows }), h("b", count(rows))]));
}
