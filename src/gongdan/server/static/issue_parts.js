// What the screens of hot issues share: links, flags and charts.
import { h } from "./dom.js";
import { say } from "./words.js";

/** The address of the hot issues with these values; an empty one is left out. */
export const hotspotsLink = (values) => `#hotspots?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

export const spanText = ({ first, last }) => (first === last ? first : say("page_hotspots.span", { first, last }));

export const flagTag = (burst) => burst && (burst.kind === "new" ? h("span.tag.bad", say("page_hotspots.new")) : h("span.tag.warn", say("page_hotspots.rising")));

function drawn(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** Tickets over a ranking's `bars`, with those of its period set off. */
export function barChart({ bars, bar_days: days, first }, counts) {
  const most = Math.max(1, ...counts);
  const bar = (tickets, at) => {
    const height = Math.max(3, (100 * tickets) / most);
    const kind = !tickets ? "none" : bars[at].last >= first ? "within" : "before";
    return drawn("rect", { x: at + 0.1, y: 100 - height, width: 0.8, height, class: kind }, drawn("title", {}, say("page_hotspots.bar", { when: spanText(bars[at]), tickets })));
  };
  const label = days > 1 ? say("page_hotspots.peak", { days, most }) : say("page_hotspots.daily_peak", { most });
  return h("div.issue-chart", drawn("svg", { viewBox: `0 0 ${counts.length} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label }, ...counts.map(bar)),
    h("div.row.soft", h("span", bars[0].first), h("span.grow.peak", label), h("span", bars.at(-1).last)));
}
