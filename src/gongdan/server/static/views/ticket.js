// One pasted ticket: its category, similar cases and stored answer.
import { api, desk, refreshStatus } from "../api.js";
import { casePart, markButtons, replyPart } from "../case_parts.js";
import { decidedText, deciderText, decisionPicker, saveDecision, suggestionPart } from "../decision_parts.js";
import { button, drafted, fill, form, h, heading, isComposing, latestOnly, oneAtATime, submit } from "../dom.js";
import { slotParts } from "../slots.js";
import { say } from "../words.js";

const SIMILAR = 4;

/** `category` is /triage's. `justDecided` is shown as settled even if a danger word would ask again. */
function categoryCard(text, category, again, justDecided) {
  const { predicted: label, second, decided, cause, model_predicted: predicted = label } = category;
  const picker = h("div.stack");
  const choose = oneAtATime(async (chosen, also) => {
    await saveDecision("corrections", { text, label: chosen, second: also, predicted: predicted ?? "" }, decidedText(chosen, also, label), () => again());
    await again(true);
  });
  const correct = () => {
    const { input, part } = decisionPicker({ label, second }, choose);
    fill(picker, part);
    input.focus();
  };
  const settled = decided && (justDecided || !cause);
  const standing = settled
    ? [h("div.row", h("span.figure.grow", [label, second].filter(Boolean).join(" + ")), h("span.tag.good", deciderText(decided))), h("p.text.large", text)]
    : suggestionPart({ ...category, text, label, predicted }, cause);
  return h("section.card.stack", { id: "category" }, h("h2", say("page_tickets.category")), standing,
    label && cause && !settled && h("p.soft", say("page_tickets.joins_queue")),
    label && h("div.row", !settled && button("", say("page_tickets.confirm"), () => choose(label, second ?? null)), button("", say("page_tickets.correct"), correct)),
    picker);
}

const similarCard = (text, similar, redraw) =>
  h("section.card", { id: "similar" }, h("h2", say("page_tickets.similar_cases")),
    similar.map((hit) => casePart(hit, markButtons(text, hit.id, redraw))),
    !similar.length && h("p.empty", say("page_tickets.no_similar_case")));

export default function ticketView() {
  const results = h("div.columns");
  const triage = latestOnly((text, remember) => api("triage", { text, k: SIMILAR, remember }), draw);

  function draw({ category, similar, reply }, text, remember, justDecided) {
    const again = (decided) => triage(text, false, decided);
    fill(results,
      h("div.stack", category && categoryCard(text, category, again, justDecided), category && slotParts("ticket", text), reply?.answered && replyPart(text, reply, () => again())),
      similar && desk.status.cases > 0 && similarCard(text, similar, () => again()));
    if (remember && category?.needs_review) setTimeout(refreshStatus, 500); // it joins the queue just after the answer
  }

  const run = () => input.value.trim() && triage(input.value.trim(), true);
  const input = drafted("ticket", h("textarea", {
    rows: 3,
    "aria-label": say("page_tickets.ticket_text"),
    placeholder: say("page_tickets.paste_here"),
    onpaste: () => setTimeout(run),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat && !isComposing(event) && run(),
  }));
  const page = [
    heading(say("page.view_ticket"), say("page_tickets.ticket_hint")),
    form("form.card.stack", run, input, h("div.row", submit(say("page_tickets.analyse")), h("span.soft", h("kbd", "Ctrl"), " + ", h("kbd", "Enter")))),
    results,
  ];
  const enter = () => {
    input.focus();
    return input.value.trim() && triage(input.value.trim(), false); // it may have been decided meanwhile
  };
  return { page, enter };
}
