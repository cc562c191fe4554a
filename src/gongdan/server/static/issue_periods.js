// Choosing the period. The choice lives in the address: a `period` by name, or `first` and `last`.
import { button, drafted, dropDrafts, form, h, submit } from "./dom.js";
import { hotspotsLink } from "./issue_parts.js";
import { say } from "./words.js";

const OFFERED = ["today", "yesterday", "this_week", "last_week", "this_month", "last_month", "all"];
const DAY = 86_400_000;

/** The dates that the address means. */
export function spanIn(values, periods) {
  const [first, last] = [values.get("first"), values.get("last")];
  return first && last ? { first, last } : (periods[values.get("period")] ?? periods.default ?? periods.this_week);
}

const shifted = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
const monthOf = (day) => ({ first: `${day.slice(0, 8)}01`, last: shifted(`${shifted(`${day.slice(0, 8)}01`, 31).slice(0, 8)}01`, -1) });

/** The span before (-1) or after (1) this one. A whole month leads to a whole month. */
function beside({ first, last }, way) {
  const month = monthOf(first);
  if (month.first === first && month.last === last) return monthOf(shifted(way < 0 ? first : last, way));
  const days = way * ((Date.parse(last) - Date.parse(first)) / DAY + 1);
  return { first: shifted(first, days), last: shifted(last, days) };
}

function go(values) {
  dropDrafts("hot dates");
  location.hash = hotspotsLink(values);
}

export function periodPicker(span, periods) {
  const isShown = (name) => periods[name].first === span.first && periods[name].last === span.last;
  const preset = (name) => periods[name] && button("quiet", say(`page_hotspots.period_${name}`), () => go({ period: name }), { "aria-pressed": String(isShown(name)) });
  const dateBox = (end, label) => drafted(`hot dates ${end}`, h("input", { type: "date", required: true, value: span[end], "aria-label": label }));
  const [first, last] = [dateBox("first", say("page_hotspots.first_day")), dateBox("last", say("page_hotspots.last_day"))];
  return [
    h("div.row", OFFERED.map(preset)),
    form("form.row", () => go({ first: first.value, last: last.value }), first, say("page_hotspots.to"), last, submit(say("page_hotspots.show"), ""),
      button("quiet", say("page_hotspots.earlier"), () => go(beside(span, -1))), button("quiet", say("page_hotspots.later"), () => go(beside(span, 1)))),
  ];
}
