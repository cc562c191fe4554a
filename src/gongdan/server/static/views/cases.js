// The case base: search with filters, browse, add, edit and remove.
import { api, change, desk } from "../api.js";
import { button, fill, form, h, heading, latestOnly, openDialog, pager, submit } from "../dom.js";
import { count, say } from "../words.js";
import { casePart, markButtons } from "../case_parts.js";

const PAGE = 20;

function edit(found, redraw) {
  const { id = "", text = "", answer = "", fields = {} } = found;
  const area = (name, value, rows) => h("textarea", { name, rows, required: name === "text" }, value);
  const [textBox, answerBox] = [area("text", text, 3), area("answer", answer, 4)];
  const boxes = desk.status.columns.map((name) => [name, area(name, fields[name], 1)]);
  const save = () => {
    const edited = { ...fields, ...Object.fromEntries(boxes.map(([name, box]) => [name, box.value])) };
    return change("cases", { id, text: textBox.value, answer: answerBox.value, fields: edited }, say("page_cases.saved"), redraw);
  };
  const labelled = ([label, box]) => h("label", h("span.soft", label), box);
  const all = [[say("page_cases.problem"), textBox], [say("page_cases.fix_or_answer"), answerBox], ...boxes];
  openDialog(id ? say("page_cases.edit_id", { id: id }) : say("page_cases.add_a_case"), save, say("page_cases.save"), all.map(labelled));
}

export default function casesView() {
  const [results, chips] = [h("section.card", { id: "cases" }), h("span.row")];
  const query = h("input.grow", { type: "search", "aria-label": say("page_cases.search"), placeholder: say("page_cases.describe_the_fault_or") });
  const column = h("select", { "aria-label": say("page_cases.column") });
  const value = h("input", { "aria-label": say("page_cases.value"), placeholder: say("page_cases.equals") });
  const filters = new Map();
  let offset = 0;

  const load = latestOnly(async (text) => {
    const where = Object.fromEntries([...filters].map(([name, values]) => [name, [...values]]));
    if (text) return api("search", { text, k: PAGE, where });
    const page = await api("cases/browse", { offset, limit: PAGE, where });
    if (page.cases.length || !offset) return page;
    return api("cases/browse", { offset: (offset = 0), limit: PAGE, where });
  }, draw);
  const show = () => load(query.value.trim());
  const from = (start) => { offset = start; return show(); };

  function draw({ hits, cases = hits, total }, text) {
    const actions = (found) => [
      hits && markButtons(text, found.id),
      button("quiet", say("page_cases.edit"), () => edit(found, show)),
      button("quiet", say("page_cases.remove"), () => change("cases/remove", { ids: [found.id] }, say("page_cases.removed"), show)),
    ].flat();
    fill(results,
      h("h2", hits ? say("page_cases.closest_first") : say("page_cases.total_cases_latest_first", { total: count(total) })),
      cases.map((found) => casePart(found, actions(found))),
      !cases.length && h("p.empty", say("page_cases.no_case_matches")),
      !hits && pager(offset, PAGE, total, from));
    fill(chips, [...filters].map(([name, values]) =>
      button("quiet", `${name} = ${[...values].join(" / ")} ✕`, () => filters.delete(name) && from(0), { "aria-pressed": "true" })));
  }

  function addFilter() {
    if (value.value.trim()) filters.set(column.value, new Set(filters.get(column.value)).add(value.value.trim()));
    value.value = "";
    return from(0);
  }

  const filtering = form("form.row", addFilter, column, value, h("button", say("page_cases.filter")), chips);
  const page = [
    heading(say("page_cases.cases"), say("page_cases.marking_hits_right_or")),
    h("div.card.stack",
      form("form.row", addFilter, query, submit(say("page_cases.search")), button("", say("page_cases.add_a_case"), () => edit({}, show))),
      filtering),
    results,
  ];
  function enter() {
    fill(column, desk.status.columns.map((name) => h("option", { value: name }, name)));
    filtering.hidden = !desk.status.columns.length;
    query.focus();
    return show();
  }
  return { page, enter };
}
