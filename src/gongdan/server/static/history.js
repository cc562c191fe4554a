// Every change with its time and what it replaced.
import { api, desk, undoChange } from "./api.js";
import { button, count, fill, h, heading, language, latestOnly, say } from "./dom.js";

const PAGE = 30;
const ACTIONS = {
  add: say("Added", "新增"), update: say("Edited", "修改"), remove: say("Removed", "删除"), correct: say("Reviewed", "复核"),
  mark: say("Marked a hit", "标记"), dismiss: say("Dismissed", "忽略"), undo: say("Undid", "撤销"),
};

export function historyView() {
  const list = h("section.card", { id: "history" });
  let [offset, of] = [0, "cases"];

  function item({ number, time, action, count: size, earlier }) {
    const [verb, undone] = action.split(" ");
    const shown = earlier.filter((entry) => entry.value || entry.kind === "case");
    const was = ({ key, value }) => (value ? [value.text, value.answer, value.label?.join("/")].filter(Boolean).join(" → ") : key);
    return h("article.item",
      h("div.row", h("span.tag", `#${number}`), h("b", ACTIONS[verb], undone && ` #${undone}`, size > 1 && ` × ${count(size)}`),
        h("span.soft.grow", new Date(time).toLocaleString(language)),
        button("quiet", say("Undo", "撤销"), () => sure(size) && undoChange(number, of).then(show))),
      shown.map((entry) => h("p.text.soft", entry.value && say("Before: ", "原为："), was(entry).slice(0, 300))));
  }

  const sure = (size) => size < 2 || confirm(say(`Undo this for all ${count(size)} cases?`, `要撤销全部 ${count(size)} 条吗？`));
  const step = (label, by, disabled) => button("", label, () => { offset += by; show(); }, { disabled });
  const database = (name, label) => button(of === name ? "primary" : "", label, () => { [offset, of] = [0, name]; show(); });
  const show = latestOnly(() => api(`history?of=${of}&offset=${offset}&limit=${PAGE}`), (changes) => fill(list,
    desk.status.corrections_apart && h("div.row", database("cases", say("Cases", "案例")), database("corrections", say("Corrections", "更正"))),
    changes.map(item),
    !changes.length && h("p.empty", say("No changes.", "没有记录。")),
    (offset > 0 || changes.length === PAGE) &&
      h("div.row", step(say("Newer", "较新"), -PAGE, !offset), step(say("Older", "较早"), PAGE, changes.length < PAGE))));
  const hint = say("Undoing puts back what a change replaced.", "撤销会恢复修改前的内容。");
  return { page: [heading(say("History", "修改记录"), hint), list], enter: show };
}
