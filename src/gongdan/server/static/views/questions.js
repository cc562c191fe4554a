// Asking, how far the answers can be trusted, and the questions that got no answer.
import { api, desk, refreshStatus } from "../api.js";
import { editCase } from "../case_editing.js";
import { replyPart } from "../case_parts.js";
import { button, drafted, dropDrafts, fill, form, h, heading, isComposing, latestOnly, pager, select, submit } from "../dom.js";
import { draftKey, groupsWithDrafts, waitingPart } from "../question_parts.js";
import { percent, say } from "../words.js";

const PAGE = 10;
const PRECISIONS = [0.99, 0.95, 0.9, 0.8];

function trustText({ learned_from, precision, answered_share, asked }) {
  if (!learned_from) return say("page_cases.trust_cautious");
  if (precision === null) return say("page_cases.trust_unreached", { asked });
  return say("page_cases.trust_measured", { precision, answered_share });
}

export default function questionsView() {
  const [trust, outcome, unsaved, waiting] = [h("div.row", { id: "trust" }), h("div.stack", { id: "outcome" }), h("div.stack"), h("section.card", { id: "waiting" })];
  let precision = Number(localStorage.getItem("precision")) || undefined; // else the desk's own
  let [offset, asked, above] = [0, "", ""]; // `above` is the asked question while it has a box for its answer
  const aimed = (path) => (precision ? `${path}precision=${precision}` : path);

  const showTrust = latestOnly(() => api(aimed("questions/outlook?")), (outlook) => {
    const choose = (event) => {
      localStorage.setItem("precision", (precision = Number(event.target.value)));
      return redraw();
    };
    const choices = [...new Set([...PRECISIONS, outlook.asked])].sort().reverse().map((share) => [share, percent(share, 0)]);
    fill(trust, h("p.soft.grow", trustText(outlook)),
      outlook.learned_from && h("label.check", h("span.soft", say("page_cases.precision_wanted")), select(choices, outlook.asked, { onchange: choose })));
  });

  const showReply = latestOnly((remember) => asked && api("questions/look-up", { text: asked, precision, remember }), (reply, _, settled) => {
    if (settled && !reply?.answered) [asked, reply] = ["", null]; // it was dismissed, or stored in other words
    above = reply?.waits ? asked : "";
    if (!reply) return fill(outcome);
    if (reply.answered) return fill(outcome, replyPart(asked, reply, () => ask(asked), button("quiet", say("page_cases.edit"), () => editCase(reply.case_id, redraw))));
    fill(outcome, h("section.card", h("h2", say("page_cases.not_answered", { reason: reply.message })), reply.waits && waitingPart({ questions: [{ text: asked }], reply }, redraw, true)));
  });

  const showQueue = latestOnly(() => api(aimed(`questions/groups?offset=${offset}&limit=${PAGE}&`)), ({ total, later, items }) => {
    if (!items.length && offset) return from(0);
    const listed = items.map((group) => ({ ...group, questions: group.questions.filter(({ text }) => text !== above) })).filter(({ questions }) => questions.length);
    const onScreen = new Set([above, ...listed.map(({ questions }) => questions[0].text)]);
    fill(waiting, h("h2", say("page_cases.waiting")), listed.map((group) => waitingPart(group, redraw)),
      !listed.length && h("p.empty", above ? say("page_cases.only_the_one_above") : say("page_cases.none_waiting")),
      pager(offset, PAGE, total, (start) => from(start).then(() => waiting.scrollIntoView())), later > 0 && h("p.soft", say("page_cases.more_later", { n: later })));
    fill(unsaved, groupsWithDrafts().filter(({ questions }) => !onScreen.has(questions[0].text)).map(unsavedPart));
  });

  /** An answer that was being typed when its question left the page, perhaps answered by another. */
  function unsavedPart(group) {
    const giveUp = () => {
      dropDrafts(draftKey(group.questions[0].text));
      return showQueue();
    };
    return h("section.card.unsaved", h("div.row", h("h2.grow", say("page_cases.unsaved_answer")), button("quiet", say("page_cases.drop_draft"), giveUp)), waitingPart(group, redraw));
  }

  function from(start) {
    offset = start;
    return showQueue();
  }

  /** `settled` is a question that has just been answered, filed or dismissed. */
  async function redraw(settled) {
    await showReply(false, settled === asked);
    await Promise.all([showQueue(), showTrust()]);
  }

  async function ask(text) {
    asked = text;
    await showReply(true);
    await showQueue();
    if (above) setTimeout(refreshStatus, 500); // it joins the queue just after the reply
  }

  const question = drafted("question", h("textarea.grow.growing", {
    rows: 1, required: true, "aria-label": say("page_cases.question"), placeholder: say("page_cases.question_hint"),
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
      event.preventDefault();
      if (!event.repeat) question.form.requestSubmit();
    },
  }));
  const page = [
    heading(say("page.view_questions"), say("page_cases.questions_hint")),
    h("div.card.stack", form("form.row", () => ask(question.value.trim()), question, submit(say("page_cases.ask"))), trust),
    outcome, unsaved, waiting,
  ];
  return { page, enter: () => redraw(), badge: () => desk.status.questions };
}
