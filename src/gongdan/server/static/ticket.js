// One pasted ticket: its category, similar cases and stored answer.
import { api } from "./api.js";
import { button, fill, form, h, heading, latestOnly, say, submit } from "./dom.js";
import { casePart, categoryPicker, correct, decisionPart, markButtons, replyPart } from "./parts.js";

function categoryCard(text, decision) {
  const picker = h("div.stack");
  const choose = (label) => correct(text, label, decision.predicted, () => fill(picker));
  const other = () => fill(picker, categoryPicker(decision.predicted, choose)).firstChild.focus();
  return h("section.card.stack", { id: "category" },
    h("h2", say("Category", "类别")),
    decisionPart(text, decision),
    decision.predicted && h("div.row", button("", say("Confirm", "确认"), () => choose(decision.predicted)), button("", say("Correct…", "更正…"), other)),
    picker);
}

export function ticketView() {
  const results = h("div.columns");
  const draw = ({ category, similar, reply }, text) => fill(results,
    h("div.stack", category && categoryCard(text, category), reply?.answered && replyPart(text, reply)),
    similar && h("section.card", { id: "similar" },
      h("h2", say("Similar cases and their fixes", "相似案例及处理办法")),
      similar.map((hit) => casePart(hit, markButtons(text, hit.id))),
      !similar.length && h("p.empty", say("No case is like this one.", "没有相似的案例。"))));
  const triage = latestOnly((text) => api("triage", { text, k: 4, remember: false }), draw);
  const run = () => input.value.trim() && triage(input.value.trim());
  const input = h("textarea", {
    rows: 3,
    "aria-label": say("Ticket", "工单内容"),
    placeholder: say("Paste a ticket here", "在这里粘贴工单内容"),
    onpaste: () => setTimeout(run),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(),
  });
  const page = [
    heading(say("Ticket", "工单分析"), say("The words that decided are highlighted.", "高亮的文字是判断依据。")),
    form("form.card.stack", run, input, h("div.row", submit(say("Analyse", "分析")), h("span.soft", h("kbd", "Ctrl"), " + ", h("kbd", "Enter")))),
    results,
  ];
  return { page, enter: () => input.focus() };
}
