// Cases that conflict or repeat: one group with the ways to settle it, and the audit that lists them.
import { api, change } from "./api.js";
import { editCase } from "./case_editing.js";
import { afterFirst, casePart, orRedraw } from "./case_parts.js";
import { button, drafted, dropDrafts, fill, h, labelled, latestOnly, openDialog, pager } from "./dom.js";
import { jobSlot } from "./job_slot.js";
import { say, when } from "./words.js";

const PAGE = 10;

/** `more` gives further buttons, from the versions of the group's cases. */
export function groupPart(cases, redraw, more = () => []) {
  const versions = Object.fromEntries(cases.map(({ id, version }) => [id, version]));
  const distinct = (part) => [...new Set(cases.map(part).filter(Boolean))];
  const answers = distinct(({ answer }) => answer);
  const merge = (kept, saved) => orRedraw(change("audit/merge", { versions, ...kept }, say("page_cases.merged"), afterFirst(saved, redraw)), redraw);

  function combine() {
    const key = `merge ${JSON.stringify(Object.keys(versions))}`;
    const joined = (name, values, attributes) => drafted(`${key} ${name}`, h("textarea.growing", attributes, values.join("\n")));
    const box = joined("answer", answers, { rows: 4, required: true });
    const names = [...new Set(cases.flatMap(({ fields }) => Object.keys(fields)))];
    const boxes = names.map((name) => [name, joined(name, distinct(({ fields }) => fields[name]), { rows: 1 })]);
    const kept = () => ({ keep: cases[0].id, answer: box.value, fields: Object.fromEntries(boxes.map(([name, one]) => [name, one.value])) });
    openDialog(say("page_cases.combine_answers"), () => merge(kept(), () => dropDrafts(key)), say("page.save"),
      h("p.text.problem", cases[0].text), labelled(say("page_cases.answer"), box), boxes.map(([name, one]) => labelled(name, one)),
      h("p.soft", say("page_cases.combine_answers_hint", { id: cases[0].id }))).classList.add("wide");
  }

  const actions = ({ id, answer }) => [
    button("quiet", say("page_cases.edit"), () => editCase(id, redraw)),
    (answer || !answers.length) && button("small", say("page_cases.keep_only_this"), () => merge({ keep: id })),
  ];
  return h("div.stack", h("div.inset", cases.map((found) => casePart(found, actions(found)))),
    h("div.row", answers.length > 1 && button("", say("page_cases.combine_answers"), combine), more(versions)));
}

export function auditPanel() {
  const [summary, list] = [h("p.grow", { role: "status" }), h("div.stack", { id: "audit" })];
  let offset = 0;
  const show = latestOnly(() => api(`audit?offset=${offset}&limit=${PAGE}`), draw);
  const from = (start) => {
    offset = start;
    return show();
  };
  const job = jobSlot("case-audit", say("page_cases.auditing"), () => from(0));
  const keepAll = (versions) => button("", say("page_cases.keep_all"), () => orRedraw(change("audit/keep", { versions }, say("page_cases.kept_all"), show), show));

  function draw({ time, total, conflicts, items }) {
    if (!items.length && offset) return from(0);
    const found = { time: time && when(time), conflicts, repeats: total - conflicts };
    fill(summary, !time ? say("page_cases.never_audited") : total ? say("page_cases.audit_found", found) : say("page_cases.audit_clean", found));
    const title = (kind, n) => (kind === "conflict" ? say("page_cases.group_conflict", { n }) : say("page_cases.group_merge", { n }));
    fill(list, items.map(({ kind, cases }) => h("section.card.stack", h("h2", title(kind, cases.length)), groupPart(cases, show, keepAll))), pager(offset, PAGE, total, from));
  }

  const part = h("div.stack",
    h("section.card.stack", h("div.row", summary, button("primary", say("page_cases.start_audit"), () => job.start("audit"))), h("p.soft", say("page_cases.audit_hint"))), job.box, list);
  return { part, enter: () => Promise.all([show(), job.resume()]) };
}
