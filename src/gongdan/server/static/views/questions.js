// Asking, and answering the questions that got no answer.
import { api, change, desk, refreshStatus } from "../api.js";
import { button, fill, form, h, heading, latestOnly, pager, submit } from "../dom.js";
import { say } from "../words.js";
import { casePart, markButtons, replyPart } from "../case_parts.js";

const PAGE = 10;

export default function questionsView() {
  const [outcome, waiting] = [h("div.stack"), h("section.card", { id: "waiting" })];
  const drafts = new Map(); // kept across redraws, so that saving one answer loses no other
  let offset = 0;

  function openQuestion({ text }) {
    const label = say("page_cases.write_the_answer");
    const box = h("textarea", { rows: 2, required: true, placeholder: label, "aria-label": label, oninput: () => drafts.set(text, box.value) }, drafts.get(text));
    const save = () => box.value.trim() && change("cases", { text, answer: box.value }, say("page_cases.added_to_the_base"), show);
    const dismiss = () => change("questions/dismiss", { text }, say("page_cases.dismissed"), show);
    return form("form.item", save, h("b.text", text), box,
      h("div.row", h("button", say("page_cases.save_the_answer")), button("quiet", say("page_cases.dismiss"), dismiss)));
  }

  const show = latestOnly(() => api(`questions?offset=${offset}&limit=${PAGE}`), ({ total, items }) => {
    const from = (start) => { offset = start; return show(); };
    if (!items.length && offset) return from(0);
    fill(waiting, h("h2", say("page_cases.waiting_for_an_answer")), items.map(openQuestion),
      !total && h("p.empty", say("page_cases.every_question_has_an")), pager(offset, PAGE, total, from));
  });

  const ask = latestOnly((text) => api("ask", { text }), (reply, text) => {
    fill(outcome, reply.answered ? replyPart(text, reply) : h("section.card",
      h("h2", say("page_cases.no_stored_answer"), reply.suggestions.length > 0 && say("page_cases.the_nearest_cases")),
      reply.suggestions.map((hit) => casePart(hit, markButtons(text, hit.id)))));
    // The server notes an open question just after it has replied.
    if (!reply.answered) setTimeout(() => show().then(refreshStatus), 400);
  });
  const question = h("input.grow", { required: true, "aria-label": say("page_cases.question"), placeholder: say("page_cases.type_a_question") });
  const page = [
    heading(say("page_cases.questions"), say("page_cases.an_answer_saved_here")),
    form("form.card.row", () => ask(question.value), question, submit(say("page_cases.ask"))),
    outcome,
    waiting,
  ];
  return { page, enter: show, badge: () => desk.status.questions };
}
