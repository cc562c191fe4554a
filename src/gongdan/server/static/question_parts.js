// Questions that wait for a person: filing them under an answer, writing one, or dismissing them.
import { api, change } from "./api.js";
import { groupPart } from "./case_audit.js";
import { afterFirst, copyButton, folded } from "./case_parts.js";
import { button, drafted, dropDrafts, fill, form, h, highlighted, isComposing, labelled, latestOnly, submit, toast } from "./dom.js";
import { openConflict, orConflict } from "./edit_conflict.js";
import { say, when } from "./words.js";

const LONG_COMPLAINT = 40; // characters
const FOUND = 5;
const DRAFT = "draft answer ";
const unticked = new Set(); // a redraw must not put a question back into its group

export const draftKey = (text) => `answer ${JSON.stringify(text)}`;

/** The groups of questions that an answer has been typed for, and not saved. */
export const groupsWithDrafts = () => Object.keys(sessionStorage)
  .filter((key) => key.startsWith(DRAFT) && key.endsWith('"') && sessionStorage.getItem(key).trim())
  .map((key) => JSON.parse(sessionStorage.getItem(`${key} group`)))
  .map((texts) => ({ questions: texts.map((text) => ({ text })) }));

const type = (box, text) => {
  box.value = text;
  box.dispatchEvent(new Event("input"));
};

const suggestionPart = (hit, file) =>
  h("div.suggestion", h("div.grow", folded("p.text.answer", hit.answer), folded("p.soft.text", say("page_cases.first_asked_as", hit), (text) => highlighted(text, hit.phrases))),
    button("small", say("page_cases.file_here"), () => file(hit.id)));

/** A box to search the base for an answer that was not suggested. */
function answerFinder(key, file) {
  const found = h("div");
  const find = latestOnly((text) => (text ? api("search", { text, k: 50 }) : null), (result) => {
    const distinct = result?.hits.filter((hit, at, all) => hit.answer && all.findIndex((other) => other.answer === hit.answer) === at);
    fill(found, distinct?.slice(0, FOUND).map((hit) => suggestionPart(hit, file)), distinct?.length === 0 && h("p.soft", say("page_cases.nothing_relevant")));
  });
  const look = (event) => event.isComposing || find(input.value.trim());
  const input = drafted(`${key} finder`, h("input.finder", { type: "search", "aria-label": say("page_cases.find_answer"), placeholder: say("page_cases.find_answer"), oninput: look, oncompositionend: look }));
  if (input.value) look({});
  return [input, found];
}

/** `ticked` gives the questions that an action is for. With several, each can be left out. */
function questionList(questions) {
  const boxes = questions.map(({ text }) =>
    h("input", { type: "checkbox", checked: questions.length === 1 || !unticked.has(text), onchange: (event) => (event.target.checked ? unticked.delete(text) : unticked.add(text)) }));
  const [first] = questions;
  const part = questions.length === 1
    ? h("div.row.asked", folded("p.text.problem.grow", first.text), first.time && h("span.soft", when(first.time)))
    : h("div", h("span.tag.warn", say("page_cases.like_questions", { n: questions.length })),
      h("div.members", questions.map(({ text }, at) => h("label.check", boxes[at], h("span.text.problem", text)))));
  function ticked() {
    const texts = questions.filter((_, at) => boxes[at].checked).map(({ text }) => text);
    if (!texts.length) throw Object.assign(new Error(say("page_cases.none_ticked")), { status: 0 });
    return texts;
  }
  return { part, ticked };
}

/** `reply` is what the base says to the first of them now. `fresh` is for a question just typed. */
export function waitingPart({ questions, reply }, redraw, fresh = false) {
  const { text } = questions[0];
  const [key, list, source] = [draftKey(text), questionList(questions), h("p.soft.text")];
  const label = say("page_cases.write_answer");
  const box = drafted(key, h("textarea.growing", {
    rows: 1, required: true, placeholder: label, "aria-label": label,
    oninput: () => sessionStorage.setItem(`draft ${key} group`, JSON.stringify(questions.map((one) => one.text))),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat && !isComposing(event) && box.form.requestSubmit(),
  }));
  const wording = drafted(`${key} wording`, h("textarea.growing", { rows: 2 }, text));
  const settled = () => afterFirst(() => dropDrafts(key), () => redraw(text));

  const send = (path, body, message) => orConflict(() => change(path, { texts: list.ticked(), ...body }, message, settled()), ({ yours, stored }) =>
    openConflict(say("page_cases.conflict_answered"), { ...yours, fields: stored.fields }, stored, [
      [say("page_cases.combine"), () => answerBoth(yours, stored)],
      [say("page_cases.use_mine"), () => send(path, { ...body, instead_of: stored.answer }, message)],
      [say("page_cases.use_theirs"), () => file(stored.id)],
    ]));
  let overruled; // the other's answer, once it has been read and taken into the box
  function answerBoth(yours, stored) {
    overruled = stored.answer;
    type(box, `${stored.answer}\n${yours.answer}`);
  }
  const file = (case_id) => send("questions/file", { case_id }, say("page_cases.filed"));
  const save = () => send("questions/answer", { answer: box.value, wording: list.ticked()[0] === text ? wording.value : "", instead_of: overruled }, say("page_cases.answer_saved"));
  const dismiss = () => change("questions/dismiss", { texts: list.ticked() }, say("page_cases.dismissed"), settled());

  async function draft(asked) {
    const { text: written, precedent } = await api("questions/draft", { text });
    if (!written) return asked && toast(say("page_cases.no_precedent"));
    if (!asked && box.value) return;
    if (!asked) box.value = written; // no draft of the operator's, until they type in it
    else if (!box.value.includes(written)) type(box, [box.value.trim(), written].filter(Boolean).join("\n"));
    fill(source, folded("span", say("page_cases.drafted_from", precedent)));
  }

  const isLong = text.length >= LONG_COMPLAINT;
  // One more answer would only add to a conflict.
  const writable = !reply?.conflict.length || box.value;
  if (fresh && isLong && writable) draft(false);
  return h("article.item.waiting", list.part, reply && offeredPart(reply, key, file, () => redraw()),
    form("form.stack", save, writable && box, source,
      writable && isLong && h("details", { open: wording.value !== text }, h("summary.soft", say("page_cases.reword")), labelled(say("page_cases.reword_hint"), wording)),
      h("div.row", writable && [submit(say("page_cases.save_answer"), ""), button("quiet", say("page_cases.draft"), () => draft(true)), copyButton(() => box.value, "quiet")],
        h("span.row.at-end", button("quiet", say("page_cases.dismiss"), dismiss)))));
}

function offeredPart(reply, key, file, redraw) {
  if (reply.conflict.length) return h("div.stack", h("p.notice", say("page_cases.answers_conflict")), groupPart(reply.conflict, redraw));
  const answering = { id: reply.case_id, text: reply.matched, answer: reply.answer };
  const hits = [reply.answered && answering, ...reply.suggestions.filter((hit) => hit.answer !== reply.answer)].filter((hit) => hit.answer);
  const title = reply.answered ? say("page_cases.answerable_now") : hits.length ? say("page_cases.did_you_mean") : say("page_cases.no_suggestion");
  return h("div.inset.offered", h("span.soft", title), hits.map((hit) => suggestionPart(hit, file)), answerFinder(key, file));
}
