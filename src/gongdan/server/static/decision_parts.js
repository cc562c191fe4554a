// What the views of tickets share: a ticket's standing, choosing a category, and saving a decision.
import { api, desk, refreshStatus, undoChange } from "./api.js";
import { drafted, fill, h, highlighted, isComposing, labelled, select, toast } from "./dom.js";
import { percent, say, when } from "./words.js";

export const ticketPath = (ticket, action) => `tickets/${encodeURIComponent(ticket.id)}/${action}`;

export function statusTag({ status, danger, checking }) {
  if (status === "waiting" && danger) return h("span.tag.bad", say("page_tickets.status_danger"));
  const kind = { waiting: "span.tag.warn", dismissed: "span.tag" }[status] ?? "span.tag.good";
  return h(kind, say(`page_tickets.status_${checking ? "checking" : status}`));
}

/** Who decided, and when. */
export function deciderText({ decided_by, who, decided_at }) {
  const by = decided_by === "same_text" ? say("page_tickets.by_same_text") : say("page_tickets.by_person");
  return [by, who, decided_at && when(decided_at)].filter(Boolean).join(" · ");
}

/** The ticket's number and its other columns. */
export function fieldTags({ number, batch, fields }) {
  const filled = Object.entries(fields).filter(([, value]) => value !== "" && value !== null);
  const numbered = number && !filled.some(([, value]) => value === number);
  return h("div.row.fields",
    batch && h("span.tag", say("page_tickets.batch_number", { number: batch })),
    numbered && h("span.tag", say("page_tickets.ticket_number", { number })),
    filled.map(([name, value]) => h("span.tag", `${name}: ${value}`)));
}

/** A text with the category that is suggested for it, and why a person is asked. */
export function suggestionPart({ text, label, predicted, confidence, phrases, second, second_phrases = [], danger, danger_word }, cause) {
  const name = say("page_tickets.confidence");
  const meter = h("div.row", h("span.soft", name), h("progress.grow", { value: confidence, "aria-label": name }), h("b", percent(confidence)));
  const verdict = cause ? h(danger ? "span.tag.bad" : "span.tag.warn", cause) : h("span.tag.good", say("page_tickets.can_be_routed"));
  return [
    h("div.row", h("span.figure.grow", label ?? "—"), verdict),
    label && (label === predicted ? meter : h("p.soft", say("page_tickets.decided_before"))),
    h("p.text.large", text ? highlighted(text, danger_word && text.includes(danger_word) ? [danger_word] : [...phrases, ...second_phrases]) : say("page_tickets.no_text")),
    second && h("p.notice.text", say("page_tickets.second_problem", { category: second }),
      second_phrases.length > 0 && say("page_tickets.second_words", { words: second_phrases }), say("page_tickets.both_on_confirming")),
  ];
}

export function decidedText(label, second, suggested) {
  if (second && second !== label) return say("page_tickets.sent_to_both", { label, second });
  return label === suggested ? say("page_tickets.confirmed", { label }) : say("page_tickets.corrected", { label });
}

/** Saves a decision and offers to undo it. Returns the function that undoes it, if anything changed. */
export async function saveDecision(path, body, message, afterUndo) {
  const { change } = await api(path, body);
  const undo = change && (() => undoChange(change, "corrections").then(afterUndo));
  toast(message, { undo });
  refreshStatus();
  return undo;
}

/** Gives [input, list]. `first` heads the list, so Enter alone confirms it. */
export function categoryPicker(first, choose, draftKey, names = desk.status.categories) {
  const all = [...names].sort((a, b) => (b === first) - (a === first));
  const list = h("div", { role: "listbox", id: "categories" });
  let shown, place;
  const point = (next) => {
    place = next;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === place));
    if (place > 0) list.children[place]?.scrollIntoView({ block: "nearest" });
    else list.scrollTop = 0;
    input.setAttribute("aria-activedescendant", `category-${place}`);
  };
  const oninput = () => {
    const typed = input.value.trim().toLowerCase();
    shown = all.filter((name) => name.toLowerCase().includes(typed));
    shown.sort((a, b) => (b.toLowerCase() === typed) - (a.toLowerCase() === typed));
    // The second click of a double click would land on the next ticket's list.
    fill(list, shown.map((name, at) => h("div", { role: "option", id: `category-${at}`, onclick: (event) => event.detail > 1 || choose(name) }, name)));
    point(typed || all[0] === first ? 0 : -1); // with no suggestion, Enter alone chooses nothing
  };
  const onkeydown = (event) => {
    if (isComposing(event)) return;
    if (event.key === "ArrowDown") point((place + 1) % shown.length);
    else if (event.key === "ArrowUp") point((place > 0 ? place : shown.length) - 1);
    else if (event.key === "Enter") shown[place] && !event.repeat && choose(shown[place]); // a held key must not confirm unread tickets
    else return;
    event.preventDefault();
  };
  const placeholder = say("page_tickets.find_category");
  const input = h("input", { role: "combobox", autocomplete: "off", "aria-controls": "categories", "aria-expanded": "true", "aria-label": placeholder, placeholder, oninput, onkeydown });
  if (draftKey) drafted(draftKey, input);
  oninput();
  return [input, list];
}

/** The picker with a choice of a second category. `choose` gets both; the second may be null. */
export function decisionPicker({ label, second }, choose, draftKey) {
  const other = select([["", say("page_tickets.no_second")], ...desk.status.categories], second ?? "", { onchange: () => input.focus() });
  const [input, list] = categoryPicker(label, (name) => choose(name, other.value || null), draftKey);
  return { input, part: h("div.stack", input, list, labelled(say("page_tickets.also_send_to"), other)) };
}
