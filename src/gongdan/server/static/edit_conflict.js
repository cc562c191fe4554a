// Two texts side by side, and a choice of what to do, when somebody else saved first.
import { h, openDialog } from "./dom.js";
import { say } from "./words.js";

/** `text`, with the stretch in which it differs from `other` marked. */
export function differing(text, other) {
  const [own, others] = [[...text], [...other]];
  const most = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === others[start]) start++;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) end++;
  const [before, changed, after] = [[0, start], [start, own.length - end], [own.length - end]].map((range) => own.slice(...range).join(""));
  return [before, changed && h("mark", changed), after];
}

/** Each part of two cases as [name, in the first, in the second]. */
export const comparedParts = (first, second) => [
  [say("page_cases.problem"), first.text, second.text],
  [say("page_cases.answer"), first.answer, second.answer],
  ...Object.keys({ ...first.fields, ...second.fields }).map((name) => [name, first.fields[name] ?? "", second.fields[name] ?? ""]),
];

export function sidePart(title, shown, other) {
  const parts = comparedParts(shown, other ?? shown).filter(([, own, others]) => own || others);
  return h("section.side", h("h2", title), parts.map(([name, own, others]) => h("div", h("span.soft", name), h("p.text", own ? differing(own, others) : "—"))));
}

/** `choices` are pairs of a label and an action. Cancelling loses nothing: the draft stays. */
export function openConflict(title, yours, stored, choices) {
  const radios = choices.map(() => h("input", { type: "radio", name: "choice", required: true }));
  const act = () => choices[radios.findIndex((radio) => radio.checked)][1]();
  openDialog(title, act, say("page_cases.confirm"),
    h("p", say("page_cases.not_saved_yet")),
    h("div.sides", sidePart(say("page_cases.yours"), yours, stored), stored && sidePart(say("page_cases.theirs"), stored, yours)),
    h("div", choices.map(([label], at) => h("label.check", radios[at], label)))).classList.add("wide");
}

/** Runs `save`. A conflict between edits goes to `settle`; any other error is thrown on. */
export const orConflict = (save, settle) => save().catch((error) => {
  if (!error.yours) throw error;
  settle(error);
});
