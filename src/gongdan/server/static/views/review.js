// Review: the queue a ticket at a time, or the list of all tickets.
import { desk, download } from "../api.js";
import { button, fill, h, heading, latestOnly } from "../dom.js";
import { filterRow, reviewLink } from "../ticket_filters.js";
import { ticketList } from "../ticket_list.js";
import { ticketQueue } from "../ticket_queue.js";
import { say } from "../words.js";

const IN_QUEUE = ["danger", "waiting", "checking"];
const IN_LIST = [...IN_QUEUE, "routed", "decided", "dismissed"];

export default function reviewView() {
  const [queue, list] = [ticketQueue(), ticketList()];
  const [tabs, filters, body] = [h("div.row.tabs"), h("div.stack"), h("div.stack")];
  const showFilters = latestOnly((values, statuses) => !values.has("ids") && filterRow(values, statuses), (row) => fill(filters, row));
  const exported = button("quiet", say("page_tickets.export_corrections"), () => download("corrections/export", `${say("page_tickets.corrections_file")}.xlsx`));
  let shown;

  function enter(values) {
    shown = values.has("list") ? list : queue;
    const tab = (part, label) => h("a", { href: reviewLink({ list: part === list && 1, status: null, ids: null, title: null }, values), "aria-current": part === shown && "page" }, label);
    fill(tabs, tab(queue, say("page_tickets.tab_queue")), tab(list, say("page_tickets.tab_list")), h("span.grow"), exported);
    fill(body, shown.part);
    return Promise.all([showFilters(values, shown === list ? IN_LIST : IN_QUEUE), shown.enter(values)]);
  }

  const page = [heading(say("page.view_review"), say("page_tickets.review_hint")), tabs, filters, body];
  return { page, enter, leave: () => shown.leave(), badge: () => desk.status.waiting };
}
