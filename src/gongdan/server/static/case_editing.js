// The dialogs that add, edit and erase a case. An edit stays a draft until it is saved or given up.
import { api, change, desk, refreshStatus } from "./api.js";
import { afterFirst, folded } from "./case_parts.js";
import { button, h, labelled, openDialog, toast } from "./dom.js";
import { openConflict, orConflict, sidePart } from "./edit_conflict.js";
import { say } from "./words.js";

const BLANK = { id: "", text: "", answer: "", fields: {} };
const DRAFT = "draft case "; // as `drafted` names them, so that signing out drops these too

// A draft is { began, typed }: the case as it was opened, with its version, and what the boxes hold.
const draftOf = (id) => JSON.parse(sessionStorage.getItem(DRAFT + id));
const keepDraft = (draft) => sessionStorage.setItem(DRAFT + draft.began.id, JSON.stringify(draft));
const dropDraft = (id) => sessionStorage.removeItem(DRAFT + id);
export const caseDrafts = () => Object.keys(sessionStorage).filter((key) => key.startsWith(DRAFT)).map((key) => draftOf(key.slice(DRAFT.length)));

/** Opens the editor on a case as it is now, or on its draft. An empty id adds a case. */
export async function editCase(id, redraw) {
  const draft = draftOf(id);
  const began = draft?.began ?? (id ? await api("cases/details", { id }) : BLANK);
  openEditor(draft ?? { began, typed: began }, redraw, draft && say("page_cases.draft_restored"));
}

function openEditor({ began, typed, theirs }, redraw, note) {
  const area = (value = "", rows, required) => h("textarea.growing", { rows, required }, value);
  const [text, answer] = [area(typed.text, 2, true), area(typed.answer, 4)];
  const fields = [...new Set([...desk.status.columns, ...Object.keys(typed.fields)])].map((name) => [name, area(typed.fields[name], 1)]);
  const everywhere = h("input", { type: "checkbox", checked: typed.all_wordings ?? false });
  const read = () => ({ text: text.value, answer: answer.value, fields: Object.fromEntries(fields.map(([name, box]) => [name, box.value])), all_wordings: everywhere.checked });
  const giveUp = () => {
    dropDraft(began.id);
    dialog.close();
  };
  const dialog = openDialog(began.id ? say("page_cases.edit_id", began) : say("page_cases.add_case"), () => save({ began, typed: read() }, redraw), say("page.save"),
    note && h("div.notice.row", h("span.grow", note), button("quiet", say("page_cases.drop_draft"), giveUp)),
    theirs && sidePart(say("page_cases.theirs"), theirs, typed),
    labelled(say("page_cases.problem"), text), labelled(say("page_cases.answer"), answer),
    began.wordings > 1 && h("label.check", everywhere, say("page_cases.all_wordings", { n: began.wordings - 1 })),
    fields.map(([name, box]) => labelled(name, box)));
  dialog.classList.add("wide");
  dialog.addEventListener("input", () => keepDraft({ began, typed: read(), theirs }));
  dialog.addEventListener("close", () => redraw());
  text.focus();
}

/** `key` is the draft's, which is not the case's id when a new case has met a stored one. */
function save({ began, typed }, redraw, options = {}, key = began.id) {
  const body = { ...typed, id: began.id, version: began.version, ...options };
  const send = () => change("cases", body, say("page_cases.saved"), afterFirst(() => dropDraft(key), redraw));
  return orConflict(send, (conflict) => settle(conflict, { began, typed }, redraw, key));
}

/** What was typed, with the other's changes to the boxes that were left alone. */
function rebased({ began, typed }, stored) {
  const pick = (own, before, theirs) => ((own ?? "") === (before ?? "").replace(/\r\n?/g, "\n") ? theirs ?? "" : own);
  const names = Object.keys({ ...typed.fields, ...stored.fields });
  const fields = Object.fromEntries(names.map((name) => [name, pick(typed.fields[name], began.fields[name], stored.fields[name])]));
  return { ...typed, text: pick(typed.text, began.text, stored.text), answer: pick(typed.answer, began.answer, stored.answer), fields };
}

function settle({ code, stored }, draft, redraw, key) {
  const keepBoth = () => save(draft, redraw, { keep_both: true }, key);
  const giveUp = () => {
    dropDraft(key);
    return redraw();
  };
  if (!stored) {
    return openConflict(say("page_cases.conflict_removed"), draft.typed, null, [[say("page_cases.restore_mine"), keepBoth], [say("page_cases.leave_removed"), giveUp]]);
  }
  const onTheirs = { began: stored, typed: rebased(draft, stored), theirs: stored };
  const editOn = () => {
    dropDraft(key);
    keepDraft(onTheirs);
    openEditor(onTheirs, redraw, say("page_cases.combine_hint"));
  };
  openConflict(code === "editing.first_wording" ? say("page_cases.conflict_first_wording") : say("page_cases.conflict_edited"), onTheirs.typed, stored, [
    [say("page_cases.combine"), editOn],
    [say("page_cases.use_mine"), () => save(onTheirs, redraw, {}, key)],
    [say("page_cases.keep_both"), keepBoth],
    [say("page_cases.use_theirs"), giveUp],
  ]);
}

export function eraseCase({ id, text }, redraw) {
  const erase = async () => {
    await api("cases/erase", { ids: [id] });
    dropDraft(id);
    toast(say("page_cases.erased"));
    await Promise.all([refreshStatus(), redraw()]);
  };
  openDialog(say("page_cases.erase_id", { id }), erase, say("page_cases.erase"), folded("p.text.notice", text), h("p", say("page_cases.erase_warning")), h("p.soft", say("page_cases.erase_leaves")),
    h("label.check", h("input", { type: "checkbox", required: true }), say("page_cases.erase_sure")));
}
