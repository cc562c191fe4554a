// Hot issues in the other views: bursts on the first screen, and the issue that a pasted ticket joins.
import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { flagTag, hotspotsLink, spanText } from "./issue_parts.js";
import { say } from "./words.js";

const BURSTS_SHOWN = 3;
const SECONDS_WHILE_UPDATING = 2;
const SECONDS_BETWEEN_LOOKS = 30;

/** Calls `look` again and again while `box` is on the page. `look` says whether a run is under way. */
function keepLooking(box, look) {
  const again = async (first) => {
    if (!first && !box.isConnected) return;
    // A notice that cannot be had is no reason to trouble someone who is in another view.
    const updating = (first || !document.hidden) && (await look().catch(() => false));
    setTimeout(again, 1000 * (updating ? SECONDS_WHILE_UPDATING : SECONDS_BETWEEN_LOOKS));
  };
  again(true);
  return box;
}

/** Only if something has changed, or a click that is under way would miss. */
function redraw(box, ...children) {
  const fresh = h("div", children);
  if (fresh.innerHTML !== box.innerHTML) fill(box, [...fresh.childNodes]);
}

export async function burstNotices() {
  const box = h("div.stack", { id: "bursts" });
  return keepLooking(box, async () => {
    const { bursts, first, last, updating } = await api("hotspots/watch", {});
    const notice = (burst) => h("p.notice.burst", flagTag(burst), " ", h("a.text", { href: hotspotsLink({ first, last, issue: burst.id }) }, burst.title), " ", h("span.soft", burst.reason));
    const others = bursts.length - BURSTS_SHOWN;
    redraw(box, bursts.slice(0, BURSTS_SHOWN).map(notice), others > 0 && h("a", { href: hotspotsLink({ first, last }) }, say("page_hotspots.more_bursts", { count: others })));
    return updating;
  });
}

export async function joinedIssue(text) {
  const box = h("div.stack", { id: "joined" });
  return keepLooking(box, async () => {
    const { updating } = await api("hotspots/watch", {});
    const { issue } = await api("hotspots/join", { text });
    redraw(box, issue && h("section.card", h("h2", say("page_hotspots.joins")), h("a.text", { href: hotspotsLink({ issue: issue.id, whole: 1 }) }, issue.title),
      h("p.soft", say("page_hotspots.reported", { tickets: issue.tickets, when: spanText(issue) }))));
    return updating;
  });
}
