// The case base: search with filters, browse, add, edit and remove; and its audit.
import { api, change, isAdmin } from "../api.js";
import { auditPanel } from "../case_audit.js";
import { caseDrafts, editCase, eraseCase } from "../case_editing.js";
import { caseFilters } from "../case_filters.js";
import { casePart, markButtons, orRedraw } from "../case_parts.js";
import { button, drafted, fill, form, h, heading, latestOnly, pager, submit } from "../dom.js";
import { say } from "../words.js";

const PAGE = 20;
const MOST_HITS = 100;

function searchPanel() {
  const [results, drafts] = [h("section.card", { id: "cases" }), h("div.stack")];
  const query = drafted("case-search", h("input.grow", {
    type: "search", "aria-label": say("page_cases.search"), placeholder: say("page_cases.search_hint"), oninput: () => query.value || search(),
  }));
  const filters = caseFilters(() => search());
  let [text, offset, weak] = ["", 0, false];

  const show = latestOnly(async () => {
    if (!text) return api("cases/browse", { offset, limit: PAGE, ...filters.read() });
    const { cases, rejected } = await api("cases/search", { text, k: MOST_HITS, weak, ...filters.read() });
    return { total: cases.length, cases: cases.slice(offset, offset + PAGE), rejected };
  }, draw);
  const from = (start) => {
    offset = start;
    return show();
  };

  function search(evenWeak = false) {
    filters.take();
    [text, weak] = [query.value.trim(), evenWeak];
    return from(0);
  }

  function item(found) {
    const { id, version } = found;
    const remove = () => orRedraw(change("cases/remove", { ids: [id], versions: { [id]: version } }, say("page_cases.removed"), show), show);
    return casePart(found, text && markButtons(text, id, show),
      button("quiet", say("page_cases.edit"), () => orRedraw(editCase(id, show), show)),
      button("quiet", say("page.remove"), remove),
      isAdmin() && button("quiet", say("page_cases.erase"), () => eraseCase(found, show)));
  }

  function nothing() {
    if (!text) return h("p.empty", filters.any() ? say("page_cases.no_case_passes") : say("page_cases.no_cases_yet"));
    return h("div.empty.stack", h("p", filters.any() ? say("page_cases.nothing_relevant_here") : say("page_cases.nothing_relevant")),
      !weak && h("p", button("", say("page_cases.show_weak"), () => search(true))));
  }

  function draw({ cases, total, rejected = [] }) {
    if (!cases.length && offset) return from(0);
    const title = !text ? say("page_cases.latest_first", { total }) : weak ? say("page_cases.weak_hits") : say("page_cases.closest_first");
    fill(results, total ? h("h2", title) : nothing(), cases.map(item), pager(offset, PAGE, total, (start) => from(start).then(() => scrollTo(0, 0))),
      rejected.length > 0 && h("div.rejected", h("h2", say("page_cases.rejected")), rejected.map(item)));
    fill(drafts, caseDrafts().map(({ began, typed }) =>
      h("div.notice.row", h("span.grow.one-line", say("page_cases.unsaved", typed)), button("", say("page_cases.go_on_editing"), () => editCase(began.id, show)))));
  }

  const part = h("div.stack",
    h("div.card.stack", form("form.row", search, query, submit(say("page_cases.search")), button("", say("page_cases.add_case"), () => editCase("", show))), filters.part),
    drafts, results);
  function enter() {
    filters.enter();
    query.focus();
    if (text !== query.value.trim()) [text, offset] = [query.value.trim(), 0];
    return show();
  }
  return { part, enter };
}

export default function casesView() {
  const [cases, audit, tabs, body] = [searchPanel(), auditPanel(), h("div.row.tabs"), h("div.stack")];
  function enter(values) {
    const shown = values.has("audit") ? audit : cases;
    const tab = (href, label, panel) => h("a", { href, "aria-current": panel === shown && "page" }, label);
    fill(tabs, tab("#cases", say("page_cases.tab_search"), cases), tab("#cases?audit", say("page_cases.tab_audit"), audit));
    fill(body, shown.part);
    return shown.enter();
  }
  return { page: [heading(say("page.view_cases"), say("page_cases.cases_hint")), tabs, body], enter };
}
