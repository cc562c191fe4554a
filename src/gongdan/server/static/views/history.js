// Every change: who made it, what it was before and after, and whether it has been undone.
import { api, desk, isAdmin, undoChange } from "../api.js";
import { eraseCase } from "../case_editing.js";
import { casePart, folded, orRedraw } from "../case_parts.js";
import { button, fill, h, heading, latestOnly, openDialog } from "../dom.js";
import { comparedParts, differing } from "../edit_conflict.js";
import { say, when } from "../words.js";

const PAGE = 30;
const ACTIONS = ["add", "update", "remove", "merge", "keep", "correct", "mark", "approve", "dismiss", "withdraw", "erase", "rename"];

function actionText(action) {
  const [verb, number] = action.split(" ");
  if (verb === "undo") return say("page_history.action_undo", { number });
  return ACTIONS.includes(verb) ? say(`page_history.action_${verb}`) : action;
}

const line = (label, ...content) => h("div.field", h("span.soft", label), h("div.text", content));
const blank = () => h("span.soft", say("page_history.blank"));
const beforeAndAfter = (before, after) => [line(say("page_history.before"), before || blank()), line(say("page_history.after"), after || blank())];

function caseChange({ key, value, after }) {
  if (!value || !after) {
    return line(after ? say("page_history.case_added") : say("page_history.case_removed"), casePart(value ?? after));
  }
  const changed = comparedParts(value, after).filter(([, before, now]) => before !== now);
  return [
    line(say("page_history.case_edited"), folded("span", after.text), " ", h("span.soft", key)),
    changed.map(([name, before, now]) => line(name, h("div.changed", beforeAndAfter(before && differing(before, now), now && differing(now, before))))),
  ];
}

/** For a kind of note: its subject, and how it stood before and after. `standing` gets null for no note, and then the other. */
const noteChange = (subject, standing) => ({ value, after }) => {
  const [label, text = ""] = subject(after ?? value);
  return line(label, folded("p", text), h("p", h("span.soft", standing(value, after), " → "), h("b", standing(after, value))));
};

function category(note, other) {
  if (!note) return other.predicted ? say("page_history.predicted", other) : say("page_history.undecided");
  return note.label ? [note.label, note.second].filter(Boolean).map((levels) => levels.join("/")).join(" + ") : say("page_history.dismissed");
}

const ticket = (note) => [say("page_history.ticket"), note.ticket ? `${note.text} (${note.ticket})` : note.text];
const queued = (note) => (note ? say("page_history.waiting") : say("page_history.not_waiting"));
const KINDS = {
  case: caseChange,
  correction: noteChange(ticket, category),
  decision: noteChange(ticket, category),
  review: noteChange(ticket, queued),
  question: noteChange((note) => [say("page_history.question"), note.text], queued),
  mark: noteChange((note) => [say("page_history.search"), say("page_history.hit", note)],
    (note) => (!note ? say("page_history.unmarked") : note.right ? say("page_cases.right") : say("page_cases.wrong"))),
  approval: noteChange((note) => [say("page_history.reply"), note.id], (note) => (note ? say("page_history.as_it_is") : say("page_history.masked"))),
  kept: noteChange((note) => [say("page_history.cases"), note.ids?.join(", ")], (note) => (note ? say("page_history.kept") : say("page_history.to_audit"))),
};

/** Deciding a ticket notes both it and its text, and answering a question also closes it: one line tells it. */
function telling(entries) {
  const has = (kind) => entries.some((entry) => entry.kind === kind);
  const implied = [has("case") && "question", has("correction") && "review", has("correction") && "decision"];
  return entries.filter(({ kind, value, after }) => kind in KINDS && !implied.includes(kind) && (value || after));
}

export default function historyView() {
  const [tabs, list] = [h("div.row"), h("section.card.change-list", { id: "history" })];
  let [offset, of] = [0, "cases"];

  function undoButton({ number, action, count, needs_admin }) {
    if (needs_admin) return h("span.soft", say("page_history.needs_admin"));
    const undo = () => orRedraw(undoChange(number, of).then(show), show);
    const label = action.startsWith("undo ") ? say("page_history.redo") : say("page.undo");
    const confirm = () => openDialog(`#${number} ${actionText(action)}`, undo, label, h("p", say("page_history.undo_all", { count })));
    return button("quiet", label, count > 1 ? confirm : undo);
  }

  function item(change) {
    const { number, time, action, count, who, undone_by, earlier } = change;
    const shown = telling(earlier);
    const removed = action === "remove" && count === 1 && !undone_by && shown[0]?.value;
    return h(undone_by ? "article.item.undone" : "article.item",
      h("div.row", h("span.tag", `#${number}`), h("b", actionText(action)), count > 1 && h("span", say("page_history.count", { count })),
        h("span.soft", [who, when(time)].filter(Boolean).join(" · ")),
        h("span.row.at-end", removed && isAdmin() && button("quiet", say("page_cases.erase"), () => eraseCase(removed, show)),
          undone_by ? h("span.tag.warn", say("page_history.undone_by", { undone_by })) : earlier.length ? undoButton(change) : h("span.soft", say("page_history.final")))),
      shown.map((entry) => KINDS[entry.kind](entry)),
      earlier.length > 2 && count > shown.length && h("p.soft", say("page_history.and_more", { n: count - shown.length })));
  }

  const go = (start, database = of) => {
    [offset, of] = [start, database];
    return show().then(() => scrollTo(0, 0));
  };
  const step = (label, by, disabled) => button("", label, () => go(offset + by), { disabled });
  const database = (name, label) => button(of === name ? "primary" : "", label, () => go(0, name));
  const show = latestOnly(() => api(`history?of=${of}&offset=${offset}&limit=${PAGE + 1}`), (changes) => {
    tabs.hidden = !desk.status.corrections_apart;
    fill(tabs, database("cases", say("page_history.cases")), database("corrections", say("page_history.corrections")));
    fill(list, changes.slice(0, PAGE).map(item), !changes.length && h("p.empty", say("page_history.no_changes")),
      (offset > 0 || changes.length > PAGE) && h("div.row", step(say("page_history.newer"), -PAGE, !offset), step(say("page_history.older"), PAGE, changes.length <= PAGE)));
  });
  return { page: [heading(say("page.view_history"), say("page_history.hint")), tabs, list], enter: () => show() };
}
