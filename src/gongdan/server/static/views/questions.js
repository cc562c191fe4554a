// Asking, how far the answers can be trusted, and the questions that got no answer.
import { api, desk, refreshStatus } from "../api.js";
import { replyPart } from "../case_parts.js";
import { button, drafted, dropDrafts, fill, form, h, heading, isComposing, latestOnly, pager, select, submit } from "../dom.js";
import { draftKey, questionsWithDrafts, waitingPart } from "../question_parts.js";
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
  let [offset, asked] = [0, ""];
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

  const showReply = latestOnly((remember) => asked && api("questions/look-up", { text: asked, precision, remember }), (reply) => {
    if (!reply || reply.answered) return fill(outcome, reply && replyPart(asked, reply, () => ask(asked)));
    fill(outcome, h("section.card", h("h2", say("page_cases.not_answered", { reason: reply.message })), reply.waits && waitingPart({ questions: [{ text: asked }], reply }, redraw, true)));
  });

  const showQueue = latestOnly(() => api(aimed(`questions/groups?offset=${offset}&limit=${PAGE}&`)), ({ total, later, items }) => {
    if (!items.length && offset) return from(0);
    // A question has one box for its answer: the one just asked has it above.
    const listed = items.filter(({ questions }) => questions[0].text !== asked);
    const onScreen = new Set([asked, ...listed.map(({ questions }) => questions[0].text)]);
    fill(waiting, h("h2", say("page_cases.waiting")), listed.map((group) => waitingPart(group, redraw)),
      !listed.length && h("p.empty", total ? say("page_cases.only_the_one_above") : say("page_cases.none_waiting")),
      pager(offset, PAGE, total, (start) => from(start).then(() => waiting.scrollIntoView())), later > 0 && h("p.soft", say("page_cases.more_later", { n: later })));
    fill(unsaved, questionsWithDrafts().filter((text) => !onScreen.has(text)).map(unsavedPart));
  });

  /** An answer that was being typed when its question left the page, perhaps answered by another. */
  function unsavedPart(text) {
    const giveUp = () => {
      dropDrafts(draftKey(text));
      return showQueue();
    };
    return h("section.card.unsaved", h("div.row", h("h2.grow", say("page_cases.unsaved_answer")), button("quiet", say("page_cases.drop_draft"), giveUp)), waitingPart({ questions: [{ text }] }, redraw));
  }

  function from(start) {
    offset = start;
    return showQueue();
  }

  /** `settled` is a question that has just been answered, filed or dismissed. */
  function redraw(settled) {
    if (settled === asked) asked = "";
    return Promise.all([showTrust(), showReply(false), showQueue()]);
  }

  async function ask(text) {
    asked = text;
    await showReply(true);
    await Promise.all([showQueue(), refreshStatus()]);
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
