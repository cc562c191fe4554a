// One pasted ticket: its category, similar cases and stored answer.
import { api } from "../api.js";
import { button, fill, form, h, heading, latestOnly, submit } from "../dom.js";
import { say } from "../words.js";
import { casePart, markButtons, replyPart } from "../case_parts.js";
import { categoryPicker, correct, decisionPart } from "../decision_parts.js";

function categoryCard(text, decision) {
  const picker = h("div.stack");
  const choose = (label) => correct(text, label, decision.predicted, () => fill(picker));
  const other = () => fill(picker, categoryPicker(decision.predicted, choose)).firstChild.focus();
  return h("section.card.stack", { id: "category" },
    h("h2", say("page_tickets.category")),
    decisionPart(text, decision),
    decision.predicted && h("div.row", button("", say("page_tickets.confirm"), () => choose(decision.predicted)), button("", say("page_tickets.correct"), other)),
    picker);
}

export default function ticketView() {
  const results = h("div.columns");
  const draw = ({ category, similar, reply }, text) => fill(results,
    h("div.stack", category && categoryCard(text, category), reply?.answered && replyPart(text, reply)),
    similar && h("section.card", { id: "similar" },
      h("h2", say("page_tickets.similar_cases_and_their")),
      similar.map((hit) => casePart(hit, markButtons(text, hit.id))),
      !similar.length && h("p.empty", say("page_tickets.no_case_is_like"))));
  const triage = latestOnly((text) => api("triage", { text, k: 4, remember: false }), draw);
  const run = () => input.value.trim() && triage(input.value.trim());
  const input = h("textarea", {
    rows: 3,
    "aria-label": say("page_tickets.ticket"),
    placeholder: say("page_tickets.paste_a_ticket_here"),
    onpaste: () => setTimeout(run),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(),
  });
  const page = [
    heading(say("page_tickets.ticket_2"), say("page_tickets.the_words_that_decided")),
    form("form.card.stack", run, input, h("div.row", submit(say("page_tickets.analyse")), h("span.soft", h("kbd", "Ctrl"), " + ", h("kbd", "Enter")))),
    results,
  ];
  return { page, enter: () => input.focus() };
}
