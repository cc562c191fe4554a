// Every change with its time and what it replaced.
import { api, desk, undoChange } from "../api.js";
import { button, fill, h, heading, latestOnly } from "../dom.js";
import { count, language, say } from "../words.js";

const PAGE = 30;
const ACTIONS = {
  add: say("page_cases.added"), update: say("page_cases.edited"), remove: say("page_cases.removed_2"), correct: say("page_cases.reviewed"),
  mark: say("page_cases.marked_a_hit"), dismiss: say("page_cases.dismissed_2"), undo: say("page_cases.undid"),
};

export default function historyView() {
  const list = h("section.card", { id: "history" });
  let [offset, of] = [0, "cases"];

  function item({ number, time, action, count: size, earlier }) {
    const [verb, undone] = action.split(" ");
    const shown = earlier.filter((entry) => entry.value || entry.kind === "case");
    const was = ({ key, value }) => (value ? [value.text, value.answer, value.label?.join("/")].filter(Boolean).join(" → ") : key);
    return h("article.item",
      h("div.row", h("span.tag", `#${number}`), h("b", ACTIONS[verb], undone && ` #${undone}`, size > 1 && ` × ${count(size)}`),
        h("span.soft.grow", new Date(time).toLocaleString(language)),
        button("quiet", say("page_cases.undo"), () => sure(size) && undoChange(number, of).then(show))),
      shown.map((entry) => h("p.text.soft", entry.value && say("page_cases.before"), was(entry).slice(0, 300))));
  }

  const sure = (size) => size < 2 || confirm(say("page_cases.undo_this_for_all", { size: count(size) }));
  const step = (label, by, disabled) => button("", label, () => { offset += by; show(); }, { disabled });
  const database = (name, label) => button(of === name ? "primary" : "", label, () => { [offset, of] = [0, name]; show(); });
  const show = latestOnly(() => api(`history?of=${of}&offset=${offset}&limit=${PAGE}`), (changes) => fill(list,
    desk.status.corrections_apart && h("div.row", database("cases", say("page_cases.cases_2")), database("corrections", say("page_cases.corrections"))),
    changes.map(item),
    !changes.length && h("p.empty", say("page_cases.no_changes")),
    (offset > 0 || changes.length === PAGE) &&
      h("div.row", step(say("page_cases.newer"), -PAGE, !offset), step(say("page_cases.older"), PAGE, changes.length < PAGE))));
  const hint = say("page_cases.undoing_puts_back_what");
  return { page: [heading(say("page_cases.history"), hint), list], enter: show };
}
