// One hot issue with all of its tickets, where it can be split.
import { api } from "./api.js";
import { fieldTags, statusTag } from "./decision_parts.js";
import { button, fill, h, latestOnly, pager } from "./dom.js";
import { editButtons, editIssue } from "./issue_edits.js";
import { hotspotsLink, spanText } from "./issue_parts.js";
import { ticketsLink } from "./ticket_list.js";
import { say } from "./words.js";

const PAGE = 50;

/** Gives { box, open }. `open` takes the address's values and its period. */
export function issueScreen() {
  const [box, splitBar, ticked] = [h("div.stack"), h("div.row.issue-bar"), new Set()];
  let values, span, offset;

  const show = latestOnly(async () => {
    const within = values.has("whole") ? {} : span;
    const path = `hotspots/issues/${encodeURIComponent(values.get("issue"))}?${new URLSearchParams({ ...within, offset, limit: PAGE })}`;
    const ranked = api(`hotspots?${new URLSearchParams(span)}`).catch(() => ({}));
    const issue = await api(path).catch((error) => ({ problem: error.message }));
    return { ...issue, title: (await ranked).issues?.find(({ id }) => id === issue.id)?.title ?? issue.title };
  }, draw);
  const turnTo = (to) => show((offset = to));

  async function split(id, body) {
    await editIssue(`issues/${id}/split`, body, say("page_hotspots.was_split"), () => turnTo(0));
    ticked.clear();
  }

  function drawSplitBar(id) {
    splitBar.hidden = !ticked.size;
    fill(splitBar, h("span.grow", say("page_hotspots.ticked_tickets", { count: ticked.size })), button("primary", say("page_hotspots.split_off"), () => split(id, { tickets: [...ticked] })));
  }

  function ticketItem(ticket, issue) {
    const onchange = ({ target }) => drawSplitBar(issue, target.checked ? ticked.add(ticket.id) : ticked.delete(ticket.id));
    return h("article.item",
      h("div.row", h("label.check.grow", h("input", { type: "checkbox", checked: ticked.has(ticket.id), onchange }), h("span.text.listed", ticket.text)), h("span.soft", ticket.time.replace("T00:00:00", "").replace("T", " "))),
      h("div.row", statusTag(ticket), h("span.soft", ticket.label), fieldTags(ticket)));
  }

  function draw(issue) {
    const { id, title, tickets, items, hidden, problem } = issue;
    const back = h("a", { href: hotspotsLink(span) }, say("page_hotspots.back"));
    if (problem) return fill(box, back, h("p.card.error", { role: "alert" }, problem));
    const tab = (whole, label) => h("a", { href: hotspotsLink({ ...span, issue: id, whole }), "aria-current": values.has("whole") === whole && "page" }, label);
    drawSplitBar(id);
    fill(box, back, h("section.card.stack", { id: "hot-issue" },
      h("div.row", h("h1.text.grow", title), hidden && h("span.tag.warn", say("page_hotspots.is_hidden")), editButtons(issue, show), button("quiet", say("page_hotspots.split"), () => split(id, {}))),
      h("div.row.tabs", tab(false, spanText(span)), tab(true, say("page_hotspots.whole"))),
      h("div.row", h("span.soft.grow", [say("page_hotspots.issue_number", { id }), say("page_hotspots.ticket_count", { tickets }), tickets > 0 && spanText(issue), say("page_hotspots.split_hint")].filter(Boolean).join(" · ")),
        tickets > 0 && h("a", { href: ticketsLink(items.map((ticket) => ticket.id), title) }, say("page_hotspots.decide_these"))),
      h("div", items.map((ticket) => ticketItem(ticket, id))), pager(offset, PAGE, tickets, turnTo), splitBar));
  }

  function open(...given) {
    [values, span] = given;
    ticked.clear();
    fill(box);
    return turnTo(0);
  }

  return { box, open };
}
