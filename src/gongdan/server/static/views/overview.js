// The day at a glance: what came, what waits, and how often the routed tickets were right.
import { api, desk, isAdmin } from "../api.js";
import { figure, fill, h, heading, latestOnly, table } from "../dom.js";
import { slotParts } from "../slots.js";
import { reviewLink } from "../ticket_filters.js";
import { categoryBars } from "../ticket_totals.js";
import { count, percent, say } from "../words.js";

const SECONDS_BETWEEN_LOOKS = 30;
const FEW_CHECKS = 20;

const unaidedShare = ({ unaided, tickets }) => (tickets ? percent(unaided / tickets) : "—");
const notice = (kind, text, href, label) => h(`p.notice${kind}`, text, " ", href && h("a", { href }, label));

function notices({ all, checks }) {
  const retrain = desk.status.folder && isAdmin() && "#models";
  const routing = checks.routing === "less" ? say("page_tickets.routing_less", checks) : say("page_tickets.routing_none");
  return [
    all.danger > 0 && notice(".urgent", say("page_tickets.danger_waits", { count: all.danger }), reviewLink({ status: "danger" }), say("page_tickets.review_them")),
    checks.routing !== "usual" && notice(".short", [say("page_tickets.falls_short", checks), " ", routing, " ", say("page_tickets.how_to_recover")], retrain, say("page.view_models")),
  ];
}

function precisionCard({ all, checks, checks_of_any_model: any }) {
  const measured = checks.checked > 0;
  return h("section.card.stack", { id: "precision" }, h("h2", say("page_tickets.precision_title")),
    h("div.row",
      figure(measured ? percent(checks.precision) : "—", say("page_tickets.delivered")),
      figure(measured ? `${percent(checks.low, 0)} – ${percent(checks.high, 0)}` : "—", say("page_tickets.range")),
      figure(percent(checks.asked, 0), say("page_tickets.asked"))),
    h("p.soft", measured ? say("page_tickets.checked", checks) : say("page_tickets.not_checked"), measured && checks.checked < FEW_CHECKS && [" ", say("page_tickets.few_checks")]),
    any.checked > checks.checked && h("p.soft", say("page_tickets.checked_with_earlier", any)),
    all.checking > 0 && h("a", { href: reviewLink({ status: "checking" }) }, say("page_tickets.do_checks", { count: all.checking })));
}

function daysCard(days, all) {
  const names = ["day", "received", "status_waiting", "unaided"].map((name) => say(`page_tickets.${name}`));
  const row = (label, totals) => [label, count(totals.tickets), count(totals.waiting), unaidedShare(totals)];
  const rows = days.filter((day) => day.tickets).map((day) => row(day.day, day));
  return h("section.card", { id: "days" }, h("h2", say("page_tickets.recent_days")), table(names, [...rows, row(say("page_tickets.ever"), all)]));
}

function overviewPart(overview) {
  const { all, days } = overview;
  const [today] = days;
  if (!all.tickets) return h("p.card.empty", say("page_tickets.no_tickets"), " ", h("a", { href: "#batches" }, say("page_tickets.upload_first")));
  const shown = today.tickets ? today : all;
  return [
    h("section.card.row", { id: "today" },
      figure(count(today.tickets), say("page_tickets.received_today")), figure(unaidedShare(today), say("page_tickets.unaided_today")),
      figure(count(today.decided), say("page_tickets.decided_today")),
      h("a.grow.plain", { href: "#review" }, figure(count(all.waiting), say("page_tickets.waiting_now")))),
    h("div.columns", h("div.stack", precisionCard(overview), daysCard(days, all)),
      h("section.card", h("h2", shown === today ? say("page_tickets.by_category_today") : say("page_tickets.by_category")), categoryBars(shown.categories))),
  ];
}

export default function overviewView() {
  const [warnings, others, body] = [h("div.stack"), h("div.stack"), h("div.stack")];
  const show = latestOnly(() => api("overview"), (overview) => {
    fill(warnings, notices(overview));
    fill(body, overviewPart(overview));
  });
  let looking;
  const enter = () => {
    looking = setInterval(() => document.hidden || show().catch(() => {}), 1000 * SECONDS_BETWEEN_LOOKS);
    fill(others, slotParts("overview"));
    return show();
  };
  return { page: [heading(say("page.view_overview"), say("page_tickets.overview_hint")), warnings, others, body], enter, leave: () => clearInterval(looking) };
}
