// What the views of tickets show: a decision, and the list of categories.
import { change, desk } from "./api.js";
import { button, fill, h, highlighted } from "./dom.js";
import { percent, say } from "./words.js";

function whyReview({ reason, needs_review }) {
  const word = /^\[always review: (.*?)\]/.exec(reason)?.[1];
  if (word) return say("page_tickets.needs_review_contains_word", { word: word });
  if (reason.startsWith("[")) return say("page_tickets.needs_review_unlike_past");
  return needs_review ? say("page_tickets.needs_review_not_sure") : say("page_tickets.can_be_routed");
}

export function decisionPart(text, decision) {
  const verdict = h(decision.needs_review ? "span.tag.warn" : "span.tag.good", whyReview(decision));
  const confidence = say("page_tickets.confidence");
  return [
    h("div.row", h("span.figure.grow", decision.predicted ?? "—"), verdict),
    h("div.row", h("span.soft", confidence), h("progress.grow", { value: decision.confidence, "aria-label": confidence }), h("b", percent(decision.confidence))),
    h("p.text.large", highlighted(text, decision.phrases)),
  ];
}

export function correct(text, label, predicted, redraw) {
  const done = label === predicted ? say("page_tickets.confirmed") : say("page_tickets.corrected_to");
  return change("corrections", { text, label, predicted: predicted ?? "" }, done + label, redraw);
}

/** The predicted category is first, so Enter alone confirms it. */
export function categoryPicker(predicted, choose) {
  const all = [...desk.status.categories].sort((a, b) => (b === predicted) - (a === predicted));
  const list = h("div", { role: "listbox", id: "categories" });
  let shown, place;
  const select = (next) => {
    place = (next + shown.length) % shown.length;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === place));
    list.children[place]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `category-${place}`);
  };
  const oninput = () => {
    shown = all.filter((name) => name.toLowerCase().includes(input.value.trim().toLowerCase()));
    fill(list, shown.map((name, at) => h("div", { role: "option", id: `category-${at}`, onclick: () => choose(name) }, name)));
    select(0);
  };
  const onkeydown = (event) => {
    // Enter also ends a pinyin composition, and a held key must not confirm unread tickets.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") select(place + (event.key === "ArrowUp" ? -1 : 1));
    else if (event.key === "Enter") shown.length && !event.repeat && choose(shown[place]);
    else return;
    event.preventDefault();
  };
  const placeholder = say("page_tickets.type_to_find_a");
  const input = h("input", { type: "search", role: "combobox", "aria-controls": "categories", "aria-expanded": "true", "aria-label": placeholder, placeholder, oninput, onkeydown });
  oninput();
  return [input, list];
}
