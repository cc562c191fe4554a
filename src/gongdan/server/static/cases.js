// The case base: search with filters, browse, add, edit and remove.
import { api, change, desk } from "./api.js";
import { button, count, fill, form, h, heading, latestOnly, openDialog, pager, say, submit } from "./dom.js";
import { casePart, markButtons } from "./parts.js";

const PAGE = 20;

function edit(found, redraw) {
  const { id = "", text = "", answer = "", fields = {} } = found;
  const area = (name, value, rows) => h("textarea", { name, rows, required: name === "text" }, value);
  const [textBox, answerBox] = [area("text", text, 3), area("answer", answer, 4)];
  const boxes = desk.status.columns.map((name) => [name, area(name, fields[name], 1)]);
  const save = () => {
    const edited = { ...fields, ...Object.fromEntries(boxes.map(([name, box]) => [name, box.value])) };
    return change("cases", { id, text: textBox.value, answer: answerBox.value, fields: edited }, say("Saved", "已保存"), redraw);
  };
  const labelled = ([label, box]) => h("label", h("span.soft", label), box);
  const all = [[say("Problem", "问题或故障现象"), textBox], [say("Fix or answer", "处理办法或答复"), answerBox], ...boxes];
  openDialog(id ? say(`Edit ${id}`, `编辑 ${id}`) : say("Add a case", "新增案例"), save, say("Save", "保存"), all.map(labelled));
}

export function casesView() {
  const [results, chips] = [h("section.card", { id: "cases" }), h("span.row")];
  const query = h("input.grow", { type: "search", "aria-label": say("Search", "搜索"), placeholder: say("Describe the fault or question", "描述故障或问题") });
  const column = h("select", { "aria-label": say("Column", "筛选列") });
  const value = h("input", { "aria-label": say("Value", "筛选值"), placeholder: say("equals", "等于") });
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
      button("quiet", say("Edit", "编辑"), () => edit(found, show)),
      button("quiet", say("Remove", "删除"), () => change("cases/remove", { ids: [found.id] }, say("Removed", "已删除"), show)),
    ].flat();
    fill(results,
      h("h2", hits ? say("Closest first", "按相似程度排序") : say(`${count(total)} cases, latest first`, `共 ${count(total)} 条，最近修改的在前`)),
      cases.map((found) => casePart(found, actions(found))),
      !cases.length && h("p.empty", say("No case matches.", "没有符合条件的案例。")),
      !hits && pager(offset, PAGE, total, from));
    fill(chips, [...filters].map(([name, values]) =>
      button("quiet", `${name} = ${[...values].join(" / ")} ✕`, () => filters.delete(name) && from(0), { "aria-pressed": "true" })));
  }

  function addFilter() {
    if (value.value.trim()) filters.set(column.value, new Set(filters.get(column.value)).add(value.value.trim()));
    value.value = "";
    return from(0);
  }

  const filtering = form("form.row", addFilter, column, value, h("button", say("Filter", "筛选")), chips);
  const page = [
    heading(say("Cases", "案例库"), say("Marking hits right or wrong improves the next fit.", "标记结果是否有用，可以改进下一次拟合。")),
    h("div.card.stack",
      form("form.row", addFilter, query, submit(say("Search", "搜索")), button("", say("Add a case", "新增案例"), () => edit({}, show))),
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
