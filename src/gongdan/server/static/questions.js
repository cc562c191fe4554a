// Asking, and answering the questions that got no answer.
import { api, change, desk, refreshStatus } from "./api.js";
import { button, fill, form, h, heading, latestOnly, pager, say, submit } from "./dom.js";
import { casePart, markButtons, replyPart } from "./parts.js";

const PAGE = 10;

export function questionsView() {
  const [outcome, waiting] = [h("div.stack"), h("section.card", { id: "waiting" })];
  const drafts = new Map(); // kept across redraws, so that saving one answer loses no other
  let offset = 0;

  function openQuestion({ text }) {
    const label = say("Write the answer", "填写答复");
    const box = h("textarea", { rows: 2, required: true, placeholder: label, "aria-label": label, oninput: () => drafts.set(text, box.value) }, drafts.get(text));
    const save = () => box.value.trim() && change("cases", { text, answer: box.value }, say("Added to the base", "已加入案例库"), show);
    const dismiss = () => change("questions/dismiss", { text }, say("Dismissed", "已忽略"), show);
    return form("form.item", save, h("b.text", text), box,
      h("div.row", h("button", say("Save the answer", "保存答复")), button("quiet", say("Dismiss", "忽略"), dismiss)));
  }

  const show = latestOnly(() => api(`questions?offset=${offset}&limit=${PAGE}`), ({ total, items }) => {
    const from = (start) => { offset = start; return show(); };
    if (!items.length && offset) return from(0);
    fill(waiting, h("h2", say("Waiting for an answer", "等待答复")), items.map(openQuestion),
      !total && h("p.empty", say("Every question has an answer.", "所有问题都已答复。")), pager(offset, PAGE, total, from));
  });

  const ask = latestOnly((text) => api("ask", { text }), (reply, text) => {
    fill(outcome, reply.answered ? replyPart(text, reply) : h("section.card",
      h("h2", say("No stored answer", "没有现成的答复"), reply.suggestions.length > 0 && say(". The nearest cases:", "，以下案例最接近")),
      reply.suggestions.map((hit) => casePart(hit, markButtons(text, hit.id)))));
    // The server notes an open question just after it has replied.
    if (!reply.answered) setTimeout(() => show().then(refreshStatus), 400);
  });
  const question = h("input.grow", { required: true, "aria-label": say("Question", "问题"), placeholder: say("Type a question", "输入问题") });
  const page = [
    heading(say("Questions", "问答"), say("An answer saved here is given the next time the question comes.", "在这里保存的答复，下次遇到同样的问题会直接给出。")),
    form("form.card.row", () => ask(question.value), question, submit(say("Ask", "提问"))),
    outcome,
    waiting,
  ];
  return { page, enter: show, badge: () => desk.status.questions };
}
