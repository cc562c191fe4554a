// One labelling round, worked through by keyboard.
import { api } from "./api.js";
import { categoryPicker } from "./decision_parts.js";
import { button, dropDrafts, figure, fill, h, isComposing, oneAtATime } from "./dom.js";
import { windowName } from "./ticket_queue.js";
import { count, percent, say } from "./words.js";

function keysHint() {
  const hint = (key, meaning) => h("span", h("kbd", key), ` ${meaning}　`);
  return h("div.row.soft", hint("Enter", say("page_labelling.key_confirm")), hint("↑ ↓", say("page_labelling.key_choose")), h("span", say("page_labelling.key_type"), "　"),
    hint("Delete", say("page_labelling.none_fits")), hint("Ctrl + Z", say("page.undo")));
}

function standing({ labelled, left, accuracy_range: range, more_random_rows, messages }, splitting) {
  return [
    h("div.row", figure(count(labelled), say("page_labelling.labelled", { left })), figure(range ? range.map((share) => percent(share, 0)).join(" – ") : "—", say("page_labelling.accuracy")),
      !splitting && figure(more_random_rows ? count(more_random_rows) : "✓", say(more_random_rows ? "page_labelling.more_random" : "page_labelling.enough_random"))),
    h("div", messages.map((line) => h("p.soft", line))),
  ];
}

export function labellingRound() {
  const [work, figures] = [h("div.stack"), h("div.stack")];
  const onlyRandom = h("input", { type: "checkbox", onchange: () => state?.ticket && input.focus() });
  const randomChoice = h("label.check", onlyRandom, say("page_labelling.only_random"));
  let round, state, input;

  async function load(action, more = {}) {
    const asked = round;
    const answer = await api(`labelling/${action}`, { holder: windowName(), round, only_random: onlyRandom.checked, ...more });
    if (asked === round) draw((state = answer));
  }

  // One key, one ticket: a second press before the next is drawn must not label it unseen.
  const act = oneAtATime((action, more) => load(action, more).catch(async (error) => {
    if (error.status === 404 || error.status === 409) await load("next");
    throw error;
  }));
  const label = (name) => act("label", { place: state.ticket.place, label: name }).then(() => dropDrafts("label"));
  const undo = () => state.can_undo && act("undo");

  function draw({ ticket, categories, can_undo }) {
    const undoButton = button("", say("page.undo"), undo, { disabled: !can_undo });
    fill(figures, standing(state, round > 0));
    if (!ticket) return fill(work, h("div.card.empty.stack", h("p", say("page_labelling.all_done")), h("div", undoButton)));
    const ranked = [...new Set([...ticket.suggestions, ...categories])];
    const [box, list] = categoryPicker(ticket.suggestions[0], label, `label ${ticket.place}`, ranked);
    input = box;
    fill(work, h("div.columns",
      h("section.card.stack", { id: "row" }, h("div.row", h("h2.grow", say("page_labelling.question")), ticket.drawn === "random" && h("span.tag", say("page_labelling.random"))),
        h("p.text.large", ticket.text), h("div.row", button("", say("page_labelling.none_fits"), () => label(null)), undoButton)),
      h("section.card.stack", input, list)), keysHint());
    input.focus({ preventScroll: true });
  }

  document.addEventListener("keydown", (event) => {
    const elsewhere = event.target !== input && event.target.matches("input, textarea, select");
    if (!work.isConnected || !state || elsewhere || input?.value || isComposing(event) || event.repeat || document.querySelector("dialog")) return;
    if (event.key === "Delete" && state.ticket) label(null);
    else if (event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey) undo();
    else return;
    event.preventDefault();
  });

  function open(number) {
    [round, state] = [number, null];
    randomChoice.hidden = number > 0;
    fill(work, h("p.card.empty", say("page_labelling.preparing")));
    fill(figures);
    return load("next").catch((error) => fill(work, h("p.card.error", error.message)));
  }

  return { work, figures: h("div.stack", figures, randomChoice), open };
}
